"""Fitted models, as integers that a scheme can score; and the encoders of their inputs."""

from ..._core.stored import own_formats
from .disclosure import Disclosure
from .encoder import FORMAT, Encoder
from .files import Files
from .linear import LinearModel
from .quadratic import QuadraticModel

__all__ = ["Disclosure", "Encoder", "LinearModel", "QuadraticModel"]

own_formats[FORMAT] = Files
