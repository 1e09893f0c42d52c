"""Reads a Windows file's access list, from a self-relative security descriptor.

The layouts are those of Microsoft's [MS-DTYP], section 2.4.
"""

import struct

_ALLOW_TYPE, _DENY_TYPE = 0, 1
_READING = 0x1 | 0x10000000 | 0x80000000  # FILE_READ_DATA, GENERIC_ALL and GENERIC_READ
OWNER_RIGHTS = "S-1-3-4"
# The system and its administrators can read any file anyway, as root can.
_TRUSTED = OWNER_RIGHTS, "S-1-5-18", "S-1-5-32-544"


def sid_at(data: bytes, start: int) -> str:
    """Returns the identifier of a user or a group, as text."""
    revision, count, authority = struct.unpack_from("<BB6s", data, start)
    parts = struct.unpack_from(f"<{count}I", data, start + 8)
    return "-".join(map(str, ("S", revision, int.from_bytes(authority), *parts)))


def others_may_read(descriptor: bytes, user: str) -> bool:
    """Returns whether anyone may read the file but this user and its owner.

    On a network share, the owner is the server's own account for the user.
    """
    owner, _group, _audits, access_list = struct.unpack_from("<4I", descriptor, 4)
    if not access_list:  # which lets everyone do everything
        return True
    trusted = {user, *_TRUSTED}
    if owner:
        trusted.add(sid_at(descriptor, owner))
    (count,) = struct.unpack_from("<H", descriptor, access_list + 4)
    entry = access_list + 8
    for _ in range(count):
        kind, _flags, size, rights = struct.unpack_from("<BBHI", descriptor, entry)
        allows_reading = kind != _DENY_TYPE and rights & _READING
        if allows_reading and (kind != _ALLOW_TYPE or sid_at(descriptor, entry + 8) not in trusted):
            return True
        entry += size
    return False
