import cvxpy as cp
import numpy as np
import pytest

import svmqp
from svmqp import gallery
from svmqp.certify.conic import certify
from svmqp.conic.forms import Forms
from svmqp.conic.pair import solve_pair
from svmqp.kernels import RBF, Polynomial
from tests.support import PRESETS, blobs, presets

X, y = blobs(40, 0.6, 3)
X = X * [1, -1, 1]


def test_a_variant_leaves_its_base_alone_and_has_its_own_stationarity():
    model = svmqp.c_svm(X, y)
    variant = model.subject_to(eta=model.w >= 0)
    result = svmqp.check(variant)
    s = result.solution
    assert (
        result.ok
        and result.kkt["complementary slackness: eta"].ok
        and "price of eta" in str(result)
    )
    assert len(model.primal.constraints) == 2 and model.w.value is None
    assert s.multipliers["eta"][1] > 1 and s.w[1] == pytest.approx(0, abs=1e-8)
    assert s.w == pytest.approx(X.T @ (s.alpha * y) + s.multipliers["eta"], abs=1e-6)
    assert variant.dual.solve(solver="CLARABEL") == pytest.approx(result.p, rel=1e-6)
    assert list(s.predict(X)) == list(np.sign(X @ s.w + s.b))


@pytest.mark.parametrize("name", PRESETS)
def test_a_constraint_that_does_not_bind_changes_nothing(name):
    model = presets()[name]
    s, plain = svmqp.solve(model.subject_to(eta=cp.norm2(model.w) <= 100)), svmqp.solve(model)
    assert s.fitted == pytest.approx(plain.fitted, abs=1e-4) and list(s.roles) == list(plain.roles)


@pytest.mark.parametrize(
    "constraint",
    [
        lambda m, t: m.w[0] <= 0.2 + t,
        lambda m, t: cp.norm2(m.w) <= 0.5 + t,
        lambda m, t: cp.sum(m.w) == 2 + t,
        lambda m, t: m.b >= 1 - t,
    ],
)
def test_a_multiplier_is_the_shadow_price(constraint):
    model = svmqp.c_svm(X, y)
    low, middle, high = (
        svmqp.solve(model.subject_to(eta=constraint(model, t))) for t in (-1e-4, 0, 1e-4)
    )
    slope = (high.certificate.p - low.certificate.p) / 2e-4
    assert abs(slope) > 0.1 and middle.multipliers["eta"] == pytest.approx(-slope, rel=1e-3)


def test_recovery_and_audits_use_the_variants_own_equations():
    variant = gallery.sign(X, y)
    s, unconstrained = svmqp.solve(variant), svmqp.solve(variant.base)
    recovered = svmqp.recover(variant, s.alpha)
    assert recovered.certificate.ok and recovered.w == pytest.approx(s.w, abs=1e-5)
    wrong = svmqp.recover(variant, unconstrained.alpha)
    assert not wrong.certificate.ok and wrong.w == pytest.approx(
        np.maximum(unconstrained.w, 0), abs=1e-4
    )
    assert svmqp.audit(variant, w=s.w, b=s.b).ok
    assert (
        not svmqp.audit(variant, w=unconstrained.w, b=unconstrained.b)
        .kkt["primal feasibility: eta"]
        .ok
    )
    assert not svmqp.audit(variant, alpha=-s.alpha).kkt["dual feasibility: alpha"].ok


def test_the_robust_svm_is_certified_at_its_kink():
    result = svmqp.check(gallery.robust(*blobs(), 1, radius=2))
    assert (
        result.ok
        and result.p == pytest.approx(100)
        and result.solution.w == pytest.approx([0, 0], abs=1e-6)
    )


@pytest.mark.parametrize(("scale", "C"), [(1, 1e-8), (1, 1e6), (1e3, 1), ([1e-3, 1, 1e4], 1)])
def test_a_variant_is_right_at_awkward_scales(scale, C):
    model = svmqp.c_svm(X * scale, y, C)
    result = svmqp.check(model.subject_to(eta=model.w[1] >= 0))
    assert result.ok and result.p == pytest.approx(
        svmqp.check(svmqp.c_svm((X * scale)[:, ::2], y, C)).p, rel=1e-6
    )


@pytest.mark.parametrize(
    ("symbol", "change", "condition"),
    [
        ("primal w", -0.1, "primal feasibility: eta"),
        ("primal xi", 0.1, "complementary slackness: alpha"),
        ("dual eta", -0.1, "dual feasibility: eta"),
        ("dual mu", 0.1, "stationarity: xi"),
        ("dual s", 0.5, "dual feasibility: s"),
        ("dual s", -0.1, "subgradient: s"),
    ],
)
def test_a_planted_fault_is_named_by_its_constraint(symbol, change, condition):
    model = svmqp.c_svm(X, y)
    variant = model.subject_to(eta=model.w >= 0).penalize(cp.norm1(model.w))
    optimum = solve_pair(variant, 1e-6)[1]
    values = {k: v + change * (f"{k.kind} {k.name}" == symbol) for k, v in optimum.items()}
    certificate = certify(variant.dualised, values, 1e-6, Forms(variant.dualised))
    assert not certificate.ok and not certificate.kkt[condition].ok


def test_an_infeasible_variant_names_the_constraints_that_clash():
    model = svmqp.c_svm(X, y)
    with pytest.raises(svmqp.InfeasibleError) as caught:
        svmqp.check(
            model.subject_to(low=model.w >= 1, idle=model.b <= 5, ball=cp.norm2(model.w) <= 1)
        )
    assert caught.value.constraints == ("low", "ball")


def test_an_unbounded_variant_names_what_runs_away():
    model = svmqp.c_svm(X, y)
    with pytest.raises(svmqp.UnboundedError, match="alpha") as caught:
        svmqp.solve(model.penalize(-2 * cp.sum(model.xi)))
    assert "xi" in caught.value.variables


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.subject_to(eta=m.w >= np.zeros((3, 1))), r"constraint eta.*\(3, 3\)"),
        (lambda m: m.subject_to(eta=True), "must be a CVXPY constraint"),
        (lambda m: m.subject_to(alpha=m.w >= 0), "already called alpha"),
        (lambda m: m.subject_to(eta=cp.norm2(m.w) >= 1), "not convex"),
        (lambda m: m.subject_to(eta=svmqp.c_svm(X, y).w >= 0), "another model"),
        (lambda m: m.penalize(m.w), "one CVXPY number"),
    ],
)
def test_a_mistaken_change_is_refused(change, message):
    with pytest.raises(svmqp.InputError, match=message):
        change(svmqp.c_svm(X, y))


def test_w_can_be_constrained_only_where_its_features_are_explicit():
    gaussian, quadratic = (svmqp.c_svm(X, y, kernel=kernel) for kernel in (RBF(), Polynomial()))
    with pytest.raises(svmqp.InputError, match="arbitrary basis"):
        gaussian.subject_to(eta=gaussian.w >= 0)
    assert svmqp.check(quadratic.subject_to(eta=quadratic.w >= 0)).ok
    s = svmqp.solve(gaussian.subject_to(eta=gaussian.b == 0))
    assert s.decision_function(X + 100) == pytest.approx(np.zeros(40), abs=1e-6)
