"""One integer instruction of PTX, as a statement of C. What is not known is refused."""

import re

COMPARE = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
COMPARE |= {"lo": "<", "ls": "<=", "hi": ">", "hs": ">="}
BINARY = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^"}
SPECIAL = {"%tid.x": "ptx_thread", "%ctaid.x": "ptx_block"}
MODIFIERS = {"cc", "lo", "hi", "wide", "uni", "to", "nc", "l", "r", "wrap", "clamp", "cas"}
MODIFIERS |= {"v2", "v4", "v8", "global", "local", "const", "param", "relaxed", "gpu", *COMPARE}


class Untranslatable(Exception):
    pass


def c_type(ptx_type):
    if ptx_type == "pred":
        return "u8"
    return ("s" if ptx_type[0] == "s" else "u") + ptx_type[1:]


def c_name(operand):
    return SPECIAL.get(operand) or operand.replace("%", "R").replace("$", "S")


def members(vector):
    return [c_name(member.strip()) for member in vector.strip("{}").split(",")]


class Instruction:
    """`d` is its destination. Its sources are `typed` as it says, and also `unsigned`."""

    def __init__(self, opcode, operands):
        self.opcode, (self.op, *suffixes) = opcode, opcode.split(".")
        self.types = [s for s in suffixes if re.fullmatch(r"pred|[bsu]\d+", s)]
        self.modifiers = [s for s in suffixes if s not in self.types]
        self.type = c_type(self.types[-1]) if self.types else "u64"
        self.bits = int(self.type[1:])
        self.raw = [text.strip() for text in re.findall(r"\{[^}]*\}|[^,{}\s][^,]*", operands)]
        self.d, *self.sources = [c_name(text) for text in self.raw] or [None]
        self.typed = [f"(({self.type})({source}))" for source in self.sources]
        self.unsigned = [f"((u{self.bits})({source}))" for source in self.sources]
        self.takes_carry = self.op in ("addc", "subc", "madc")
        self.gives_carry = "cc" in self.modifiers

    def statement(self):
        if not MODIFIERS.issuperset(self.modifiers):
            raise Untranslatable(self.opcode)
        match self.op:
            case "bra":
                return f"goto {self.d};"
            case "ret":
                return "return;"
            case "trap":
                return 'ptx_fail("a trap");'
            case "ld" | "st":
                return self._transfer()
            case "atom" if "cas" in self.modifiers:
                cell, (_, old, new) = self._address(self.raw[1], 1), self.typed
                return f"{self.d}=__sync_val_compare_and_swap({cell},{old},{new});"
            case "mov" if "{" in self.raw[0]:
                parts = members(self.raw[0])
                width = self.bits // len(parts)
                return "".join(
                    f"{part}=(u{width})({self.unsigned[0]}>>{i * width});"
                    for i, part in enumerate(parts)
                    if part != "_"
                )
            case _ if self.takes_carry or self.gives_carry:
                return self._with_carry()
            case _:
                return f"{self.d}={self._value()};"

    def _address(self, operand, count):
        address = f"(u64){c_name(operand.strip('[]'))}"
        if "param" not in self.modifiers:
            space = next((s for s in ("global", "local") if s in self.modifiers), "any").upper()
            address = f"ptx_touch({address},{count * self.bits // 8},PTX_{space})"
        return f"({self.type}*)({address})"

    def _transfer(self):
        loading = self.op == "ld"
        values, where = self.raw if loading else reversed(self.raw)
        values = members(values)
        moves = (
            f"{value}=at[{i}];" if loading else f"at[{i}]={value};"
            for i, value in enumerate(values)
            if value != "_"
        )
        return f"{{{self.type}*at={self._address(where, len(values))};{''.join(moves)}}}"

    def _product(self):
        product = f"({self.type[0]}{2 * self.bits}){self.typed[0]}*{self.typed[1]}"
        if "wide" in self.modifiers:
            return product
        return f"(u{self.bits})({product}>>{self.bits * ('hi' in self.modifiers)})"

    def _with_carry(self):
        sign = "-" if self.op.startswith("sub") else "+"
        first = self._product() if self.op.startswith("mad") else self.unsigned[0]
        total = f"(u{2 * self.bits}){first}{sign}{self.unsigned[-1]}"
        total += f"{sign}carry" * self.takes_carry
        keep = f"carry=w>>{self.bits}&1;" * self.gives_carry
        return f"{{u{2 * self.bits} w={total};{self.d}=w;{keep}}}"

    def _value(self):
        op, bits, s, t, u = self.op, self.bits, self.sources, self.typed, self.unsigned
        signed, predicate = self.type[0] == "s", "pred" in self.types
        match op:
            case "add" | "sub" | "and" | "or" | "xor":
                return f"{u[0]}{BINARY[op]}{u[1]}"
            case "mul":
                return self._product()
            case "mad":
                return f"{self._product()}+{s[2]}"
            case "div" | "rem":
                return f"{t[0]}{'/' if op == 'div' else '%'}{t[1]}"
            case "mov" if "{" in self.raw[1]:
                parts = members(self.raw[1])
                width = bits // len(parts)
                return "|".join(f"(u64)(u{width})({p})<<{i * width}" for i, p in enumerate(parts))
            case "mov" | "cvta":
                return f"!!{s[0]}" if predicate else t[0]
            case "cvt":
                return f"({c_type(self.types[0])}){t[0]}"
            case "setp" if len(s) == 2:
                return f"{t[0]}{COMPARE[self.modifiers[0]]}{t[1]}"
            case "selp":
                return f"{s[2]}?{t[0]}:{t[1]}"
            case "shl" | "shr":
                beyond = f"{t[0]}>>{bits - 1}" if signed else "0"
                return f"(u32){s[1]}>={bits}?{beyond}:{t[0]}{'<<' if op == 'shl' else '>>'}{s[1]}"
            case "shf":
                count = f"({u[2]}&31)" if "wrap" in self.modifiers else f"({u[2]}>32?32:{u[2]})"
                both = f"((u64){u[1]}<<32|{u[0]})"
                return f"{both}<<{count}>>32" if "l" in self.modifiers else f"{both}>>{count}"
            case "min" | "max":
                return f"{t[0]}{'<' if op == 'min' else '>'}{t[1]}?{t[0]}:{t[1]}"
            case "not":
                return ("!" if predicate else "~") + t[0]
            case "neg":
                return f"-{u[0]}"
            case "abs":
                return f"{t[0]}<0?-{u[0]}:{u[0]}"
            case "prmt" | "bfi" if not self.modifiers:
                return f"ptx_{op}({','.join(u)})"
            case "bfe":
                field = f"{u[0]}<<({bits}-{s[1]}-{s[2]})"
                return f"({self.type})({field})>>({bits}-{s[2]})"
            case "clz":
                return f"{u[0]}?__builtin_clzll({u[0]})-{64 - bits}:{bits}"
            case "popc":
                return f"__builtin_popcountll({u[0]})"
        raise Untranslatable(self.opcode)
