"""`exact`: the solution in fractions, with a proof."""

from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np
from flint import fmpq

from svmqp import limits
from svmqp.arrays import ZERO_EIGENVALUE, Array
from svmqp.box import Box, Hinge, Space
from svmqp.box.rational import (
    RationalGram,
    RationalRows,
    fractions,
    is_semidefinite,
    product,
    rational,
    rationals,
)
from svmqp.certify.rational import prove
from svmqp.engines.options import SolverOptions
from svmqp.engines.rational import (
    another_alpha,
    at_a_vertex,
    exact_interval,
    exact_optimum,
    with_same_roles,
)
from svmqp.engines.table import best_result
from svmqp.errors import InputError, NotCertifiedError
from svmqp.kernels.functions import Linear, Polynomial, Precomputed
from svmqp.kernels.gram import anchored
from svmqp.models import Model, Preset, as_model
from svmqp.results import Fractions, Proof, Result, Solution, result_of

HEADROOM = 10**40  # a cap this far above the floating-point α stands in for the hard margin's
PLAINLY_DEFINITE = 1e-9  # rounding cannot have lifted an eigenvalue to this share of the largest
FLOAT_GAP = 1e-10  # of the start in floating point, so that few exact pivots are needed
USE_CHECK = "Use fewer rows, or check, which certifies in floating point."


@dataclass(frozen=True)
class ExactOptimum:
    box: Box
    w: Array
    alpha: Array
    interval: tuple[fmpq, fmpq]
    rounded: Solution

    @property
    def b(self) -> fmpq:
        return sum(self.interval) / 2


def exact(model: Model | cp.Problem) -> Proof:
    """Solve and prove in rational arithmetic. A float means the decimal that it prints as.

    Parameters
    ----------
    model : Model
        A hard margin, a soft margin or an ε-SVR, with a linear, a polynomial or a rational
        precomputed kernel.

    Returns
    -------
    Proof
        The optimum in fractions, and whether its α is unique.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.exact(svmqp.c_svm([0, 0.3], [-1, 1], C=float("inf"))).w
    (Fraction(20, 3),)
    """
    best = optimum_of(as_model(model))
    model = best.rounded.model.preset
    box, w, b = best.box, best.w, best.b
    alpha = at_a_vertex(box, w, b, best.alpha)
    proved = prove(box, w, b, alpha, model.formulas)
    other = another_alpha(box, w, b, alpha)
    if not proved.ok or (other is not None and not prove(box, w, b, other, model.formulas).ok):
        raise NotCertifiedError("Exact pivoting ended at a point that is not optimal.")
    xi = np.maximum(box.violations(box.space.scores(w), np.array([b], dtype=object)), 0)

    def shaped(values: Array) -> Fractions:
        return fractions(values.reshape(model.alpha_shape))

    w_or_none = fractions(w) if isinstance(model.kernel, Linear) else None
    primal = w_or_none, fractions(b), fractions(best.interval), shaped(xi)
    dual = shaped(alpha), None if other is None else shaped(other)
    return Proof(proved.p, proved.d, proved.gap, proved.kkt, 0, best.rounded, *primal, *dual)


def why_not_exact(model: Model) -> str | None:
    if not model.has_rational_optimum:
        return f"exact covers the hard and soft margins and ε-SVR, not the {model.title}."
    if not isinstance(model.kernel, Linear | Polynomial | Precomputed):
        return (
            f"The {type(model.kernel).__name__} kernel may have irrational values, so there is no "
            "answer in fractions. Use a linear or polynomial kernel, or a rational Gram matrix."
        )
    if model.preset.embedding.clip:
        return "Clipped eigenvalues are irrational, so they have no exact answer."
    return None


