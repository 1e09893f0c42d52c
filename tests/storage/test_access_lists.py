"""Which access lists of Windows keep a file private."""

import struct

import pytest

from pfe_framework._core.storage.access_lists import others_may_read

USER, OWNER, OTHER = (f"S-1-5-21-1-2-3-{number}" for number in (1000, 1001, 1002))
EVERYONE, SYSTEM, ADMINISTRATORS = "S-1-1-0", "S-1-5-18", "S-1-5-32-544"
ALLOW, DENY, ALLOW_ON_CONDITION = 0, 1, 9
ALL, READ, GENERIC_READ, READ_ATTRIBUTES = 0x1F01FF, 0x120089, 0x80000000, 0x80


def sid(text):
    authority, *parts = map(int, text.split("-")[2:])
    return bytes([1, len(parts)]) + authority.to_bytes(6) + struct.pack(f"<{len(parts)}I", *parts)


def descriptor(entries):
    owner = sid(OWNER)
    if entries is None:
        return struct.pack("<BBH4I", 1, 0, 0x8000, 20, 0, 0, 0) + owner
    body = b"".join(
        struct.pack("<BBHI", kind, 0, 8 + len(sid(who)), rights) + sid(who)
        for kind, rights, who in entries
    )
    header = struct.pack("<BBH4I", 1, 0, 0x8004, 20, 0, 0, 20 + len(owner))
    return header + owner + struct.pack("<BBHHH", 2, 0, 8 + len(body), len(entries), 0) + body


PRIVATE = {
    "the user": [(ALLOW, ALL, USER)],
    "a server's own account": [(ALLOW, ALL, OWNER)],
    "the system": [(ALLOW, ALL, SYSTEM), (ALLOW, ALL, ADMINISTRATORS)],
    "others see only attributes": [(ALLOW, ALL, USER), (ALLOW, READ_ATTRIBUTES, EVERYONE)],
    "others are denied": [(DENY, ALL, OTHER), (ALLOW, ALL, USER)],
}
OPEN = {
    "no list, as on FAT": None,
    "everyone": [(ALLOW, ALL, EVERYONE)],
    "another user, last": [(ALLOW, ALL, USER), (ALLOW, ALL, SYSTEM), (ALLOW, READ, OTHER)],
    "a generic right": [(ALLOW, GENERIC_READ, OTHER)],
    "a condition": [(ALLOW_ON_CONDITION, READ, OTHER)],
}


@pytest.mark.parametrize("name", PRIVATE)
def test_a_private_list(name):
    assert not others_may_read(descriptor(PRIVATE[name]), USER)


@pytest.mark.parametrize("name", OPEN)
def test_a_list_that_lets_others_read(name):
    assert others_may_read(descriptor(OPEN[name]), USER)
