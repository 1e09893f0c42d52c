"""Takes the place of setuptools while pip downloads blst: see ../../fetch_blst.py."""
