import _thread
import io
import subprocess
import sys
import threading
import tracemalloc
from functools import partial

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import svmqp
from svmqp.box.spaces import ComputedGram
from svmqp.certify import kkt
from svmqp.engines import newton, options
from svmqp.kernels import RBF, Polynomial
from svmqp.kernels.loops import exponentiate
from svmqp.kernels.products import kernel_times
from tests.support import INTERIOR, PRESETS, ROOT, awkward, blobs, exact_cost, presets


@pytest.mark.parametrize("name", awkward())
def test_awkward_data_is_solved_as_check_solves_it(name):
    X, y, C = awkward(seed=2)[name]
    s, checked = svmqp.solve(svmqp.c_svm(X, y, C)), svmqp.check(svmqp.c_svm(X, y, C))
    assert exact_cost(X, y, C, s.w, s.b) == pytest.approx(checked.d, rel=1e-6)
    assert np.linalg.norm(s.w - checked.solution.w) <= 1e-6 * np.linalg.norm(s.w) + 1e-12


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize(("rows", "kernel"), [(2500, None), (640, RBF(0.1))])
def test_each_engine_agrees_with_the_cvxpy_route(name, rows, kernel):
    model = presets(rows, 2, 1, kernel=kernel, weights=1 + np.arange(rows) % 2)[name]
    s, result = svmqp.solve(model), svmqp.check(model, solver="clarabel")
    assert result.ok and s.certificate.p == pytest.approx(result.p, rel=2e-8)


def troublesome(kind):
    X, y = blobs(4000, 0.5, 4)
    order = np.argsort(X[:, 0])
    return {
        "unscaled": (X * [1e-3, 1, 50, 1e4] + 1e5, y),
        "sorted": (X[order], y[order]),
        "unbalanced": (X[1990:], y[1990:]),
        "duplicates": (np.round(X), y),
        "no signal": (X, np.where(np.arange(4000) % 3, 1, -1)),
    }[kind]


@pytest.mark.parametrize("kind", ["unscaled", "sorted", "unbalanced", "duplicates", "no signal"])
def test_troublesome_rows_do_not_upset_the_engines(kind):
    X, y = troublesome(kind)
    model = svmqp.c_svm(X, y)
    assert svmqp.solve(model).certificate.p == pytest.approx(
        svmqp.check(model, solver=INTERIOR).p, rel=1e-8
    )
    assert svmqp.SVC(C=10).fit(X, y).certificates_[0].ok


@pytest.mark.parametrize(
    "build", [svmqp.c_svm, svmqp.nu_svm, svmqp.svr, svmqp.nu_svr, svmqp.logistic]
)
def test_wide_sparse_data_gives_its_gram_matrixs_answer(build):
    X = sparse.random_array((700, 3000), density=0.005, rng=0, format="csr")
    y = np.sign(X @ np.random.default_rng(0).normal(size=3000) + 0.1)
    s, by_gram = (
        svmqp.solve(build(X, y)),
        svmqp.solve(build((X @ X.T).toarray(), y, kernel="precomputed")),
    )
    assert s.certificate.p == pytest.approx(by_gram.certificate.p, rel=2e-8)


def test_the_compiled_exponential_is_exact_to_rounding():
    x = -np.random.default_rng(0).uniform(0, 250, (1, 10_000))
    block = np.hstack([x, [[0, -1e300]]])
    exponentiate(block, 1.0, np.zeros(1), np.zeros(10_002))
    assert block[0] == pytest.approx([*np.exp(x[0]), 1, 0], rel=1e-15, abs=0)


