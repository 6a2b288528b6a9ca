"""The engine of `check`: a preset's written primal and dual, each solved in CVXPY and polished.

Method: ECOS's interior-point method and OSQP's ADMM, each followed by the active-set method.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp.arrays import Array, squared_norms, stored
from svmqp.box import Box, answer_at
from svmqp.certify.certificate import Certificate, Conditions, judged, relative_gap
from svmqp.certify.kkt import lower_bound, upper_bound
from svmqp.conic import solvers
from svmqp.duality.trees import value_at
from svmqp.engines.engine import Engine
from svmqp.engines.options import SolverOptions
from svmqp.engines.polish import polish
from svmqp.engines.separability import require_separable
from svmqp.errors import NotCertifiedError
from svmqp.models import Model, Preset
from svmqp.results import Attempt, Result, Solution, from_answer, result_of

# An interior-point method suits the primal's few dense columns; OSQP suits the dual's bounds.
PREFERRED = {"primal": "ecos", "dual": "osqp"}
# Past either size, two CVXPY solves take more than a few seconds.
MAX_ROWS = 6000
MAX_ENTRIES = 300_000  # of the features, or of the Gram matrix


def _accepts(model: Model, options: SolverOptions) -> bool:
    if not options.solves_both or model.box is None:
        return False
    rows, fill_in = len(model.y), 0
    if model.preset.embedding.explicit and sparse.issparse(model.features):
        fill_in = min(model.features.shape) ** 2 // 10  # a solver's factors are dense anyway
    is_small = rows <= MAX_ROWS and _entries(model.preset) + fill_in <= MAX_ENTRIES
    return is_small or options.solver is not None


def _entries(model: Preset) -> int:
    if not model.embedding.explicit:
        return len(model.y) ** 2
    return stored(model.features).size + model.features.shape[1]


def _run(model: Model, options: SolverOptions) -> Iterator[Result]:
    preset, way_out = model.preset, "Name no solver, and an engine is used."
    limits.require(_entries(preset), limits.CVXPY_ENTRIES, "CVXPY would get {} entries", way_out)
    if (box := preset.box).hard:  # a solver's "infeasible" proves nothing, and this finds the proof
        require_separable(box)
    attempts: list[Attempt] = []
    primal, dual = (_solve_side(preset, side, options, attempts) for side in PREFERRED)
    if primal and dual:
        yield result_of(dual, _compared(preset, primal, dual), attempts)
    elif only := primal or dual:
        note = f"The {'dual' if primal else 'primal'} got no answer, so the other gave both sides."
        yield result_of(only, attempts=attempts, notes=[note])
    elif options.solver:
        status = attempts[0].status
        raise NotCertifiedError(f"{options.solver} gave no answer ({status}). Try another solver.")
    else:  # any feasible α gives bounds, with which the failed attempts go on record
        alpha = box.repaired(np.zeros(len(box)))
        answer = answer_at(box, box.combine(alpha), alpha)
        start = from_answer(preset, answer, preset.certify(box, answer, options.tol), "start")
        yield result_of(start, attempts=attempts)


def _solve_side(
    model: Preset, side: str, options: SolverOptions, attempts: list[Attempt]
) -> Solution | None:
    """Try one solver after another until an answer is certified, and add each to `attempts`."""
    twin, box, found = model.centred(), model.feature_box, []
    problem = getattr(twin, side)
    for name in solvers.solvers_for(problem.is_qp(), options.solver, PREFERRED[side]):
        raw = solvers.run(problem, name, *_natural_units(twin, box, name))
        raw = raw if raw.values else solvers.run(problem, name)
        if not raw.values:
            attempts.append(Attempt(side, name, raw.status, np.inf, 0, False))
            continue
        alpha, value = (_read_primal if side == "primal" else _read_dual)(twin, box, raw)
        answer, steps = polish(model.box, alpha)
        certificate = model.certify(model.box, answer, options.tol)
        error = abs(relative_gap(value, certificate.p))
        attempts.append(Attempt(side, name, raw.status, error, steps, certificate.ok))
        found.append(from_answer(model, answer, certificate, name, steps))
        if certificate.ok:
            break
    return min(found, key=lambda solution: solution.certificate.error, default=None)


def _compared(model: Preset, primal: Solution, dual: Solution) -> Certificate:
    """p from the primal's (w, b) and d from the dual's α, then the primal recovered from that α."""
    own, recovered, tol = primal.box_fit.answer, dual.box_fit.answer, dual.certificate.tol
    joint = model.certify(model.box, replace(own, alpha=recovered.alpha), tol)
    apart = model.box.space.norm_squared(own.w - recovered.w) / 2
    difference = max(apart and apart / max(abs(joint.p), abs(joint.d)), dual.certificate.error)
    recovery = judged("recovery", "α gives the primal's w and cost", difference, tol)
    return replace(joint, kkt=Conditions([*joint.kkt, recovery]))


def _natural_units(twin: Preset, box: Box, solver: str) -> tuple[dict[int, Array], float]:
    """Units in which w, α and the objective are all near 1."""
    X = twin.features
    spread = np.sqrt(squared_norms(X.T) / X.shape[0])
    typical = spread.max() or 1.0
    cap = float(box.loss.penalty.max()) if not box.hard else typical**-2
    reach = np.abs(box.target).mean() or cap * typical**2
    units = {variable.id: np.array(cap) for variable in twin.alpha.variables()}
    units[twin.w.id] = np.minimum(
        reach / np.where(spread > 0, spread, typical), np.sqrt(cap * reach)
    )
    # OSQP converges best when the whole objective is near 1, and the others when each term is.
    return units, cap * reach * (len(box) if solver == "osqp" else 1)


def _read_primal(twin: Preset, box: Box, raw: solvers.RawAnswer) -> tuple[Array, float]:
    """The margins' multipliers, and the cost of (w, b)."""
    labels = [constraint.label for constraint in twin.primal.constraints]
    alpha = twin.margin_multipliers(dict(zip(labels, raw.multipliers)))
    w, b = raw.values[twin.w.id], float(value_at(twin.b, raw.values))
    return alpha, upper_bound(box, twin.answer(twin.box, w, b, alpha))


def _read_dual(twin: Preset, box: Box, raw: solvers.RawAnswer) -> tuple[Array, float]:
    alpha = np.concatenate([raw.values[variable.id] for variable in twin.alpha.variables()])
    return alpha, lower_bound(box, alpha)


ENGINE = Engine("primal and dual", _accepts, _run)
