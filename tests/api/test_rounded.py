"""Audits of answers that are given to a few decimals."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmqp
from tests.support import blobs

THIRDS = svmqp.c_svm([[0, 0], [3, 0]], [-1, 1])  # w = (2/3, 0), b = −1 and α = (2/9, 2/9)


def passes(model, decimals=2, **given):
    return svmqp.audit(model, decimals=decimals, **given).ok


@pytest.mark.parametrize(
    ("answer", "is_right"),
    [
        ({"w": [0.67, 0], "b": -1}, True),
        ({"w": [0.667, 0], "alpha": [0.22, 2 / 9], "mu": [0.78, 0.78], "xi": [0, 0]}, True),
        ({"w": [0.66, 0], "b": -1}, False),
        ({"w": [0.668, 0]}, False),
        ({"w": [0.7, 0]}, False),
        ({"w": [0.67, 0.01]}, False),
        ({"w": [0.67, 0], "b": -1.01}, False),
        ({"alpha": [0.22, 0.23]}, False),
        ({"xi": [0.01, 0]}, False),
    ],
)
def test_only_the_right_rounding_passes(answer, is_right):
    assert passes(THIRDS, **answer) == is_right


def test_any_of_several_optima_may_be_rounded_but_not_a_mixture():
    flat = svmqp.c_svm([0, 1], [-1, 1], C=1 / 3)  # w = 1/3, and b is anywhere from −1 to 2/3
    assert passes(flat, w=[0.33], b=0.67) and passes(flat, b=-0.5, xi=[0.5, 1.17])
    assert not passes(flat, b=0.68) and not passes(flat, b=-0.5, xi=[1.17, 0.5])
    square = svmqp.c_svm([[0, 0], [0, 1], [3, 0], [3, 1]], [-1, -1, 1, 1])
    assert passes(square, alpha=[0.22, 0, 0.22, 0]) and passes(square, alpha=[0.07, 0.15] * 2)
    assert not passes(square, alpha=[0.22, 0, 0, 0.22])


def test_a_tie_rounds_either_way():
    eighths = svmqp.c_svm([0, 4], [-1, 1])
    verdicts = [passes(eighths, alpha=[a, a]) for a in (0.11, 0.12, 0.13, 0.14)]
    assert verdicts == [False, True, True, False]


def variant(X, y):
    model = svmqp.c_svm(X, y)
    return model.subject_to(eta=model.w[0] <= 0.3)


@settings(max_examples=40)
@given(
    st.integers(0, 1000),
    st.sampled_from([svmqp.c_svm, svmqp.svr, svmqp.nu_svm, svmqp.logistic, variant]),
    st.integers(1, 5),
    st.sampled_from([-1, 1]),
)
def test_the_rounded_optimum_passes_and_its_neighbour_fails(seed, build, decimals, step):
    X, y = blobs(12, 0.8, 2, seed)
    s = svmqp.solve(model := build(X, y))
    answer = {name: np.round(getattr(s, name), decimals) for name in ("w", "b", "alpha")}
    assert passes(model, decimals, **answer)
    answer["w"] = np.round(answer["w"] + [0, step / 10**decimals], decimals)
    assert not passes(model, decimals, **answer)


def test_a_plain_problem_and_a_kernel_are_judged_too():
    x = cp.Variable(name="x")
    problem = cp.Problem(cp.Minimize(x**2), [(3 * x >= 1).set_label("eta")])
    assert passes(problem, x=0.33, eta=0.22) and not passes(problem, x=0.33, eta=0.23)
    rbf = svmqp.c_svm([0, 1], [-1, 1], C=9, kernel="rbf")  # α = 1/(1 − 1/e) = 1.58198
    assert passes(rbf, alpha=[1.58, 1.58], b=0) and not passes(rbf, alpha=[1.59, 1.59])


def test_a_wrong_number_of_decimals_is_refused():
    for options in ({"decimals": 7}, {"decimals": -1}, {"decimals": 2, "tol": 0.1}):
        with pytest.raises(svmqp.InputError, match="decimals"):
            svmqp.audit(THIRDS, b=-1, **options)
