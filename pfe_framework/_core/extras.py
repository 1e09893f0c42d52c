"""Optional dependencies."""

import importlib
from typing import Any

from .errors import PluginError


def require(module: str, extra: str, purpose: str) -> Any:
    """Imports a module that an extra provides, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise PluginError(
            f"{purpose} needs the {extra} extra ({error}); run pip install 'pfe-framework[{extra}]'"
        ) from None
