"""The file format of docs/file-format.md."""
