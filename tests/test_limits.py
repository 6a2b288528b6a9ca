import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import svmqp
from svmqp.kernels import RBF, Polynomial, Sigmoid
from tests.support import blobs

X, y = blobs(100_000)
TOO_LARGE = {
    "a kernel primal": lambda: svmqp.c_svm(X, y, kernel=RBF()).primal,
    "a kernel's derivation": lambda: svmqp.derive(svmqp.c_svm(X, y, kernel=RBF())),
    "a named solver": lambda: svmqp.check(svmqp.c_svm(X, y, kernel=RBF()), solver="osqp"),
    "a kernel that needs testing": lambda: svmqp.solve(svmqp.c_svm(X, y, kernel=Sigmoid())),
    "kernel logistic regression": lambda: svmqp.solve(svmqp.logistic(X, y, kernel=RBF())),
    "a feature map": lambda: Polynomial(9).feature_map(all_products=True)(np.ones((2, 10))),
    "its names": lambda: RBF().feature_map(30).names(20),
    "features": lambda: svmqp.c_svm(sparse.csr_array((2, 10**12)), [0, 1]),
    "classes": lambda: svmqp.SVC().fit(X[:5000], np.arange(5000)),
    "a proof": lambda: svmqp.exact(svmqp.c_svm(X, y, kernel=Polynomial())),
    "a proof's equations": lambda: svmqp.exact(svmqp.c_svm(*blobs(300, 0, 400))),
    "a path": lambda: svmqp.path(X, y),
    "a kernel path": lambda: svmqp.path(X[::10], y[::10], kernel=RBF()),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TOO_LARGE)
def test_too_large_a_request_is_refused_before_it_takes_memory(name):
    tracemalloc.start()
    try:
        with pytest.raises(svmqp.LimitError, match=r"the limit is [\d,]+\. \w"):
            TOO_LARGE[name]()
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
