"""What all families of functional schemes share, written once."""
