"""Timelock: encryption to a round of drand's quicknet. Nothing here makes a network call."""
