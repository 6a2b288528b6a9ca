"""The engine for wide sparse data: coordinate ascent on the dual, keeping w up to date.

Method: dual coordinate descent with shrinking, as in LIBLINEAR, and an augmented Lagrangian for b.
"""

import sys

import numpy as np
from scipy import sparse

from svmqp.arrays import TINY
from svmqp.box import Box, Coordinates, Logistic, SignedDual, postprocess
from svmqp.engines.engine import Answers, box_engine
from svmqp.engines.kernel.decomposition import MAX_UNDECOMPOSED
from svmqp.engines.newton_system import can_factor
from svmqp.engines.options import SolverOptions

WIDE = 300  # features, past which sparse data is quicker one row at a time
MAX_PASSES = 20_000  # or a fiftieth of that if another engine can take over
AUGMENTATION = 0.05  # the weight of a group's total, as a share of a typical row's squared length
INTERRUPT_INTERVAL = 50_000_000  # entries read between checks, if that is over ten passes


def _accepts(box: Box, options: SolverOptions) -> bool:
    if not isinstance(box.space, Coordinates) or isinstance(box.loss, Logistic):
        return False
    return sparse.issparse(X := box.space.X) and X.shape[1] > WIDE and len(box) > MAX_UNDECOMPOSED


def _run(box: Box, options: SolverOptions) -> Answers:
    """An answer each time that it looks optimal, and once more on giving up."""
    from svmqp.engines.linear.sweeps import coordinate_sweeps

    X, signed, row = box.coordinates.X, SignedDual(box), box.rows_of(np.arange(len(box)))
    lengths, beta = box.space.diagonal[row], signed.start()
    rows = (X.indptr, X.indices, X.data, row, lengths + signed.ridge + TINY)
    low, high, lone = signed.low.copy(), signed.high.copy(), box.lone_variables
    low[lone] = high[lone] = beta[lone]
    variables = (box.target.copy(), low, high, signed.ridge, box.group)
    state = (beta, box.combine(box.sign * beta), *np.zeros((2, len(box.totals) + 1)))
    augmentation = np.append(np.full(len(box.totals), AUGMENTATION * (lengths.mean() or 1)), 0)
    sweeps, size = 0, X.nnz + 4 * len(box)
    turn = max(INTERRUPT_INTERVAL, 10 * size)
    turns = MAX_PASSES // (50 if can_factor(box) else 1) * size // turn + 1
    if options.max_steps < sys.maxsize:
        turn, turns = 1, options.max_steps
    for violation in signed.tolerances(options.tol):
        reached = False
        while turns and not reached:
            taken, reached = coordinate_sweeps(
                rows, variables, state, augmentation, violation, turn
            )
            sweeps, turns = sweeps + taken, turns - (not reached)
            options.report(f"{sweeps:,} sweeps")
        yield postprocess(box, box.repaired(box.sign * beta + 0.0)), sweeps
        if not reached:
            return


ENGINE = box_engine("coordinate ascent", _accepts, _run)
