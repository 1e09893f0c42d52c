"""The transactions that are open in this process, and what a fork does about them.

SQLite keeps the state of its locks in the process. A child that inherited an open transaction would
take that state for its own, though it holds no lock. So a fork waits until none is open.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..._core.errors import InputError

_FORK_PATIENCE = 60.0  # seconds; the other thread may itself be waiting for the one that forks


@dataclass(eq=False)
class Transaction:
    """An open transaction on an index's file."""

    path: Path
    is_immutable: bool
    """Whether it reads without locks, as a file of version 1 may need."""
    is_nested: bool
    """Whether its thread has another one open on the same file."""
    thread: int = field(default_factory=threading.get_ident)


class _OpenTransactions:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.open: list[Transaction] = []
        self.forks = 0
        self.inherited: set[Path] = set()

    def before_fork(self) -> None:
        me = threading.get_ident()
        self.changed.acquire()
        self.forks += 1
        self.changed.wait_for(lambda: all(one.thread == me for one in self.open), _FORK_PATIENCE)

    def after_fork_in_parent(self) -> None:
        self.forks -= 1
        self.changed.notify_all()
        self.changed.release()

    def after_fork_in_child(self) -> None:
        self.inherited |= {one.path for one in self.open}
        self.changed = threading.Condition()
        self.forks = 0
        self.open = [one for one in self.open if one.thread == threading.get_ident()]


_process = _OpenTransactions()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_process.before_fork,
        after_in_parent=_process.after_fork_in_parent,
        after_in_child=_process.after_fork_in_child,
    )


@contextlib.contextmanager
def registered(path: Path, examine: Callable[[], bool]) -> Iterator[Transaction]:
    """Notes a transaction for as long as the block runs.

    `examine` reads the file itself, and returns `is_immutable`. Closing a file drops all of this
    process's locks on it, so `examine` is called only while no transaction is open there.
    """
    me = threading.get_ident()
    with _process.changed:
        if path in _process.inherited:
            raise InputError(
                f"this process was forked during a call on {path}, so it cannot use that index; "
                'fork at another time, or start processes with the method "spawn"'
            )
        if not any(one.thread == me for one in _process.open):
            _process.changed.wait_for(lambda: not _process.forks)
        others = [one for one in _process.open if one.path == path]
        is_immutable = others[0].is_immutable if others else examine()
        own = Transaction(path, is_immutable, is_nested=any(one.thread == me for one in others))
        _process.open.append(own)
    try:
        yield own
    finally:
        with _process.changed:
            _process.open.remove(own)
            _process.changed.notify_all()
