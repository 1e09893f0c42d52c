"""The group layer: arrays of elements, and the base classes of backends."""
