"""A folder that is ready for the commands."""

import pytest
from running import write


@pytest.fixture
def ready(cli):
    """Two keys and three rows, whose results are 3, 7, 11 and -1, -1, -1."""
    write(w="a,b\n1,1\n1,-1\n", x="id,a,b\nr1,1,2\nr2,3,4\nr3,5,6\n")
    cli("setup opt --length 2 -o master.pfe")
    cli("keygen master.pfe w.csv -o keys.pfe")
    cli("encrypt master.pfe x.csv -o rows.pfe --id-column id")
    return cli
