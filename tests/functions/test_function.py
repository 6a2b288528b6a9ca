"""`Function` and `minimize`, against plain CVXPY on a factor of the Gram matrix."""

import copy
import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import svmqp
from svmqp import Function, minimize
from svmqp.kernels import RBF, Polynomial
from tests.formulations import ALL, Data, by_cvxpy, margins, ours, svm
from tests.support import PRESETS, presets

DATA = Data.of(41)
X, y = DATA.X, DATA.y
KERNELS = {"linear": None, "polynomial": Polynomial(2), "rbf": RBF(0.4)}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("name", ALL)
def test_a_formulation_equals_an_independent_solve_in_value_and_in_predictions(name, kernel):
    value, decisions, multipliers = by_cvxpy(name, DATA, KERNELS[kernel])
    model = ours(name, DATA, KERNELS[kernel])
    for s in (svmqp.solve(model), svmqp.check(model).solution):
        assert s.certificate.ok and s.certificate.p == pytest.approx(value, rel=1e-6)
        assert s.decision_function(DATA.new) == pytest.approx(decisions, abs=1e-3)
        if "eta" in multipliers:
            assert s.multipliers["eta"] == pytest.approx(multipliers["eta"], rel=2e-3, abs=1e-4)


@pytest.mark.parametrize("name", ["fair", "at other points", "svm plus"])
def test_the_primal_and_the_dual_are_ordinary_problems(name):
    model = ours(name, DATA, RBF(0.4))
    p, derivation = svmqp.solve(model).certificate.p, svmqp.derive(model)
    for problem in (model.primal, model.dual, derivation.dual):
        assert problem.solve(solver="CLARABEL") == pytest.approx(p, rel=1e-6)
    assert derivation.kernelises and ("Φ₂" in str(derivation)) == (name != "fair")


@pytest.mark.parametrize("name", PRESETS)
def test_a_presets_function_reaches_points_that_are_no_training_rows(name):
    model, far = presets(kernel=RBF(0.5))[name], [[9.0, 9.0]]
    plain = svmqp.solve(model)
    wanted = plain.decision_function(far) + 0.05
    variant = model.subject_to(eta=model.f(far) - model.b >= 0.05)
    for s in (svmqp.solve(variant), svmqp.check(variant).solution):
        # So far away, the point is at right angles to every row, and costs only ½·0.05².
        assert s.certificate.p - plain.certificate.p == pytest.approx(0.05**2 / 2, rel=1e-3)
        assert s.decision_function(far) == pytest.approx(wanted, abs=1e-4)
        assert s.w_norm**2 == pytest.approx(plain.w_norm**2 + 0.05**2, rel=1e-4)


@pytest.mark.parametrize(
    "name", ["hinge", "by class", "squared hinge", "logistic", "nu with points"]
)
def test_a_classifier_is_recognised_however_it_is_spelled(name):
    s = svmqp.solve(ours(name, DATA))
    assert s.predict(X).tolist() == np.where(s.decision_function(X) > 0, 1, -1).tolist()
    labelled = {tuple(row): label for row, label in zip(s.model.X, s.model.y)}
    assert labelled == {tuple(row): label for row, label in zip(X, y)}


@pytest.mark.parametrize("name", ["tube", "huber", "two residuals", "two quantiles"])
def test_a_regression_is_recognised_however_it_is_spelled(name):
    s = svmqp.solve(ours(name, DATA))
    assert np.array_equal(s.predict(X), s.decision_function(X)) and s.model.y == pytest.approx(
        DATA.t
    )


@pytest.mark.parametrize("kernel", [None, RBF(0.4)])
def test_the_plain_svm_has_the_presets_multipliers_slacks_and_roles(kernel):
    preset, model = svmqp.solve(svmqp.c_svm(X, y, kernel=kernel)), ours("hinge", DATA, kernel)
    for s in (svmqp.solve(model), svmqp.check(model).solution):
        for name in ("alpha", "xi", "beta", "fitted", "margin_width", "support", "free"):
            assert getattr(s, name) == pytest.approx(getattr(preset, name), abs=1e-6), name
        assert s.roles.tolist() == preset.roles.tolist()


