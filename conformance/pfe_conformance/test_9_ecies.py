"""Another name for the checks `ecies`, which a plugin registers."""

from .plugged import names_in

globals().update(names_in("ecies"))
