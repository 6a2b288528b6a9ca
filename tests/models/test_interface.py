"""What holds for every kind of model, and for the solutions and results of each."""

import copy
import pickle
import subprocess
import sys
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from sklearn import svm

import svmqp
from svmqp import gallery
from svmqp.kernels import RBF
from tests.support import ROOT, blobs, presets

X, y = blobs(30, 0.6)
X[:, 1] *= -1
THREE = np.digitize(X[:, 0], [-0.5, 0.5])


def kernel_variant():
    model = svmqp.c_svm(X, y, kernel=RBF())
    return model.subject_to(eta=model.b == 0)


def with_own_variable():
    model, t = svmqp.svr(X, y), cp.Variable()
    return model.subject_to(cp.abs(model.w) <= t).penalize(t * cp.Parameter(nonneg=True, value=2))


KINDS = {
    "preset": lambda: svmqp.c_svm(X, y),
    "kernel": lambda: presets(kernel=RBF())["nu_svr"],
    "variant": lambda: gallery.sign(X, y),
    "kernel variant": kernel_variant,
    "own variable": with_own_variable,
    "several classes": lambda: svmqp.logistic(X, THREE),
    "plain problem": lambda: svmqp.solve(gallery.l1_norm(X, y).primal).model,
    "formulation": lambda: gallery.no_intercept(X, y, kernel=RBF()),
    "Dask": lambda: svmqp.c_svm(pytest.importorskip("dask.array").from_array(X, chunks=10), y),
}
COPIES = [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]


@pytest.fixture(params=KINDS)
def model(request):
    return KINDS[request.param]()


def test_a_solutions_model_is_the_one_that_was_solved(model):
    for s in (svmqp.solve(model), svmqp.check(model).solution):
        assert type(s) is svmqp.Solution and s.model is model and isinstance(model, svmqp.Model)
        assert svmqp.check(s.model).p == pytest.approx(s.certificate.p, rel=1e-6)


@pytest.mark.parametrize("duplicate", COPIES)
def test_a_model_a_solution_and_a_result_can_be_copied_and_pickled(model, duplicate):
    result = svmqp.check(model)
    for part in model.subproblems * (not model.dask_data):  # which leaves a solver in each problem
        part.primal.solve(solver="CLARABEL")
    for thing in (model, result.solution, result):
        assert str(duplicate(thing)) == str(thing)
    twin = duplicate(result).solution
    assert svmqp.check(twin.model).p == pytest.approx(result.p, rel=1e-6)
    if twin.predictor:
        assert np.array_equal(twin.decision_function(X), result.solution.decision_function(X))
    if not (model.parts or model.dask_data):
        assert twin.model.primal.solve(solver="CLARABEL") == pytest.approx(result.p, rel=1e-5)
        with pytest.raises(ValueError, match="read-only"):
            twin.values["xi"][0] = 1


@pytest.mark.parametrize("duplicate", COPIES)
def test_every_other_result_can_be_copied_and_pickled(duplicate):
    model, P = svmqp.c_svm(X, y), cp.Parameter((2, 2), PSD=True, value=np.eye(2) + 1)
    derivation = svmqp.derive(model.penalize(cp.quad_form(model.w, P)))
    verdict = svmqp.verify(svmqp.c_svm, b=lambda *_: 9)
    audited = svmqp.audit(gallery.sign(X, y), w=[1, 1])
    for thing in (derivation, verdict, audited, svmqp.exact(model), svmqp.path(X, y)):
        assert str(duplicate(thing)) == str(thing)
    assert [*map(str, duplicate(derivation.steps))] == [*map(str, derivation.steps)]


