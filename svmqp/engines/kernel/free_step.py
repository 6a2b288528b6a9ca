"""Newton's step on the free variables, compiled. It finds the digits that SMO is slow to find.

In each group one free variable is the anchor, which absorbs the changes of the others. A variable
that reaches its bound on the way is held there, and the step goes on without it.

Method: the active-set method, with an update of the Cholesky factor for each variable held.
"""

import numpy as np

from svmqp.arrays import Array
from svmqp.engines.kernel.smo import ZERO_CURVATURE
from svmqp.engines.kernel.variables import Variables
from svmqp.jit import cholesky, compiled, dot
from svmqp.kernels.lazy import LazyGram, make_row, times

JITTER = 1e-11  # of the diagonal, which lets a singular Gram matrix be factored
COMPLETE, CUT_SHORT, FAILED = range(3)


@compiled
def free_step(gram: LazyGram, variables: Variables, max_holds: int) -> int:
    """Update β and r. It is cut short if an anchor, or too many others, reach their bounds."""
    r, beta, _, _, group, _ = variables
    others, anchors = _free_variables(variables)
    if not len(others):
        return COMPLETE
    U = _hessian(gram, group, others, anchors)
    if not cholesky(U):
        return FAILED
    gradient = np.empty(len(others))
    for a in range(len(others)):
        gradient[a] = _less_anchor(r, others[a], anchors[group[others[a]]])
    moved, outcome = _follow(U, gradient.copy(), variables, others, anchors, max_holds)
    change, gain = np.empty(len(r)), 0.0
    for t in range(len(r)):
        change[t] = moved[t] - beta[t]
    drop = times(gram, change)
    for a in range(len(others)):
        i = others[a]
        gain += change[i] * (gradient[a] - _less_anchor(drop, i, anchors[group[i]]) / 2)
    if not gain > 0:
        return FAILED
    for t in range(len(r)):
        beta[t], r[t] = moved[t], r[t] - drop[t]
    return outcome


@compiled
def _less_anchor(values: Array, i: int, anchor: int) -> float:
    return values[i] - values[anchor] if anchor >= 0 else values[i]


@compiled
def _free_variables(variables: Variables) -> tuple[Array, Array]:
    """Those that are no anchor, and each group's anchor: the farthest from its bounds, or −1."""
    _, beta, low, high, group, groups = variables
    anchors, most_room = np.full(groups + 1, -1), np.zeros(groups + 1)
    for t in range(len(beta)):
        room = min(beta[t] - low[t], high[t] - beta[t])
        if group[t] < groups and room > most_room[group[t]]:
            anchors[group[t]], most_room[group[t]] = t, room
    others, count = np.full(len(beta), -1), 0
    for t in range(len(beta)):
        if low[t] < beta[t] < high[t] and t != anchors[group[t]]:
            others[count] = t
            count += 1
    return others[:count], anchors


@compiled
def _hessian(gram: LazyGram, group: Array, others: Array, anchors: Array) -> Array:
    """The upper triangle of the Gram matrix of φᵢ − φₐ, where a is the anchor of i."""
    K, slot = gram.values, gram.slot
    for listed in (others, anchors):
        for i in listed:
            if i >= 0 and slot[i] < 0:
                make_row(gram, i)
    H, at_anchor = np.empty((len(others), len(others))), np.zeros(len(anchors))
    no_row = np.zeros(len(group))
    for a in range(len(others)):
        i = others[a]
        anchor = anchors[group[i]]
        own, base = K[slot[i]], K[slot[anchor]] if anchor >= 0 else no_row
        for g in range(len(anchors)):
            j = anchors[g]
            at_anchor[g] = own[j] - base[j] if j >= 0 else 0.0
        for b in range(a, len(others)):
            k = np.uint64(others[b])
            H[a, b] = own[k] - base[k] - at_anchor[np.uint8(group[k])]
        H[a, a] += JITTER * (own[i] + base[anchor]) + ZERO_CURVATURE
    return H


@compiled
def _follow(
    U: Array, gradient: Array, variables: Variables, others: Array, anchors: Array, max_holds: int
) -> tuple[Array, int]:
    """The β at the end of the step, and whether that is the optimum of those still free."""
    _, beta, low, high, group, groups = variables
    moved, rate = beta.copy(), np.zeros(len(others) + groups + 1)
    count = len(others)
    for _ in range(max_holds + 1):
        _solve(U, gradient, rate)
        for g in range(groups + 1):
            rate[count + g] = 0.0
        for a in range(count):
            rate[count + group[others[a]]] -= rate[a]
        length, stopper = 1.0, -1
        for a in range(count + groups):
            i = others[a] if a < count else anchors[a - count]
            room = high[i] - moved[i] if rate[a] > 0 else moved[i] - low[i]
            if room < length * abs(rate[a]):
                length, stopper = room / abs(rate[a]), a
        for a in range(count + groups):
            if rate[a]:
                i = others[a] if a < count else anchors[a - count]
                aim = rate[a] * np.inf if a == stopper else moved[i] + length * rate[a]
                moved[i] = min(max(aim, low[i]), high[i])
        if stopper < 0 or stopper >= count:
            return moved, COMPLETE if stopper < 0 else CUT_SHORT
        for a in range(count):
            gradient[a] *= 1 - length
        _hold(U, stopper)
    return moved, CUT_SHORT


@compiled
def _solve(U: Array, right: Array, x: Array) -> None:
    """UᵀU x = right, leaving out the held variables, which have a 0 on the diagonal."""
    count = len(U)
    for a in range(count):
        x[a] = right[a]
    for a in range(count):
        x[a] = x[a] / U[a, a] if U[a, a] else 0.0
        if x[a]:
            known, row, rest = x[a], U[a, a + 1 :], x[a + 1 :]
            for b in range(len(row)):
                rest[b] -= known * row[b]
    for a in range(count - 1, -1, -1):
        if U[a, a]:
            x[a] = (x[a] - dot(U[a, a + 1 :], x[a + 1 :], count - a - 1)) / U[a, a]


@compiled
def _hold(U: Array, held: int) -> None:
    """Take a variable out of the factor, by rotating its row into the later rows."""
    U[held, held] = 0.0
    for a in range(held + 1, len(U)):
        if U[a, a]:
            row, spare = U[a, a:], U[held, a:]
            radius = np.sqrt(row[0] ** 2 + spare[0] ** 2)
            cosine, sine = row[0] / radius, spare[0] / radius
            for b in range(len(row)):
                own, other = row[b], spare[b]
                row[b], spare[b] = cosine * own + sine * other, cosine * other - sine * own
