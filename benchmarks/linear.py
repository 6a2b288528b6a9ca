"""The linear hinge loss at C = 1, beside tools that penalise b and stop early."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

import svmqp
from benchmarks.data import Data, from_folder, gaussians, messages
from benchmarks.timing import print_table, ratio, seconds, timed


def by_linear_svc(X: Any, y: Any) -> tuple[Any, float]:
    fitted = LinearSVC(loss="hinge", random_state=0).fit(X, y)
    return fitted.coef_, fitted.intercept_


def by_snap_ml(X: Any, y: Any) -> tuple[Any, float]:
    from snapml import SupportVectorMachine

    fitted = SupportVectorMachine(fit_intercept=True, n_jobs=os.cpu_count()).fit(X, y)
    return fitted.coef_, fitted.intercept_


def by_liblinear(X: Any, y: Any) -> tuple[Any, float]:
    from liblinear.liblinearutil import train

    fitted = train(y, X, f"-s 3 -B 1 -m {os.cpu_count()} -q")
    w, b = fitted.get_decfun(fitted.get_labels().index(1))
    return np.array(w), b


PEERS: dict[str, tuple[str, Callable]] = {
    "LinearSVC": ("sklearn", by_linear_svc),
    "Snap ML": ("snapml", by_snap_ml),
    "Multi-core LIBLINEAR": ("liblinear", by_liblinear),
}


def _row(data: Data) -> list[str]:
    """On sparse text, our tolerance is the excess cost that LinearSVC leaves."""
    X, y = data.X, svmqp.c_svm(data.X, data.y).y
    model = svmqp.c_svm(X, y)
    optimum, runs = svmqp.solve(model).certificate.p, {}
    for name, (module, peer) in PEERS.items():
        if find_spec(module):
            time, answer = timed(partial(peer, X, y))
            runs[name] = time, model.primal_value(*answer) / optimum - 1
    tol = runs["LinearSVC"][1] if sparse.issparse(X) else 1e-8
    ours = timed(partial(svmqp.SVC(kernel="linear", tol=tol).fit, X, y))[0]
    cells = [f"{ratio(runs[n][0] / ours)}, {runs[n][1]:.0e}" if n in runs else "" for n in PEERS]
    return [data.name, f"{seconds(ours)}, {tol:.0e}", *cells]


def _data(folder: Path | None) -> Iterator[Data | None]:
    yield from (from_folder(folder, name) for name in ("a9a", "magic", "spambase", "sms_spam"))
    yield messages(111_480, 50_000)
    yield from (gaussians(rows, 20) for rows in (10_000, 100_000, 1_000_000))


def report(folder: Path | None, only: str) -> None:
    chosen = (data for data in _data(folder) if data is not None and only in data.name)
    print_table(["Data", "svmqp, and its tolerance", *PEERS], map(_row, chosen))
