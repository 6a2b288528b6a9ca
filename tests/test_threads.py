import threading

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import svmqp
from svmqp import threads
from svmqp.threads import _cores as real_cores
from tests.support import blobs


def test_two_pieces_run_at_once_and_keep_their_order():
    both = threading.Barrier(2, timeout=30)

    def work(item):
        both.wait()
        return item, threads.available()

    assert threads.each(work, "ab") == [("a", 1), ("b", 1)]


def test_an_error_on_either_thread_stops_the_other_and_reaches_the_caller():
    for failing in (True, False):
        both = threading.Barrier(2, timeout=30)

        def work(_, both=both, failing=failing):
            both.wait()
            if (threading.current_thread() is threading.main_thread()) == failing:
                raise KeyError("lost")
            while True:
                threads.stop_if_asked()

        with pytest.raises(KeyError, match="lost"):
            threads.each(work, range(2))


def test_blas_gets_its_threads_back():
    def blas_threads(_=None):
        return {i["num_threads"] for i in threadpool_info() if i["user_api"] == "blas"}

    threads.each(blas_threads, range(2))  # which loads every BLAS
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        assert max(max(seen, default=1) for seen in threads.each(blas_threads, range(2))) == 1
        assert blas_threads() == before


def test_the_pool_changes_no_answer(monkeypatch):
    X = blobs(3000, 0, 5)[0]
    labels = np.digitize(X[:, 0] + X[:, 1] ** 2, [0, 1.5])
    pooled = svmqp.SVC().fit(X, labels).decision_function(X)
    monkeypatch.setattr(threads, "_cores", lambda: 1)
    assert svmqp.SVC().fit(X, labels).decision_function(X) == pytest.approx(pooled, abs=1e-5)


def test_each_fit_takes_the_cores_that_are_allowed_then():
    for allowed in (1, 2, 1):
        with threadpool_limits(allowed, "blas"):
            assert real_cores() == allowed


def test_a_blas_that_cannot_be_asked_leaves_all_cores(monkeypatch):
    monkeypatch.setattr(threads, "_blas", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setattr(threads, "_cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert real_cores() == 8
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "3")
    assert real_cores() == 3
