"""Another name for the checks `witness`, which a plugin registers."""

from .plugged import names_in

globals().update(names_in("witness"))
