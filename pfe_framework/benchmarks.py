"""What a plugin's benchmark needs. The built-in ones use nothing else."""

from ._bench.measure import Figure, Work, WrongResultError
from ._bench.peers import Peer
from ._bench.plugged import Bench

__all__ = ["Bench", "Figure", "Peer", "Work", "WrongResultError"]
