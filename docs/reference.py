"""Writes api.md, plugin-api.md and commands.md from the code: `python docs/reference.py [FOLDER]`.

Signatures and docstrings are read from the source, and commands from their parameters, so that the
pages are the same with every Python, Typer and terminal. Code is fenced as `py` or `shell`, since
the tests run what is fenced as `python` or `sh`.
"""

import ast
import functools
import importlib
import inspect
import itertools
import pkgutil
import re
import sys
import textwrap
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.metadata import EntryPoint
from importlib.util import resolve_name
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_origin
from unittest import mock

import typer

import pfe_framework as pfe
from pfe_framework._cli import app
from pfe_framework._core.registry import discovery

DOCS = Path(__file__).parent
WIDTH = 100
NOTICE = """\
<!-- Written by `python docs/reference.py`. Edit the code's own text, not this page. -->
<!-- fmt:off -->"""

# What goes where.

API_INTRODUCTION = """\
`help(pfe.scheme)`, or `help` on any other name, shows the same text as this page.

Everything here and in the [Plugin API](plugin-api.md) will keep working in later releases. That
promise does not cover names that start with an underscore, or the modules of `pfe_backends` and
`pfe_schemes`.

Make a scheme with `pfe.scheme`. The classes whose names end in `Scheme` list the methods of what it
returns, and are for type annotations: do not call them."""
PLUGIN_INTRODUCTION = """\
These are the names that [plugins](plugins.md) and [families](families.md) use. `help()` shows the
same text."""
COMMANDS_INTRODUCTION = """\
This is the help of every command, which `pfe COMMAND --help` also prints. For an introduction, see
[The command line](command-line.md)."""

SECTIONS = {
    "Choosing a scheme": "scheme schemes backends SchemeInfo BackendInfo Scheme",
    "Inner products and quadratic forms": "InnerProductScheme QuadraticScheme LowRank",
    "Keys and ciphertexts": "MasterKey PublicKey Key Ciphertext DecryptionKey concatenate",
    "Files": "save load dumps loads",
    "Several owners": "MultiClientScheme DecentralisedScheme Sum TrusteesScheme",
    "Surveys": "Survey SurveyReport",
    "Search": "Indexer Index IndexRows Query Hits",
    "Models": "LinearModel QuadraticModel Encoder Disclosure",
    "Timelock, witness encryption and ECIES": "TimelockScheme WitnessScheme EciesScheme",
    "The pairing layer": "group PairingGroup SystemRng SeededRng",
    "Errors": "Error InputError ShapeError MismatchError OutOfRangeError FormatError "
    "DecryptionError PolicyError PluginError ClusterError LeakageWarning",
}
"""The names of `pfe_framework` itself. Every other public module is one section."""
API_MODULES = {"Streams": "stream", "Dask": "dask"}
PLUGIN_MODULES = {
    "Schemes and backends": "plugin",
    "Commands": "commands",
    "Benchmarks": "benchmarks",
}
NOT_FOR_USERS = {
    "Binding",
    "ClientsScheme.ledger",
    "DecentralisedScheme.describe",
    "FunctionalScheme",
    "Stored",
    "Survey.curve",
    "Survey.kind",
    "Survey.scheme",
    "TrusteesScheme.describe",
    "TrusteesScheme.describe_content",
    "WitnessScheme.describe",
    "WitnessScheme.describe_content",
}
"""Members, and base classes' members, that api.md leaves out."""
NOT_OPERATORS = {"__init__", "__reduce__", "__repr__", "__str__"}
COMMON_USES = 3
"""An option that so many of the commands under `pfe` share is described once."""


# Reading the source.


class Definition(NamedTuple):
    """The statement that defines a name, and the name's docstring."""

    node: ast.stmt
    doc: str


