import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import svmqp
from svmqp.kernels import RBF, Polynomial, Precomputed, Sigmoid, check_map
from svmqp.kernels.products import kernel_matrix, kernel_times
from tests.support import blobs

X, y = blobs(30, d=3)


@pytest.mark.parametrize(("coef0", "size"), [(0, 9), (1, 13)])
def test_the_quadratic_maps_have_the_textbook_sizes(coef0, size):
    feature_map = Polynomial(2, coef0).feature_map(all_products=True)
    assert feature_map(X).shape[1] == len(set(feature_map.names(3))) == size


def test_features_are_named_by_their_formulas():
    names = Polynomial().feature_map().names(["a", "b"])
    assert names == ["a^2", "√2·a·b", "b^2", "√2·a", "√2·b", "1"]


@given(st.integers(0, 5), st.sampled_from([0, 0.5, 2]), st.sampled_from([0.3, 1]), st.booleans())
def test_a_polynomial_map_reproduces_its_kernel(degree, coef0, gamma, all_products):
    features = Polynomial(degree, coef0, gamma).feature_map(all_products)(X)
    assert features @ features.T == pytest.approx((gamma * X @ X.T + coef0) ** degree, abs=1e-8)


@given(st.integers(0, 10))
def test_the_taylor_bound_is_the_largest_error(degree):
    feature_map = RBF(sigma=2).feature_map(degree)
    error = np.abs(feature_map(X) @ feature_map(X).T - RBF(gamma=1 / 8)(X)).max()
    assert error == pytest.approx(feature_map.error_bound(X), rel=1e-6)


def test_a_wrong_map_gets_a_pair_of_points():
    def forgets_the_root(x):
        return [*np.outer(x, x).ravel(), *x, 1]

    test = check_map(forgets_the_root, Polynomial())
    assert not test.ok and test.kernel_value == (test.x @ test.z + 1) ** 2 != test.map_value
    assert check_map(Polynomial().feature_map(), Polynomial()).ok and "FAILS" in str(test)


@pytest.mark.parametrize("rows", [X + 1e9, X * [1, 1, 1e7], sparse.csr_array(X * (X > 0))])
def test_the_gaussian_kernel_keeps_its_digits(rows):
    points = rows.toarray() if sparse.issparse(rows) else rows
    assert RBF(0.5)(rows) == pytest.approx(np.exp(-0.5 * cdist(points, points) ** 2), abs=1e-12)


@pytest.mark.parametrize(
    ("rows", "kernel"),
    [
        (RBF(0.5)(X), Precomputed()),
        (X, lambda x, z: np.exp(-0.5 * np.sum((x - z) ** 2))),
        (X, lambda A, B: np.exp(-0.5 * cdist(A, B) ** 2)),
    ],
)
def test_every_way_to_give_a_kernel_agrees(rows, kernel):
    s = svmqp.check(svmqp.c_svm(rows, y, kernel=kernel)).solution
    wanted = svmqp.solve(svmqp.c_svm(X, y, kernel=RBF(sigma=1))).fitted
    assert s.decision_function(rows[:7]) == pytest.approx(wanted[:7], abs=1e-6)


@pytest.mark.parametrize(
    ("rows", "kernel", "message"),
    [
        ([0, 1], lambda x, z: np.exp(np.sum((x - z) ** 2) / 2), "-0.649"),
        ([1, 2], Sigmoid(coef0=0), "-0.09"),
        ([0, 1], Polynomial(2, coef0=-1), "indefinite"),
        ([[1, 0.5], [0, 1]], Precomputed(), "not symmetric"),
        ([1e100, 1], Polynomial(5), "overflows"),
    ],
)
def test_what_is_not_a_kernel_is_refused(rows, kernel, message):
    with pytest.raises(svmqp.InputError, match=message):
        svmqp.solve(svmqp.c_svm(rows, [0, 1], kernel=kernel))


@pytest.mark.parametrize("count", [1, 256, 257, 700])
@pytest.mark.parametrize("features", [3, 20, 90, 300])
def test_a_matrix_that_is_made_in_tiles_has_every_entry(count, features):
    random, kernel = np.random.default_rng(0), RBF(gamma=1 / features)
    X, coefficients = random.normal(size=(count, features)), random.normal(size=count)
    norms, expected = (X * X).sum(axis=1), np.exp(-cdist(X, X, "sqeuclidean") / features)
    np.testing.assert_allclose(kernel_matrix(kernel, X, norms), expected, rtol=1e-12)
    product = kernel_times(kernel, X, X, coefficients, (norms, norms))
    np.testing.assert_allclose(product, expected @ coefficients, atol=1e-11)
