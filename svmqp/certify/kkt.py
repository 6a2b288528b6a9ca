"""The certificate of an answer to a box problem.

Any (w, b) with its best slacks gives an upper bound p, and any feasible α a lower bound d. For the
C-SVM their difference splits exactly into three non-negative parts,

    p − d = ½‖w − Σ αᵢyᵢxᵢ‖²  +  Σ αᵢ(yᵢf(xᵢ) − 1 + ξᵢ)  +  Σ (C − αᵢ)ξᵢ

and likewise for every box problem. So these residuals are shares of the objective, and their
largest terms name the guilty rows. Feasibility is judged on the numbers as given, before repair.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from svmqp.arrays import Array
from svmqp.box import Answer, Box, Hinge, cost, min_margin, rescaled
from svmqp.box.answers import NOISE_MARGIN
from svmqp.certify.certificate import Certificate, Conditions, judged, relative_gaps
from svmqp.certify.table import CertificateTable

MARGIN = "primal feasibility: margin"
SLACK = "primal feasibility: xi"
ALPHA = "dual feasibility: alpha"
MU = "dual feasibility: mu"
STATIONARY_W = "stationarity: w"
STATIONARY_B = "stationarity: b"
STATIONARY_XI = "stationarity: xi"
ALPHA_SLACKNESS = "complementary slackness: alpha"
MU_SLACKNESS = "complementary slackness: mu"

Judgement = TypeVar("Judgement", bound=Certificate)


def upper_bound(box: Box, answer: Answer) -> float:
    """The cost of (w, b). For the hard margin, of the multiple of it that meets every margin."""
    if not box.hard or min_margin(box, answer) >= 1:
        return cost(box, answer)
    return cost(box, rescaled(box, answer)) if min_margin(box, answer) > 0 else np.inf


def lower_bound(box: Box, alpha: Array) -> float:
    """The dual objective at a feasible point near α."""
    alpha = box.repaired(alpha)
    return float(box.dual_value(alpha, box.space.norm_squared(box.combine(alpha))))


def infeasibility(box: Box, alpha: Array) -> tuple[Array, Array, float]:
    """How far each α is below 0 and above its cap, and the equalities' error, all relative."""
    size = np.abs(alpha)
    largest, total = box.max(size), np.maximum(box.sum(size), max(map(abs, box.totals), default=0))
    largest, total = box.spread(largest + (largest == 0)), total + (total == 0)
    imbalance = np.abs(box.imbalance(alpha)).max(axis=0)
    return -alpha / largest, (alpha - box.cap) / largest, imbalance / total


@dataclass(frozen=True)
class Measured:
    """Numbers for one problem, or arrays of them for a batch."""

    p: Any
    d: Any
    gap: Any
    residuals: dict[str, Any]
    terms: dict[str, Array]  # what each variable adds to a residual


def certify(
    box: Box,
    answer: Answer,
    formulas: Mapping[str, str],
    tol: float,
    *,
    xi: Array | None = None,
    mu: Array | None = None,
    origin: Array | None = None,
) -> Certificate:
    """Judge the conditions named in `formulas`. ξ and μ default to the best ones."""

    def data_rows(variables: Array) -> Array:
        rows = box.rows_of(variables)
        return rows if origin is None else origin[rows]

    m = _measured(box, answer, formulas, tol, xi, mu)
    table = Conditions(
        judged(name, formulas[name], residual, tol, m.terms.get(name), data_rows)
        for name, residual in m.residuals.items()
    )
    return Certificate(float(m.p), float(m.d), float(m.gap), table, tol)


def certify_batch(
    batch: Box, answer: Answer, formulas: Mapping[str, str], tol: float
) -> CertificateTable:
    m = _measured(batch, answer, formulas, tol, None, None)
    residuals = np.array(np.broadcast_arrays(*m.residuals.values()))
    return CertificateTable(m.p, m.d, m.gap, residuals, {k: formulas[k] for k in m.residuals}, tol)


