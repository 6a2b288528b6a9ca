"""No verdict on a variant or a plain problem depends on its units."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import svmqp
from svmqp.gallery import VARIANTS
from svmqp.models import as_model
from tests.compositions import in_units, random_composition, unit
from tests.hard_cases import planted
from tests.support import DATA, SOLVERS, awkward, blobs, needs_reference

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X, y = blobs(40, 1.0)


def with_constraint(model, constraint):
    return model.subject_to(eta=constraint(model))


def positive(model):
    return model.subject_to(eta=model.w >= 0)


def assert_same_in_other_units(problem, random):
    optimum = problem.solve(solver="CLARABEL")
    assume(problem.status == "optimal")
    factor, constant = unit(random), random.choice([0, 1, -1e3])
    result = svmqp.check(in_units(problem, random, factor, factor * constant))
    assert result.ok and result.p / factor - constant == pytest.approx(optimum, 1e-6, 1e-7)


@settings(max_examples=60)
@given(st.sampled_from(sorted(VARIANTS)), st.sampled_from([0.2, 1, 30]), st.integers(0, 9999))
def test_a_gallery_variant_has_the_same_optimum_in_any_units(name, C, seed):
    random = np.random.default_rng(seed)
    data = blobs(random.integers(8, 30), random.choice([0.3, 1, 3]), random.integers(2, 5), seed)
    assert_same_in_other_units(as_model(VARIANTS[name](*data, C)).primal, random)


@settings(max_examples=60)
@given(st.integers(0, 9999))
def test_a_random_composition_has_the_same_optimum_in_any_units(seed):
    random = np.random.default_rng(seed)
    assert_same_in_other_units(random_composition(random), random)


@settings(max_examples=40)
@given(st.integers(0, 9999), st.integers(-40, 40), st.integers(-3, 40))
def test_an_idle_constraint_leaves_a_planted_optimum_at_any_scale(seed, scale, cost):
    case = planted(seed, 10, C=2.0**cost, scale=2.0**scale)
    result = svmqp.check(with_constraint(svmqp.c_svm(case.X, case.y, case.C), lambda m: m.b <= 1e9))
    assert result.ok and result.p == pytest.approx(case.optimum, rel=1e-8, abs=0)


@pytest.mark.parametrize("name", awkward())
def test_a_variant_is_certified_wherever_its_preset_is(name):
    model = svmqp.c_svm(*awkward()[name])
    s = svmqp.solve(model)
    result = svmqp.check(model.subject_to(eta=model.w <= 2 * np.abs(s.w) + np.abs(s.w).max()))
    assert result.ok and result.tol == 1e-8
    assert result.p == pytest.approx(s.certificate.p, rel=2e-8, abs=0)


@needs_reference
@pytest.mark.parametrize("name", sorted(VARIANTS.keys() - {"ranking", "svm_plus"}))
@pytest.mark.parametrize("file", ["wdbc", "pima"])
def test_each_variant_is_certified_on_unscaled_data_at_a_huge_C(file, name):
    data = svmqp.load(next(DATA.glob(f"{file}*")))
    labels = np.where(data.y == data.y[0], 1.0, -1.0)
    assert svmqp.solve(VARIANTS[name](np.asarray(data.X), labels, 1e6)).certificate.ok


@pytest.mark.parametrize("factor", [1e-30, 1e-9, 1e9, 1e30])
def test_a_constraint_counts_whatever_it_is_multiplied_by(factor):
    s = svmqp.solve(with_constraint(svmqp.c_svm(X, y), lambda m: factor * m.w[1] <= 0))
    alone = svmqp.solve(svmqp.c_svm(X[:, :1], y))
    assert s.w[1] == 0 and s.certificate.p == pytest.approx(alone.certificate.p, rel=1e-12)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_least_hinge_loss_does_not_depend_on_the_features_units(scale):
    w, b = cp.Variable(2), cp.Variable()
    least = [
        cp.Problem(cp.Minimize(cp.sum(cp.pos(1 - cp.multiply(y, k * X @ w + b)))))
        for k in (1, scale)
    ]
    assert svmqp.check(least[1]).p == pytest.approx(least[0].solve(solver="CLARABEL"), rel=1e-7)


@pytest.mark.parametrize("scale", [1e4, 1e7, 1e12])
def test_a_tiny_optimum_has_its_own_two_support_vectors(scale):
    iris = svmqp.load("iris")
    s = svmqp.solve(positive(svmqp.c_svm(iris.X[:, 2:] * scale, iris.y != "setosa")))
    assert s.certificate.p * scale**2 == pytest.approx(20 / 17) and len(s.support) == 2
    assert (s.roles == "on margin").sum() == 2 and not s.notes and not s.xi.any()


def test_a_hard_margin_in_tiny_units_is_feasible():
    model = svmqp.c_svm((X + 3 * y[:, None]) * 1e-9, y, np.inf)
    assert svmqp.solve(positive(model)).w == pytest.approx(svmqp.solve(model).w, rel=1e-10)


@pytest.mark.parametrize("rows", [40, 4000])
def test_features_far_from_0_give_the_same_classifier(rows):
    near, labels = blobs(rows, 0.6)
    near = (near + 1.7e9) - 1.7e9
    plain, far = (
        svmqp.solve(with_constraint(svmqp.c_svm(Z, labels), lambda m: m.w[1] <= 0.1))
        for Z in (near, near + 1.7e9)
    )
    assert far.w == pytest.approx(plain.w, rel=1e-10) and list(far.roles) == list(plain.roles)
    assert far.decision_function(near + 1.7e9) == pytest.approx(plain.fitted, abs=1e-9)
    assert far.values["b"] == pytest.approx(plain.b - 1.7e9 * plain.w.sum(), rel=1e-10)
    assert svmqp.audit(far.model, w=far.w, b=far.b).ok
    assert not svmqp.audit(far.model, w=far.w, b=far.b + 0.1).ok
    assert svmqp.recover(far.model, far.alpha).w == pytest.approx(plain.w)


@pytest.mark.parametrize("solver", SOLVERS)
def test_each_solver_alone_is_polished_to_exact_zeros(solver):
    model = positive(svmqp.c_svm(X * [1e5, -1e5], y, 1e-10))
    result = svmqp.check(model, solver=solver)
    s, alone = result.solution, svmqp.solve(svmqp.c_svm(X[:, :1] * 1e5, y, 1e-10))
    assert result.ok and result.solvers == (solver,) and result.error < 1e-13 and not result.notes
    assert s.w[1] == 0 == s.multipliers["eta"][0] and not (s.xi * s.mu).any()
    assert list(s.support) == list(alone.support) and list(s.free) == list(alone.free)


@pytest.mark.parametrize("solver", sorted(set(SOLVERS) - {"osqp"}))
@pytest.mark.parametrize("name", ["robust", "norm_ball", "distance_weighted", "logistic"])
def test_each_conic_solver_alone_takes_every_kind_of_cone(solver, name):
    problem = as_model((VARIANTS | {"logistic": svmqp.logistic})[name](X, y, 2.0)).primal
    result = svmqp.check(problem, solver=solver)
    assert result.error < 1e-12 and result.p == pytest.approx(problem.solve("CLARABEL"), rel=1e-6)


@pytest.mark.parametrize("constant", [0, -1, 1e6, 1e30])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_an_audit_has_the_same_verdict_with_any_constant_and_in_any_units(constant, scale):
    x = cp.Variable(2, name="x")
    cost = scale * cp.sum_squares(x / scale - [0, -1]) + constant
    problem = cp.Problem(cp.Minimize(cost), [x / scale >= [1, 0]])

    def passes(*answer):
        return svmqp.audit(problem, x=scale * np.array(answer)).ok

    assert passes(1, 0) and passes(1 - 1e-9, -1e-9) and passes(1 + 1e-9, 1e-9)
    assert not passes(1.001, 0) and not passes(1, 1e-4) and not passes(1, -1e-4)


def test_a_solvers_own_answer_passes_an_audit_of_a_variant():
    model = positive(svmqp.c_svm(X * [1, -1], y))
    model.primal.solve(solver="CLARABEL")
    alpha, mu, eta = (constraint.dual_value for constraint in model.primal.constraints)
    answer = {"w": model.w.value, "b": model.b.value, "xi": model.xi.value}
    assert svmqp.audit(model, **answer, alpha=alpha, mu=mu, eta=eta).ok
    assert not svmqp.audit(model, **answer, alpha=alpha, mu=mu, eta=eta * 1.01).ok


@pytest.mark.parametrize("loss", [cp.sum_squares, cp.norm1, cp.norm2, cp.norm_inf])
@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_an_exact_fit_has_the_optimum_0(loss, scale):
    w = cp.Variable(2, name="w")
    problem = cp.Problem(cp.Minimize(loss(scale * X @ w - scale * X @ [1, 0.3])))
    result = svmqp.check(problem)
    assert result.ok and result.p == 0 == result.d
    assert svmqp.audit(problem, w=[1 + 1e-9, 0.3]).ok and not svmqp.audit(problem, w=[1, 0.31]).ok


def test_an_offset_excuses_no_error_in_an_audit():
    w, b = cp.Variable(2, name="w"), cp.Variable(name="b")
    fit = cp.Problem(cp.Minimize(cp.sum_squares(X @ w + b - (X @ [1, 2] + 1e6))))
    assert not svmqp.audit(fit, w=[1.1, 2], b=1e6).ok and not svmqp.audit(fit, b=1e6 + 1).ok
    assert "rounded" in svmqp.audit(fit, w=[1 + 1e-6, 2], b=1e6).notes[0]
    kink = cp.Problem(cp.Minimize(cp.maximum(b + 1e6, 1e6 + 2 - b) - 1e6))
    assert svmqp.audit(kink, b=1).ok and not svmqp.audit(kink, b=1.5).ok


@pytest.mark.parametrize("bound", [-100, -25, 25, 50])
def test_an_exponential_far_from_1_is_certified(bound):
    x = cp.Variable()
    result = svmqp.check(cp.Problem(cp.Minimize(cp.exp(x)), [x >= bound]))
    assert result.ok and np.log(result.p) == pytest.approx(bound, abs=1e-6)


def test_a_quadratic_form_is_read_in_its_own_units():
    v = cp.Variable(2)

    def least(P, q):
        return svmqp.check(cp.Problem(cp.Minimize(cp.quad_form(v, P, assume_PSD=True) - v @ q)))

    assert least(np.array([[1e20, 0.5], [0.5, 1e-20]]), [1e10, 1e-10]).p == pytest.approx(-1 / 3)
    assert least(np.array([[1.0, 1], [0, 1]]), [1, 0]).p == pytest.approx(-1 / 3)
    for scale in (1, 1e-12):
        with pytest.raises(svmqp.InputError, match="both signs"):
            least(scale * np.array([[1.0, 2], [2, 1]]), [0, 0])


def test_a_large_gram_matrix_is_a_convex_form():
    alpha, K = cp.Variable(40), np.outer(y, y) * ((1e4 * X) @ (1e4 * X).T)
    value = cp.sum(alpha) - cp.quad_form(alpha, K) / 2
    dual = cp.Problem(cp.Maximize(value), [y @ alpha == 0, alpha >= 0, alpha <= 1e-8])
    result = svmqp.check(dual)
    assert result.ok and 1e8 * result.p == pytest.approx(svmqp.check(svmqp.c_svm(X, y)).p)


def test_a_small_weight_is_printed_as_it_is():
    s = svmqp.solve(positive(svmqp.c_svm(X * [1, 1e12], y)))
    assert f"{s.w[1]:.5g}" in str(s) and 0 < s.w[1] < 1e-10
