"""Hooks, the registry, and what reaches a scheme or a backend by its name."""