def _measured(
    box: Box,
    answer: Answer,
    formulas: Mapping[str, str],
    tol: float,
    xi: Array | None,
    mu: Array | None,
) -> Measured:
    space, loss = box.space, box.loss
    v = box.violations(answer.scores, answer.offsets)
    needed = np.zeros_like(v) if box.hard else loss.slack(v)
    slack = needed if xi is None else np.maximum(xi, needed)
    alpha = box.repaired(answer.alpha)
    beta = box.beta(alpha)
    implied = space.combine(beta)
    same = np.array_equal(implied, answer.w)
    costs = loss.cost(slack)

    norm_squared = space.norm_squared(answer.w, answer.scores)
    p = box.primal_value(norm_squared, answer.offsets, slack)
    p = upper_bound(box, answer) if box.hard else p
    d = box.dual_value(alpha, norm_squared if same else space.norm_squared(implied))
    noise = space.norm_noise(beta)
    # Without targets, w = 0 makes the optimum 0, and then p and d are only rounding errors.
    rounding = 0.0 if answer.w.any() or box.target.any() else NOISE_MARGIN * np.min(noise)
    scale = np.fmax(np.where(np.isfinite(p), abs(p), 0), abs(d))
    scale = np.maximum(scale, max(rounding / tol, np.finfo(float).tiny))
    gap = relative_gaps(p, d, rounding)
    found = Measured(p, np.where(gap != 0, d, np.minimum(p, d)) + 0.0, gap, {}, {})

    def report(name: str, residual: Any, terms: Array | None = None) -> None:
        if name in formulas:
            found.residuals[name] = residual
            found.terms.update({} if terms is None else {name: terms})

    def report_share(name: str, terms: Array | None) -> None:
        report(name, 0.0 if terms is None else box.sum(terms) / scale, terms)

    def report_worst(name: str, terms: Array | None) -> None:
        report(name, 0.0 if terms is None else box.max(terms), terms)

    if box.hard:
        report(MARGIN, v[box.cap > 0].max(), np.where(box.cap > 0, v, 0))
    else:  # a shortfall in ξ counts for what it would cost to make up
        report_share(MARGIN, None if xi is None else loss.penalty * np.maximum(v - xi, 0))
        report_share(SLACK, None if xi is None else loss.penalty * np.maximum(-xi, 0))
    below, above, imbalance = infeasibility(box, answer.alpha)
    mismatch = None
    if mu is not None:
        above = np.maximum(above, -mu / box.cap.max())
        mismatch = np.abs(box.cap - answer.alpha - mu) / box.cap.max()
    report_worst(ALPHA, below if MU in formulas else np.maximum(below, above))
    report_worst(MU, above)
    # What rounding could hide counts against the answer, so that no certificate rests on noise.
    distance = 0 if same else space.norm_squared(answer.w - implied)
    report(STATIONARY_W, (distance + noise) / 2 / scale)
    report(STATIONARY_B, imbalance)
    fenchel_gap = costs + loss.conjugate(alpha) - alpha * slack
    if isinstance(loss, Hinge):
        report_worst(STATIONARY_XI, mismatch)
    else:
        report_share(STATIONARY_XI, fenchel_gap)
    report_share(ALPHA_SLACKNESS, alpha * np.maximum(slack - v, 0))
    report_share(MU_SLACKNESS, fenchel_gap)
    return found


def with_excess(merged: Judgement, excess: float, constant: float = 0.0) -> Judgement:
    """The certificate for all rows, from that of a problem in which some were merged into means.

    Sharing a mean's α among its rows changes no sum, so d stands. The slacks of the rows may cost
    an `excess` over those of their means, which adds to p and to complementary slackness. The
    objective's `constant` is no part of its size.
    """
    if not excess:
        return merged
    p = merged.p + excess
    share = excess / abs(p - constant)
    slackness = [row for row in merged.kkt if row.name.startswith("complementary")]
    old = next((row for row in slackness if row.name == MU_SLACKNESS), slackness[-1])
    new = judged(old.name, old.formula, old.residual + share, merged.tol)
    rows = (new if condition is old else condition for condition in merged.kkt)
    return replace(merged, p=p, gap=merged.gap + share, kkt=Conditions(rows))
