"""The engine for a ν model whose optimum is w = 0, as a one-class model's is on centred rows.

Every row then lies on the margin, so the other engines find no roles to go by. But any feasible α
with Σ βᵢxᵢ = 0 is optimal, and one can be reached from the middle of the box.

Method: affine scaling (Dikin).
"""

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.box import Box, Coordinates, answer_at, postprocess
from svmqp.engines.engine import Answers, box_engine
from svmqp.engines.newton_system import can_factor, newton_system
from svmqp.engines.options import SolverOptions

MIN_VARIABLES = 600  # with fewer, the other engines are quick, and give fewer support vectors
ONLY_ROUNDING = 1e6  # times the ‖w‖² that one sum's rounding leaves; centring leaves more
MAX_STEPS = 12
STIFFNESS = 1e10  # how much more a step minds w than it minds moving α
TO_BOUNDARY = 0.9
SHORTEST_STEP = 0.1  # a shorter one suggests that the bounds keep w from 0


def _accepts(box: Box, options: SolverOptions) -> bool:
    if len(box) <= MIN_VARIABLES or box.grouping is not None or not box.has_finite_hinge:
        return False
    return isinstance(box.space, Coordinates) and all(box.totals) and not box.target.any()


def _run(box: Box, options: SolverOptions) -> Answers:
    shares = [abs(total) / box.cap[own].sum() for total, own in zip(box.totals, box.members)]
    alpha = np.minimum(shares, 1)[box.group] * box.cap
    for steps in range(1, MAX_STEPS + 1):
        w = box.combine(alpha)
        if w @ w <= ONLY_ROUNDING * box.space.norm_noise(box.beta(alpha)):
            yield postprocess(box, box.repaired(alpha), 0 * w + 0.0), steps
        if not can_factor(box) or _descends(box, w, alpha):
            return
        alpha, length = _towards_balance(box, w, alpha)
        if length < SHORTEST_STEP:
            return


def _descends(box: Box, w: Array, alpha: Array) -> bool:
    """Whether a small multiple of w costs less than 0 does. All but ½‖w‖² scales with it."""
    answer = answer_at(box, w, alpha)
    xi = box.loss.slack(box.violations(answer.scores, answer.offsets))
    return box.primal_value(0, answer.offsets, xi) < 0


def _towards_balance(box: Box, w: Array, alpha: Array) -> tuple[Array, float]:
    """α after a step in which each variable moves as freely as its room allows, and the length."""
    room = np.minimum(alpha, box.cap - alpha)
    free = np.flatnonzero(room > EPS * box.cap)
    if not np.bincount(box.group[free], minlength=len(box.totals)).all():
        return alpha, 0
    mobility = room[free] ** 2 / box.cap[free]
    mobility *= STIFFNESS / (mobility @ box.per_variable(box.space.diagonal)[free])
    solve = newton_system(box, mobility, None if len(free) == len(box) else free)
    change = np.zeros(len(box))
    change[free] = box.sign[free] * solve(np.zeros(len(free)), w, box.imbalance(alpha))[2]
    reach = np.where(change > 0, box.cap - alpha, alpha)[free]
    length = 1 / max(1, (np.abs(change[free]) / reach).max() / TO_BOUNDARY)
    return alpha + length * change, length


ENGINE = box_engine("affine scaling", _accepts, _run)
