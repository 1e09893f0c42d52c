"""Gives a class's methods the text that its Protocol has for them."""

import inspect
from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)


def documented(protocol: type) -> Callable[[Class], Class]:
    """Decorates a class: `help()` then shows the Protocol's text for what has none of its own."""

    def decorate(cls: Class) -> Class:
        for name, method in vars(cls).items():
            if inspect.isfunction(method) and not method.__doc__ and not name.startswith("_"):
                method.__doc__ = getattr(protocol, name, method).__doc__
        cls.__doc__ = cls.__doc__ or protocol.__doc__
        return cls

    return decorate
