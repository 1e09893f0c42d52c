"""`save`, `load` and pickles."""

import io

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