@pytest.mark.parametrize("kernel", [RBF(0.3), Polynomial(3)])
@pytest.mark.parametrize(
    "form",
    [np.asarray, sparse.csr_array, lambda X: sparse.csr_array(np.pad(X, [(0, 0), (0, 200)]))],
)
def test_tiled_products_equal_the_plain_formula(kernel, form):
    X, coefficients = (
        np.maximum(blobs(1500, d=9)[0] - 1, 0),
        np.random.default_rng(0).normal(size=(700, 3)),
    )
    tiled = kernel_times(kernel, form(X), form(X[:700]), coefficients)
    assert tiled == pytest.approx(kernel(X, X[:700]) @ coefficients, rel=1e-10, abs=1e-10)


def test_remembered_scores_are_those_of_the_w_that_is_asked_about():
    X, w = blobs(300)[0], np.ones(300)
    space = ComputedGram(RBF(), X)
    for change in (1, 1e15, -1e15):
        w[0] += change
        scores = space.scores(w)
    assert scores == pytest.approx(RBF()(X) @ w, rel=1e-12)


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_memory_stays_within_its_budgets():
    X, y = blobs(200_000, 0.25, 10)
    assert peak_bytes(lambda: svmqp.solve(svmqp.c_svm(X, y))) < X.nbytes + 20 * 8 * len(y)
    estimator = svmqp.SVC(cache_size=10).fit(X[::40], y[::40])
    assert peak_bytes(lambda: estimator.fit(X[::40], y[::40])) < 15e6


def test_a_fit_that_runs_out_of_steps_says_how_far_it_got():
    with pytest.warns(ConvergenceWarning, match="reached a gap of"):
        fitted = svmqp.SVC(max_iter=5).fit(*blobs(1000))
    assert fitted.fit_status_ == 1 and fitted.certificates_[0].gap > 1e-3


def test_an_interrupt_stops_every_thread(monkeypatch):
    started, late_rounds = set(), []

    def report(self, progress, honest=options.SolverOptions.report):
        if len(started) == 2:
            late_rounds.append(progress)
        elif threading.current_thread() not in started:
            started.add(threading.current_thread())
            if len(started) == 2:  # either thread may be the slower to start
                _thread.interrupt_main()
        honest(self, progress)

    monkeypatch.setattr(options.SolverOptions, "report", report)
    with pytest.raises(KeyboardInterrupt):
        svmqp.SVC(C=100).fit(blobs(12_000, 0, 5)[0], np.arange(12_000) % 4)
    assert len(late_rounds) < 30


def test_progress_is_shown_only_in_a_terminal(monkeypatch):
    monkeypatch.setattr(options, "QUIET_SECONDS", 0)
    for is_terminal in (True, False):
        stream = type("Stream", (io.StringIO,), {"isatty": lambda _, answer=is_terminal: answer})()
        monkeypatch.setattr(sys, "stderr", stream)
        svmqp.SVC().fit(*blobs(1000))
        assert ("Fitting" in stream.getvalue()) == is_terminal


