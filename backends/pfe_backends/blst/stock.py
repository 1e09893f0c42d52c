"""blst's own functions, called as a C programmer would, for `pfe bench` to time beside ours."""

import ctypes
import os
from collections.abc import Callable

from ..native.library import library_path


class StockBlst:
    """Each method sets up random inputs, and returns the call to time."""

    def __init__(self) -> None:
        self._blst = ctypes.CDLL(library_path("blst"))

    def _point(self, degree: int) -> "ctypes.Array[ctypes.c_char]":
        point = ctypes.create_string_buffer(144 * degree)
        getattr(self._blst, f"blst_sk_to_pk_in_g{degree}")(point, os.urandom(31) + b"\1")
        return point

    def pairing(self, pairs: int) -> Callable[[], object]:
        """Returns a call of `blst_miller_loop_n` over so many pairs, and of `blst_final_exp`."""
        out = ctypes.create_string_buffer(576)
        # Its time does not depend on the points. Each is affine: (X, Y), without its Z = 1.
        buffers = [
            ctypes.create_string_buffer(self._point(d).raw[: 96 * d] * pairs) for d in (2, 1)
        ]

        def run() -> None:
            qs, ps = ((ctypes.c_void_p * 2)(ctypes.addressof(b), None) for b in buffers)
            self._blst.blst_miller_loop_n(out, qs, ps, ctypes.c_size_t(pairs))
            self._blst.blst_final_exp(out, out)

        return run

    def multiple(self, degree: int) -> Callable[[], object]:
        """Returns a call of `blst_p1_mult` or `blst_p2_mult`."""
        multiply = getattr(self._blst, f"blst_p{degree}_mult")
        point = self._point(degree)
        scalar = os.urandom(31) + b"\x5a"
        return lambda: multiply(point, point, scalar, ctypes.c_size_t(255))
