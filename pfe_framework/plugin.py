"""What you need to write a scheme, a family of schemes or a backend as a plugin.

The built-in schemes and backends use only these names and those of `pfe_framework`.
"""

from ._algebra.arrays import Array
from ._algebra.basis import Basis
from ._algebra.batch import BatchGroup, Purpose, Term
from ._algebra.curves import Curve, Kind
from ._algebra.elementwise import ElementwiseGroup, Law
from ._algebra.logs import build_table, discrete_logs
from ._algebra.protocol import Flags, Integers, LogTable
from ._algebra.tiling import Tiling
from ._base.alignment import check_given_names
from ._base.docstrings import documented
from ._base.extras import require
from ._base.hexadecimal import to_raw
from ._base.ids import accent_forms, check_ids, spell
from ._base.limits import whole_number
from ._base.names import check_names, check_same_columns
from ._base.numbers import Scale, check_scale, column_names
from ._base.once import lock_for, once, once_property
from ._base.picking import Picker, check_columns
from ._base.progress import Progress, reporting
from ._base.randomness import Rng, choose_rng
from ._base.span import Span
from ._base.vanishing import check_not_vanished
from ._format.atomic import File, reading, writing
from ._format.changes import unchanged
from ._format.header import Header, pack_integers, show_fields, unpack_integers
from ._format.header import Value as HeaderValue
from ._format.ledger import Entries, Ledger, choose_ledger
from ._format.segments import Reader, Writer
from ._format.sizes import remaining_bytes
from ._functional.batches import Items
from ._functional.construction import (
    Construction,
    Draw,
    Fresh,
    Layout,
    Linear,
    Logarithm,
    Parts,
    PartSizes,
)
from ._functional.description import (
    Attributes,
    Description,
    check_fingerprint,
    check_rows_encoder,
    check_same_encoder,
)
from ._functional.families.inner_product import InnerProduct, PublicInnerProduct, VectorFamily
from ._functional.families.quadratic import Quadratic
from ._functional.family import Family, Functions, Plaintexts, Tile
from ._functional.forms import Clear, Form, Vector
from ._functional.pipeline.inputs import to_vectors
from ._functional.register import functional_scheme
from ._functional.scheme import FunctionalScheme
from ._functional.setups import Member, Named, Parameters, Setup, damaged
from ._functional.trial import Trial
from ._models.signing import noise_objection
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
    "Attributes",
    "BackendPlugin",
    "Basis",
    "BatchGroup",
    "BenchmarkPlugin",
    "Clear",
    "CommandPlugin",
    "ConformancePlugin",
    "Construction",
    "Curve",
    "Description",
    "Draw",
    "ElementwiseGroup",
    "Entries",
    "Family",
    "File",
    "Flags",
    "Form",
    "Fresh",
    "FunctionalScheme",
    "Functions",
    "Header",
    "HeaderValue",
    "InnerProduct",
    "Integers",
    "Items",
    "Kind",
    "Law",
    "Layout",
    "Ledger",
    "Linear",
    "LogTable",
    "Logarithm",
    "Member",
    "Named",
    "Parameters",
    "PartSizes",
    "Parts",
    "Picker",
    "Plaintexts",
    "Progress",
    "PublicInnerProduct",
    "Purpose",
    "Quadratic",
    "Reader",
    "Rng",
    "Scale",
    "SchemePlugin",
    "Setup",
    "Span",
    "Stored",
    "Term",
    "Tile",
    "Tiling",
    "Trial",
    "Vector",
    "VectorFamily",
    "Writer",
    "accent_forms",
    "build_table",
    "check_columns",
    "check_fingerprint",
    "check_given_names",
    "check_ids",
    "check_names",
    "check_not_vanished",
    "check_rows_encoder",
    "check_same_columns",
    "check_same_encoder",
    "check_scale",
    "choose_ledger",
    "choose_rng",
    "column_names",
    "conformance_plugins",
    "damaged",
    "discrete_logs",
    "documented",
    "functional_scheme",
    "hookimpl",
    "lock_for",
    "noise_objection",
    "once",
    "once_property",
    "pack_integers",
    "plugin_problems",
    "reading",
    "remaining_bytes",
    "reporting",
    "require",
    "show_fields",
    "spell",
    "to_raw",
    "to_vectors",
    "unchanged",
    "unpack_integers",
    "whole_number",
    "writing",
]
