"""Values that are made once, under threads, forks and failures."""

import ast
import dataclasses
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import pytest

from pfe_framework._core import once as module
from pfe_framework.plugin import lock_for, once, once_property
from threads import in_child, together

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@dataclasses.dataclass(frozen=True)
class Holder:
    make: object

    @once_property
    def value(self):
        """What it holds."""
        return self.make()


def as_property(make):
    holder = Holder(make)
    return lambda: holder.value


BOTH = pytest.mark.parametrize("cached", [once, as_property])


@BOTH
def test_threads_get_one_value(cached):
    made, second = [], threading.Event()

    def make():
        made.append(value := object())
        if len(made) > 1:
            second.set()
        second.wait(0.2)  # time for another thread to come in, if it can
        return value

    assert set(together(cached(make))) == set(made)
    assert len(made) == 1


@BOTH
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_failure_is_not_kept_and_blocks_nobody(cached, error):
    outcomes = iter([None, 5])

    def make():
        if (outcome := next(outcomes)) is None:
            raise error
        return outcome

    get = cached(make)
    with pytest.raises(error):
        get()
    assert together(get) == [5] * 8


def test_one_object_does_not_hold_up_another():
    both = threading.Barrier(2)

    def meet():
        return both.wait(30)

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(lambda holder: holder.value, [Holder(meet), Holder(meet)])) == {0, 1}


def test_arguments_are_told_apart_and_texts_kept():
    @once
    def new(a, b=0):
        """A new list."""
        return [a, b]

    assert new(1) is new(1)
    assert [new(1), new(2), new(1, b=2), new(1, b=3)] == [[1, 0], [2, 0], [1, 2], [1, 3]]
    assert (new.__doc__, Holder.value.__doc__) == ("A new list.", "What it holds.")


@BOTH
def test_a_child_makes_what_another_thread_was_making(cached, monkeypatch):
    monkeypatch.setattr(module, "_FORK_PATIENCE", 0.01)
    parent, inside, forked = os.getpid(), threading.Event(), threading.Event()

    def make():
        if os.getpid() == parent:
            inside.set()
            forked.wait(60)
        return os.getpid()

    get = cached(make)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(get)
        inside.wait(60)
        try:
            assert in_child(lambda: together(get) == [os.getpid()] * 8)
        finally:
            forked.set()
    assert first.result() == get() == parent


def test_a_fork_waits_for_an_import_in_another_thread(tmp_path, monkeypatch):
    (tmp_path / "slow_plugin.py").write_text(
        "import builtins, time\nbuiltins.importing.set()\ntime.sleep(0.3)\nname = 'slow'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(module, "_FORK_PATIENCE", 60)
    monkeypatch.setattr("builtins.importing", importing := threading.Event(), raising=False)
    load = once(lambda: __import__("slow_plugin").name)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(load)
        assert importing.wait(60)
        assert in_child(lambda: load() == "slow")


def test_a_thread_may_fork_from_inside():
    assert once(lambda: in_child(lambda: once(int)() == 0))()


def test_ctrl_c_ends_a_wait_and_leaves_the_lock_usable(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    held, done, main = threading.Event(), threading.Event(), threading.get_ident()

    def hold():
        with lock_for("name"):
            held.set()
            done.wait(0.3)
            signal.pthread_kill(main, signal.SIGINT)
            done.wait(60)

    def wait():
        threading.Thread(target=hold).start()
        held.wait(60)
        with lock_for("name"):
            pass

    with pytest.raises(KeyboardInterrupt):
        wait()
    done.set()
    with lock_for("name"), lock_for("name"):
        assert "name" in module._process.locks


def test_locks_do_not_pile_up():
    before = len(module._process.locks)
    holders = [Holder(int) for _ in range(100)]
    assert [holder.value for holder in holders] == [0] * 100
    assert len(module._process.locks) <= before


@pytest.mark.parametrize("package", ["pfe_framework", "pfe_schemes", "pfe_backends"])
def test_nothing_uses_the_caches_that_race_or_hang(package):
    """`lru_cache` is left for pure functions, whose values may as well be made twice."""
    sources = list(Path(str(files(package).joinpath("__init__.py"))).parent.rglob("*.py"))
    found = [
        f"{path}: {node.name}"
        for path in sources
        for node in ast.walk(ast.parse(path.read_bytes()))
        for decorator in getattr(node, "decorator_list", ())
        if ast.unparse(decorator).removeprefix("functools.") in ("cache", "cached_property")
    ]
    assert sources
    assert not found
