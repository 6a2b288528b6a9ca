"""Infeasibility, unboundedness and the lack of a Slater point are proved, and never guessed."""

from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmqp
from svmqp.certify.conic import certify
from svmqp.conic import solvers
from svmqp.conic.forms import Forms
from svmqp.conic.pair import solve_pair
from svmqp.conic.standard import Point, StandardForm, proofs, rounds
from svmqp.duality.stages.parse import Parser
from svmqp.duality.trees import value_at
from svmqp.models import as_model
from tests.compositions import in_units, unit
from tests.convex import WITH_RECORDS
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X, y = blobs(40)
x, z = cp.Variable(name="x"), cp.Variable(name="z")
both = cp.hstack([x, z])


def minimum(objective, *constraints):
    labelled = [c.set_label(f"c{k}") for k, c in enumerate(constraints)]
    return cp.Problem(cp.Minimize(objective), labelled)


INFEASIBLE = {
    "tiny rows": minimum(x**2 + 1, 1e-6 * x >= 1e-6, 1e-6 * x <= -1e-6),
    "barely": minimum(x, x >= 1 + 1e-9, x <= 1),
    "far away": minimum(x, x >= 1e9, x - z >= 1, x - z <= 0),
    "equations": minimum(0 * x, x + z == 1, 2 * x + 2 * z == 3),
    "a square": minimum(x, x**2 <= 1, x >= 2),
    "a ball": minimum(z, cp.norm(both) <= 1, x + z >= 1.5),
    "an exponential": minimum(x, cp.exp(x) <= 1, x >= 0.1),
    "and unbounded too": minimum(z, x >= 1, x <= 0),
}
UNBOUNDED = {
    "a slight slope": minimum((z - 1) ** 2 + 1 + 1e-6 * x, x <= 0),
    "beside a square": minimum(x + z**2, z**2 <= 1),
    "in a cone": minimum(z - x / 2, cp.norm(cp.hstack([z, 1])) <= x),
    "under an exponential": minimum(x + cp.exp(z), cp.exp(x) <= 1),
    "barely": minimum(cp.abs(x) - (1 + 1e-9) * x + z**2),
    "a maximum": cp.Problem(cp.Maximize(x - cp.abs(z)), [x <= 2 * z]),
}
NO_SLATER_POINT = {  # with p* and d*
    "no multiplier": (minimum(x, x**2 <= 0), 0, 0),
    "and a constant": (minimum(x + 100, x**2 <= 0), 100, 100),
    "beside a larger term": (minimum(x + 1e9 * z, x**2 <= 0, z >= 1), 1e9, 1e9),
    "a tangent": (minimum(x, z >= 2, cp.norm(both) <= 2), 0, 0),
    "two discs": (
        minimum(cp.sum_squares(both), *(cp.sum_squares(both - [1, k]) <= 1 for k in (1, -1))),
        1,
        1,
    ),
    "a gap": (minimum(z, cp.norm(both) <= x, z >= -1), 0, -1),
    "a gap in a hinge": (minimum(z, cp.pos(cp.norm(both) - x) <= 0, z >= -1), 0, -1),
    "a smooth gap": (minimum(cp.exp(-z), cp.norm(both) <= x), 1, 0),
}


def rescaled(problem, seed):
    random = np.random.default_rng(seed)
    factor = unit(random) if seed else 1
    return in_units(problem, random, factor) if seed else problem, factor


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", INFEASIBLE)
def test_an_infeasible_problem_is_said_to_be_in_any_units(name, seed):
    with pytest.raises(svmqp.InfeasibleError):
        svmqp.check(rescaled(INFEASIBLE[name], seed)[0])


@pytest.mark.parametrize("name", INFEASIBLE)
def test_farkass_multipliers_add_the_constraints_up_to_a_contradiction(name):
    with pytest.raises(svmqp.InfeasibleError) as caught:
        svmqp.solve(problem := INFEASIBLE[name])
    named, multipliers = {c.label: c for c in problem.constraints}, caught.value.multipliers
    total = sum(multipliers[key] * named[key].expr for key in caught.value.constraints)
    assert all(m > 0 or name == "equations" for m in multipliers.values())
    grid = np.linspace(-3, 3, 25)
    assert min(value_at(total, {x.id: a, z.id: b}) for a in grid for b in grid) > 0.5


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", UNBOUNDED)
def test_the_objective_falls_along_the_ray_in_any_units(name, seed):
    with pytest.raises(svmqp.UnboundedError) as caught:
        svmqp.check(problem := rescaled(UNBOUNDED[name], seed)[0])
    point, ray, costs = caught.value.point, caught.value.ray, []
    for t in (0, 1e3, 1e6):
        values = {v.id: point[v.name()] + t * ray[v.name()] for v in problem.variables()}
        costs.append(value_at(problem.objective.expr, values) * (-1 if name == "a maximum" else 1))
        for left, right in (c.args for c in problem.constraints):
            left, right = value_at(left, values), value_at(right, values)
            assert left <= right + 1e-12 * abs(right)
    assert costs[2] - costs[0] < 100 * (costs[1] - costs[0]) < 0