def test_a_small_check_never_loads_the_compiler():
    code = (
        "import sys, svmqp; data = svmqp.load('iris')\n"
        "assert all(svmqp.check(svmqp.c_svm(data.X, data.y, kernel=k)).ok for k in (None, 'rbf'))\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


@pytest.mark.parametrize(
    "X", [blobs(7000)[0], sparse.random_array((2000, 5000), density=2e-3, rng=0)]
)
def test_a_large_check_says_that_it_used_an_engine(X):
    result = svmqp.check(svmqp.c_svm(X, blobs(X.shape[0])[1]))
    assert result.ok and "One engine run" in str(result)


def test_a_variant_on_many_rows_has_the_whole_problems_optimum():
    X, y = blobs(5000, 0.4, 4)
    model = svmqp.c_svm(X * [1, -1, 1, 1] + 30, y)
    variant = model.subject_to(eta=model.w >= 0, ball=cp.norm2(model.w) <= 0.8).penalize(
        model.b**2 / 100
    )
    result, whole = svmqp.check(variant), svmqp.solve(variant.primal)
    s = result.solution
    assert result.ok and "proved on all" in result.notes[-1] and len(s.alpha) == 5000
    assert [result.p, *s.w, s.b] == pytest.approx(
        [whole.certificate.p, *whole.w, whole.b], rel=1e-5, abs=1e-5
    )
    assert s.multipliers["ball"] == pytest.approx(whole.multipliers["ball"], rel=1e-3)
    assert not kkt.with_excess(result, 1.0).kkt[kkt.MU_SLACKNESS].ok
    with pytest.raises(svmqp.InfeasibleError):
        svmqp.solve(variant.subject_to(far=model.w >= 1))


@pytest.mark.parametrize(
    ("rows", "apart", "method"), [(80, 0.02, "SMO"), (1500, 0.01, "screening")]
)
def test_many_features_go_by_their_gram_matrix_while_few_rows_support(rows, apart, method):
    X, y = blobs(rows, apart, 210)
    s = svmqp.solve(svmqp.c_svm(X + 50, y))
    assert s.method == method
    assert exact_cost(X + 50, y, 1, s.w, s.b) == pytest.approx(s.certificate.d, rel=1e-8)


def rare_features(X, y):
    X[:, 3:] *= np.arange(len(y))[:, None] % 4000 == [1, 2]
    return X * [1, 1, 1, 1e3, 1e3], y


@pytest.mark.parametrize("loss", ["logistic", "squared_hinge"])
@pytest.mark.parametrize(
    "change", [lambda X, y: (X, y), rare_features, lambda X, y: (X[9980:], y[9980:])]
)
def test_a_sampled_hessian_reaches_the_same_optimum(monkeypatch, loss, change):
    X, y = change(*blobs(20_000, 0.4, 5))
    model = svmqp.logistic(X, y) if loss == "logistic" else svmqp.c_svm(X, y, loss=loss)
    s = svmqp.solve(model)
    monkeypatch.setattr(newton, "SAMPLED_FROM", 10**6)
    whole = svmqp.solve(model)
    assert s.certificate.p == pytest.approx(whole.certificate.p, rel=1e-8)
    assert [*s.w, s.b] == pytest.approx([*whole.w, whole.b], abs=1e-5)


def test_a_polynomial_with_many_terms_is_solved_by_its_kernel_and_has_a_w():
    (X, y), kernel = blobs(900, 0.3, 8), Polynomial(3, 1, 0.1)
    s = svmqp.solve(svmqp.c_svm(X, y, kernel=kernel))
    linear = svmqp.solve(svmqp.c_svm(s.model.features, y))
    assert s.method == "SMO" and s.w == pytest.approx(linear.w, abs=1e-5)


@pytest.mark.parametrize("scales", [np.ones(900), np.logspace(-6, 3, 900)])
def test_a_tube_of_no_width_through_a_few_long_rows_is_certified(scales):
    X = blobs(30, 0, 900)[0] * scales
    s = svmqp.solve(svmqp.nu_svr(X, np.sin(np.arange(30)), C=0.01))
    assert s.fitted == pytest.approx(np.sin(np.arange(30)), abs=1e-9)


def test_rough_steps_on_wide_rows_leave_the_same_optimum(monkeypatch):
    model = svmqp.logistic(*blobs(650, 0.02, 1600), C=10)
    w = svmqp.solve(model).w
    monkeypatch.setattr("svmqp.engines.newton.ROUGHEST_STEP", 0)
    assert w == pytest.approx(svmqp.solve(model).w, abs=1e-8)


@pytest.mark.parametrize("build", [svmqp.logistic, partial(svmqp.c_svm, loss="squared_hinge")])
def test_rough_hessians_on_the_way_leave_the_same_optimum(monkeypatch, build):
    model = build(*blobs(2500, 0.1, 110))
    w = svmqp.solve(model).w
    monkeypatch.setattr("svmqp.engines.newton.ROUGH_STEPS", 0)
    assert w == pytest.approx(svmqp.solve(model).w, abs=1e-9)
