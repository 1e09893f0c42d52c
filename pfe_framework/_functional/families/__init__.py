"""The built-in families. Each has a base class for constructions, a `Family` and a scheme."""
