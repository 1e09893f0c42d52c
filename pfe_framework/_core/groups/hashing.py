"""The part of hashing that is the same on every backend."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from .arrays import Array
from .protocol import PairingGroup

Kernel = Callable[[Sequence[bytes], bytes], Array]

lender: Callable[[PairingGroup], PairingGroup]
"""Returns another group, which hashes to the curve for one that cannot.

The registry sets this, since this layer may not import it.
"""


def hash_each(kernel: Kernel, messages: Any, domain: bytes) -> Array:
    """Checks the arguments, and returns one element for one message, or a row for a list."""
    is_single = isinstance(messages, bytes | str | Array) or not isinstance(messages, Iterable)
    listed = [messages] if is_single else list(messages)
    if not all(isinstance(message, bytes) for message in listed):
        raise InputError(
            "hashing takes bytes, or a list of bytes; write text.encode() for text, and "
            "G.encode(a) for an array"
        )
    if not isinstance(domain, bytes) or not 0 < len(domain) < 256:
        raise InputError('a domain is 1 to 255 bytes that name the use, such as b"my-proof"')
    hashed = kernel(listed, domain)
    return hashed[0] if is_single else hashed


def expand(message: bytes, domain: bytes, size: int) -> bytes:
    """expand_message_xmd with SHA-256, from section 5.3.1 of RFC 9380."""
    suffix = domain + len(domain).to_bytes(1)
    first = hashlib.sha256(bytes(64) + message + size.to_bytes(2) + b"\0" + suffix).digest()
    blocks = [bytes(32)]
    while 32 * (len(blocks) - 1) < size:
        mixed = (int.from_bytes(first) ^ int.from_bytes(blocks[-1])).to_bytes(32)
        blocks.append(hashlib.sha256(mixed + len(blocks).to_bytes(1) + suffix).digest())
    return b"".join(blocks[1:])[:size]


def framed(part: object) -> bytes:
    """Returns a letter for the type, a length and the content, so that no two parts look alike."""
    if isinstance(part, Array):
        letter, content = b"A", framed((part.kind, part.shape, part.group.encode(part)))
    elif isinstance(part, bytes):
        letter, content = b"B", part
    elif isinstance(part, str):
        letter, content = b"T", part.encode(errors="surrogatepass")
    elif isinstance(part, int | np.integer):
        letter, content = b"I", f"{int(part):x}".encode()
    elif isinstance(part, list | tuple):
        letter, content = b"L", b"".join(map(framed, part))
    else:
        raise InputError(
            "a challenge hashes arrays, bytes, text, integers and lists of them, not "
            f"{type(part).__name__}; for a stored object, write pfe.dumps(obj)"
        )
    return letter + len(content).to_bytes(8) + content
