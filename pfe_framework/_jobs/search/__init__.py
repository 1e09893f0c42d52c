"""Encrypted search: the server's `Index`, and the owner's `Indexer`."""

from ..._core.stored import own_formats
from .files import Files
from .hits import Hits
from .index import Index
from .indexer import Indexer
from .rows_and_queries import FORMAT, IndexRows, Query

__all__ = ["Hits", "Index", "IndexRows", "Indexer", "Query"]

own_formats[FORMAT] = Files
