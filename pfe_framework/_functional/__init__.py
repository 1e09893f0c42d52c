"""What the inner-product and quadratic schemes share, written once."""
