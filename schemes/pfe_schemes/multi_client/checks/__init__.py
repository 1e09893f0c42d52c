"""What `pfe conformance` and `pfe bench` run for `mcfe` and `dmcfe`, through their public calls."""
