"""Gives a class's methods the text that its Protocol has for them."""

import inspect
from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)


def documented(protocol: type) -> Callable[[Class], Class]:
    """A class decorator that copies a Protocol's docstrings to the methods that have none."""

    def decorate(cls: Class) -> Class:
        for name, method in vars(cls).items():
            if inspect.isfunction(method) and not method.__doc__ and not name.startswith("_"):
                method.__doc__ = getattr(protocol, name, method).__doc__
        cls.__doc__ = cls.__doc__ or protocol.__doc__
        return cls

    return decorate