def test_bounds_on_a_weight_clash_however_small_they_are():
    model = svmqp.c_svm(X * 1e8, y)
    with pytest.raises(svmqp.InfeasibleError) as caught:
        svmqp.check(model.subject_to(low=model.w[0] >= 2e-8, high=model.w[0] <= 1e-8))
    assert caught.value.multipliers == pytest.approx({"low": 1e8, "high": 1e8})


def test_the_objectives_domain_is_named_if_it_is_part_of_the_clash():
    with pytest.raises(svmqp.InfeasibleError, match="c0, the objective's domain"):
        svmqp.check(minimum(cp.inv_pos(x), x <= -1))


def test_a_problem_that_falls_along_no_ray_is_neither_certified_nor_called_unbounded():
    result = svmqp.check(minimum(x, x**2 <= z))
    assert not result.ok and result.d == -np.inf and "lies between" not in str(result)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", NO_SLATER_POINT)
def test_without_a_slater_point_only_true_bounds_are_claimed(name, seed):
    problem, p_star, d_star = NO_SLATER_POINT[name]
    problem, factor = rescaled(problem, seed)
    result = svmqp.check(problem)
    assert not result.ok and not result.kkt["Slater's condition"].ok
    assert "Slater's condition fails" in result.notes[0] and "KKT condition hold" not in str(result)
    assert result.d / factor <= d_star and p_star <= result.p / factor * (1 + 1e-12)
    with pytest.raises(svmqp.NotCertifiedError, match="Slater's condition"):
        svmqp.solve(problem)


@pytest.mark.parametrize(
    "constraint",
    [
        lambda w: cp.norm(w - 0.5) <= 0,
        lambda w: cp.pos(cp.norm(w) - 0.5) <= 0,
        lambda w: cp.norm(w - 0.5) <= 1e-9,
        lambda w: cp.sum_squares(w) <= 1e-20,
    ],
)
def test_a_constraint_that_has_a_multiplier_is_certified_however_little_room_it_has(constraint):
    model = svmqp.c_svm(X, y)
    assert svmqp.check(model.subject_to(eta=constraint(model.w))).ok


@pytest.mark.parametrize(
    ("problem", "infimum"),
    [
        (minimum(-x, cp.exp(x) <= z), -np.inf),
        (minimum(cp.exp(x)), 0),
        (minimum(cp.logistic(x) + cp.logistic(2 * x)), 0),
        (minimum(cp.inv_pos(x)), 0),
        (minimum(cp.norm(cp.hstack([x, 1])) - x), 0),
        (minimum(cp.norm(cp.hstack([x, 1])) - x + 1e-5 * (z - 1) ** 2, z >= 2), 1e-5),
        (minimum(z**2, cp.exp(x) <= 0), np.inf),
        (minimum(z, cp.inv_pos(x) <= z), 0),
    ],
)
def test_an_optimum_that_is_never_reached_is_not_certified(problem, infimum):
    result = svmqp.check(problem)
    assert not result.ok and result.d <= infimum <= result.p


def test_an_objective_that_cancels_to_0_is_certified():
    result = svmqp.check(minimum(x + z, cp.norm(both - 1) <= np.sqrt(2)))
    assert result.ok and abs(result.p) < 1e-14


def test_slaters_condition_is_not_said_to_fail_where_rounding_hides_the_room():
    assert "condition fails" not in str(svmqp.check(minimum(x, (x - 1e12) ** 2 + z**2 <= 1)))


def test_a_point_that_only_rounding_makes_feasible_is_not_certified():
    d = as_model(NO_SLATER_POINT["a gap"][0]).dualised
    values = {s: np.zeros(s.shape) for s in d.full.dual.symbols("dual")}
    values |= {d.multipliers[1]: np.array(1.0)}
    values |= {s: np.array({"x": 1e9, "z": -1.0}[s.name]) for s in d.variables}
    assert certify(d, values, 1e-8, SimpleNamespace(has_slater_point=True)).ok
    refused = certify(d, values, 1e-8, Forms(d))
    assert not refused.ok and refused.p == np.inf


def test_an_infeasible_answer_bounds_nothing():
    result = svmqp.audit(minimum(x, x >= 1), x=0.5)
    assert result.p == np.inf and result.d == pytest.approx(1) and "only d is a" in str(result)
    result = svmqp.audit(minimum(x, x >= 1), c0=2)
    assert result.d == -np.inf and result.p == 1 and "only p is a" in str(result)


def test_a_misreading_of_the_problem_is_not_certified(monkeypatch):
    model = as_model(minimum(x**2, x >= 1))
    scaled = Parser._nonlinear
    monkeypatch.setattr(Parser, "_nonlinear", lambda *a: scaled(*a) * 1.001)
    assert not solve_pair(model, 1e-8)[0].ok


