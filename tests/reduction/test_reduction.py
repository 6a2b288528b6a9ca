"""Formulations on the box problem's engines, with no conic solver behind them."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import svmqp
from svmqp import limits
from svmqp.certify.quadratic import certify
from svmqp.engines import derived_dual, interior_point
from svmqp.engines.options import SolverOptions
from svmqp.engines.table import MORE_ROWS, best_result
from svmqp.kernels import RBF
from svmqp.reduction import Reduced, Values, reader
from svmqp.reduction.recovery import recovered
from tests.formulations import QUADRATIC, Data, by_cvxpy, covariance, ours, svm
from tests.support import PRESETS, blobs, presets


def on_the_engines(model):
    return best_result(model, SolverOptions(1e-8), [MORE_ROWS])


@pytest.mark.parametrize(("rows", "kernel"), [(131, None), (1501, None), (131, RBF(0.4))])
@pytest.mark.parametrize("name", QUADRATIC)
def test_each_spelling_reaches_the_engines(name, rows, kernel):
    data = Data.of(rows)
    result = on_the_engines(ours(name, data, kernel))
    assert result.ok and result.p == pytest.approx(by_cvxpy(name, data, kernel)[0], rel=1e-6)


@pytest.mark.parametrize(
    "name", ["fair", "at other points", "pinball", "b is 0", "rising", "ball", "neyman-pearson"]
)
def test_no_whole_gram_matrix_is_needed(name, monkeypatch):
    data, kernel = Data.of(801, features=2), RBF(0.1)
    value, decisions, _ = by_cvxpy(name, data, kernel)
    monkeypatch.setattr(limits, "GRAM_ROWS", 700)
    s = svmqp.solve(ours(name, data, kernel))
    assert s.certificate.p == pytest.approx(value, rel=1e-6)
    assert s.decision_function(data.new) == pytest.approx(decisions, abs=1e-3)


@pytest.mark.parametrize("kernel", [None, RBF(0.5)])
@pytest.mark.parametrize("name", sorted({*PRESETS} - {"logistic"}))
def test_each_presets_variant_reaches_the_engines(name, kernel):
    model = presets(120, kernel=kernel)[name]
    lower = svmqp.solve(model).decision_function([[0.5, -1]]) - 0.01
    variant = model.subject_to(eta=model.f([[0.5, -1]]) <= lower)
    result = on_the_engines(variant)
    wanted = best_result(variant, SolverOptions(1e-8), [derived_dual.ENGINE])
    assert result.ok and result.p == pytest.approx(wanted.p, rel=1e-7)
    assert result.solution.roles.tolist() == wanted.solution.roles.tolist()


@given(
    st.sampled_from(sorted(QUADRATIC)),
    st.integers(0, 999),
    st.integers(-30, 30),
    st.integers(-30, 30),
)
def test_no_verdict_depends_on_the_units_of_the_objective_or_of_a_constraint(
    name, seed, first, second
):
    data = Data.of(35 + seed % 7, seed=seed)
    f, objective, constraints = QUADRATIC[name](svmqp.Function, data)
    scaled = [type(c)(*(2.0**second * side for side in c.args)) for c in constraints.values()]
    plain = svmqp.solve(svmqp.minimize(objective, predictor=f, **constraints))
    s = svmqp.solve(svmqp.minimize(2.0**first * objective, *scaled, predictor=f))
    assert s.method != "derived dual" or plain.method == "derived dual"
    assert s.certificate.p == pytest.approx(2.0**first * plain.certificate.p, rel=3e-8)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_signs_and_penalties_leave_exact_zeros(form):
    X, y = blobs(700, 0.2, 320)
    X = X * (np.random.default_rng(0).random(X.shape) < 0.03) * np.resize([1, -1], 320)
    model = svmqp.c_svm(form(X), y, 0.1)
    variant = model.subject_to(eta=model.w >= 0).penalize(0.3 * cp.norm1(model.w))
    s = on_the_engines(variant).solution
    pulls = X.T @ (s.alpha * y)
    assert s.certificate.ok and s.w.min() == 0 and not s.w[pulls < 0.299].any()
    assert s.w == pytest.approx(np.maximum(pulls - 0.3, 0), abs=1e-6)


def test_a_variant_on_many_rows_is_right_on_all_of_them():
    X, y = blobs(70_000, 0.3, 3)
    model = svmqp.c_svm(X * [1, -1, 1], y)
    s = svmqp.solve(model.subject_to(eta=model.w >= 0))
    assert s.method == "screening" and s.w[1] == 0
    assert s.certificate.p == pytest.approx(
        svmqp.solve(svmqp.c_svm(X[:, ::2], y)).certificate.p, rel=1e-12
    )


def test_a_tall_plain_problem_reaches_the_engines_too():
    (X, y), w, b = blobs(1200, 0.5), cp.Variable(2, name="w"), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b)))
    s = svmqp.solve(cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + loss)))
    assert s.method == "screening" and s.w == pytest.approx(svmqp.solve(svmqp.c_svm(X, y)).w)


def test_a_hard_constraints_cap_rises_until_it_no_longer_binds():
    f = svmqp.Function()
    s = on_the_engines(
        svmqp.minimize(f.norm**2 / 2, alpha=cp.multiply([-1, 1, 1], f([0, 1e-3, 9])) >= 1)
    )
    assert s.ok and len(s.attempts) > 1 and s.solution.w == pytest.approx([2000])


def test_an_attribute_that_is_nearly_centred_is_not_divided_by_its_sum():
    data, f = Data.of(131), svmqp.Function(RBF(0.4))
    z = (data.z - data.z.mean() + 1e-9) / 131
    result = on_the_engines(svmqp.minimize(svm(f, data), cp.abs(z @ f(data.X)) <= 0.05))
    assert result.ok and result.p == pytest.approx(by_cvxpy("fair", data, RBF(0.4))[0], rel=1e-6)


def test_constraints_that_clash_are_named_without_a_gram_matrix(monkeypatch):
    model = svmqp.c_svm(*blobs(900), kernel=RBF())
    monkeypatch.setattr(limits, "GRAM_ROWS", 700)
    with pytest.raises(svmqp.InfeasibleError) as caught:
        svmqp.solve(
            model.subject_to(
                low=model.f([[0, 1]]) >= 1, idle=model.b <= 9, high=model.f([[0, 1]]) <= 0
            )
        )
    assert caught.value.constraints == ("low", "high")
    total = cp.sum(model.f(model.X))
    with pytest.raises(svmqp.NotCertifiedError, match="may clash"):
        svmqp.solve(model.subject_to(low=total >= 1, high=total <= 0))


def optimum(kernel):
    data, f, xi = Data.of(41), svmqp.Function(kernel), cp.Variable(41, name="xi")
    objective = f.norm**2 / 2 + cp.sum(xi) + cp.norm1(f(data.Z))
    constraints = {"alpha": cp.multiply(data.y, f(data.X)) >= 1 - xi, "mu": xi >= 0}
    form = svmqp.minimize(objective, eta=covariance(f, data) <= 0.05, **constraints).epigraph
    reduced = Reduced.of(form)
    answer = next(interior_point.ENGINE.run_box(reduced.first.box, SolverOptions(1e-8)))[0]
    return form, recovered(reduced, reduced.first, answer)


@pytest.mark.parametrize("kernel", [None, RBF(0.4)])
@pytest.mark.parametrize(
    ("name", "change", "condition"),
    [
        ("xi", -1e-4, "primal feasibility: mu"),
        ("xi", 1e-4, "complementary slackness: alpha"),
        ("b", -1e-4, "primal feasibility: alpha"),
        ("abs", 1e-4, "subgradient: abs"),
        ("mu", 1e-4, "stationarity: xi"),
        ("alpha", -1e-4, "dual feasibility: alpha"),
        ("alpha", 1e-4, "stationarity: b"),
        ("eta", 0.1, "stationarity: w"),
    ],
)
def test_a_planted_fault_is_named(name, change, condition, kernel):
    form, at = optimum(kernel)
    assert certify(form, at, 1e-8).ok
    values = Values(
        {s: v + change * (getattr(s, "name", "") == name) for s, v in at.values.items()}
    )
    blocks = form.stated[name].blocks if name in form.stated else ()
    multipliers = {block: own + change * (block in blocks) for block, own in at.multipliers.items()}
    wrong = certify(form, replace(at, values=values, multipliers=multipliers), 1e-8)
    best = certify(form, at, 1e-8).p
    assert not wrong.ok and not wrong.kkt[condition].ok and wrong.d <= best <= wrong.p + 1e-12


@pytest.mark.parametrize("name", ["universum", "fair"])
def test_a_misread_term_is_not_certified(name, monkeypatch):
    def halved(read, node):
        return reader._absolute(read, node) * 0.5

    monkeypatch.setitem(reader.RULES, "abs", halved)
    monkeypatch.setitem(
        reader.RULES, "norm1", lambda read, node: reader._summed(node, halved(read, node))
    )
    assert not on_the_engines(ours(name, Data.of(41))).ok


@pytest.mark.parametrize("name", ["ball", "robust"])
def test_a_formulation_with_cones_is_screened(name):
    data = Data.of(3301)
    result, (value, decisions, _) = svmqp.check(ours(name, data)), by_cvxpy(name, data)
    s = result.solution
    assert result.ok and s.method == "screened derived dual" and result.p == pytest.approx(value)
    assert s.decision_function(data.new) == pytest.approx(decisions, abs=1e-4)
    assert s.alpha.min() == 0 and s.alpha.max() == 1 and abs(s.alpha @ data.y) < 1e-6


@pytest.mark.parametrize("name", ["svr", "c_svm", "hard"])
def test_a_screened_variant_has_every_rows_slack_and_multiplier(name):
    model = presets(3200)[name]
    variant = model.subject_to(ball=model.f.norm <= 1.01 * svmqp.solve(model).w_norm)
    s, wanted = svmqp.solve(variant), svmqp.solve(model)
    assert s.method == "screened derived dual" and s.multipliers["ball"] == 0
    assert s.xi == pytest.approx(wanted.xi, abs=1e-7) and s.alpha == pytest.approx(
        wanted.alpha, abs=1e-6
    )
