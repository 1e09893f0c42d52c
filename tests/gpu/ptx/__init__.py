"""A stand-in GPU, which runs the PTX that nvcc made of the kernels. See ../README.md."""

import ctypes


class Counts(ctypes.Structure):
    """As in runtime.cpp. All but `device` and `blocks` are since the last reading."""

    _fields_ = tuple(
        (name, ctypes.c_uint64)
        for name in (
            "device",  # of the last launch
            "executed",  # instructions, in all threads
            "longest_threads",  # those of the longest thread of each launch, summed
            "longest_launch",  # and the most for one launch
            "launches",
            "allocations",  # that went to the driver
            "waits",
            "blocks",  # that are live
        )
    )


def runtime():
    return ctypes.CDLL("libcuda.so.1")


def take_counts():
    runtime().ptx_take_counts(ctypes.byref(counts := Counts()))
    return counts
