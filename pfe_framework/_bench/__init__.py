"""What `pfe bench` measures, and how it shows the figures."""