def test_alpha_is_a_rows_own_part_when_another_term_adds_to_w():
    model = ours("fair", DATA)
    for s in (svmqp.solve(model), svmqp.check(model).solution):
        push = s.multipliers["eta"] * (DATA.z - DATA.z.mean()) / len(y)
        assert s.w == pytest.approx(X.T @ (s.alpha * y - push)) and s.alpha.max() == pytest.approx(
            1
        )


@pytest.mark.parametrize("kernel", [None, RBF(0.4)])
def test_audit_and_recover_take_the_hinges_alpha(kernel):
    model = ours("fair", DATA, kernel)
    s, plain = svmqp.solve(model), svmqp.solve(ours("hinge", DATA, kernel))
    assert svmqp.audit(model, alpha=s.alpha).ok and not svmqp.audit(model, alpha=plain.alpha).ok
    assert svmqp.recover(model, s.alpha).fitted == pytest.approx(s.fitted, abs=1e-5)
    assert not svmqp.audit(model, b=s.b + 0.1).ok


@pytest.mark.parametrize("name", ["by class", "reject option", "least squares", "tube", "logistic"])
def test_recover_takes_each_solutions_own_alpha_and_no_other(name):
    model = ours(name, DATA)
    s = svmqp.solve(model)
    recovered = svmqp.recover(model, s.alpha)
    assert recovered.certificate.ok and recovered.w == pytest.approx(s.w, abs=1e-5)
    for wrong in (0.9 * s.alpha, s.alpha + 0.01 * model.y):
        assert not svmqp.recover(model, wrong).certificate.ok


@pytest.mark.parametrize(
    "spell",
    [
        lambda r, u, v: (cp.pos(cp.abs(r) - 0.3), []),
        lambda r, u, v: (cp.maximum(r - 0.3, 0, -r - 0.3), []),
        lambda r, u, v: (u, [cp.abs(r) <= 0.3 + u]),
        lambda r, u, v: (u + v, [r <= 0.3 + u, -r <= 0.3 + v]),
    ],
)
def test_a_tube_has_the_presets_roles_and_slacks_however_it_is_spelled(spell):
    f, wanted = Function("rbf"), svmqp.solve(svmqp.svr(X, DATA.t, epsilon=0.3, kernel="rbf"))
    loss, constraints = spell(DATA.t - f(X), *(cp.Variable(41, nonneg=True) for _ in range(2)))
    s = svmqp.solve(minimize(f.norm**2 / 2 + cp.sum(loss), *constraints))
    assert s.roles.tolist() == wanted.roles.tolist() and s.epsilon == pytest.approx(0.3)
    assert s.xi == pytest.approx(wanted.xi.sum(axis=0), abs=1e-6)


@pytest.mark.parametrize("name", ["one_class", "c_svm", "nu_svm", "nu_svr"])
def test_an_intercept_and_a_width_of_ones_own_count_in_predictions_and_roles(name):
    preset = presets(41, kernel=RBF(0.5))[name]
    f, b, width = Function(RBF(0.5), intercept=False), cp.Variable(), cp.Variable()
    scores, y = f(preset.X) + b, preset.y
    loss = {
        "one_class": b + cp.sum(cp.pos(-scores)) / (0.33 * 41),
        "c_svm": 2 * cp.sum(cp.pos(1 - cp.multiply(y, scores))),
        "nu_svm": cp.mean(cp.pos(width - cp.multiply(y, scores))) - 0.7 * width,
        "nu_svr": 2 * cp.sum(cp.pos(cp.abs(y - scores) - width)) + 2 * 0.43 * 41 * width,
    }[name]
    s, wanted = svmqp.solve(minimize(f.norm**2 / 2 + loss)), svmqp.solve(preset)
    points = np.vstack([preset.X, 2 * preset.X])
    assert s.predict(points) == pytest.approx(wanted.predict(points), abs=1e-6)
    assert s.decision_function(points) == pytest.approx(
        wanted.decision_function(points) - wanted.b, abs=1e-6
    )
    assert s.roles.tolist() == wanted.roles.tolist() and "Predictions use f(x)" in str(s)