def test_a_variant_is_extended_and_solved_in_another_process():
    """There CVXPY counts its ids from 1 again, so new variables could take those of old ones."""
    start = "import pickle, sys, cvxpy as cp, svmqp\n"
    dump = "m = svmqp.gallery.sign(*svmqp.gallery.POINTS); sys.stdout.buffer.write(pickle.dumps(m))"
    grow = (
        "t = [cp.Variable() for _ in range(40)]\n"
        "m = m.subject_to([m.w <= v for v in t]).penalize(sum(t) / 400)\n"
        "print(svmqp.check(m).p)"
    )

    def python(code, given=b""):
        command = [sys.executable, "-c", start + code]
        return subprocess.run(command, input=given, capture_output=True, cwd=ROOT)

    stored, load = python(dump).stdout, "m = pickle.load(sys.stdin.buffer)\n"
    wanted = gallery.sign(*gallery.POINTS)
    wanted = svmqp.check(wanted.penalize(cp.max(wanted.w) / 10)).p
    assert float(python(load + grow, stored).stdout) == pytest.approx(wanted, rel=1e-6)
    made_before_loading = grow.replace("\n", "\n" + load, 1)
    assert b"share an id" in python(made_before_loading, stored).stderr


@pytest.mark.parametrize(
    "build",
    [
        lambda X, y: svmqp.c_svm(X, y, 2, kernel=RBF()),
        lambda X, y: svmqp.nu_svr(X, X[:, 0] * y),
        lambda X, y: svmqp.c_svm(X, np.digitize(X[:, 0], [-0.5, 0.5]), multiclass="ovr"),
        gallery.sign,
    ],
)
@pytest.mark.parametrize("rows", [slice(None, None, 2), np.arange(30) % 3 > 0, [*range(29), 3, 3]])
def test_a_model_on_some_rows_is_the_model_built_from_them(build, rows):
    s, wanted = svmqp.solve(build(X, y).on_rows(rows)), svmqp.solve(build(X[rows], y[rows]))
    assert s.certificate.p == pytest.approx(wanted.certificate.p, rel=1e-6)
    assert s.decision_function(X) == pytest.approx(wanted.decision_function(X), abs=1e-4)


def test_fractions_follow_their_rows_into_a_part():
    points = [0, Fraction(1, 3), 1]
    for rows, kernel in ((points, None), (np.outer(points, points), "precomputed")):
        model = svmqp.c_svm(rows, list("abc"), np.inf, kernel=kernel)
        assert svmqp.exact(model.parts["a", "b"]).objective == 18


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: svmqp.c_svm(X, y).on_rows([0, 1]), "class -1.0"),
        (lambda: svmqp.c_svm(X, y).on_rows([0, 99]), "not rows of the model"),
        (lambda: svmqp.svr(X, y).on_rows([]), "At least one row"),
        (lambda: svmqp.solve(svmqp.nu_svm(X, y).on_rows(range(16))), "largest feasible nu"),
        (lambda: (m := svmqp.c_svm(X, y)).subject_to(m.xi <= 2).on_rows([0, 29]), "after on_rows"),
        (lambda: (m := svmqp.c_svm(X, y)).subject_to(m.margins >= 0).on_rows([0, 29]), "tied"),
        (lambda: (m := svmqp.c_svm(X, y)).penalize(-m.margins[3]).on_rows([0, 29]), "tied"),
        (lambda: svmqp.c_svm(X, THREE).C, "no C. Take one"),
        (lambda: gallery.sign(X, y).nu, "variant has no nu"),
        (lambda: svmqp.c_svm(X, THREE).w, "no w. Take one of its two-class parts"),
        (lambda: svmqp.derive(svmqp.c_svm(X, THREE)), "no primal"),
        (lambda: svmqp.solve(svmqp.c_svm(X, THREE)).alpha, "no alpha. Take one"),
        (lambda: svmqp.svr(X, y).margins, "ε-SVR has no margins"),
        (lambda: svmqp.solve(gallery.l1_norm(X, y).primal).predict(X), "no decision function"),
        (lambda: svmqp.solve(gallery.l1_norm(X, y).primal).roles, "has no roles"),
        (lambda: svmqp.exact(gallery.sign(X, y)), "not the variant"),
        (lambda: svmqp.solve(X), "not a ndarray"),
    ],
)
def test_what_a_model_lacks_is_refused_by_name(ask, message):
    with pytest.raises(svmqp.InputError, match=message):
        ask()


