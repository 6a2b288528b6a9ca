from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from svmqp.kernels import RBF
from svmqp.kernels.decision import Expansion
from svmqp.kernels.signs import with_right_signs

RANDOM = np.random.default_rng(0)
POINTS, BETA = RANDOM.normal(size=(2000, 130)), RANDOM.normal(size=(2000, 8))


@pytest.mark.parametrize("beta", [BETA[:, 0], BETA[:, :3], sparse.csr_array(BETA * (BETA > 1))])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-30, 0), (1e25, 1e28)])
def test_rows_within_rounding_of_the_boundary_keep_their_signs(beta, scale, shift):
    near = RANDOM.normal(size=130) + 1e-7 * RANDOM.normal(size=(600, 130))
    X = np.vstack([near, RANDOM.normal(size=(600, 130))]) * scale + shift
    function = Expansion(RBF(0.01 / scale**2), POINTS * scale + shift, beta, 0.0)
    function = replace(function, offset=-function(X[:600]).mean(axis=0))
    exact, rough = function(X), with_right_signs(function, X)
    assert 0.3 < np.mean(exact[:600] > 0) < 0.7 and np.array_equal(exact > 0, rough > 0)
    assert np.abs(exact - rough)[600:].max() > 1e-9  # so single precision was used
