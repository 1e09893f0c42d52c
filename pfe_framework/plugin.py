"""What you need to write a scheme, a family of schemes or a backend as a plugin.

The built-in schemes and backends use only these names and those of `pfe_framework`.
"""

from ._api.known_answers import known_objects
from ._core.docstrings import documented
from ._core.errors import counted, option
from ._core.extras import require
from ._core.groups.arrays import Array, Operand
from ._core.groups.basis import Basis
from ._core.groups.batch import BatchGroup, Purpose, Term
from ._core.groups.curves import Curve, Kind
from ._core.groups.elementwise import ElementwiseGroup, Law
from ._core.groups.logs import build_table, discrete_logs
from ._core.groups.polynomials import (
    barycentric_weights,
    evaluate_polynomial,
    lagrange_coefficients,
    shamir_shares,
)
from ._core.groups.protocol import Flags, Integers, LogTable
from ._core.groups.tiling import Tiling
from ._core.limits import whole_number
from ._core.once import lock_for, once, once_property
from ._core.progress import Progress, reporting
from ._core.randomness import Rng, choose_rng
from ._core.registry.discovery import conformance_plugins, plugin_problems
from ._core.registry.hooks import (
    BackendPlugin,
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    DemoPlugin,
    FormatPlugin,
    SchemePlugin,
    hookimpl,
)
from ._core.storage.atomic import File, reading, writing
from ._core.storage.changed_input import unchanged
from ._core.storage.descriptors import remaining_bytes
from ._core.storage.header import Header, pack_integers, show_fields, unpack_integers
from ._core.storage.header import Value as HeaderValue
from ._core.storage.ledger import Entries, Ledger, choose_ledger
from ._core.storage.segments import Reader, Writer
from ._core.stored import Stored
from ._declared.parts import part
from ._declared.records import PublicRecord, Record, SecretRecord
from ._declared.rehearsal import Rehearsal, Step
from ._declared.scheme import DeclaredScheme, declared_scheme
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
from ._functional.families.inner_product import (
    InnerProduct,
    InnerProductCalls,
    PublicInnerProduct,
    PublicInnerProducts,
    VectorFamily,
)
from ._functional.families.multi_input import MultiInput, MultiInputCalls
from ._functional.families.parties import PartyKey, Widths
from ._functional.families.quadratic import Quadratic
from ._functional.family import Family, Functions, Plaintexts, Tile
from ._functional.forms import Clear, Form, Vector
from ._functional.pipeline.inputs import to_vectors
from ._functional.register import functional_scheme
from ._functional.scheme import FunctionalScheme
from ._functional.setups import Member, Named, Parameters, Setup, damaged
from ._functional.trial import Trial
from ._functional.weight_span import Span
from ._inputs.column_names import check_names, check_same_columns
from ._inputs.hexadecimal import to_raw
from ._inputs.ids import accent_forms, check_ids, spell
from ._inputs.label_order import check_given_names
from ._inputs.match_columns import Picker, check_columns
from ._inputs.numbers import Scale, check_scale, column_names
from ._inputs.rounded_to_zero import check_not_vanished
from ._tables.cells import Broken as BrokenCell
from ._tables.grids import Grid, GridRow, read_grids
from ._tables.numerals import Numeral, parse_numeral
from ._tables.results import csv_text

__all__ = [
    "Array",
    "Attributes",
    "BackendPlugin",
    "Basis",
    "BatchGroup",
    "BenchmarkPlugin",
    "BrokenCell",
    "Clear",
    "CommandPlugin",
    "ConformancePlugin",
    "Construction",
    "Curve",
    "DeclaredScheme",
    "DemoPlugin",
    "Description",
    "Draw",
    "ElementwiseGroup",
    "Entries",
    "Family",
    "File",
    "Flags",
    "Form",
    "FormatPlugin",
    "Fresh",
    "FunctionalScheme",
    "Functions",
    "Grid",
    "GridRow",
    "Header",
    "HeaderValue",
    "InnerProduct",
    "InnerProductCalls",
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
    "MultiInput",
    "MultiInputCalls",
    "Named",
    "Numeral",
    "Operand",
    "Parameters",
    "PartSizes",
    "Parts",
    "PartyKey",
    "Picker",
    "Plaintexts",
    "Progress",
    "PublicInnerProduct",
    "PublicInnerProducts",
    "PublicRecord",
    "Purpose",
    "Quadratic",
    "Reader",
    "Record",
    "Rehearsal",
    "Rng",
    "Scale",
    "SchemePlugin",
    "SecretRecord",
    "Setup",
    "Span",
    "Step",
    "Stored",
    "Term",
    "Tile",
    "Tiling",
    "Trial",
    "Vector",
    "VectorFamily",
    "Widths",
    "Writer",
    "accent_forms",
    "barycentric_weights",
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
    "counted",
    "csv_text",
    "damaged",
    "declared_scheme",
    "discrete_logs",
    "documented",
    "evaluate_polynomial",
    "functional_scheme",
    "hookimpl",
    "known_objects",
    "lagrange_coefficients",
    "lock_for",
    "once",
    "once_property",
    "option",
    "pack_integers",
    "parse_numeral",
    "part",
    "plugin_problems",
    "read_grids",
    "reading",
    "remaining_bytes",
    "reporting",
    "require",
    "shamir_shares",
    "show_fields",
    "spell",
    "to_raw",
    "to_vectors",
    "unchanged",
    "unpack_integers",
    "whole_number",
    "writing",
]
