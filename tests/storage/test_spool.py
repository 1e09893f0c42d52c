"""What passes through a pipe never reaches the disk unencrypted."""

import contextlib
import io
import os
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework._core.storage.spool import open_spool

SECRET = b"the secret " * 20_000


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """Keeps the temporary files. Gives a function that returns the bytes of each."""
    paths = []

    def named(**options):
        paths.append(tmp_path / f"temporary-{len(paths)}")
        return paths[-1].open("w+b", **options)

    monkeypatch.setattr(tempfile, "TemporaryFile", named)
    return lambda: [path.read_bytes() for path in paths]


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def test_an_input_is_encrypted_under_a_new_key_each_time(disk):
    for _ in range(2):
        with plugin.reading(Pipe(SECRET)) as file:
            assert file.read() == SECRET
    first, second = disk()
    assert len(first) == len(second) == len(SECRET)
    assert first[:16] != second[:16]
    assert b"the secret" not in first + second


def test_an_output_is_encrypted_while_it_waits(disk):
    with plugin.writing(out := Pipe()) as file:
        file.write(SECRET)
    (held,) = disk()
    assert (out.getvalue(), len(held)) == (SECRET, len(SECRET))
    assert b"the secret" not in held


def test_a_master_key_is_encrypted_on_its_way_out_and_in(disk, opt):
    pfe.save(master := opt.setup(1), out := Pipe())
    assert pfe.load(Pipe(out.getvalue())) == master
    assert [b"master-key" in held for held in (out.getvalue(), *disk())] == [True, False, False]


def test_a_callers_file_in_memory_stays_there(disk):
    ecies = pfe.scheme("ecies")
    secret = ecies.keygen()
    with contextlib.ExitStack() as stack:
        plain, opened = (stack.enter_context(tempfile.SpooledTemporaryFile()) for _ in range(2))
        plain.write(SECRET)
        plain.seek(0)
        ecies.encrypt_file(secret.public_key, plain, sealed := io.BytesIO())
        ecies.decrypt_file(secret, io.BytesIO(sealed.getvalue()), opened)
        opened.seek(0)
        assert opened.read() == SECRET
    assert b"the secret" not in b"".join(disk())


SIZES = st.integers(0, 40) | st.integers(0, 200_000)


@settings(deadline=None)
@given(st.lists(st.tuples(SIZES, SIZES, st.booleans()), max_size=8))
def test_a_spool_reads_and_writes_as_any_file_does(steps):
    with open_spool() as spool, io.BytesIO() as twin:
        for position, size, is_write in steps:
            assert spool.seek(position) == twin.seek(position)
            if is_write:
                data = os.urandom(size)
                assert spool.write(data) == twin.write(data)
            else:
                assert spool.read(size) == twin.read(size)
        spool.seek(0)
        assert spool.read() == twin.getvalue()