def test_a_fitted_estimator_that_breaks_a_variants_constraint_fails_though_its_alpha_is_right():
    X, y = [[-1.0], [1.0]], [1, -1]
    model, fitted = svmqp.c_svm(X, y, 0.1), svm.SVC(kernel="linear", C=0.1).fit(X, y)
    variant = model.subject_to(eta=model.w >= 0)
    assert svmqp.solve(variant).alpha == pytest.approx(np.abs(fitted.dual_coef_[0]))
    assert not svmqp.audit(variant, fitted).kkt["primal feasibility: eta"].ok


def test_a_variant_has_its_presets_data_and_audits_a_fitted_estimator():
    model = svmqp.c_svm(X, np.where(y > 0, "b", "a"))
    fitted = svm.SVC(kernel="linear", tol=1e-10).fit(X, y)
    loose, tight = (model.subject_to(eta=model.w >= floor) for floor in (-9, 0))
    assert list(loose.classes) == ["a", "b"] and loose.feature_names == ["x1", "x2"]
    assert svmqp.audit(loose, fitted, tol=1e-4).ok and not svmqp.audit(tight, fitted, tol=1e-4).ok


@pytest.mark.parametrize(
    ("model", "estimator", "target"),
    [
        (svmqp.nu_svm(X, y, 0.8), svm.NuSVC(nu=0.8), y),
        (svmqp.nu_svr(X, X[:, 0] + y), svm.NuSVR(), X[:, 0] + y),
        (svmqp.svr(X, X[:, 0] + y), svm.SVR(), X[:, 0] + y),
        (svmqp.one_class(X + 3), svm.OneClassSVM(), None),
    ],
)
def test_an_optimal_estimator_passes_a_variant_only_while_the_constraint_is_idle(
    model, estimator, target
):
    fitted = estimator.set_params(kernel="linear", tol=1e-10).fit(model.X, target)
    w, t = svmqp.solve(model).w, cp.Variable(2)
    for room, passes in ((1, True), (-0.1, False)):
        bounded = model.subject_to(model.w <= w + room)
        through_another = model.subject_to(model.w == t, t <= w + room)
        assert svmqp.audit(bounded, fitted, tol=1e-4).ok is passes
        assert svmqp.audit(through_another, fitted, tol=1e-4).ok is passes


def test_a_shallow_copy_shares_variables_that_are_made_later():
    model = svmqp.c_svm([0, 2], [-1, 1])
    assert svmqp.solve(copy.copy(model).subject_to(model.w <= 0.3)).w == pytest.approx([0.3])


def test_rows_may_be_named_by_a_tuple_and_cannot_be_written():
    model = svmqp.c_svm(X, y).on_rows((0, 1, 29))
    assert model.X.tolist() == X[[0, 1, 29]].tolist() and not model.X.flags.writeable


@pytest.mark.parametrize("name", ["rho", "epsilon"])
def test_a_users_variable_may_have_the_name_of_another_presets_width(name):
    model, own = svmqp.c_svm(X, y), cp.Variable(name=name)
    s = svmqp.solve(model.penalize(cp.square(own - 2)))
    assert getattr(s, name) == pytest.approx(2, abs=1e-4) and list(s.classes) == [-1, 1]


def test_an_error_keeps_its_solution_when_it_is_pickled():
    error = svmqp.NotCertifiedError("Too slow.", svmqp.solve(svmqp.c_svm(X, y)))
    twin = pickle.loads(pickle.dumps(error))
    assert str(twin) == "Too slow." and twin.solution.b == error.solution.b
