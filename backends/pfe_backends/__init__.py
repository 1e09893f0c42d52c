"""The built-in backends. Each is a plugin of its own, and loads little until it is used."""
