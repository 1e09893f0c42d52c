"""What you need to add a benchmark to `pfe bench` from a plugin."""

from ._bench.bench import Bench
from ._bench.measure import Figure, Work, WrongResultError
from ._bench.peers import Peer

__all__ = ["Bench", "Figure", "Peer", "Work", "WrongResultError"]
