"""Values that are made once, however many threads ask, and whenever one of them forks.

`functools` gives neither. Its `cache` lets threads make a value each. Its `cached_property` does
the same from Python 3.12, and before that has a lock that a forked child may wait on for ever.
"""

import functools
import os
import threading
import time
import weakref
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")

_FORK_PATIENCE = 5.0  # seconds; the other thread may itself be waiting for the one that forks


class _Process:
    """What a forked child starts afresh, since it has none of the threads that held these."""

    def __init__(self) -> None:
        self.guard = threading.RLock()
        self.locks = weakref.WeakValueDictionary[Hashable, threading.RLock]()
        self.starting: dict[object, int] = {}
        """The thread of each running call of a `once` function."""

    def before_fork(self) -> None:
        deadline = time.monotonic() + _FORK_PATIENCE
        self.guard.acquire()
        while {*self.starting.copy().values()} - {threading.get_ident()}:
            if time.monotonic() > deadline:
                return
            self.guard.release()
            time.sleep(0.001)
            self.guard.acquire()

    def after_fork(self) -> None:
        self.guard.release()


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_process.before_fork,
        after_in_parent=_process.after_fork,
        after_in_child=functools.partial(_Process.__init__, _process),
    )


def lock_for(name: Hashable) -> AbstractContextManager[object]:
    """Returns the re-entrant lock of this name. In a forked child it is free."""
    with _process.guard:
        return _process.locks.setdefault(name, threading.RLock())


def once(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Caches a function's values, for start-up work such as loading a library.

    Threads that ask together get one value. A failure is not kept. A fork in another thread waits
    for the call to end, or its child would inherit half an import, with that module's lock held.
    """
    made: dict[Hashable, Value] = {}

    @functools.wraps(function)
    def cached(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        key = args, tuple(kwargs.items())
        if key not in made:
            with lock_for((cached, key)):
                if key not in made:
                    call = object()
                    try:
                        with _process.guard:
                            _process.starting[call] = threading.get_ident()
                        made[key] = function(*args, **kwargs)
                    finally:
                        _process.starting.pop(call, None)
        return made[key]

    return cached


class _OnceProperty(functools.cached_property[Any]):
    """A cached property with a lock for each object.

    Threads that ask together get one value. A child that is forked meanwhile makes its own.
    """

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        values = instance.__dict__
        with lock_for((self, id(instance))):
            if self.attrname not in values:
                values[self.attrname] = self.func(instance)
            return values[self.attrname]


if TYPE_CHECKING:  # type checkers know this one to be a property
    once_property = functools.cached_property
    """A property that is computed once for each object, safely under threads and forks."""
else:
    once_property = _OnceProperty

__all__ = ["lock_for", "once", "once_property"]
