"""Find the simplest numbers at which a claim fails, and put them into words."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from svmqp.arrays import Array
from svmqp.verification.written.judging.claims import Claim, Comparison
from svmqp.verification.written.judging.spaces import Space, points_of
from svmqp.verification.written.judging.worlds import ANYWHERE, OPTIMAL, STATIONARY, World
from svmqp.verification.written.meaning.frames import Values
from svmqp.verification.written.reading import printing, trees

DENOMINATOR, LARGE = 200, 1e9  # a fraction that passes either is shown as a decimal
PLACES = {ANYWHERE: "At", STATIONARY: "At the stationary point", OPTIMAL: "At the optimum"}


def counterexample(claim: Claim, world: World) -> str:
    """A sentence with small whole numbers if there are such, and else with the simplest found."""
    if claim.factors:  # a tiny example may fit a factor that the large ones do not
        factor = claim.compared(world).factor
        is_negated = factor < 0 and len(claim.factors) == 1
        left = trees.negated(claim.left) if is_negated else claim.left
        sides = (f"minus {claim.sides[0]}", claim.sides[1]) if is_negated else claim.sides
        claim = replace(claim, left=left, factors=(), sides=sides)
    setting = world.setting
    used = trees.listed(claim.left, claim.right, *claim.conditions).names
    every = [*setting.data, *setting.variables, *world.pricing.prices, *setting.conjugate_names]
    # A reader needs every symbol to confirm that a point is stationary or optimal.
    names = [name for name in every if name in used or claim.level != ANYWHERE]
    best: tuple[float, str] = (np.inf, "")
    for small in world.smaller():
        best = min([best, *_sentences(claim, small, names)])
        if best[0] < len(names):
            break
    return best[1] or min(_sentences(claim, world, names), default=best)[1]


def _sentences(claim: Claim, world: World, names: list[str]) -> Iterable[tuple[float, str]]:
    points, found = points_of(world.at(claim.level, claim.eliminated)), claim.compared(world)
    missed = np.broadcast_to(found.missed, (*found.missed.shape[:-1], len(points)))
    for at, point in enumerate(points):
        if not missed[..., at].any():
            continue
        entry = tuple(np.argwhere(missed[..., at])[0])
        numbers = assignments(point, names, world.space) + _indices(found, entry)
        left, right = (np.broadcast_to(side, missed.shape)[(*entry, at)] for side in found[:2])
        own = [str(k + 1) for k in entry[len(found.indices) :]]
        which = f"entry {', '.join(own)} of " * (bool(own) and missed.shape[-2] > 1)
        words = f"{which}{claim.sides[0]} is {number(left)} and {claim.sides[1]} is {number(right)}"
        if claim.right == trees.ZERO:
            words = f"{which}{claim.sides[0]} is {number(left)}"
        yield awkwardness(point, names), f"{PLACES[claim.level]} {numbers}, {words}."


def _indices(found: Comparison, entry: tuple[int, ...]) -> str:
    pairs = [f"{index} = {at + 1}" for index, at in zip(found.indices, entry)]
    return f", with {' and '.join(pairs)}" * bool(pairs)


def awkwardness(point: Values, names: list[str]) -> float:
    """Below the number of names if all are whole, or are a fraction that the data must have."""
    entries = [_fraction(value) for name in names for value in point[name].ravel()]
    parts = sum(DENOMINATOR if f is None else f.denominator - 1 for f in entries)
    size = sum(abs(float(f or 0)) + (f == 0) for f in entries)
    return max(parts - 1, 0) * len(names) + (parts == 1) * 0.5 + size / (size + 100) / 2


def assignments(point: Values, names: list[str], space: Space) -> str:
    words = ", ".join(f"{printing.name(name)} = {_array(point[name][..., 0])}" for name in names)
    if space.setting.glossary.has_features:
        is_plain = min(space.sizes.values()) == 1
        words += ", φ(x) = x" if is_plain else ", φ(x) = (x₁, x₁ + x₂, …)"
    return words


def _array(value: Array) -> str:
    if value.size == 1:
        return number(value.item())
    return f"({', '.join(map(_array, value))})"


def _fraction(value: float) -> Fraction | None:
    if not abs(value) < LARGE:
        return None
    fraction = Fraction(float(value)).limit_denominator(DENOMINATOR)
    return fraction if abs(fraction - value) < 1e-6 else None


def number(value: float) -> str:
    fraction = _fraction(value)
    return (f"{value:.6g}" if fraction is None else str(fraction)).replace("-", "−")
