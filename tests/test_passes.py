import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmqp import passes
from svmqp.arrays import pieces
from svmqp.data import validate


@given(st.integers(0, 500), st.integers(0, 60), st.integers(1, 4))
def test_pieces_cover_a_range_once_and_none_is_too_long(count, most, multiple):
    parts = [range(count)[piece] for piece in pieces(count, most, multiple)]
    assert [k for part in parts for k in part] == [*range(count)]
    assert all(0 < len(part) <= max(most, 1) for part in parts)


@pytest.mark.parametrize("shape", [(301, 7), (7, 301), (1, 50)])
def test_a_shared_pass_equals_the_plain_formula(monkeypatch, shape):
    monkeypatch.setattr(passes, "SHARED_FROM", 1)
    random = np.random.default_rng(0)
    X, beta, w = (
        random.normal(size=shape),
        random.normal(size=shape[0]),
        random.normal(size=shape[1]),
    )
    rows = random.choice(shape[0], 40)
    assert passes.times(X, w) == pytest.approx(X @ w)
    assert passes.transpose_times(X, beta) == pytest.approx(beta @ X)
    assert passes.row_norms(X) == pytest.approx((X**2).sum(axis=1))
    assert passes.absolute_times(X, rows, w) == pytest.approx(abs(X[rows]) @ abs(w))
    assert passes.inner_products(X, X) == pytest.approx(X @ X.T)
    assert np.array_equal(passes.taken(X, rows), X[rows])
    X[-1, -1] = np.nan
    assert not validate.in_range(X)
