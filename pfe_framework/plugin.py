"""What the author of a scheme or a backend needs. The built-in ones use nothing else."""

from ._algebra.arrays import Array
from ._algebra.basis import Basis
from ._algebra.batch import BatchGroup, Purpose, Term
from ._algebra.curves import Curve, Kind
from ._algebra.elementwise import ElementwiseGroup, Law
from ._algebra.logs import build_table, discrete_logs
from ._algebra.protocol import Flags, Integers, LogTable
from ._algebra.tiling import Tiling
from ._base.extras import require
from ._base.hexadecimal import to_raw
from ._base.once import lock_for, once, once_property
from ._base.progress import Progress, reporting
from ._base.randomness import Rng, choose_rng
from ._format.atomic import File, reading, writing
from ._format.blocks import Reader, Writer
from ._format.header import Value as HeaderValue
from ._format.sizes import remaining_bytes
from ._functional.construction import (
    Draw,
    Fresh,
    InnerProduct,
    Layout,
    Logarithm,
    Parts,
    PublicInnerProduct,
    Quadratic,
)
from ._functional.forms import Form, Vector
from ._functional.register import functional_scheme
from ._plugins.hooks import (
    BackendPlugin,
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    SchemePlugin,
    hookimpl,
)
from ._plugins.registry import conformance_plugins, plugin_problems
from ._plugins.stored import Stored

__all__ = [
    "Array",
    "BackendPlugin",
    "Basis",
    "BatchGroup",
    "BenchmarkPlugin",
    "CommandPlugin",
    "ConformancePlugin",
    "Curve",
    "Draw",
    "ElementwiseGroup",
    "File",
    "Flags",
    "Form",
    "Fresh",
    "HeaderValue",
    "InnerProduct",
    "Integers",
    "Kind",
    "Law",
    "Layout",
    "LogTable",
    "Logarithm",
    "Parts",
    "Progress",
    "PublicInnerProduct",
    "Purpose",
    "Quadratic",
    "Reader",
    "Rng",
    "SchemePlugin",
    "Stored",
    "Term",
    "Tiling",
    "Vector",
    "Writer",
    "build_table",
    "choose_rng",
    "conformance_plugins",
    "discrete_logs",
    "functional_scheme",
    "hookimpl",
    "lock_for",
    "once",
    "once_property",
    "plugin_problems",
    "reading",
    "remaining_bytes",
    "reporting",
    "require",
    "to_raw",
    "writing",
]
