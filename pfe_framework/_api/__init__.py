"""`scheme`, `load` and `save`, and the Protocols that type them."""
