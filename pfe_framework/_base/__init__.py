"""Errors, limits, randomness, progress and users' numbers. It imports nothing else of ours."""
