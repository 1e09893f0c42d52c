"""SQLite's errors come out as the system's errors, or as damage."""

import errno
from contextlib import closing
from pathlib import Path

import pytest

from pfe_framework._core.storage.sqlite_files import Connection


def test_a_file_that_sqlite_cannot_open_is_named(tmp_path):
    with pytest.raises(PermissionError, match="its name"):
        Connection(tmp_path / "missing", "its name", 0)


@pytest.mark.parametrize("start", ["", "/"], ids=["plain", "two slashes, as a share has"])
def test_any_path_opens(tmp_path, start):
    (path := tmp_path / "a?b#c%41 é").touch()
    with closing(Connection(Path(f"{start}{path}"), "its name", 0)) as connection:
        connection.run("CREATE TABLE records (record)")
    assert path.stat().st_size


def test_rows_that_do_not_fit_are_a_full_disk():
    with closing(Connection(None, "its name", 0)) as connection:
        connection.run("CREATE TABLE records (record)")
        connection.run("PRAGMA max_page_count = 3")
        with pytest.raises(OSError, match="its name") as raised:
            connection.run_each("INSERT INTO records VALUES (?)", [(bytes(3000),)] * 9)
    assert raised.value.errno == errno.ENOSPC
