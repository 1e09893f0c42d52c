"""Polynomials over the scalars: Shamir's sharing, and Lagrange's interpolation."""

import numpy as np

from ..errors import InputError, MismatchError, ShapeError
from ..limits import whole_number
from ..randomness import Rng
from .arrays import Array, Operand
from .protocol import PairingGroup

_DIFFERENCES_AT_ONCE = 1 << 16
_REPEATED = "the points must all differ, modulo the group order"


def _row(group: PairingGroup, points: Operand) -> Array:
    x = group.scalars(points)
    if len(x.shape) != 1 or not x.size:
        raise ShapeError(f"the points must be a row of scalars, not of the shape {x.shape}")
    return x


def _group_of(a: Array, name: str) -> PairingGroup:
    if not isinstance(a, Array):
        raise MismatchError(f"the {name} must be an array; write G.scalars({name})")
    return a.group


def evaluate_polynomial(coefficients: Array, points: Operand) -> Array:
    """Returns f(x) = Σ cᵢ·xⁱ at each of a row of points.

    The last axis of `coefficients` holds c₀, c₁ and so on, and becomes one of the values. They are
    scalars, which may be secret, or public elements of a group, such as commitments to those.
    """
    x = _row(_group_of(coefficients, "coefficients"), points)
    if not (coefficients.shape and coefficients.shape[-1]):
        raise ShapeError("a polynomial needs a row of one or more coefficients")
    values = coefficients[..., -1:]
    for i in reversed(range(coefficients.shape[-1] - 1)):  # Horner's rule
        values = values * x + coefficients[..., i : i + 1]
    return values.broadcast((*coefficients.shape[:-1], len(x)))


def shamir_shares(secret: Array, threshold: int, points: Operand, rng: Rng | None = None) -> Array:
    """Splits a scalar into a share for each point. Fewer than `threshold` say nothing about it.

    The shares are the values of a random polynomial f with f(0) = secret, along a new last axis.
    Each scalar of `secret` gets a polynomial of its own. `shares @ lagrange_coefficients(points)`
    gives the secret back, for any `threshold` or more of the shares, with their points.
    """
    G = _group_of(secret, "secret")
    x = _row(G, points)
    if whole_number(threshold, "threshold") > len(x):
        raise InputError(f"a threshold of {threshold} needs that many points, not {len(x)}")
    if np.any(x == 0):
        raise InputError("the share at the point 0 would be the secret; number the points from 1")
    if len(set(x.tolist())) != len(x):
        raise InputError(_REPEATED)
    higher = G.random(rng, (*secret.shape, threshold - 1))
    return evaluate_polynomial(G.join(G.scalars(secret)[..., None], higher), x)


def barycentric_weights(points: Array) -> Array:
    """Returns wⱼ = 1/Π(xⱼ − xₖ), over k ≠ j, for a row of n public points.

    Σ wⱼ·f(xⱼ) is zero for every polynomial f of degree below n − 1.
    """
    G = _group_of(points, "points")
    x = _row(G, points)
    n, products = len(x), []
    step = _DIFFERENCES_AT_ONCE // n + 1
    for start in range(0, n, step):
        differences = x[start : start + step, None] - x
        own = np.eye(len(differences), n, start, np.int64)  # so that xⱼ − xⱼ counts as 1
        products.append((differences + own).prod(-1))
    product = G.join(*products)
    if np.any(product == 0):
        raise InputError(_REPEATED)
    return 1 / product


def lagrange_coefficients(points: Array, at: Operand = 0) -> Array:
    """Returns the λⱼ for which f(at) = Σ λⱼ·f(xⱼ), for every f of degree below n.

    `points` is a row of n public scalars.
    """
    weights, target = barycentric_weights(points), points.group.scalars(at)
    if target.shape:
        raise ShapeError(f"at must be one scalar, not an array of the shape {target.shape}")
    if np.any(points == target):
        return points.group.scalars(points == target)
    distances = target - points
    return distances.prod() * weights / distances
