"""New files that take their paths in one step, and all together or not at all."""

import contextlib
import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .private_files import NEW_FILE, create_private

Guard = Callable[[str], None]
"""A guard is given the path of a file that is about to be replaced, and raises to keep it."""

_LOCK_PATIENCE = 5.0  # seconds; another program may lock a folder for as long as it runs
_UNSUPPORTED = errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL


def keep_any(path: str) -> None:
    """The guard that lets nothing be replaced."""
    raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)


@contextlib.contextmanager
def blaming(path: str) -> Iterator[None]:
    """Makes a system error name the path that the user gave."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def _sync(descriptor: int) -> None:
    """Puts a file on the drive. On macOS, fsync leaves it in the drive's cache."""
    os.fsync(descriptor)
    with contextlib.suppress(ImportError):
        import fcntl  # Windows has none

        if hasattr(fcntl, "F_FULLFSYNC"):
            try:
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            except OSError as error:
                if error.errno not in _UNSUPPORTED:  # as it is on some network drives
                    raise


def _open_unnamed(folder: Path, mode: int) -> int | None:
    """Opens a nameless file, of which a kill leaves nothing. Returns None except on Linux."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, mode)
    return None


def _name_unnamed(descriptor: int, path: Path) -> None:
    # Without a folder's descriptor, Python calls link(2), which does not follow the magic link.
    folder = os.open("/proc/self/fd", os.O_RDONLY)
    try:
        os.link(str(descriptor), path, src_dir_fd=folder, follow_symlinks=True)
    finally:
        os.close(folder)


class Draft:
    """A file that is being written beside its target. `publish` gives it the target's place."""

    def __init__(self, path: str, *, secret: bool, guard: Guard | None) -> None:
        self.path, self.guard = path, guard
        self.target = Path(os.path.realpath(path))
        self._hidden = self.target.with_name(f".pfe-{os.urandom(8).hex()}.part")
        self._backup = self._hidden.with_suffix(".old")
        self.check()
        mode = 0o600 if secret else 0o666
        with blaming(path):
            descriptor = _open_unnamed(self.target.parent, mode)
            self._is_named = descriptor is None
            if descriptor is None and secret:
                descriptor = create_private(self._hidden)
            elif descriptor is None:
                descriptor = os.open(self._hidden, NEW_FILE, mode)
        self.file = open(descriptor, "r+b")  # noqa: SIM115 - closed by close
        if not secret and sys.platform != "win32":
            with contextlib.suppress(OSError):  # there is no old file, or files here have no modes
                os.fchmod(descriptor, stat.S_IMODE(self.target.stat().st_mode))

    def check(self) -> None:
        """Asks the guard about the file that is there now, if there is one."""
        if self.guard and os.path.lexists(self.target):
            leads_there = Path(os.path.realpath(self.path)) == self.target
            self.guard(self.path if leads_there else str(self.target))

    def sync(self) -> None:
        with blaming(self.path):
            self.file.flush()
            _sync(self.file.fileno())

    def _give_hidden_name(self) -> None:
        with blaming(self.path):
            if not self._is_named:
                _name_unnamed(self.file.fileno(), self._hidden)
            self._status = os.fstat(self.file.fileno())
            self.file.close()

    def _claim(self) -> bool:
        """Takes the path in one step if it is free, and returns whether it was."""
        try:
            os.link(self._hidden, self.target)
        except FileExistsError:
            return False
        except OSError:  # a file system without links, where an empty file holds the place
            try:
                os.close(os.open(self.target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
            except FileExistsError:
                return False
            try:
                os.replace(self._hidden, self.target)
            except OSError:
                self.target.unlink()
                raise
        return True

    def _take_place(self, *, undoable: bool) -> None:
        with blaming(self.path):
            if self.guard and self._claim():
                return
        self.check()
        with blaming(self.path):
            if undoable and self.target.is_file():
                try:
                    os.link(self.target, self._backup)
                except OSError:
                    os.replace(self.target, self._backup)
            os.replace(self._hidden, self.target)

    def _undo(self) -> None:
        if self._backup.exists():
            os.replace(self._backup, self.target)
            self._backup.unlink(missing_ok=True)  # renaming a file onto itself keeps both names
        elif self.target.exists() and os.path.samestat(self.target.stat(), self._status):
            self.target.unlink()

    def close(self) -> None:
        """Leaves nothing behind but what has been published."""
        with contextlib.suppress(OSError):  # a write that failed would fail again
            self.file.close()
        with contextlib.suppress(OSError):
            self._hidden.unlink()


def _lock(folder: int, stack: contextlib.ExitStack) -> None:
    """Makes our writers in a folder take turns, so that none acts on a check that is stale."""
    import fcntl  # Windows has none, and cannot open a folder either

    deadline = time.monotonic() + _LOCK_PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            stack.callback(fcntl.flock, folder, fcntl.LOCK_UN)  # a forked child shares the lock
            return
        time.sleep(0.005)


if sys.platform == "win32":

    def _lock_with_file(folder: Path, stack: contextlib.ExitStack) -> None:
        """As `_lock`, with a file that Windows deletes as it is closed, even after a kill."""
        deadline = time.monotonic() + _LOCK_PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(FileExistsError, PermissionError):  # or it is being deleted
                stack.callback(os.close, os.open(folder / ".pfe-lock", NEW_FILE | os.O_TEMPORARY))
                return
            time.sleep(0.005)


def _take_places(drafts: Sequence[Draft]) -> None:
    undoable = drafts if len(drafts) > 1 else ()
    for draft in drafts:
        draft.check()
        draft._give_hidden_name()
    try:
        for draft in drafts:
            draft._take_place(undoable=bool(undoable))
    except BaseException:
        for draft in undoable:
            draft._undo()
        raise
    for draft in undoable:
        draft._backup.unlink(missing_ok=True)


def publish(drafts: Sequence[Draft]) -> None:
    """Gives each synced draft its path. If one cannot have it, all paths stay as they were."""
    with contextlib.ExitStack() as opened:
        folders = []
        is_guarded = any(draft.guard for draft in drafts)
        with contextlib.ExitStack() as locks:
            for parent in sorted({draft.target.parent for draft in drafts}):
                with contextlib.suppress(OSError):  # not every system can open or lock a folder
                    if sys.platform == "win32":
                        if is_guarded:
                            _lock_with_file(parent, locks)
                        continue
                    folder = os.open(parent, os.O_RDONLY)
                    folders.append(folder)
                    opened.callback(os.close, folder)
                    if is_guarded:
                        _lock(folder, locks)
            _take_places(drafts)
        for folder in folders:
            with contextlib.suppress(OSError):  # not every system can sync a folder
                _sync(folder)
