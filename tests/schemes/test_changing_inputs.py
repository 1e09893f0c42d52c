"""A file that changes while it is being encrypted is refused, by every scheme that takes files."""

import functools
import io
import os
import time

import pytest

import pfe_framework as pfe
from pfe_framework._core.storage import changed_input as changes

SIZE = 600_000
swe = pfe.scheme("swe", backend="blst")
SIGNER, RECEIVER = swe.keygen().public_key, pfe.scheme("ecies").keygen().public_key


def with_ecies(**options):
    return functools.partial(pfe.scheme("ecies", **options).encrypt_file, RECEIVER)


def with_timelock(**options):
    return functools.partial(pfe.scheme("timelock").encrypt_file, duration="1d", **options)


WAYS = {
    "ecies": with_ecies(),
    "xchacha20": with_ecies(cipher="xchacha20"),
    "tlock": with_timelock(),
    "armour": with_timelock(armor=True),
    "timelock": with_timelock(format="pfe"),
    "swe": functools.partial(swe.encrypt_file, [SIGNER], tag=b"", threshold=1),
}


def overwrite(path):
    with path.open("r+b") as file:
        file.write(b"new")


def overwrite_and_hide_it(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def midway(change, path):
    """A `progress` that makes the change once, after something has been read."""
    pending = [change]
    return lambda done, total: pending.pop()(path) if done and pending else None


@pytest.fixture
def plain(tmp_path):
    (path := tmp_path / "plain").write_bytes(bytes(SIZE))
    return path


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("change", "word"),
    [
        (lambda path: os.truncate(path, 0), "shrank"),
        (lambda path: os.truncate(path, SIZE - 1), "shrank"),
        (lambda path: os.truncate(path, SIZE + 1), "grew"),
        (overwrite, "changed"),
        (overwrite_and_hide_it, "changed"),
    ],
)
def test_the_old_output_stays(plain, way, change, word):
    (out := plain.with_name("out")).write_bytes(b"old")
    with pytest.raises(pfe.InputError, match=f"the input {word} while it was being read"):
        WAYS[way](plain, out, progress=midway(change, plain))
    assert out.read_bytes() == b"old"
    WAYS[way](plain, out)
    assert out.stat().st_size > plain.stat().st_size


@pytest.mark.parametrize("way", WAYS)
def test_a_change_shows_even_if_the_files_times_stand_still(plain, way, monkeypatch):
    now = int(time.time()) * 10**9
    monkeypatch.setattr(changes, "_times", lambda _: (now,))
    monkeypatch.setattr(changes, "_COARSE_TICK", 10**12)
    WAYS[way](plain, io.BytesIO())
    with pytest.raises(pfe.InputError, match="the input changed"):
        WAYS[way](plain, io.BytesIO(), progress=midway(overwrite, plain))


@pytest.mark.parametrize("way", WAYS)
def test_a_stream_that_shrinks(way):
    source, out = io.BytesIO(bytes(SIZE)), io.BytesIO()
    with pytest.raises(pfe.InputError, match="shrank"):
        WAYS[way](source, out, progress=midway(lambda file: file.truncate(9), source))
    assert not out.getvalue()


def test_a_part_read_file_that_shrinks_while_it_is_copied():
    class Shrinking(io.BytesIO):
        def read(self, size=-1):
            self.truncate(SIZE // 2)
            return super().read(size)

    (source := Shrinking(bytes(SIZE))).seek(1)
    with pytest.raises(pfe.InputError, match="shrank"):
        WAYS["ecies"](source, io.BytesIO())
