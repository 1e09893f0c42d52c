"""`pfe index`."""
