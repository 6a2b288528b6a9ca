"""Kernels that are definite only where Σαy = 0."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import svm

import svmqp
from tests.support import blobs

X, y = blobs(30, 0.7, 3)
X, NEW = X + 2, blobs(8, 1, 3)[0]


def negative_squares(A, B):
    return -cdist(A, B, "sqeuclidean") / 2


def negative_distance(A, B):
    return -cdist(A, B)


@pytest.mark.parametrize(
    "build", [svmqp.c_svm, svmqp.nu_svm, svmqp.logistic, svmqp.svr, svmqp.nu_svr]
)
def test_negative_squared_distances_give_the_linear_model(build):
    model, linear = build(X, y, kernel=negative_squares), svmqp.solve(build(X, y))
    for s in (svmqp.solve(model), svmqp.check(model).solution):
        assert s.certificate.ok and s.certificate.p == pytest.approx(linear.certificate.p)
        assert s.decision_function(NEW) == pytest.approx(linear.decision_function(NEW), abs=1e-5)
        assert negative_squares(X, X) @ s.beta + s.b == pytest.approx(s.decision_function(X))


@pytest.mark.parametrize("labels", [y, np.arange(30) % 3])
def test_the_estimator_agrees_with_libsvm(labels):
    K = negative_distance(X, X)
    ours = svmqp.SVC(kernel="precomputed").fit(K, labels)
    theirs, new = svm.SVC(kernel="precomputed", tol=1e-9).fit(K, labels), negative_distance(NEW, X)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-4)
    assert ours.decision_function(new) == pytest.approx(theirs.decision_function(new), abs=1e-4)
    assert svmqp.audit(svmqp.c_svm(K, labels, kernel="precomputed"), theirs, tol=1e-4).ok


def test_the_exact_answer_has_the_b_of_the_kernel_itself():
    model = svmqp.c_svm(
        [[0, -1, -3], [-1, 0, -2], [-3, -2, 0]], [-1, 1, 1], 9, kernel="precomputed"
    )
    proof = svmqp.exact(model)
    assert proof.ok and proof.p == 1 and float(proof.b) == pytest.approx(svmqp.solve(model).b)


def test_models_without_the_equality_and_other_kernels_are_refused():
    with pytest.raises(svmqp.IndefiniteKernelError):
        svmqp.solve(svmqp.one_class(X, kernel=negative_distance))
    with pytest.raises(svmqp.IndefiniteKernelError):
        svmqp.solve(svmqp.c_svm(X, y, kernel=lambda A, B: -(cdist(A, B) ** 3)))
    model = svmqp.c_svm(X, y, kernel=negative_distance)
    with pytest.raises(svmqp.InputError, match="only where Σαy = 0"):
        svmqp.solve(model.subject_to(model.b == 0))
