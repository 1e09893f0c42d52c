"""`python -m pfe_framework` is the `pfe` command."""

from ._cli import start

start()
