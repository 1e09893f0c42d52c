"""Turns a module of PTX into C, statement by statement, to be linked with runtime.cpp.

Threads will run one after another, so barriers, shuffles and shared memory are refused.
"""

import re

from .instructions import Instruction, Untranslatable, c_name, c_type

VARIABLE = re.compile(
    r"\.(?:param|local)\s+(?:\.align (?P<align>\d+)\s+)?\.[a-z](?P<bits>\d+)\s+"
    r"(?:\.ptr[ .a-z]*\d+\s+)?(?P<name>[\w$]+)(?:\[(?P<count>\d+)\])?"
)
CONSTANT = re.compile(
    r"^(?:\.\w+ )?\.(?:global|const) \.align (\d+) \.b8 ([\w$]+)\[(\d+)\]( = [^;]*)?;", re.M
)
HEAD = re.compile(r"\.(func|entry)\s+(\([^)]*\))?\s*([\w$]+)\s*\(([^)]*)\)([^{;]*)([{;])")
TOKEN = re.compile(r"\s*(?:([{}])|([\w$]+):(?!:)|([^;]*);)")
CALL = re.compile(r"call(?:\.uni)?\s*(?:\((\w+)\),)?\s*([\w$]+),\s*\(([^)]*)\)")

# The long multiplications are a twentieth of the code and most of the work. To optimise the rest
# would take longer than to run it as it is.
OPTIMISED = '__attribute__((optimize("O2,wrapv,no-strict-aliasing"))) '


def _size(variable):
    return int(variable["bits"]) // 8 * int(variable["count"] or 1)


def _declaration(variable):
    return f"_Alignas({variable['align'] or 8}) u8 {c_name(variable['name'])}[{_size(variable)}];"


def _registers(ptx_type, names):
    for each in names.split(","):
        stem, _, count = each.strip().rstrip(">").partition("<")
        every = [f"{stem}{i}" for i in range(int(count))] if count else [stem]
        yield f"{c_type(ptx_type)} {','.join(map(c_name, every))};"


def _body(text, position):
    """Counts instructions as it goes, but for moves of parameters, which ptxas removes."""
    yield "{u64 carry=0;"
    depth, uncounted = 1, 0
    borrowing = None  # whether the carry flag holds a borrow; None while it holds nothing
    while depth:
        token = TOKEN.match(text, position)
        position, (brace, label, line) = token.end(), token.groups()
        if uncounted and (label or (line and re.search(r"\b(bra|ret)\b", line))):
            yield f"ptx_executed+={uncounted};"
            uncounted = 0
        if brace:
            depth += 1 if brace == "{" else -1
            yield brace
        elif label:
            borrowing = None
            yield f"{c_name(label)}:;"
        elif match := re.match(r"\.reg\s+\.(\w+)\s+(.*)", line, re.S):
            yield from _registers(*match.groups())
        elif match := VARIABLE.match(line):
            yield _declaration(match)
        elif match := CALL.match(line):
            borrowing = None
            result, function, arguments = match.groups()
            yield f"{c_name(function)}({','.join(filter(None, [result, arguments.strip()]))});"
        elif line and not line.startswith(".pragma"):
            guard, opcode, operands = re.match(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", line, re.S).groups()
            instruction, subtracts = Instruction(opcode, operands), opcode.startswith("sub")
            if instruction.takes_carry and borrowing != subtracts:
                raise Untranslatable(f"{opcode} takes a carry that no step of its chain gave")
            borrowing = subtracts if instruction.gives_carry else borrowing
            statement = instruction.statement()
            yield f"if({c_name(guard)}){{{statement}}}" if guard else statement
            uncounted += "param" not in instruction.modifiers


def _registration(name, parameters, directives):
    """A thread gets a copy of the arguments on its own stack."""
    copies = "".join(
        f"{_declaration(p)}__builtin_memcpy({c_name(p['name'])},arguments[{i}],{_size(p)});"
        for i, p in enumerate(parameters)
    )
    names, kernel = ",".join(c_name(p["name"]) for p in parameters), c_name(name)
    most = match[1] if (match := re.search(r"maxntid (\d+)", directives)) else 1024
    yield f"static void start{kernel}(void**arguments){{{copies}{kernel}({names});}}"
    sizes = "".join(f"{_size(p)}," for p in parameters)
    yield f"static const u32 sizes{kernel}[]={{{sizes}0}};"
    yield f"__attribute__((constructor)) static void add{kernel}(void)"
    yield f'{{ptx_add_kernel("{name}",start{kernel},{most},sizes{kernel});}}'


def translate(ptx):
    text, out = re.sub(r"//.*", "", ptx), ['#include "runtime.h"']
    for align, name, size, value in CONSTANT.findall(text):
        out.append(f"static _Alignas({align}) const u8 {c_name(name)}[{size}]{value};")
    for head in HEAD.finditer(text):
        kind, result, name, parameters, directives, end = head.groups()
        parameters = list(VARIABLE.finditer((result or "") + parameters))
        signature = ",".join(f"u8*{c_name(p['name'])}" for p in parameters)
        body = [";"] if end == ";" else list(_body(text, head.end()))
        multiplies = end == "{" and "madc" in text[head.end() : text.find("\n}\n", head.end())]
        out += [f"{OPTIMISED * multiplies}static void {c_name(name)}({signature})", *body]
        if kind == "entry":
            out += _registration(name, parameters, directives)
    return "\n".join(out)
