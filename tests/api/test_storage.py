"""`save`, `load` and pickles."""

import io
import os
import tempfile

import pytest

import pfe_framework as pfe


def test_only_our_objects_and_bytes_are_taken():
    with pytest.raises(pfe.MismatchError):
        pfe.dumps([1])
    with pytest.raises(pfe.InputError, match="load takes a path"):
        pfe.loads("master.pfe")
    with pytest.raises(pfe.FormatError, match="not a pfe file"):
        pfe.loads(b"a,b\n1,2\n")


def test_paths_and_binary_files_and_nothing_else(opt):
    pfe.save(master := opt.setup(1), file := io.BytesIO())
    assert pfe.load(io.BytesIO(file.getvalue())) == master
    for call in (lambda: pfe.load(file.getvalue()), lambda: pfe.save(master, io.StringIO())):
        with pytest.raises(pfe.InputError, match="a path or a binary file"):
            call()


def test_a_pickle_falls_back_to_a_backend_that_is_there(opt):
    unpickle, (data, _) = (master := opt.setup(1)).__reduce__()
    assert unpickle(data, "elsewhere") == master


def test_save_can_refuse_to_overwrite(opt, tmp_path):
    first, second = opt.setup(1), opt.setup(1)
    pfe.save(first, path := tmp_path / "m.pfe", overwrite=False)
    with pytest.raises(FileExistsError):
        pfe.save(second, path, overwrite=False)
    assert pfe.load(path) == first
    pfe.save(second, path, overwrite=True)
    assert pfe.load(path) == second


def test_a_stream_is_read_from_where_it_stands(opt, tmp_path):
    master = opt.setup(1)
    objects = master, opt.encrypt(master, [[1], [2]], ids=["a", "b"]), pfe.scheme("swe").keygen()
    with open(tmp_path / "all", "w+b") as file:
        file.write(b"before")
        for obj in objects:
            pfe.save(obj, file)
        file.seek(6)
        assert tuple(pfe.load(file) for _ in objects) == objects
        with pytest.raises(pfe.FormatError, match="empty"):
            pfe.load(file)
    with tempfile.NamedTemporaryFile() as file:  # which is not one of io's classes
        file.write(b"before" + pfe.dumps(master) * 2)
        file.seek(6)
        assert pfe.load(file) == pfe.load(file) == master


def test_damage_is_still_found_at_an_offset(opt):
    data = pfe.dumps(opt.setup(1))
    flipped = data[:20] + bytes([data[20] ^ 1]) + data[21:]
    for damaged, message in ((data + b"x", "end"), (data[:-50], "short"), (flipped, "byte 10 ")):
        (file := io.BytesIO(b"before" + damaged)).seek(6)
        with pytest.raises(pfe.FormatError, match=message):
            pfe.load(file)


def test_a_pipe_is_read_from_where_it_stands(opt):
    master, (out, into) = opt.setup(1), os.pipe()
    with open(into, "wb") as file:
        file.write(b"before" + pfe.dumps(master))
    with open(out, "rb") as file:
        file.read(6)
        assert pfe.load(file) == master


def test_other_readers_start_where_a_stream_stands():
    swe = pfe.scheme("swe")
    signer, out = swe.keygen(), io.BytesIO()
    locked = swe.encrypt([signer.public_key], b"text", tag=b"", threshold=1)
    (file := io.BytesIO(b"before" + pfe.dumps(locked))).seek(6)
    swe.decrypt_file([swe.sign(signer, b"")], file, out)
    assert out.getvalue() == b"text"
