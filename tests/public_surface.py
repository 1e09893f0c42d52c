"""All that programs, scripts and plugins may depend on, as lines of text."""

import dataclasses
import dis
import importlib
import inspect
import pkgutil
import re
import tomllib
from pathlib import Path

import typer

import pfe_framework as pfe
from pfe_conformance import conftest as suite
from pfe_framework._cli import app
from pfe_framework._core.registry.discovery import registry
from pfe_framework._core.registry.hooks import Hooks

ROOT = Path(__file__).parent.parent
OPERATORS = {
    f"__{name}__"
    for names in (
        "len iter getitem contains bytes call enter exit",
        "add sub neg mul matmul rmatmul",
    )
    for name in names.split()
}
PROTOCOLS = {
    pfe.InnerProductScheme: ("bjk", "tao", "kim", "lin", "kks", "opt", "als"),
    pfe.QuadraticScheme: ("bcfg", "sgp"),
    pfe.MultiClientScheme: ("mcfe",),
    pfe.DecentralisedScheme: ("dmcfe",),
    pfe.WitnessScheme: ("swe",),
    pfe.TimelockScheme: ("timelock",),
    pfe.EciesScheme: ("ecies",),
}
FOR_OUR_TESTS = {"PFE_CHECKING", "PFE_SANITIZE"}


def signature(function, skip=0):
    """Names, order and defaults, without annotations."""
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(bare[skip:]))


def names_in(cls):
    """The public members that our own classes declare, or set in `__init__`."""
    names = {f.name for f in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else set()
    for base in cls.__mro__:
        if base.__module__.startswith("pfe_"):
            names |= {*vars(base), *inspect.get_annotations(base)}
            if inspect.isfunction(start := vars(base).get("__init__")):
                names |= {i.argval for i in dis.get_instructions(start) if i.opname == "STORE_ATTR"}
    return sorted(name for name in names if not name.startswith("_") or name in OPERATORS)


def members(name, cls, names=None):
    for member in names_in(cls) if names is None else names:
        value = getattr(cls, member, None)
        is_called = callable(value) and member not in OPERATORS
        yield f"{name}.{member}{signature(value) if is_called else ''}"


def describe(name, value):
    if inspect.isfunction(value):
        yield name + signature(value)
    elif inspect.isclass(value) and value.__module__.startswith("pfe_"):
        made_by_users = inspect.isfunction(vars(value).get("__init__"))
        made_by_users = made_by_users and "_" not in (
            p[0] for p in inspect.signature(value).parameters
        )
        is_protocol = getattr(value, "_is_protocol", False)
        yield name + (signature(value) if made_by_users and not is_protocol else "")
        yield from members(name, value)
        if issubclass(value, Exception):
            caught_as = value.__mro__[1 : value.__mro__.index(Exception)]
            yield from (f"{name} is caught as {base.__name__}" for base in caught_as)
    else:
        yield name


def modules():
    inner = (m.name for m in pkgutil.iter_modules(pfe.__path__) if not m.name.startswith("_"))
    for module in (pfe, *(importlib.import_module(f"pfe_framework.{name}") for name in inner)):
        for name in module.__all__:
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))
    if isinstance(pfe.__version__, str):
        yield "pfe_framework.__version__"


def schemes():
    """The objects themselves, since a Protocol says nothing of what they really take."""
    protocols = {name: protocol for protocol, names in PROTOCOLS.items() for name in names}
    for info in pfe.schemes():
        scheme, name = pfe.scheme(info.name), f"scheme {info.name}"
        yield name + signature(registry().scheme(info.name).create, skip=2)  # its further options
        yield from (f"{name} on {curve}" for curve in info.curves)
        promised = names_in(protocols.get(info.name, pfe.Scheme))
        yield from members(name, type(scheme), [m for m in promised if hasattr(scheme, m)])
    for backend in pfe.backends():
        yield from (f"backend {backend.name} on {curve}" for curve in backend.curves)


def objects():
    """Those whose classes no public module names."""
    swe, ecies = pfe.scheme("swe"), pfe.scheme("ecies")
    signer, key = swe.keygen(), ecies.keygen()
    locked = swe.encrypt([signer.public_key], b"", tag=b"", threshold=1)
    made = [signer, signer.public_key, swe.sign(signer, b""), locked, key, key.public_key]

    mcfe, dmcfe = (pfe.scheme(name, ledger=":memory:") for name in ("mcfe", "dmcfe"))
    master, secrets = mcfe.setup([1, 1]), [dmcfe.join(1), dmcfe.join(1)]
    client, roster = mcfe.client_key(master, 0), dmcfe.roster([own.card for own in secrets])
    member = dmcfe.client_key(secrets[0], roster, fingerprint=roster.fingerprint)
    request = dmcfe.request(roster, pfe.Sum(), scope="")
    total = mcfe.keygen(master, pfe.Sum(), scope="", min_clients=2)
    made += [master, client, total, mcfe.encrypt(client, [1], ids="a")]
    made += [
        secrets[0],
        secrets[0].card,
        roster,
        member,
        request,
        dmcfe.share(member, request, min_clients=2),
    ]
    for obj in made:
        yield from members(f"{obj.scheme} {obj.kind}", type(obj))
    yield from members("timelock round", type(pfe.scheme("timelock").round_at("2030-01-01T00:00Z")))


def commands(name, command):
    for parameter in command.params:
        spellings = "|".join([*parameter.opts, *parameter.secondary_opts])
        yield f"{name} {spellings}" + ("" if parameter.required else f" = {parameter.default!r}")
    yield name
    arguments = (p.opts[0] for p in command.params if p.param_type_name == "argument")
    yield " ".join([f"{name} takes, in order:", *arguments])
    yield " ".join([f"{name} needs at most:", *(p.opts[0] for p in command.params if p.required)])
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", inner)


def for_plugins():
    yield from (f"hook {name}" for name in names_in(Hooks))
    fixtures = "G", "scheme", "subject", "peer", "observer"
    yield from (f"fixture {name}" for name in fixtures if hasattr(suite, name))
    yield from members("fixture subject", suite.Subject, ["key", "encrypt"])
    yield from members("fixture observer", suite.Observer, ["tells_from"])


def settings():
    """The extras, and the environment variables that the source or the build reads."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    yield from (f"extra {name}" for name in project["optional-dependencies"])
    read = set()
    for folder in ("pfe_framework", "schemes", "backends", "conformance"):
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".py", ".cpp", ".cmake", ".txt"):
                text = path.read_text(encoding="utf-8")
                read |= {*re.findall(r'(?:environ\S*"|getenv\("|\$ENV\{)((?:PFE|XDG)_\w+)', text)}
    yield from (f"variable {name}" for name in sorted(read - FOR_OUR_TESTS))


def surface():
    """Each line once, in a fixed order."""
    pfe_command = commands("pfe", typer.main.get_command(app))
    parts = modules(), schemes(), objects(), pfe_command, for_plugins(), settings()
    return list(dict.fromkeys(line for part in parts for line in part))