def test_a_sum_of_functions_predicts_as_the_sum_of_their_kernels():
    f, g = Function(RBF(0.4)), Function(intercept=False, name="g")
    hinge = cp.sum(cp.pos(1 - cp.multiply(y, f(X) + g(X))))
    s = svmqp.solve(minimize((f.norm**2 + g.norm**2) / 2 + hinge, predictor=sum([f, g])))
    wanted = svmqp.solve(svmqp.c_svm(X, y, kernel=lambda A, B: RBF(0.4)(A, B) + A @ B.T))
    assert s.decision_function(DATA.new) == pytest.approx(
        wanted.decision_function(DATA.new), abs=1e-6
    )
    assert s.roles.tolist() == wanted.roles.tolist() and s.w_norm == pytest.approx(wanted.w_norm)


def test_thresholds_and_pairs_are_not_taken_for_two_classes():
    f, theta = Function(intercept=False), cp.Variable(2)
    sides = [np.where(DATA.t > cut, 1, -1) for cut in (-0.5, 0.5)]
    ranks = sum(cp.sum(cp.pos(1 - cp.multiply(s, f(X) - theta[j]))) for j, s in enumerate(sides))
    for loss in (ranks, cp.sum(cp.pos(1 - f(X[:20]) + f(X[21:])))):
        s = svmqp.solve(minimize(f.norm**2 + loss))
        assert np.array_equal(s.predict(X), s.decision_function(X)) and "classified" not in str(s)
        assert not hasattr(s, "support")


def test_labels_of_0_and_1_get_a_note_and_an_empty_group_costs_nothing():
    f = Function()
    assert "by 0 in 24 rows" in str(
        svmqp.solve(minimize(f.norm**2 + cp.sum(cp.pos(1 - cp.multiply(y > 0, f(X))))))
    )
    s = svmqp.solve(minimize(svm(f, DATA) + cp.sum(cp.pos(f(X[y > 5]))), f(X[y > 5]) >= 1))
    assert s.certificate.p == pytest.approx(by_cvxpy("hinge", DATA)[0])


def test_verify_judges_a_dual_of_a_formulation():
    def primal(X, y, C):
        f = Function(RBF(0.5), intercept=False)
        return minimize(f.norm**2 / 2 + C * cp.sum(cp.pos(1 - cp.multiply(y, f(X)))))

    def dual(X, y, C, has_equality=False):
        alpha, K = cp.Variable(len(y), nonneg=True), RBF(0.5)(X)
        value = cp.sum(alpha) - cp.quad_form(cp.multiply(y, alpha), cp.psd_wrap(K)) / 2
        return cp.Problem(cp.Maximize(value), [alpha <= C] + [y @ alpha == 0] * has_equality)

    assert svmqp.verify(primal, dual, trials=12).status == "holds"
    assert svmqp.verify(primal, lambda *given: dual(*given, True)).kind == "too low"


def test_each_solve_reads_the_parameters_and_leaves_earlier_solutions_alone():
    f, C, level = Function(RBF(0.4)), cp.Parameter(nonneg=True), cp.Parameter()
    model, found = minimize(f.norm**2 / 2 + C * cp.sum(cp.pos(level - margins(f, DATA)))), {}
    with pytest.raises(svmqp.InputError, match="has no value"):
        svmqp.solve(model)
    for C.value, level.value in ((0.1, 1), (20, 2)):
        found[C.value / level.value] = svmqp.solve(model), level.value
    for own, (s, scale) in found.items():
        preset = svmqp.solve(svmqp.c_svm(X, y, own, kernel=RBF(0.4)))
        assert s.certificate.p == pytest.approx(scale**2 * preset.certificate.p)
        assert s.roles.tolist() == preset.roles.tolist()


@pytest.mark.parametrize(
    "build",
    [
        lambda C, nu: svmqp.c_svm(X, y, C, weights=1 + DATA.z),
        lambda C, nu: svmqp.c_svm(X, y, C=C, loss="squared_hinge", kernel="rbf"),
        lambda C, nu: svmqp.nu_svm(X, y, nu),
        lambda C, nu: svmqp.one_class(X, nu, kernel="rbf"),
        lambda C, nu: svmqp.svr(X, DATA.t, C, epsilon=nu),
        lambda C, nu: svmqp.nu_svr(X, DATA.t, C, nu),
    ],
)
def test_a_presets_settings_may_be_parameters(build):
    C, nu = cp.Parameter(nonneg=True), cp.Parameter(nonneg=True)
    model = build(C, nu)
    for C.value, nu.value in ((2, 0.7), (0.1, 0.63)):
        s, wanted = svmqp.solve(model), svmqp.solve(build(C.value, nu.value))
        assert s.certificate.p == pytest.approx(wanted.certificate.p)
        assert s.roles.tolist() == wanted.roles.tolist()
        assert model.dual.solve(solver="CLARABEL") == pytest.approx(s.certificate.p, rel=1e-5)


