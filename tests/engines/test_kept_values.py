import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import svmqp
from svmqp.box import ComputedGram, Coordinates
from svmqp.box.combinations import Combinations, Extended
from svmqp.box.kept import Among, KeptRows, KeptTriangle
from svmqp.engines.kernel import decomposition, free_step
from svmqp.engines.kernel.variables import Variables
from svmqp.kernels import RBF, Polynomial
from svmqp.kernels.lazy import ready_made
from tests.support import blobs

ROWS = np.random.default_rng(0).normal(size=(900, 150))


def combinations(points):
    """Differences of neighbours, one long row, and a part in coordinates."""
    R = sparse.lil_array(sparse.eye_array(900) - sparse.eye_array(900, k=1))
    R[5] = np.linspace(-1, 1, 900) / 30
    explicit = Coordinates(ROWS[:3], np.zeros(150)), sparse.eye_array(900, 3, format="csr")
    return Combinations([Extended.for_rows(points, R.tocsr()), explicit])


SPACES = {
    "long rows": lambda: ComputedGram(RBF(0.01), ROWS),
    "short rows": lambda: ComputedGram(Polynomial(2), ROWS[:, :9]),
    "sparse rows": lambda: ComputedGram(RBF(0.1), sparse.csr_array(ROWS * (ROWS > 2))),
    "combinations": lambda: combinations(ComputedGram(RBF(0.01), ROWS)),
    "coordinates": lambda: Coordinates(ROWS, np.zeros(150)),
}


@pytest.mark.parametrize("kind", [KeptRows, KeptTriangle])
@pytest.mark.parametrize("name", SPACES)
@pytest.mark.parametrize("memory", [10**5, 2 * 10**6, 10**8])
def test_kept_values_are_the_gram_matrixs_however_many_fit(kind, name, memory):
    space, random = SPACES[name](), np.random.default_rng(1)
    K, kept = space.gram(np.arange(900)), kind(space, memory)
    for share in (0.02, 0.3, 0.3, 1):
        w, rows = random.normal(size=900) * (random.random(900) < share), random.choice(900, 300)
        np.testing.assert_allclose(kept.scores(w), K @ w, atol=1e-9)
        np.testing.assert_allclose(kept.scores(w, rows), K[rows] @ w, atol=1e-9)
        np.testing.assert_allclose(kept.gram(rows), K[np.ix_(rows, rows)], atol=1e-11)
    assert kept.bytes_used <= memory


@pytest.mark.parametrize("name", SPACES)
def test_a_triangle_among_some_points_is_their_gram_matrix(name):
    space, points = SPACES[name](), np.arange(0, 900, 2)
    K, w = space.gram(points), np.random.default_rng(1).normal(size=450)
    for some in (KeptTriangle(Among(space, points), 10**8), Among(KeptRows(space, 10**8), points)):
        np.testing.assert_allclose(some.scores(w), K @ w, atol=1e-9)
        np.testing.assert_allclose(some.gram(np.arange(9)), K[:9, :9], atol=1e-11)


def count_calls(monkeypatch, owner, name):
    calls, honest = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or honest(*given))
    return calls


@pytest.mark.parametrize("build", [svmqp.c_svm, svmqp.nu_svm, svmqp.svr])
def test_a_near_diagonal_gram_matrix_gives_the_precomputed_answer(monkeypatch, build):
    (X, y), kernel = blobs(1500, 0.05, 200), RBF(1 / 200)
    settings = {"C": 10} if build is not svmqp.nu_svm else {"nu": 0.1}
    whole = svmqp.solve(build(kernel(X), y, kernel="precomputed", **settings))
    steps = count_calls(monkeypatch, decomposition, "conjugate_step")
    s = svmqp.solve(build(X, y, kernel=kernel, **settings))
    assert s.certificate.p == pytest.approx(whole.certificate.p, rel=2e-8)
    assert steps or build is not svmqp.c_svm


def test_working_sets_take_over_if_conjugate_gradients_are_slow(monkeypatch):
    monkeypatch.setattr(decomposition, "NEARLY_ALL", 0)
    steps = count_calls(monkeypatch, decomposition, "conjugate_step")
    assert svmqp.SVC(C=100).fit(*blobs(2000, 0.3)).certificates_[0].ok and 0 < len(steps) < 20


@pytest.mark.parametrize(
    "build", [svmqp.c_svm, svmqp.svr, partial(svmqp.c_svm, loss="squared_hinge")]
)
def test_conjugate_gradients_finish_many_free_variables_with_the_same_answer(monkeypatch, build):
    monkeypatch.setattr(decomposition, "NEARLY_ALL", 2)
    model = build(*blobs(2200, 0.1, 60), kernel=RBF(1 / 30), C=10)
    runs = count_calls(monkeypatch, decomposition, "solve_by_conjugate_steps")
    finished = svmqp.solve(model).certificate.p
    assert runs
    monkeypatch.setattr(decomposition, "SETTLED", -1)
    assert finished == pytest.approx(svmqp.solve(model).certificate.p, rel=2e-8)


@pytest.mark.parametrize("apart", [0.02, 0.2])
def test_kept_values_stay_within_the_cache_size(apart):
    X, y = blobs(2500, apart, 160)
    estimator = svmqp.SVC(C=10, cache_size=16).fit(X, y)
    tracemalloc.start()
    estimator.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert estimator.certificates_[0].ok and peak < 16 * 2**20 + 4 * X.nbytes


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(2, 25), st.integers(1, 30), st.integers(0, 3))
def test_a_newton_step_gains_and_keeps_the_bounds_and_totals(seed, count, rank, groups):
    random = np.random.default_rng(seed)
    X, r = random.normal(size=(count, rank)), random.normal(size=count)
    K, start = X @ X.T, np.clip(random.normal(0.5, 0.5, count), 0, 1)
    group = random.integers(0, groups + 1, count).astype(np.int8)
    variables = Variables(r.copy(), start.copy(), np.zeros(count), np.ones(count), group, groups)
    outcome = free_step.free_step(ready_made(K), variables, count)
    beta, change = variables.beta, variables.beta - start
    assert beta.min() >= 0 and beta.max() <= 1 and change @ (r - K @ change / 2) >= 0
    assert variables.r == pytest.approx(r - K @ change)
    assert np.bincount(group, change, groups)[:groups] == pytest.approx(0, abs=1e-12)
    assert outcome != free_step.FAILED
    for g in range(groups + 1) if outcome == free_step.COMPLETE else ():
        own = variables.r[(beta > 0) & (beta < 1) & (group == g)]
        assert np.all(np.abs(own - own[:1] * (g < groups)) < 1e-6)
