"""The engine for wide sparse data: coordinate ascent on the dual, keeping w up to date."""

from collections.abc import Iterator

import numpy as np

from svmqp.arrays import Array
from svmqp.box.problem import Box
from svmqp.box.signed import Signed
from svmqp.box.spaces import Coordinates
from svmqp.solvers.budget import Budget

PULL = 0.05  # the weight of a group's total, as a share of a typical row's squared length
TURN = 50_000_000  # entries read between looks at the keyboard, if that is over ten passes


def coordinate_ascent(box: Box, budget: Budget, most_passes: int) -> Iterator[tuple[Array, int]]:
    """α and the sweeps so far, each time that it looks optimal, and once more on giving up."""
    from svmqp.solvers.loops import coordinate_sweeps

    assert isinstance(box.space, Coordinates)
    X, signed, row = box.space.X, Signed(box), box.rows_of(np.arange(len(box)))
    lengths, beta = box.space.diagonal[row], signed.start()
    rows = (X.indptr, X.indices, X.data, row, lengths + signed.ridge)
    variables = (box.target.copy(), signed.low, signed.high, signed.ridge, box.group)
    state = (beta, box.combine(box.sign * beta), *np.zeros((2, len(box.totals))))
    pull, sweeps, size = PULL * (lengths.mean() or 1), 0, X.nnz + 4 * len(box)
    turn = max(TURN, 10 * size) if budget.steps is None else 1
    turns = budget.steps or most_passes * size // turn + 1
    for violation in signed.tolerances(budget.tol):
        reached = False
        while turns and not reached:
            taken, reached = coordinate_sweeps(rows, variables, state, pull, violation, turn)
            sweeps, turns = sweeps + taken, turns - (not reached)
            budget.report(f"{sweeps:,} sweeps")
        yield box.repaired(box.sign * beta + 0.0), sweeps
        if not reached:
            return
