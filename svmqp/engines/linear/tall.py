"""The engine for tall data with a hinge loss: estimate w, then screen, then solve exactly.

Method: Portnoy and Koenker's preprocessing, around the interior-point method.
"""

from svmqp.arrays import Array
from svmqp.box import Box, Coordinates, Point, postprocess
from svmqp.engines.engine import Answers, box_engine
from svmqp.engines.interior_point import with_crossover
from svmqp.engines.linear import screening
from svmqp.engines.linear.estimate import estimate
from svmqp.engines.newton_system import can_factor
from svmqp.engines.options import SolverOptions

SAMPLED_FROM = 60_000  # variables; below this, an estimate from all of them is cheap enough


def optimum(
    box: Box, options: SolverOptions, start: Point | None = None, is_close: bool = False
) -> tuple[Point, Array]:
    """The optimal point and α. A start that `is_close` is the optimum of nearly the same rows."""
    count, features = len(box), box.coordinates.X.shape[1]
    keep = 100 + 5 * features
    if count - box.added < 2 * keep:
        return with_crossover(box, start)
    if start is None and count > max(SAMPLED_FROM, 1000 * features):
        keep = screening.usual_keep(count, features)
        sample = screening.subsample(box, keep)
        point = estimate(sample, start, 2 * keep // 25)
        plan = screening.plan_around(point, sample, 5 * keep // 2, count)
    else:
        if start is None and count > 15 * keep:
            start = estimate(screening.subsample(box, max(3 * keep, count // 8)), None, keep // 2)
        point = start if start and is_close else estimate(box, start, keep // 2)
        plan = screening.plan_around(point, box, keep, count)

    sizes: list[int] = []  # of the merged problems so far

    def solve(merged: Box, near: Point) -> tuple[Point, tuple[Point, Array]]:
        options.report(f"{len(merged):,} rows near the margin")
        is_large = max(2000, 25 * features) < len(merged) < count / 2
        is_close = bool(sizes) and len(merged) - sizes[-1] < features
        sizes.append(len(merged))
        found = (
            optimum(merged, options, near, is_close) if is_large else with_crossover(merged, near)
        )
        return found[0], found

    (point, alpha), _, group = screening.in_memory(box, plan, solve)
    return point, screening.shared_out(box, group, alpha)


def _run(box: Box, options: SolverOptions) -> Answers:
    point, alpha = optimum(box, options)
    yield postprocess(box, alpha, point.w), 1


ENGINE = box_engine(
    "screening",
    lambda box, _: isinstance(box.space, Coordinates) and box.has_finite_hinge and can_factor(box),
    _run,
)
