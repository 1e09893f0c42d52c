"""What `pfe conformance` and `pfe bench` run for the trustees, through their public calls."""