def test_a_parameters_value_is_checked_at_each_solve():
    with pytest.raises(svmqp.InputError, match="C must be a positive"):
        svmqp.solve(svmqp.c_svm(X, y, cp.Parameter(value=-1)))


@pytest.mark.parametrize(
    ("kernel", "form"),
    [
        (None, sparse.csr_array),
        (RBF(0.4), sparse.csr_matrix),
        (None, pd.DataFrame),
        (lambda a, b: np.exp(-0.4 * np.sum((a - b) ** 2)), np.ndarray.tolist),
    ],
)
def test_points_may_come_in_any_form(kernel, form):
    f = Function(kernel)
    hinge = cp.sum(cp.pos(1 - cp.multiply(y, f(form(X)))))
    s = svmqp.solve(minimize(f.norm**2 / 2 + hinge, f(DATA.Z) >= 1))
    value, decisions, _ = by_cvxpy("at other points", DATA, kernel and RBF(0.4))
    assert s.certificate.p == pytest.approx(value)
    assert s.decision_function(DATA.new) == pytest.approx(decisions, abs=1e-4)


def test_a_data_frames_columns_are_matched_by_name():
    frame, f = pd.DataFrame(X, columns=[*"abc"]), Function()
    scores = f(frame)
    assert f(frame[[*"cab"]]).points is scores.points


def test_a_precomputed_kernel_takes_its_points_from_one_matrix():
    K, f = RBF(0.4)(np.vstack([X, DATA.Z])), Function("precomputed")
    hinge = cp.sum(cp.pos(1 - cp.multiply(y, f(K)[:41])))
    s = svmqp.solve(minimize(f.norm**2 / 2 + hinge, f(K)[41:] >= 1))
    assert s.certificate.p == pytest.approx(by_cvxpy("at other points", DATA, RBF(0.4))[0])
    with pytest.raises(svmqp.InputError, match=r"f\(K\)\[rows\]"):
        f(K[:3])


def test_a_loop_over_the_rows_is_the_same_problem():
    f, xi = Function(RBF(0.4)), cp.Variable(41, nonneg=True)
    each = [y[i] * f([X[i]]) >= 1 - xi[i] for i in range(41)]
    s = svmqp.solve(minimize(f.norm**2 / 2 + cp.sum(xi), alpha=each))
    assert s.method == "SMO" and s.certificate.p == pytest.approx(
        by_cvxpy("hinge", DATA, RBF(0.4))[0]
    )
    assert s.model.y.tolist() == y.tolist() and "alpha_41" in s.multipliers


@pytest.mark.parametrize("kernel", [None, RBF(0.4)])
def test_a_term_that_is_handed_straight_to_cvxpy_is_right_or_refused(kernel):
    f, model = Function(kernel), svmqp.c_svm(X, y, kernel=kernel)
    at_other_points = cp.Problem(
        model.primal.objective, [*model.primal.constraints, model.f(DATA.Z) >= 1]
    )
    with pytest.raises(svmqp.InputError, match="minimize"):
        cp.Problem(cp.Minimize(svm(f, DATA))).solve()
    if kernel is None:
        assert at_other_points.solve(solver="CLARABEL") == pytest.approx(
            by_cvxpy("at other points", DATA)[0]
        )
    else:
        with pytest.raises(svmqp.InputError, match="minimize"):
            at_other_points.solve()
    own = cp.Problem(model.primal.objective, [model.margins >= 1 - model.xi, model.xi >= 0])
    assert own.solve(solver="CLARABEL") == pytest.approx(svmqp.solve(model).certificate.p)
    assert svmqp.check(cp.Problem(cp.Minimize(svm(f, DATA)))).p == pytest.approx(own.value)


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]
)
@pytest.mark.parametrize("kernel", [None, RBF(0.4)])
@pytest.mark.parametrize("name", ["svm plus", "ball", "nu with points"])
def test_a_formulation_and_its_solution_can_be_copied(name, kernel, duplicate):
    s = svmqp.solve(ours(name, DATA, kernel))
    s.model.primal.solve(solver="CLARABEL")
    twin = duplicate(s)
    assert np.array_equal(twin.predict(DATA.new), s.predict(DATA.new)) and str(twin) == str(s)
    assert svmqp.check(twin.model).p == pytest.approx(s.certificate.p)
    assert twin.model.primal.solve(solver="CLARABEL") == pytest.approx(s.certificate.p)


