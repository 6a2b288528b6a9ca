"""The certificate of an answer to a box problem.

Any (w, b) with its best slacks gives an upper bound p, and any feasible α a lower bound d. For the
C-SVM their difference splits exactly into three non-negative parts,

    p − d = ½‖w − Σ αᵢyᵢxᵢ‖²  +  Σ αᵢ(yᵢf(xᵢ) − 1 + ξᵢ)  +  Σ (C − αᵢ)ξᵢ

and likewise for every box problem. So these residuals are shares of the objective, and their
largest terms name the guilty rows. Feasibility is judged on the numbers as given, before repair.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from svmqp.arrays import Array
from svmqp.box import Answer, Box, Hinge, cost, min_margin, rescaled
from svmqp.box.answers import NOISE_MARGIN
from svmqp.certify.certificate import Certificate, Conditions, judged, relative_gap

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
    largest = size.max() or 1.0
    total = max(size.sum(), *map(abs, box.totals)) or 1.0
    return -alpha / largest, (alpha - box.cap) / largest, np.abs(box.imbalance(alpha)).max() / total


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
    rounding = 0.0 if answer.w.any() or box.target.any() else NOISE_MARGIN * noise
    scale = max(abs(p) if np.isfinite(p) else 0, abs(d), rounding / tol, np.finfo(float).tiny)

    def data_rows(variables: Array) -> Array:
        rows = box.rows_of(variables)
        return rows if origin is None else origin[rows]

    table = {}

    def report(name: str, residual: float, terms: Array | None = None) -> None:
        if name in formulas:
            table[name] = judged(name, formulas[name], residual, tol, terms, data_rows)

    def report_share(name: str, terms: Array) -> None:
        report(name, terms.sum() / scale, terms)

    if box.hard:
        report(MARGIN, v[box.cap > 0].max(), np.where(box.cap > 0, v, 0))
    else:  # a shortfall in ξ counts for what it would cost to make up
        report_share(MARGIN, np.zeros(1) if xi is None else loss.penalty * np.maximum(v - xi, 0))
        report_share(SLACK, np.zeros(1) if xi is None else loss.penalty * np.maximum(-xi, 0))
    below, above, imbalance = infeasibility(box, answer.alpha)
    mismatch = np.zeros(1)
    if mu is not None:
        above = np.maximum(above, -mu / box.cap.max())
        mismatch = np.abs(box.cap - answer.alpha - mu) / box.cap.max()
    if MU not in formulas:
        below = np.maximum(below, above)
    report(ALPHA, below.max(), below)
    report(MU, above.max(), above)
    # What rounding could hide counts against the answer, so that no certificate rests on noise.
    distance = 0 if same else space.norm_squared(answer.w - implied)
    report(STATIONARY_W, (distance + noise) / 2 / scale)
    report(STATIONARY_B, imbalance)
    fenchel_gap = costs + loss.conjugate(alpha) - alpha * slack
    if isinstance(loss, Hinge):
        report(STATIONARY_XI, mismatch.max(), mismatch)
    else:
        report_share(STATIONARY_XI, fenchel_gap)
    report_share(ALPHA_SLACKNESS, alpha * np.maximum(slack - v, 0))
    report_share(MU_SLACKNESS, fenchel_gap)
    gap = float(relative_gap(p, d, rounding))
    d = d if gap else min(p, d)
    return Certificate(float(p), float(d) + 0.0, gap, Conditions(table.values()), tol)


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
