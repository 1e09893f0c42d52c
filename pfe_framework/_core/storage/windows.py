"""Private files on Windows, where a mode does nothing and an access list takes its place."""

import contextlib
import ctypes
import errno
import msvcrt
import os
import sys
from collections.abc import Iterator
from ctypes import byref
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID
from pathlib import Path

from .access_lists import OWNER_RIGHTS, others_may_read, sid_at

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel.CreateFileW.restype = _kernel.ReOpenFile.restype = HANDLE

_THIS_PROCESS = _INVALID = HANDLE(-1)
_TOKEN_QUERY, _TOKEN_USER = 8, 1
_READ_AND_WRITE, _READ_CONTROL, _WRITE_DAC = DWORD(0xC0000000), 0x20000, 0x40000
_SHARE_NOTHING, _SHARE_ALL = 0, 7
_CREATE_NEW, _NORMAL, _FILE_OBJECT, _SDDL_REVISION = 1, 0x80, 1, 1
_OWNER, _ACCESS_LIST, _NOT_INHERITED = 1, 4, 0x80000000
_MOST_DESCRIPTOR_BYTES = 1 << 17  # an access list has at most 64 KiB
_NOT_PRIVATE = (
    "this drive or network share cannot keep a file from other users, so no secret is written to "
    "it; choose a folder on an NTFS drive"
)


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("length", DWORD), ("descriptor", LPVOID), ("inherit_handle", BOOL))


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())


def _user() -> str:
    """Returns the identifier of the account that runs this process."""
    token, answer = HANDLE(), ctypes.create_string_buffer(256)
    _check(_security.OpenProcessToken(_THIS_PROCESS, _TOKEN_QUERY, byref(token)))
    try:
        _check(
            _security.GetTokenInformation(token, _TOKEN_USER, answer, len(answer), byref(DWORD()))
        )
    finally:
        _kernel.CloseHandle(token)
    address = ctypes.c_size_t.from_buffer(answer).value  # of the identifier, further on in it
    return sid_at(answer.raw, address - ctypes.addressof(answer))


@contextlib.contextmanager
def _private_descriptor() -> Iterator[LPVOID]:
    """Gives a security descriptor that inherits nothing, and admits the user and the file's owner.

    Those differ in an administrator's window, and on a share whose server has its own accounts.
    """
    text, descriptor = f"D:P(A;;FA;;;{_user()})(A;;FA;;;{OWNER_RIGHTS})", LPVOID()
    convert = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _check(convert(text, _SDDL_REVISION, byref(descriptor), None))
    try:
        yield descriptor
    finally:
        _kernel.LocalFree(descriptor)


def is_private(file: int) -> bool:
    """Returns whether the access list of an open file keeps other users from reading it."""
    handle = HANDLE(msvcrt.get_osfhandle(file))
    answer = ctypes.create_string_buffer(_MOST_DESCRIPTOR_BYTES)
    is_known = _security.GetKernelObjectSecurity(
        handle, _OWNER | _ACCESS_LIST, answer, len(answer), byref(DWORD())
    )
    return bool(is_known) and not others_may_read(answer.raw, _user())


def create_private(path: Path) -> int:
    """Opens a new file, which is private from the start. Refuses a drive where it is not."""
    with _private_descriptor() as descriptor:
        attributes = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
        access = _READ_AND_WRITE, _SHARE_NOTHING, byref(attributes)
        handle = _kernel.CreateFileW(str(path), *access, _CREATE_NEW, _NORMAL, None)
        _check(handle != _INVALID.value)
    file = msvcrt.open_osfhandle(handle, os.O_RDWR | os.O_NOINHERIT)
    if not is_private(file):
        os.close(file)
        path.unlink()
        raise PermissionError(errno.EACCES, _NOT_PRIVATE, str(path))
    return file


def restrict(file: int) -> None:
    """Gives the same access list to a file that is already open."""
    original = HANDLE(msvcrt.get_osfhandle(file))
    handle = HANDLE(_kernel.ReOpenFile(original, _READ_CONTROL | _WRITE_DAC, _SHARE_ALL, 0))
    _check(handle.value != _INVALID.value)
    try:
        with _private_descriptor() as descriptor:
            entries = LPVOID()
            find = _security.GetSecurityDescriptorDacl
            _check(find(descriptor, byref(BOOL()), byref(entries), byref(BOOL())))
            parts = DWORD(_ACCESS_LIST | _NOT_INHERITED)
            error = _security.SetSecurityInfo(
                handle, _FILE_OBJECT, parts, None, None, entries, None
            )
    finally:
        _kernel.CloseHandle(handle)
    if error:
        raise ctypes.WinError(error)
