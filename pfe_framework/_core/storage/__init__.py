"""The file format of docs/file-format.md, safe writing, SQLite files, and the ledger."""