def optimum_of(model: Model) -> ExactOptimum:
    if reason := why_not_exact(model):
        raise InputError(reason)
    rows, columns = model.X.shape
    entries = rows * (columns if isinstance(model.kernel, Linear) else max(rows, columns))
    limits.require(entries, limits.EXACT_ENTRIES, "A proof would hold {} fractions", USE_CHECK)
    rounded = best_result(model, SolverOptions(FLOAT_GAP, may_compile=False)).solution
    equations = min(len(rounded.free), model.features.shape[1])
    limits.require(equations, limits.EXACT_EQUATIONS, "A proof would solve {} equations", USE_CHECK)

    preset, alpha = model.preset, rounded.box_fit.answer.alpha
    box, settings, weights = preset.box, preset.settings, _as_given(preset, "weights")
    C = HEADROOM * rational(alpha.max()) if box.hard else rational(settings["C"])
    cap = box.per_variable(C * ((weights > 0).astype(int).astype(object) if box.hard else weights))
    sign = rationals(box.sign)
    target = box.per_variable(_as_given(preset, "y")) - sign * rational(settings.get("epsilon", 0))
    box = replace(box, space=_space(preset), sign=sign, target=target, loss=Hinge(cap))
    w, alpha = exact_optimum(box, with_same_roles(alpha, preset.box.cap, cap))
    if preset.box.hard and (alpha == C).any():
        raise InputError("As exact decimals the classes are not separable. Use a finite C.")
    return ExactOptimum(box, w, alpha, exact_interval(box, w, alpha), rounded)


def _as_given(model: Preset, name: str) -> Array:
    return rationals(model.data.as_given.get(name, getattr(model.data, name)))


def _space(model: Preset) -> Space:
    X, kernel = _as_given(model, "X"), model.kernel
    if isinstance(kernel, Linear):
        return RationalRows(X, np.zeros(0))
    K = X
    if isinstance(kernel, Polynomial):
        K = (product(X, X.T) * rational(kernel.gamma) + rational(kernel.coef0)) ** kernel.degree
    if not kernel.definite:
        tested = anchored(K) if model.embedding.is_anchored else K
        values = np.linalg.eigvalsh(tested.astype(float))
        plainly = values[0] > PLAINLY_DEFINITE * values[-1]
        rank = int(np.count_nonzero(values > ZERO_EIGENVALUE * values[-1])) * (not plainly)
        what = "Proving the kernel definite takes {} equations"
        limits.require(rank, limits.EXACT_EQUATIONS, what, USE_CHECK)
        if (K != K.T).any() or not (
            plainly or (_is_short(tested, rank) and is_semidefinite(tested))
        ):
            raise InputError(
                "As exact decimals the Gram matrix is not positive semidefinite, though rounding "
                "may be the only cause. Give its entries as Fractions, or name the kernel."
            )
    return RationalGram(K)


def _is_short(K: Array, rank: int) -> bool:
    """Whether a corner just larger than the rank passes, which rounded entries do not."""
    return is_semidefinite(K[: rank + 12, : rank + 12])


def audit_exactly(model: Model, given: dict[str, Any]) -> Result:
    """Judge fractions with no tolerance. What is missing is taken from the exact optimum."""
    best = optimum_of(model)
    box, values = best.box, {name: rationals(value).ravel() for name, value in given.items()}
    if "alpha" in values and 2 * len(values["alpha"]) == len(box) and box.row is not None:
        values["alpha"] = np.maximum([values["alpha"], -values["alpha"]], 0).ravel()
    for name, value in values.items():
        size = {"w": len(best.w) * isinstance(model.kernel, Linear), "b": 1}.get(name, len(box))
        if len(value) != size:
            raise InputError(f"{name} must have {size} entries here, but it has {len(value)}.")
    alpha, b = values.get("alpha", best.alpha), values.get("b", [best.b])[0]
    w = values.get("w", box.combine(alpha) if {"alpha", "b"} <= values.keys() else best.w)
    proved = prove(box, w, b, alpha, model.preset.formulas, values.get("xi"), values.get("mu"))
    note = "Judged exactly. The solution shown is the true optimum."
    return result_of(best.rounded, proved, notes=[note])
