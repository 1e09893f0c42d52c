"""Fitted models, as integers that a scheme can score; and the encoders of their inputs."""

from .._plugins.stored import own_formats
from .encoder import FORMAT, Encoder
from .files import Files
from .linear import LinearModel
from .quadratic import QuadraticModel

__all__ = ["Encoder", "LinearModel", "QuadraticModel"]

own_formats[FORMAT] = Files
