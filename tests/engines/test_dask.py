import json
import os
import signal
import threading

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import svmqp
from svmqp.engines.linear.blocks import Blocks
from tests.support import blobs, run

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

WORKER_BYTES = 600e6


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": WORKER_BYTES}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def generated(rows):
    random = da.random.default_rng(0)
    y = da.sign(random.normal(size=rows, chunks=50_000))
    return random.normal(size=(rows, 20), chunks=(50_000, 20)) + 0.25 * y[:, None], y


def test_data_larger_than_a_worker_is_solved_though_one_is_killed(client, monkeypatch):
    X, y = generated(4_000_000)
    wanted = svmqp.solve(svmqp.c_svm(X.compute(), y.compute()))
    victim = next(iter(client.run(os.getpid).values()))

    def scan(self, plan, honest=Blocks.scan):
        if len(plan.points) == 2:
            threading.Timer(0.2, os.kill, (victim, signal.SIGTERM)).start()
        return honest(self, plan)

    monkeypatch.setattr(Blocks, "scan", scan)
    # A restart pickles the configuration, so that cannot hold the client.
    with client.as_current(), dask.config.set(scheduler="distributed"):
        s = svmqp.solve(svmqp.c_svm(X, y))
    assert X.nbytes > WORKER_BYTES and victim not in client.run(os.getpid).values()
    assert [s.certificate.p, *s.w, s.b] == pytest.approx(
        [wanted.certificate.p, *wanted.w, wanted.b], rel=1e-9
    )
    assert s.passes <= 6 and s.bytes_moved < X.nbytes / 4
    client.wait_for_workers(2, timeout=60)  # a cluster may hang if it is closed during a restart


@pytest.mark.parametrize("rows", [30, 20_000])
def test_sorted_offset_and_weighted_blocks_give_the_in_memory_optimum(rows):
    X, y = blobs(rows, 0.4, 3)
    X, y, weights = X + 1e6, np.where(y > 0, "yes", "no"), np.arange(rows) % 3
    blocks = da.from_array(X, chunks=(rows // 5, 2))
    result = svmqp.check(svmqp.c_svm(blocks, y, 2, weights=weights))
    wanted = svmqp.solve(svmqp.c_svm(X, y, 2, weights=weights))
    assert (
        result.ok
        and result.p == pytest.approx(wanted.certificate.p, rel=1e-9)
        and "passes" in str(result)
    )
    assert list(result.solution.predict(blocks).compute()) == list(wanted.predict(X))


def test_bad_blocks_are_refused():
    X, y = blobs()
    with pytest.raises(svmqp.InputError, match="two classes"):
        svmqp.solve(svmqp.c_svm(da.from_array(X), np.arange(100) % 3))
    with pytest.raises(svmqp.InputError, match="no kernel"):
        svmqp.c_svm(da.from_array(X), y, kernel="rbf")
    X[57, 1] = np.nan
    with pytest.raises(svmqp.InputError, match="block 5: X has NaN in row 7"):
        svmqp.solve(svmqp.c_svm(da.from_array(X, chunks=10), y))


def test_the_command_takes_a_folder_and_a_scheduler(client, tmp_path):
    X, y = blobs(3000)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(label=np.where(y > 0, "yes", "no"))
    for k in range(3):
        frame[k::3].to_parquet(tmp_path / f"{k}.parquet")
    options = ["--scheduler", client.scheduler.address, "--test", tmp_path / "0.parquet", "--json"]
    found = json.loads(run("solve", tmp_path, *options).stdout)
    assert found["w"] == pytest.approx(svmqp.solve(svmqp.c_svm(X, y)).w) and found["rows"] == 3000
    assert found["test"]["accuracy"] > 0.9


def test_grid_search_runs_on_the_cluster(client):
    with joblib.parallel_config(backend="dask", client=client):
        search = GridSearchCV(svmqp.SVC(), {"C": [1e-4, 1]}, cv=2, n_jobs=2).fit(*blobs(101))
    assert search.best_params_ == {"C": 1}
