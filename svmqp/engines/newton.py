"""Newton's method on the primal, for the squared hinge and the logistic loss.

Method: Newton steps with a line search, which for the squared hinge is the finite Newton method.
With many rows, a sample gives the start and the Hessian (Byrd, Chin, Neveitt and Nocedal).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from svmqp import passes
from svmqp.arrays import EPS, Array
from svmqp.box import Answer, Box, Coordinates, Logistic, Point, Smooth, answer_at, postprocess
from svmqp.engines.engine import Answers, box_engine
from svmqp.engines.newton_system import can_factor, newton_system
from svmqp.engines.options import SolverOptions

MAX_STEPS = 500
CONVERGED = 1e-20  # the Newton decrement, as a share of the objective, at which w has ten digits
FLAT = 1e-100  # a row with less curvature than this has no part in the step
SAMPLE_PER_FEATURE = (60, 250)  # rows, whose Hessian gains about a digit of w in each step
MIN_SAMPLE = 2000
SAMPLED_FROM = 4  # times the sample's rows
SAMPLE_SOLVED = 1e-2  # a decrement after which a step leaves less error than sampling does
FRESH_HESSIANS = 2  # after that, a sample's Hessian changes by less than its own error
ROUGH_FEATURES = 100  # from which a Hessian costs several times the rest of a step
ROUGH_PER_FEATURE = 10  # rows, whose Hessian is good enough far from the optimum
ROUGH_STEPS = 6
ROUGHEST_STEP = 0.1  # of the gradient, which conjugate gradients may leave far from the optimum
FAR = 0.1  # a decrement, as a share of the objective
SAME_HESSIAN = 1e-7  # after a step with this decrement, the Hessian has hardly changed
TOO_SLOW = 0.1  # a step that leaves this much of the decrement shows that the sample misleads


def newton(
    box: Box, start: Array | None = None, options: SolverOptions | None = None
) -> tuple[Answer, int]:
    """The optimum and the number of steps, from the given w or from 0."""
    point, alpha, steps = _descent(box, _with_offsets(box, start), CONVERGED, None, options)
    return postprocess(box, box.repaired(alpha), point.w), steps


def _with_offsets(box: Box, w: Array | None) -> Point:
    alpha = np.zeros(len(box))
    first = answer_at(box, box.combine(alpha) if w is None else w, alpha)
    return Point(first.w, first.offsets)


def _descent(
    box: Box, start: Point, converged: float, sample: Array | None, options: SolverOptions | None
) -> tuple[Point, Array, int]:
    """It ends after a step whose decrement is that share of the objective."""
    space, sign, loss = box.space, box.sign, box.loss
    assert isinstance(loss, Smooth)
    w, b, gain, value = start.w, start.offsets, np.inf, 0.0
    rough = _rough_sample(box) if (is_cold := not w.any()) else None
    scores = space.scores(w)
    for steps in range(1, MAX_STEPS + 1):
        v = box.violations(scores, b)
        xi = loss.slack(v)
        alpha = loss.derivative(xi)
        if rough is not None and steps <= ROUGH_STEPS and gain > FAR * value:
            step = _stepper(box, xi, rough)
        elif steps <= FRESH_HESSIANS or (sample is None and gain > SAME_HESSIAN * value):
            slack = min(ROUGHEST_STEP, np.sqrt(gain / value)) if value > 0 else ROUGHEST_STEP
            step = _stepper(box, xi, sample, slack * (is_cold and isinstance(loss, Logistic)))
        dw, db, of_loss = step(w, alpha)
        if steps == 1 or sample is None:
            value = box.primal_value(space.norm_squared(w, scores), b, xi)
        dscores = None if isinstance(space, Coordinates) else space.scores(dw)
        w_derivative, w_curvature = space.inner(w, dw, dscores), space.norm_squared(dw, dscores)
        gain, before = w_curvature + of_loss, gain
        if gain <= converged * value:
            return Point(w + dw, b + db), alpha, steps
        dscores = space.scores(dw) if dscores is None else dscores
        dv = -sign * (dscores + db[0])
        derivative = partial(_derivative, loss, v, dv, w_derivative, w_curvature)
        length = line_search(derivative, 0.01 if sample is None else 0.1, -gain)
        if options:
            options.report(f"decrement {gain:.0e}")
        w, b = w + length * dw, b + length * db
        if length < 0.5 and gain * length <= EPS * value:
            break
        scores = space.scores(w) if sample is None else scores + length * dscores
        sample = sample if gain < TOO_SLOW * before else None
    return Point(w, b), alpha, steps


def _features(box: Box) -> int:
    """Of a problem whose rows can be sampled, and else 0."""
    is_plain = isinstance(box.space, Coordinates) and box.row is None and box.grouping is None
    return box.coordinates.X.shape[1] if is_plain else 0


def _sample(box: Box, count: int) -> Array:
    return np.sort(np.random.default_rng(0).choice(len(box), count, replace=False))


def _rough_sample(box: Box) -> Array | None:
    count = ROUGH_PER_FEATURE * (features := _features(box))
    if features < ROUGH_FEATURES or 2 * count > len(box) or sparse.issparse(box.coordinates.X):
        return None
    return _sample(box, count)


def _stepper(
    box: Box, xi: Array, sample: Array | None, slack: float = 0
) -> Callable[[Array, Array], tuple[Array, Array, float]]:
    """From w and α, it gives δw, δb and the loss's curvature along them, and moves α in place.

    The derivative at the new ξ would also give α, but with rounding errors magnified by C.
    """
    used = slice(None) if sample is None else sample
    loss = box.loss.at(used)
    assert isinstance(loss, Smooth)
    curvature = loss.curvature(xi[used]) * (len(box) / len(loss.penalty))
    is_curved = curvature > FLAT * loss.penalty
    if not is_curved.any():
        return lambda w, alpha: (box.combine(alpha) - w, np.zeros(1), 0.0)
    curved = np.flatnonzero(is_curved) if sample is None else sample[is_curved]
    curvature = curvature[is_curved]
    solve = newton_system(box, curvature, None if len(curved) == len(box) else curved, slack)

    def step(w: Array, alpha: Array) -> tuple[Array, Array, float]:
        dw, db, dbeta = solve(np.zeros(len(curved)), box.combine(alpha) - w, box.imbalance(alpha))
        alpha[curved] += box.sign[curved] * dbeta
        return dw, db, float(dbeta @ (dbeta / curvature))

    return step


def line_search(derivative: Callable[[float], float], share: float, first: float) -> float:
    """A step up to 1 that leaves at most `share` of a convex function's `first` derivative.

    Derivatives stay accurate where values no longer differ.
    """
    last = derivative(1)
    low, high, at_low, at_high = 0.0, 1.0, first, last
    if first >= 0 or last <= share * -first:
        return 1.0
    for _ in range(100):
        secant = at_low / (at_low - at_high)
        length = low + (high - low) * min(max(secant, 0.1), 0.9)
        if abs(middle := derivative(length)) <= share * -first:
            break
        if middle < 0:
            low, at_low, at_high = length, middle, at_high / 2
        else:
            high, at_high = length, middle
    return length


def _derivative(
    loss: Smooth, v: Array, dv: Array, w_derivative: float, w_curvature: float, length: float
) -> float:
    of_loss = float(loss.derivative(loss.slack(v + length * dv)) @ dv)
    return w_derivative + length * w_curvature + of_loss


def _accepts(box: Box, options: SolverOptions) -> bool:
    is_affordable = isinstance(box.space, Coordinates) or can_factor(box)
    return isinstance(box.loss, Logistic) or (isinstance(box.loss, Smooth) and is_affordable)


def _run(box: Box, options: SolverOptions) -> Answers:
    start, count = None, len(box)
    if features := _features(box):
        fewest, most = (rows * features for rows in SAMPLE_PER_FEATURE)
        count = max(MIN_SAMPLE, fewest, min(most, len(box) // SAMPLED_FROM))
    if SAMPLED_FROM * count <= len(box) and (found := _by_sampling(box, count, options)):
        yield found
        start = found[0].w
    yield (found := newton(box, start, options))
    if start is None:  # a start from 0 may take rough steps, and any other does not
        yield newton(box, found[0].w, options)


def _by_sampling(box: Box, count: int, options: SolverOptions) -> tuple[Answer, int] | None:
    sample = _sample(box, count)
    loss, sign = box.loss.at(sample), box.sign[sample]
    if min(np.count_nonzero(loss.penalty[sign == side]) for side in (1, -1)) < count / 100:
        return None
    part = Box(
        Coordinates(passes.taken(box.coordinates.X, sample), box.coordinates.centre),
        sign,
        box.target[sample],
        replace(loss, penalty=loss.penalty * (len(box) / count)),
    )
    start = _descent(part, _with_offsets(part, None), SAMPLE_SOLVED, None, None)[0]
    # α is corrected on the sample alone, which multiplies its part of the gap.
    converged = options.tol * count / len(box) / 4
    point, alpha, steps = _descent(box, start, converged, sample, options)
    intervals = np.column_stack([point.offsets] * 2)
    scores = box.space.scores(point.w)
    return Answer(point.w, point.offsets, box.repaired(alpha), scores, intervals), steps


ENGINE = box_engine("Newton", _accepts, _run)
