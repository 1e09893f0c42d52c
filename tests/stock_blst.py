"""The plain twin of the native kernels: blst's own functions, one element at a time."""

import ctypes

from pfe_backends.native.library import library_path
from pfe_framework import FormatError
from pfe_framework.plugin import ElementwiseGroup, Law

blst = ctypes.CDLL(library_path("blst"))


def call(name, size, *arguments):
    out = ctypes.create_string_buffer(size)
    getattr(blst, name)(out, *arguments)
    return out.raw


def constant(name, size):
    function = getattr(blst, name)
    function.restype = ctypes.c_void_p
    return ctypes.string_at(function(), size)


class Points(Law):
    def __init__(self, degree):
        self.degree, self.size, self.prefix = degree, 144 * degree, f"blst_p{degree}_"
        self.identity = bytes(self.size)
        self.generator = constant(self.prefix + "generator", self.size)

    def add(self, a, b):
        return call(self.prefix + "add_or_double", self.size, a, b)

    def negate(self, a):
        out = ctypes.create_string_buffer(a, self.size)
        getattr(blst, self.prefix + "cneg")(out, True)
        return out.raw

    def multiply(self, a, k):
        scalar = k.to_bytes(32, "little")
        return call(self.prefix + "mult", self.size, a, scalar, ctypes.c_size_t(k.bit_length()))

    def affine(self, a):
        return call(self.prefix + "to_affine", 96 * self.degree, a)

    def encode(self, a):
        return call(self.prefix + "compress", 48 * self.degree, a)

    def decode(self, data):
        point = ctypes.create_string_buffer(96 * self.degree)
        in_subgroup = getattr(blst, f"{self.prefix}affine_in_g{self.degree}")
        if getattr(blst, self.prefix + "uncompress")(point, data) or not in_subgroup(point) & 1:
            raise FormatError("blst refuses it")
        return call(self.prefix + "from_affine", self.size, point)


class Target(Law):
    identity = constant("blst_fp12_one", 576)

    def add(self, a, b):
        return call("blst_fp12_mul", 576, a, b)

    def negate(self, a):
        return call("blst_fp12_inverse", 576, a)

    def encode(self, a):
        return b"".join(call("blst_bendian_from_fp", 48, a[i : i + 48]) for i in range(0, 576, 48))

    def decode(self, data):
        a = b"".join(call("blst_fp_from_bendian", 48, data[i : i + 48]) for i in range(0, 576, 48))
        if self.encode(a) != data or not blst.blst_fp12_in_group(a) & 1:
            raise FormatError("blst refuses it")
        return a


class StockGroup(ElementwiseGroup):
    name = "stock"

    def __init__(self, curve, threads=1):
        self.g1, self.g2, self.gt = Points(1), Points(2), Target()
        self.gt.generator = StockGroup.pair_elements(self, [(self.g1.generator, self.g2.generator)])
        super().__init__(curve, threads, self.g1, self.g2, self.gt)

    def pair_elements(self, pairs):
        f = self.gt.identity
        for p, q in pairs:
            f = self.gt.add(f, call("blst_miller_loop", 576, self.g2.affine(q), self.g1.affine(p)))
        return call("blst_final_exp", 576, f)