def assigned(node: ast.stmt) -> list[str]:
    """Returns the names, and the attributes of `self`, that a statement gives a value or a type."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        parts = (part for target in targets for part in getattr(target, "elts", [target]))
        return [ast.unparse(part) for part in parts]
    return []


def definitions(body: list[ast.stmt]) -> dict[str, Definition]:
    """Returns what some statements define. Of a function's overloads, the last counts."""
    found: dict[str, Definition] = {}
    for node, following in itertools.zip_longest(body, body[1:]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            if f"{node.name}.setter" not in decorators(node):
                found[node.name] = Definition(node, ast.get_docstring(node) or "")
        elif isinstance(node, ast.If):
            found |= definitions(node.body)
        elif isinstance(node, ast.ImportFrom):
            found |= {alias.asname or alias.name: Definition(node, "") for alias in node.names}
        for name in assigned(node):
            is_text = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            doc = inspect.cleandoc(following.value.value) if is_text else ""
            found.setdefault(name, Definition(node, doc))
    return found


def decorators(node: ast.stmt) -> list[str]:
    return [ast.unparse(decorator) for decorator in getattr(node, "decorator_list", ())]


@functools.cache
def top_level(module: str) -> dict[str, Definition]:
    source = Path(inspect.getfile(importlib.import_module(module))).read_text("utf-8")
    return definitions(ast.parse(source).body)


def find(module: str, name: str) -> Definition:
    """Follows imports to a name's definition."""
    found = top_level(module)[name]
    if not isinstance(node := found.node, ast.ImportFrom):
        return found
    source = resolve_name("." * node.level + (node.module or ""), sys.modules[module].__package__)
    original = next(alias.name for alias in node.names if (alias.asname or alias.name) == name)
    return find(source, original)


def is_ours(cls: type) -> bool:
    return cls.__module__.startswith("pfe_")


@functools.cache
def own_members(cls: type) -> dict[str, Definition]:
    """Returns what a class's body defines, and the attributes that its `__init__` sets."""
    members = definitions(find(cls.__module__, cls.__name__).node.body)
    in_init = definitions(members["__init__"].node.body) if "__init__" in members else {}
    for target, definition in in_init.items():
        if re.fullmatch(r"self\.\w+", target):
            members.setdefault(target.removeprefix("self."), definition)
    return members


def ancestry(cls: type) -> list[type]:
    """Returns our classes that a class gets members or their docstrings from, nearest first."""
    bases = list(filter(is_ours, cls.__mro__))
    for base in bases.copy():
        for decorator in decorators(find(base.__module__, base.__name__).node):
            if protocol := re.fullmatch(r"documented\((\w+)\)", decorator):
                bases.append(getattr(sys.modules[base.__module__], protocol[1]))
    return bases


def members_of(cls: type, hidden: set[str]) -> dict[str, type]:
    """Returns each public member's name, with the nearest class that documents it."""
    sources: dict[str, type] = {}
    for base in ancestry(cls):
        for name, member in own_members(base).items():
            is_operator = name.endswith("__") and member.doc and name not in NOT_OPERATORS
            if name.startswith("_") and not is_operator:
                continue
            if name not in sources or (member.doc and not own_members(sources[name])[name].doc):
                sources[name] = base
    return {
        name: source
        for name, source in sources.items()
        if hidden.isdisjoint((source.__name__, f"{source.__name__}.{name}"))
    }


# Writing Markdown.


def code(node: ast.AST) -> str:
    """Returns an expression on one line, with double quotes as in the source."""
    return re.sub(
        r"""'([^'"]*)'|"[^"]*\"""",
        lambda text: text[0] if text[1] is None else f'"{text[1]}"',
        ast.unparse(node),
    )


def parameters(function: ast.FunctionDef) -> list[str]:
    def one(argument: ast.arg, default: ast.expr | None = None) -> str:
        if default is None:
            return code(argument)
        return f"{code(argument)}{' = ' if argument.annotation else '='}{code(default)}"

    given = function.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    words = list(map(one, positional, defaults))
    if given.posonlyargs:
        words.insert(len(given.posonlyargs), "/")
    if given.vararg or given.kwonlyargs:
        words.append(f"*{one(given.vararg)}" if given.vararg else "*")
    words += map(one, given.kwonlyargs, given.kw_defaults)
    if given.kwarg:
        words.append(f"**{one(given.kwarg)}")
    return words[1:] if words[:1] in (["self"], ["cls"]) else words


def call(name: str, words: list[str], ending: str = "") -> str:
    """Returns a signature. A long one is wrapped between its parameters."""
    if len(line := f"{name}({', '.join(words)}){ending}") <= WIDTH:
        return line
    lines = [""]
    for word in words:
        if lines[-1] and len(lines[-1] + word) + 5 > WIDTH:
            lines.append("")
        lines[-1] += f" {word},"
    return "\n".join([f"{name}(", *(f"   {line}" for line in lines), f"){ending}"])


def signature(name: str, node: ast.stmt, *, with_value: bool = True) -> str:
    """Returns how a function is called, or an attribute's type and value."""
    if isinstance(node, ast.FunctionDef):
        if any(decorator.endswith("property") for decorator in decorators(node)):
            return f"{name}: {code(node.returns)}"
        is_on_class = {"classmethod", "staticmethod"} & {*decorators(node)}
        name = f"classmethod {name}" if is_on_class else name
        return call(name, parameters(node), f" -> {code(node.returns)}")
    typed = f"{name}: {code(node.annotation)}" if isinstance(node, ast.AnnAssign) else name
    if not with_value or node.value is None or name not in assigned(node):
        return typed
    value = code(node.value)
    is_helpful = len(f"{typed} = {value}") <= WIDTH and not re.match(r"_|field\(", value)
    return f"{typed} = {value}" if is_helpful else typed


def fenced(text: str, language: str = "py") -> str:
    return f"```{language}\n{text}\n```"


def wrapped(text: str, indent: str = "") -> str:
    """Wraps a paragraph, but not within code, nor before a word that could start a list."""
    text = " ".join(text.split())
    text = re.sub(r"`[^`]*`| (?=[-+*>#=]+ |\d+[.)] )", lambda m: m[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(
        text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(lines).replace("\0", " ")


def bullet(term: str, text: str) -> str:
    return wrapped(f"- `{term}`: {text}" if text else f"- `{term}`", "  ")


def prose(doc: str) -> str:
    """Turns a docstring, with Google's sections, into Markdown."""

    def section(found: re.Match[str]) -> str:
        title, body = found[1], textwrap.dedent(found[2])
        if title == "Returns":
            return wrapped(f"**Returns:** {body}") + "\n"
        entries = (entry.partition(": ") for entry in re.split(r"\n(?=\S)", body))
        items = "\n".join(bullet(term, text) for term, _, text in entries)
        return f"**{title.replace('Args', 'Arguments')}:**\n\n{items}\n"

    sections = r"(?m)^(Args|Attributes|Raises|Returns):\n((?:    .*\n)+)"
    return re.sub(sections, section, doc + "\n").replace("```python", "```py").strip()


def anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-")


def paragraphs(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def page(title: str, introduction: str, sections: dict[str, str]) -> str:
    contents = "\n".join(f"- [{heading}](#{anchor(heading)})" for heading in sections)
    bodies = (f"## {heading}\n\n{body}" for heading, body in sections.items())
    return paragraphs([f"# {title}", NOTICE, introduction, contents, *bodies]) + "\n"


# The two pages of names.


class Entry(NamedTuple):
    """A public name, and what its page calls it."""

    module: str
    name: str
    title: str

    @property
    def value(self) -> Any:
        return getattr(importlib.import_module(self.module), self.name)


def entries_of(submodule: str, prefix: str = "") -> list[Entry]:
    module = importlib.import_module(f"pfe_framework.{submodule}")
    return [Entry(module.__name__, name, prefix + name) for name in module.__all__]


class NamesPage:
    """Writes one page's entries. A member that classes share is described under only one."""

    def __init__(
        self, file: str, sections: dict[str, list[Entry]], earlier: "NamesPage | None" = None
    ) -> None:
        self._file, self._sections, self._earlier = file, sections, earlier
        self._is_for_users = earlier is None
        entries = itertools.chain.from_iterable(sections.values())
        self._classes = {
            entry.value: entry
            for entry in entries
            if isinstance(find(entry.module, entry.name).node, ast.ClassDef)
        }
        self._shown_under: dict[tuple[type, str], Entry] = {}

    def _link(self, entry: Entry, file: str = "") -> str:
        return f"[`{entry.title}`]({file}#{anchor(f'class {entry.title}')})"

    def _place(self, source: type, name: str, here: Entry) -> str | None:
        """Returns a link to where a member is described, or None if that is to be here."""
        owner = self._classes.get(source) or self._shown_under.get((source, name))
        if not owner and self._earlier and (source, name) in self._earlier._shown_under:
            return self._link(self._earlier._shown_under[source, name], self._earlier._file)
        self._shown_under[source, name] = owner = owner or here
        return None if owner == here else self._link(owner)

    def _constructor(self, entry: Entry) -> tuple[str, str]:
        """Returns how a class is called, if callers make it, and any docstring for that."""
        cls = entry.value
        if self._is_for_users and entry.name.endswith("Scheme"):
            return "", ""
        for base in filter(is_ours, cls.__mro__):
            if init := own_members(base).get("__init__"):
                return fenced(call(entry.title, parameters(init.node))), init.doc
        if not hasattr(cls, "__match_args__"):  # as a dataclass and a named tuple have
            return "", ""
        fields = inspect.signature(cls).parameters.values()
        if any(field.name.startswith("_") for field in fields):
            return "", ""
        words = [
            field.name if field.default is field.empty else f"{field.name}=..." for field in fields
        ]
        return fenced(call(entry.title, words)), ""

    def _class(self, entry: Entry, doc: str) -> Iterator[str]:
        cls = entry.value
        constructor, more = self._constructor(entry)
        yield from (f"### class {entry.title}", constructor, prose(doc), prose(more))
        if issubclass(cls, BaseException):
            yield f"A subclass of {' and '.join(f'`{base.__name__}`' for base in cls.__bases__)}."
        bullets, long_ones = [], []
        elsewhere: dict[str, list[str]] = {}
        for name, source in members_of(cls, NOT_FOR_USERS if self._is_for_users else set()).items():
            node, text = own_members(source)[name]
            if not text and f"\n    {name}: " in doc:  # under "Attributes"
                continue
            # A subclass may have changed an inherited value.
            usage = signature(name, node, with_value=source is cls)
            if name in getattr(cls, "__abstractmethods__", ()):
                usage = f"abstract {usage}"
            if link := self._place(source, name, entry):
                elsewhere.setdefault(link, []).append(f"`{name}`")
            elif "\n" in usage or "\n\n" in text:
                long_ones += f"#### {entry.title}.{name}", fenced(usage), prose(text)
            else:
                bullets.append(bullet(usage, text))
        for link, names in elsewhere.items():
            bullets.append(wrapped(f"- As in {link}: {', '.join(names)}.", "  "))
        yield from ("\n".join(bullets), *long_ones)

    def _entry(self, entry: Entry) -> Iterator[str]:
        node, doc = find(entry.module, entry.name)
        if isinstance(node, ast.ClassDef):
            yield from self._class(entry, doc)
            return
        usage = signature(entry.title, node)
        if not isinstance(node, ast.FunctionDef):  # an alias may be public under another name
            own_name = assigned(node)[0]
            usage = signature(own_name, node).replace(own_name, entry.title, 1)
        yield from (f"### {entry.title}", "" if usage == entry.title else fenced(usage), prose(doc))

    def sections(self) -> dict[str, str]:
        written = {}
        for heading, entries in self._sections.items():
            module = importlib.import_module(entries[0].module)
            opening = f"These are in `{module.__name__}`.\n\n{prose(inspect.getdoc(module))}"
            blocks = itertools.chain.from_iterable(map(self._entry, entries))
            written[heading] = paragraphs(["" if module is pfe else opening, *blocks])
        return written


def check_every_name_has_a_section() -> None:
    modules = {m.name for m in pkgutil.iter_modules(pfe.__path__) if not m.name.startswith("_")}
    if missing := sorted(modules - {*API_MODULES.values(), *PLUGIN_MODULES.values()}):
        sys.exit(f"add {', '.join(missing)} to API_MODULES or PLUGIN_MODULES in docs/reference.py")
    listed = set(" ".join(SECTIONS.values()).split())
    if missing := sorted({*pfe.__all__} - listed):
        sys.exit(f"add {', '.join(missing)} to SECTIONS in docs/reference.py")
    if gone := sorted(listed - {*pfe.__all__}):
        sys.exit(f"remove {', '.join(gone)} from SECTIONS in docs/reference.py")


def names_pages() -> dict[str, str]:
    check_every_name_has_a_section()
    for_users = {
        heading: [Entry(pfe.__name__, name, name) for name in names.split()]
        for heading, names in SECTIONS.items()
    }
    for_users |= {heading: entries_of(m, f"{m}.") for heading, m in API_MODULES.items()}
    for_plugins = {heading: entries_of(m) for heading, m in PLUGIN_MODULES.items()}
    api = NamesPage("api.md", for_users)
    plugin_api = NamesPage("plugin-api.md", for_plugins, api)
    return {
        "api.md": page("Python API", API_INTRODUCTION, api.sections()),
        "plugin-api.md": page("Plugin API", PLUGIN_INTRODUCTION, plugin_api.sections()),
    }


# The page of commands.


def help_text(text: str) -> str:
    """Turns a terminal's text into Markdown."""
    text = re.sub(r"[\\`]|\*(?! )|(?<!\w)_|\](?=[(\[])", r"\\\g<0>", text).replace("<", "&lt;")
    return re.sub(r"(?<![\w-])--[a-z][a-z-]*", r"`\g<0>`", text)


def help_paragraph(text: str) -> str:
    if not text.startswith("\b"):
        return wrapped(help_text(text))
    first, _, rest = text.removeprefix("\b\n").partition("\n")  # these keep their lines
    if first == "Example:":
        return fenced(textwrap.dedent(rest), "shell")
    return fenced(f"{first}\n{rest}", "text")


def is_argument(parameter: Any) -> bool:
    return parameter.param_type_name == "argument"


def spelling(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if is_argument(parameter):
        return f"{value.removesuffix('...')}..." if parameter.nargs == -1 else value
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {value}"


def limits_and_default(parameter: Any) -> Iterator[str]:
    limits = getattr(parameter, "type", parameter)  # which has them depends on Typer's version
    least, most = getattr(limits, "min", None), getattr(limits, "max", None)
    if least is not None:
        yield f"At least {least:,}." if most is None else f"From {least:,} to {most:,}."
    elif most is not None:
        yield f"At most {most:,}."
    default = getattr(parameter.default, "value", parameter.default)
    if parameter.required:
        return
    if isinstance(default, bool):
        if parameter.secondary_opts:
            yield f"Default: `{(parameter.opts if default else parameter.secondary_opts)[0]}`."
    elif isinstance(default, str | int | float | Path) and default != "":
        yield f"Default: `{default}`."


def described(parameter: Any) -> str:
    sentences = help_text(parameter.help or ""), *limits_and_default(parameter)
    return bullet(spelling(parameter), " ".join(sentences))


def visible(command: Any) -> list[Any]:
    """Returns the parameters that the command's help lists."""
    for argument in filter(is_argument, command.params):
        if not argument.help:  # an old Typer loses it under a new Click
            annotation = inspect.signature(command.callback).parameters[argument.name].annotation
            argument.help = (
                annotation.__metadata__[0].help if get_origin(annotation) is Annotated else ""
            )
    return [parameter for parameter in command.params if not parameter.hidden]


def usage(path: str, command: Any) -> str:
    """Returns the command with its arguments, and the options that it cannot do without."""
    words = [path]
    for parameter in sorted(visible(command), key=is_argument, reverse=True):
        if is_argument(parameter):
            words.append(spelling(parameter) if parameter.required else f"[{spelling(parameter)}]")
        elif parameter.required:
            words.append(spelling(parameter).rpartition(", ")[2])
    return " ".join([*words, "COMMAND" if hasattr(command, "commands") else "[OPTIONS]"])


def with_subcommands(path: str, command: Any) -> Iterator[tuple[str, Any]]:
    yield path, command
    for word, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            yield from with_subcommands(f"{path} {word}", inner)


def our_commands() -> dict[str, Any]:
    """Returns the commands of the plugins in pyproject.toml, whatever else is installed."""
    project = tomllib.loads((DOCS.parent / "pyproject.toml").read_text("utf-8"))["project"]
    group = "pfe_framework"
    points = [EntryPoint(*point, group) for point in project["entry-points"][group].items()]
    with mock.patch.object(discovery, "entry_points", return_value=points):
        if problems := discovery.plugin_problems():
            sys.exit("; ".join(problems))
        return dict(with_subcommands("pfe", typer.main.get_command(app)))


def top_command(path: str) -> str:
    return " ".join(path.split()[:2])


def common_options(commands: dict[str, Any]) -> dict[str, str]:
    """Returns the shared options' descriptions, by flag. A flag has only its commonest meaning."""
    uses: Counter[tuple[str, str]] = Counter()
    for _, paths in itertools.groupby(commands, top_command):
        options = (p for path in paths for p in visible(commands[path]) if not is_argument(p))
        uses.update(
            dict.fromkeys(((p.opts[0], described(p)) for p in options if not p.required), 1)
        )
    common: dict[str, str] = {}
    for (flag, description), count in uses.most_common():
        if count >= COMMON_USES:
            common.setdefault(flag, description)
    return dict(sorted(common.items()))


def command_section(path: str, command: Any, common: dict[str, str]) -> str:
    flags = {description: flag for flag, description in common.items()}
    bullets, shared = [], []
    for parameter in sorted(visible(command), key=is_argument, reverse=True):
        if (description := described(parameter)) in flags:
            shared.append(f"`{flags[description]}`")
        else:
            bullets.append(description)
    if shared:
        bullets.append(wrapped(f"- [Common](#common-options): {', '.join(shared)}.", "  "))
    texts = map(help_paragraph, inspect.cleandoc(command.help or "").split("\n\n"))
    return paragraphs([f"`{usage(path, command)}`", *texts, "\n".join(bullets)])


def commands_page() -> str:
    commands = our_commands()
    common = common_options(commands)
    sections: dict[str, str] = {}
    for path, command in commands.items():
        text, top = command_section(path, command, common), top_command(path)
        sections[top] = text if path == top else f"{sections[top]}\n\n### {path}\n\n{text}"
    sections["Common options"] = "\n".join(common.values())
    return page("Commands", COMMANDS_INTRODUCTION, sections)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else DOCS
    for file, text in (names_pages() | {"commands.md": commands_page()}).items():
        (folder / file).write_text(text, "utf-8", newline="\n")
