"""The quadratic schemes, one module each."""
