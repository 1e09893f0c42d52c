"""The built-in backends. Each subpackage is a plugin of its own, and loads little until it is used."""