@settings(max_examples=30)
@given(st.integers(0, 9999))
def test_no_proof_rests_on_what_a_solver_says(seed):
    random = np.random.default_rng(seed)
    program = StandardForm.of(minimum(x + z, cp.norm(both) <= 1, x >= -0.5)).program
    cusp = StandardForm.of(minimum(x, z >= 2, cp.norm(both) <= 2)).program

    def lying(scaled, solver):
        sizes = (len(scaled.q), len(scaled.b), len(scaled.b))
        return "optimal", Point(*(random.normal(size=size) for size in sizes))

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(rounds.__globals__, "raw_answer", lying)
        assert proofs.feasibility(program)[1] is None and proofs.ray(program) is None
        assert not proofs.has_interior(cusp)


def test_a_solver_that_gives_nothing_leaves_a_result_that_claims_nothing(monkeypatch):
    monkeypatch.setattr(solvers, "run", lambda *_, **__: solvers.RawAnswer("infeasible", {}, []))
    monkeypatch.setitem(rounds.__globals__, "polished", lambda _, start: (start, 0))
    result = svmqp.check(minimum(x, x >= 1), solver="osqp")
    assert not result.ok and "no bound is proved" in str(result)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: minimum(x**2 + cp.transforms.indicator([x >= 1])), "holds constraints"),
        (lambda: minimum(cp.Variable(bounds=[cp.Parameter(name="low"), None])), "low has no value"),
    ],
)
def test_what_cannot_be_solved_is_refused_by_name(build, message):
    with pytest.raises(svmqp.InputError, match=message):
        svmqp.check(build())


def test_an_empty_selection_adds_nothing():
    model, none = svmqp.c_svm(X, y), np.zeros(40, bool)
    variant = model.penalize(cp.sum(model.xi[none])).subject_to(eta=model.xi[none] == 0)
    result = svmqp.check(variant)
    assert result.ok and result.p == pytest.approx(svmqp.check(model).p) and "eta" in str(result)


def test_an_audit_refuses_a_name_that_the_model_lacks():
    for model in (svmqp.c_svm(X, y), minimum(x**2)):
        with pytest.raises(svmqp.InputError, match="nothing"):
            svmqp.audit(model, nothing=2)


@pytest.mark.parametrize("seed", [76, 96, 173])  # on which Clarabel drifts to a b of 1e7 or more
def test_of_optima_that_reach_to_infinity_a_near_one_is_given(seed):
    """At the largest ν, every b past some point is optimal, with a ρ to match."""
    random = np.random.default_rng(seed)
    y = np.append([1, -1], np.sign(random.normal(size=40))[2:])
    X = (random.normal(size=(40, 8)) + y[:, None] / 2) * np.resize([1, 1, -1], 8)
    group = X[:, 0] + random.normal(size=40) > 0
    svm = svmqp.nu_svm(X, y, 1 - abs(y.mean()), kernel="rbf")
    model = svm.subject_to(eta=cp.abs((group - group.mean()) @ svm.f(X) / 40) <= 0.001)
    result = solve_pair(model, 1e-8, both=False)[0]
    assert result.ok and abs(result.solution.b) < 1
    assert result.p == pytest.approx(svmqp.solve(model).certificate.p, rel=1e-8)


def test_a_semidefinite_constraint_is_named_if_it_is_part_of_the_clash():
    S = cp.Variable((2, 2), symmetric=True, name="S")
    with pytest.raises(svmqp.InfeasibleError, match="c0, c1") as caught:
        svmqp.check(minimum(cp.trace(S), S >> 0, S[0, 0] == -1, S[1, 1] <= 7))
    assert caught.value.multipliers.keys() == {"c0", "c1"}
    assert caught.value.multipliers["c0"] == pytest.approx(np.diag([1, 0]))


def test_an_audit_rejects_a_matrix_that_is_not_semidefinite():
    S = cp.Variable((2, 2), symmetric=True, name="S")
    problem = minimum(S[0, 1], S >> 0, cp.diag(S) == [1, 1e-12])
    right, wrong = (np.array([[1, entry], [entry, 1e-12]]) for entry in (-1e-6, -2e-6))
    assert svmqp.audit(problem, S=right).ok
    assert not svmqp.audit(problem, S=wrong).kkt["primal feasibility: c0"].ok


@pytest.mark.parametrize("name", ["SDP", "ellipsoid", "nuclear", "entropy", "geo_mean", "p-norm"])
@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_the_objectives_unit_does_not_matter_in_any_cone(name, factor):
    problem = WITH_RECORDS[name]
    objective = type(problem.objective)(factor * problem.objective.expr)
    result = svmqp.check(cp.Problem(objective, problem.constraints))
    assert result.ok and result.p == pytest.approx(factor * svmqp.check(problem).p, rel=1e-6)
