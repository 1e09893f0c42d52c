"""Fitted models, as integers that a scheme can score."""

from .linear import LinearModel

__all__ = ["LinearModel"]
