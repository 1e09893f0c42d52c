"""Functions of one number, which an encoder applies on the data owner's side.

A curve is a list of operations, applied in order. An operation is a name followed by its numbers.
It is plain data, so that an encoder's file holds no code.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core.aliases import Reals

Operation = tuple[Any, ...]
Curve = tuple[Operation, ...]

AS_IT_IS: Curve = ()
FUNCTIONS: dict[str, Callable[[Reals], Reals]] = {
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "logit": lambda x: np.log(x / (1 - x)),
    "square": np.square,
    "abs": np.abs,
}
"""The operations that take no numbers."""
_COUNTS = {"line": 2, "step": 1, "wrap": 2} | dict.fromkeys(FUNCTIONS, 0)


def pieces(breaks: Reals, polynomials: Reals) -> Operation:
    """Returns an operation with a polynomial before the first break, and one after each break.

    Each row of `polynomials` starts with the constant, and takes the argument that `spans` defines.
    """
    return "pieces", len(breaks), *breaks.tolist(), *polynomials.ravel().tolist()


def spans(breaks: Reals) -> tuple[Reals, Reals]:
    """Returns each piece's origin and unit. Its polynomial takes (x − origin) / unit."""
    whole = breaks[-1] - breaks[0]
    return np.append(breaks[0], breaks), np.concatenate([[whole], np.diff(breaks), [whole]])


def _split(operation: Operation) -> tuple[Reals, Reals]:
    _, count, *numbers = operation
    return np.array(numbers[:count]), np.array(numbers[count:]).reshape(count + 1, -1)


def _on_pieces(operation: Operation, x: Reals) -> Reals:
    breaks, polynomials = _split(operation)
    origins, units = spans(breaks)
    piece = np.searchsorted(breaks, x, "right")
    argument = (x - origins[piece]) / units[piece]
    value = np.zeros_like(x)
    for coefficients in polynomials.T[::-1]:
        value = value * argument + coefficients[piece]
    return value


def _operate(operation: Operation, x: Reals) -> Reals:
    match operation:
        case "line", slope, shift:
            return np.asarray(x * slope + shift)
        case "step", edge:
            return np.asarray(np.heaviside(x - edge, 1.0))
        case "wrap", start, period:
            return np.asarray(start + (x - start) % period)
        case "pieces", *_:
            return _on_pieces(operation, x)
    return FUNCTIONS[operation[0]](x)


def apply(curve: Curve, x: Any) -> Reals:
    """Returns the curve's values, with NaN wherever it has none."""
    values: Reals = np.asarray(x, np.float64)
    with np.errstate(all="ignore"):
        for operation in curve:
            values = _operate(operation, values)
            values = np.where(np.isfinite(values), values, np.nan)
    return values


def is_step(curve: Curve) -> bool:
    """Whether the curve is 0 below an edge, and 1 from there on."""
    return bool(curve) and curve[-1][0] == "step"


def is_spline(curve: Curve) -> bool:
    return bool(curve) and curve[-1][0] == "pieces"


def is_rounded(curve: Curve) -> bool:
    """Whether the curve holds knots or a scaler's numbers, which an encoder shows only roughly."""
    has_line = any(operation[0] == "line" for operation in curve)
    return is_spline(curve) or (has_line and not is_step(curve))


def gives_away(curve: Curve, number: float) -> bool:
    """Returns whether the number is a knot of the curve, or what its scaler turns into 0 or 1."""
    for place, operation in enumerate(curve):
        if operation[0] == "line" and is_rounded(curve):
            marks, value = np.array([0.0, 1.0]), apply(curve[: place + 1], number)
        elif operation[0] == "pieces":
            marks, value = _split(operation)[0], apply(curve[:place], number)
        else:
            continue
        if np.isclose(marks, value, rtol=1e-12, atol=1e-12).any():
            return True
    return False


def repeats(curve: Curve) -> bool:
    return any(operation[0] == "wrap" for operation in curve)


def preimage(curve: Curve, low: float, high: float) -> tuple[float, float] | None:
    """Returns the ends of the numbers whose values lie between these, if that is easily told."""
    ends = np.array([low, high])
    with np.errstate(over="ignore"):
        for operation in reversed(curve):
            match operation:
                case "line", slope, shift:
                    ends = np.sort((ends - shift) / slope)
                case ("log" | "log1p" as name,):
                    ends = np.exp(ends) if name == "log" else np.expm1(ends)
                case ("logit",):
                    ends = 1 / (1 + np.exp(-ends))
                case ("sqrt",):
                    ends = np.maximum(ends, 0) ** 2
                case ("abs" | "square" as name,) if ends[0] <= 0:
                    ends = np.array([-1, 1]) * (ends[1] if name == "abs" else np.sqrt(ends[1]))
                case _:
                    return None
    return float(ends[0]), float(ends[1])


def is_bounded_spline(curve: Curve) -> bool:
    """Whether the curve is a spline that stays between 0 and 1: it repeats, or has level ends."""
    if not is_spline(curve):
        return False
    _, polynomials = _split(curve[-1])
    return repeats(curve[-2:]) or not polynomials[[0, -1], 1:].any()


def is_operation(record: object) -> bool:
    """Whether a list from a file is an operation that can be applied."""
    match record:
        case ["pieces", int(count), *numbers] if 2 <= count < len(numbers):
            is_whole = not (len(numbers) - count) % (count + 1)
            return is_whole and all(isinstance(number, float) for number in numbers)
        case [str(name), *numbers] if _COUNTS.get(name) == len(numbers):
            return all(isinstance(number, float) for number in numbers)
    return False
