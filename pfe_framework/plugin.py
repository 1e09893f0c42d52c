"""What the author of a scheme or a backend needs. The built-in ones use nothing else."""

from ._algebra.arrays import Array
from ._algebra.basis import Basis
from ._algebra.batch import BatchGroup, Purpose, Term
from ._algebra.curves import Curve, Kind
from ._algebra.elementwise import ElementwiseGroup, Law
from ._algebra.logs import discrete_logs
from ._algebra.protocol import Flags, Integers, LogTable
from ._functional.construction import (
    Draw,
    Fresh,
    InnerProduct,
    Layout,
    Logarithm,
    Parts,
    Quadratic,
)
from ._functional.forms import Form
from ._functional.register import functional_scheme
from ._hooks import BackendPlugin, SchemePlugin, hookimpl

__all__ = [
    "Array",
    "BackendPlugin",
    "Basis",
    "BatchGroup",
    "Curve",
    "Draw",
    "ElementwiseGroup",
    "Flags",
    "Form",
    "Fresh",
    "InnerProduct",
    "Integers",
    "Kind",
    "Law",
    "Layout",
    "LogTable",
    "Logarithm",
    "Parts",
    "Purpose",
    "Quadratic",
    "SchemePlugin",
    "Term",
    "discrete_logs",
    "functional_scheme",
    "hookimpl",
]
