import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import svmqp
from svmqp.kernels import RBF, Polynomial
from tests.support import PRESETS, blobs, presets

X, y = blobs(20)


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize(
    "options", [{}, {"weights": np.arange(40) % 3}, {"kernel": RBF(0.5)}, {"kernel": Polynomial()}]
)
def test_the_two_problems_agree_when_solved_by_hand(name, options):
    model = presets(**options)[name]
    result = svmqp.check(model)
    optimum = pytest.approx(result.p, rel=1e-5, abs=1e-7)
    assert result.ok and svmqp.solve(model).certificate.p == optimum
    assert model.primal.solve(solver="CLARABEL") == optimum
    assert model.dual.solve(solver="CLARABEL") == optimum
    assert model.primal_value(model.w.value, model.b.value) == optimum
    assert svmqp.audit(model, w=model.w.value, alpha=model.alpha.value, tol=1e-3).ok


@pytest.mark.parametrize("name", PRESETS)
def test_the_lagrangian_is_the_optimum_at_the_saddle_and_larger_beside_it(name):
    model = presets()[name]
    s = svmqp.solve(model)
    width = {"nu_svm": {"rho": s.rho}, "nu_svr": {"epsilon": s.epsilon}}.get(name, {})
    assert model.lagrangian(s.w, s.b, s.xi, s.alpha, s.mu, **width) == pytest.approx(
        s.certificate.p
    )
    assert model.dual_value(s.alpha) == pytest.approx(s.certificate.p)
    moved = model.lagrangian(s.w + 1, s.b + 5, s.xi, s.alpha, s.mu, **width)
    assert moved == pytest.approx(s.certificate.p + len(s.w) / 2)


def test_the_lagrangian_is_the_textbook_formula_anywhere():
    xi, alpha, mu = np.random.default_rng(0).normal(size=(3, 20))
    w, b, far = np.array([1.0, -2.0]), 0.3, X + 50
    formula = w @ w / 2 + 3 * xi.sum() - alpha @ (y * (far @ w + b) - 1 + xi) - mu @ xi
    assert svmqp.c_svm(far, y, 3).lagrangian(w, b, xi, alpha, mu) == pytest.approx(formula)


def test_infeasible_points_have_infinite_values():
    model = svmqp.c_svm(X, y)
    for alpha in (np.full(20, 2), np.full(20, -0.1), np.arange(20) / 20):
        assert model.dual_value(alpha) == -np.inf
    hard = svmqp.c_svm([-1, 1], [-1, 1], np.inf)
    assert (hard.primal_value([0.9], 0), hard.primal_value([2], 0)) == (np.inf, 2)


@pytest.mark.parametrize(
    "form", [np.ndarray.tolist, pd.DataFrame, sparse.coo_matrix, sparse.csc_array]
)
def test_every_container_gives_the_same_solution(form):
    s = svmqp.solve(svmqp.c_svm(form(X), pd.Series(y)))
    assert s.decision_function(form(X)) == pytest.approx(svmqp.solve(svmqp.c_svm(X, y)).fitted)


def test_a_frame_is_predicted_by_column_name():
    frame = pd.DataFrame(X, columns=["a", "b"])
    s = svmqp.solve(svmqp.c_svm(frame, y))
    assert s.decision_function(frame[["b", "a"]]) == pytest.approx(s.fitted)
    with pytest.raises(svmqp.InputError, match="lack the column 'a'"):
        s.predict(frame[["b"]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"C": 0}, "C must be a number above 0"),
        ({"C": np.nan}, "C must be a number above 0"),
        ({"y": np.ones(20)}, "only one class"),
        ({"y": y[1:]}, "20 rows, but y has 19"),
        ({"y": ["a", np.nan] * 10}, "no label in row 1"),
        ({"X": [[1, 2], [3, np.inf]], "y": [0, 1]}, "inf in row 1, column 1"),
        ({"X": sparse.csr_array([[1, 0], [0, np.nan]]), "y": [0, 1]}, "NaN in row 1, column 1"),
        ({"X": pd.DataFrame({"age": [1, "old"]}), "y": [0, 1]}, "'old' in row 1, column 'age'"),
        ({"X": [[1, 2], [3]], "y": [0, 1]}, "Row 1 of X has 1"),
        ({"X": [], "y": []}, "at least one row"),
        ({"weights": -np.ones(20)}, "negative"),
        ({"weights": y > 0}, "class -1.0 has weight zero"),
        ({"loss": "huber"}, "hinge, squared_hinge"),
        ({"kernel": "precomputed"}, "square"),
        ({"X": np.arange(5000), "y": np.arange(5000)}, "5,000 classes.*svr"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message) as caught:
        svmqp.c_svm(**{"X": X, "y": y} | arguments)
    assert isinstance(caught.value, svmqp.SvmqpError)


def test_an_infeasible_nu_names_the_largest_feasible_one():
    X, y = blobs()[0], np.arange(100) < 10
    with pytest.raises(svmqp.InputError, match=r"largest feasible nu is 0\.2\."):
        svmqp.nu_svm(X, y, 0.5)
    assert svmqp.check(svmqp.nu_svm(X, y, 0.2)).ok


def test_too_small_a_nu_gives_a_zero_w_and_says_so():
    result = svmqp.check(svmqp.nu_svm(*blobs(sep=0.3), 0.1))
    assert result.ok and not result.solution.w.any() and "ν must be larger" in str(result)


@pytest.mark.parametrize("verb", [svmqp.solve, lambda model: svmqp.check(model).solution])
def test_a_tube_that_holds_every_row_has_no_support_vector(verb):
    s = verb(svmqp.svr([0, 1, 2], [0, 0.02, 0.1], epsilon=0.1))
    assert s.certificate.ok and not len(s.support) and s.w == 0
    assert s.b_interval == pytest.approx((0, 0.1))


@pytest.mark.parametrize(("build", "C"), [(svmqp.svr, 1e10), (svmqp.nu_svr, 1e4)])
def test_a_regression_through_its_targets_is_certified_at_a_huge_C(build, C):
    X, t = blobs(6, d=20)[0], np.arange(6.0) + 1e6
    s = svmqp.solve(build(X, t, C))
    assert np.abs(s.predict(X) - t).max() == pytest.approx(s.epsilon, abs=1e-8)


def test_logistic_posteriors_match_an_independent_fit():
    theirs = LogisticRegression(C=2, tol=1e-12).fit(X, y).predict_proba(X)
    assert svmqp.solve(svmqp.logistic(X, y, 2)).predict_proba(X) == pytest.approx(theirs, abs=1e-6)
    with pytest.raises(svmqp.InputError, match="no probabilities"):
        svmqp.solve(svmqp.c_svm(X, y)).predict_proba(X)


@pytest.mark.parametrize(("scheme", "key"), [("ovo", ("setosa", "virginica")), ("ovr", "setosa")])
@pytest.mark.parametrize("kernel", [None, RBF(0.5)])
def test_several_classes_get_one_certificate_for_each_part(scheme, key, kernel):
    data = svmqp.load("iris")
    result = svmqp.check(svmqp.c_svm(data.X, data.y, kernel=kernel, multiclass=scheme))
    assert result.ok and len(result.parts) == 3 and result.parts[key].ok
    assert np.mean(result.solution.predict(data.X) == data.y) > 0.93
    assert "setosa vs" in str(result)
