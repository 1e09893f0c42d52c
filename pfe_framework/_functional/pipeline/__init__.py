"""Blocks of rows in, blocks out. Calls in memory, the commands and Dask all go through it."""
