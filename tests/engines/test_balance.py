import numpy as np
import pytest

import svmqp
from tests.support import blobs

ROWS = np.random.default_rng(0).normal(size=(2000, 20))


@pytest.mark.parametrize("shift", [-ROWS.mean(axis=0), 0, 0.1])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_rows_around_the_origin_are_balanced(shift, unit):
    X = (ROWS + shift) * unit
    s = svmqp.solve(svmqp.one_class(X, nu=0.4))
    assert s.method == "affine scaling" and s.certificate.ok and not s.w.any()
    assert np.abs(s.alpha @ X).max() < 1e-12 * unit * s.alpha.sum()


def test_rows_away_from_the_origin_keep_their_w():
    s = svmqp.solve(svmqp.one_class(ROWS + 0.3, nu=0.4))
    assert s.method != "affine scaling" and s.certificate.ok and s.w.min() > 0


def test_classes_that_overlap_are_still_refused():
    with pytest.raises(ValueError, match="w = 0"):
        svmqp.NuSVC(kernel="linear", nu=0.2).fit(*blobs(2000, 0.01, 5))