def test_unnamed_variables_and_constraints_have_the_same_names_on_every_route():
    f, g, xi, t = Function(RBF()), Function(RBF()), cp.Variable(41, nonneg=True), cp.Variable()
    constraints = [margins(f, DATA) >= 1 - xi, g(X) <= t, t >= 1]
    model = minimize(f.norm**2 + g.norm**2 + cp.sum(xi) + t + g.b**2, *constraints, predictor=f)
    quick, both = svmqp.solve(model), svmqp.check(model).solution
    assert quick.method != both.method and quick.multipliers.keys() == both.multipliers.keys()
    assert {*both.values} - {*quick.values} == {"w", "w_2"} and {*quick.values} <= {*both.values}


@pytest.mark.parametrize(("features", "targets"), [(1.7e9, 0), (0, 1.7e9)])
def test_offsets_cost_a_formulation_no_digits(features, targets):
    near, t, f = np.round(X * 64) / 64, np.round(DATA.t * 64) / 64, Function()
    loss = cp.sum(cp.abs(t + targets - f(near + features)))
    s = svmqp.solve(minimize(f.norm**2 / 2 + loss, f.w >= 0))
    plain = svmqp.svr(near, t, epsilon=0)
    wanted = svmqp.solve(plain.subject_to(plain.w >= 0))
    assert s.certificate.p == pytest.approx(wanted.certificate.p, rel=1e-9)
    assert s.predict(near + features) - targets == pytest.approx(wanted.fitted, abs=1e-6)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda f, g: minimize(f(X)), "one CVXPY number"),
        (lambda f, g: minimize(-f.norm + cp.sum(f(X))), "objective is not convex"),
        (lambda f, g: minimize(cp.Parameter(name="C") * svm(f, DATA)), "C cannot be negative"),
        (lambda f, g: minimize(svm(f, DATA) + svm(g, DATA)), "which one predicts"),
        (lambda f, g: minimize(svm(f, DATA), predictor=g), "g does not appear"),
        (lambda f, g: minimize(svm(f, DATA), predictor="f"), "it has a str"),
        (lambda f, g: minimize(f.norm**2), "at no point"),
        (lambda f, g: minimize(svm(f, DATA), C=1.0), "C must be a CVXPY constraint"),
        (lambda f, g: minimize(cp.sum(cp.pos(1 - cp.multiply(y[:, None], f(X))))), "broadcast"),
        (
            lambda f, g: minimize(f.norm, [y[i] * f(X[i]) >= 1 for i in range(41)]),
            "flat lists of 3",
        ),
        (lambda f, g: f + cp.Variable(), "Only Functions add up"),
        (lambda f, g: svmqp.c_svm(X, y).subject_to(f(X) >= 1), "Use model.f"),
        (lambda f, g: Function("precomputed")(X), r"f\(K\)\[rows\]"),
        (lambda f, g: f.w, "Call f on its points first"),
        (lambda f, g: (g(X), g.w), "arbitrary basis"),
        (lambda f, g: (f(X), f(X[:, :2])), "had 3 columns"),
        (lambda f, g: f([[1, np.nan]]), "f's points has NaN in row 0"),
        (lambda f, g: f(cp.Variable((2, 2))), "must be numbers"),
        (lambda f, g: f.predicting("rank"), "needs thresholds"),
        (lambda f, g: f.predicting("sign", classes=[1, 2, 3]), "needs 2 classes"),
        (lambda f, g: minimize(svm(f, DATA)).on_rows([0, 1]), "your own function"),
        (lambda f, g: svmqp.c_svm(X, y).subject_to(svmqp.c_svm(X, y).f.norm <= 1), "another model"),
        (lambda f, g: svmqp.c_svm(X, np.arange(41) % 3, cp.Parameter()), "two classes at most"),
    ],
)
def test_a_mistake_is_named(build, message):
    with pytest.raises(svmqp.InputError, match=message):
        build(Function(), Function(RBF(), name="g"))
