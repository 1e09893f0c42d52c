"""The checks that plugins register are collected in this file's place: see `plugin_checks`."""
