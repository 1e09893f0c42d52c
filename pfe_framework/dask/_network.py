"""Refuses a cluster whose connections could be read by others."""

import ipaddress
from urllib.parse import urlsplit

from .._core.errors import PolicyError, option
from .._core.extras import require

_PRIVATE_PROTOCOLS = "tls", "wss", "inproc"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_private(address: str, whose: str) -> None:
    """Refuses an address of Dask's, unless it is in this process, on loopback or behind TLS."""
    protocol, place = require("distributed.comm", "dask", "a Dask cluster").parse_address(address)
    if protocol in _PRIVATE_PROTOCOLS or _is_loopback(urlsplit(f"//{place}").hostname or ""):
        return
    raise PolicyError(
        f"the Dask {whose} at {address} is on a network without TLS, where others could read the "
        "keys and the data; give the cluster tls:// addresses, or start all of it with --host "
        "127.0.0.1. If you trust that network, pass " + option("allow_disclosure=True")
    )
