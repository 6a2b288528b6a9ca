"""Complete w and α to an answer: the offsets, and the last digits that rounding decides."""

from dataclasses import replace

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.box.losses import Hinge
from svmqp.box.offsets import best_offsets, midpoints
from svmqp.box.problem import Answer, Box
from svmqp.box.spaces import Coordinates

NEAR_MARGIN = 1e-6  # only a margin this nearly met can be changed by rounding
SAME_COST = 8 * EPS  # two costs that differ by this share differ only by rounding
NEGLIGIBLE = 1e-13  # a share of the objective far below any tolerance
NOISE_MARGIN = 1e4  # a norm within 100 times its typical rounding error may be only that
WIDEST_PADDING = 1e-9  # widening the margins by this costs 2e-9, within the default tolerance


def answer_at(box: Box, w: Array, alpha: Array, scores: Array | None = None) -> Answer:
    """w and α as they are, with the best offsets."""
    scores = box.space.scores(w) if scores is None else scores
    intervals = best_offsets(box, scores)
    return Answer(w, midpoints(intervals), alpha, scores, intervals)


def postprocess(box: Box, alpha: Array, w: Array | None = None) -> Answer:
    """The best answer that a solver's α gives, with its w if that has coordinates.

    Σβx can lose most of its digits to cancellation, so a solver's own w is worth keeping.
    """
    if box.needs_no_support:
        alpha, w = np.zeros(len(box)), None
    if w is None or not isinstance(box.space, Coordinates):
        w = box.combine(alpha)
    answer = answer_at(box, w, alpha)
    answer = _without_noise(box, answer)
    if box.is_regression and 0 < np.ptp(answer.offsets) <= box.tube_noise:  # only rounding
        answer = replace(answer, offsets=np.full(2, answer.offset))
    if box.hard or _rescaling_pays(box, answer):
        answer = rescaled(box, answer)
    return answer


def cost(box: Box, answer: Answer) -> float:
    """The primal objective with the best slacks."""
    xi = box.loss.slack(box.violations(answer.scores, answer.offsets))
    norm_squared = box.space.norm_squared(answer.w, answer.scores)
    return float(box.primal_value(norm_squared, answer.offsets, xi))


def min_margin(box: Box, answer: Answer) -> float:
    return 1 - float(box.violations(answer.scores, answer.offsets)[box.cap > 0].max())


def rescaled(box: Box, answer: Answer) -> Answer:
    """Scale a separating (w, b) until every margin is at least 1, however the sums are rounded."""
    least = min_margin(box, answer)
    if least <= 0:
        return answer
    padding = _padding(box, answer)
    for _ in range(8):
        factor = (1 + padding) / least
        w = factor * answer.w
        explicit = isinstance(box.space, Coordinates)
        scores = box.space.scores(w) if explicit else factor * answer.scores
        offsets = factor * answer.offsets
        scaled = Answer(w, offsets, answer.alpha, scores, np.array([[offsets[0]] * 2]))
        if min_margin(box, scaled) >= 1:
            break
        padding *= 2
    return scaled


def _padding(box: Box, answer: Answer) -> float:
    near = np.flatnonzero(box.violations(answer.scores, answer.offsets) > -NEAR_MARGIN)
    noise = box.space.score_noise(answer.w, near).max(initial=0) + EPS * abs(answer.offsets[0])
    if isinstance(box.space, Coordinates):  # users evaluate the margins without centring
        noise += EPS * np.abs(box.space.centre) @ np.abs(answer.w)
    return min(2 * (noise + EPS), WIDEST_PADDING)


def _rescaling_pays(box: Box, answer: Answer) -> bool:
    """Whether no row needs slack, and C is so large that rounding errors would cost something."""
    if not isinstance(box.loss, Hinge) or (answer.alpha == box.cap)[box.cap > 0].any():
        return False
    if not box.has_unit_margins:
        return False
    padding = _padding(box, answer)
    shortfall = max(1 - min_margin(box, answer), 0) + padding
    norm_squared = box.space.norm_squared(answer.w, answer.scores)
    rescaled_cost = norm_squared / 2 / max(1 - shortfall, EPS) ** 2
    at_risk = box.cap.max() * padding
    return at_risk > NEGLIGIBLE * norm_squared and rescaled_cost <= cost(box, answer) + at_risk


def _without_noise(box: Box, answer: Answer) -> Answer:
    """Set w to 0 if it is only the rounding error of a sum that cancels."""
    norm_squared = box.space.norm_squared(answer.w, answer.scores)
    noise = box.space.norm_noise(box.beta(answer.alpha))
    if not answer.w.any() or norm_squared > NOISE_MARGIN * noise:
        return answer
    flat = answer_at(box, 0 * answer.w + 0.0, answer.alpha, 0 * answer.scores + 0.0)
    before = cost(box, answer)
    return flat if not box.hard and cost(box, flat) <= before + SAME_COST * abs(before) else answer
