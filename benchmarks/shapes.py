"""Common shapes of data, each beside the fastest peer that does the same work."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import svm
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import svmqp
from benchmarks.data import Data, from_folder, gaussians, uniform
from benchmarks.timing import libsvm_peers, print_table, ratio, seconds, timed

Job = Callable[[], Any]
MAX_STEPS = 100_000  # for each of the path's rival fits, some of which would take minutes
ONE_PEER_FROM = 6000  # rows, from which scikit-learn needs several times as long as intelex


@dataclass
class Race:
    ours: Job
    peers: dict[str, Job]


def _peers(data: Data, estimator: str) -> dict[str, Any]:
    peers = [*libsvm_peers(estimator).items()]
    return dict(peers[:1] if len(data.y) >= ONE_PEER_FROM and len(set(data.y)) == 2 else peers)


def fit(data: Data, estimator: str = "SVC", **settings: Any) -> Race:
    def job(kind: Any) -> Job:
        return partial(kind(**settings).fit, data.X, data.y)

    peers = {name: job(kind) for name, kind in _peers(data, estimator).items()}
    return Race(job(getattr(svmqp, estimator)), peers)


def predict(data: Data, dtype: type = float) -> Race:
    data = Data(data.name, data.X.astype(dtype), data.y)
    fits = fit(data)
    name, peer = next(iter(fits.peers.items()))
    return Race(partial(fits.ours().predict, data.X), {name: partial(peer().predict, data.X)})


def logistic(data: Data) -> Race:
    solvers = ("lbfgs", "newton-cg", "newton-cholesky")
    peers = {name: partial(LogisticRegression(solver=name).fit, data.X, data.y) for name in solvers}
    return Race(lambda: svmqp.solve(svmqp.logistic(data.X, data.y)), peers)


def grid_search(data: Data) -> Race:
    grid = {"C": [0.1, 1, 10, 100], "gamma": [0.01, 0.1, 1]}
    ours, peer = (GridSearchCV(kind(), grid, n_jobs=2) for kind in (svmqp.SVC, svm.SVC))
    return Race(
        partial(ours.fit, data.X, data.y), {"scikit-learn": partial(peer.fit, data.X, data.y)}
    )


def path(data: Data) -> Race:
    def on_a_grid() -> None:
        for C in np.logspace(-3, 3, 100):
            svm.SVC(kernel="linear", C=C, max_iter=MAX_STEPS).fit(data.X, data.y)

    return Race(partial(svmqp.path, data.X, data.y), {"100 fits of SVC": on_a_grid})


def races(folder: Path | None) -> Iterator[tuple[str, Callable[[], Data | None], Callable]]:
    """The work, a function that gives its data, and one that sets up the race on that."""

    def real(name: str) -> Callable[[], Data | None]:
        return partial(from_folder, folder, name)

    def made(*shape: Any) -> Callable[[], Data]:
        return partial(gaussians, *shape)

    at_10, linear = partial(fit, C=10), partial(fit, kernel="linear")
    narrow = partial(fit, C=1000, gamma=8)
    yield "RBF, C = 10", made(6000, 784), at_10
    yield "RBF, C = 10, γ = 1", made(7400, 20), partial(fit, C=10, gamma=1)
    yield "RBF, C = 1,000, γ = 8", partial(uniform, 5000, 5), narrow
    yield "RBF, C = 1,000, γ = 8", made(5000, 5), narrow
    for name in ("a9a", "magic", "spambase", "satimage", "sms_spam"):
        yield "RBF, C = 10", real(name), at_10
    yield "RBF regression, C = 10", real("abalone"), partial(fit, estimator="SVR", C=10)
    for shape in ((5000, 30, 10, 4), (5200, 16, 26, 6), (1000, 20, 100, 6)):
        yield "RBF", made(*shape), fit
        yield "Linear", made(*shape), linear
    yield "Linear", made(150, 30_000), linear
    yield "RBF", made(200, 10), fit
    yield "Logistic", made(200_000, 40), logistic
    yield "GridSearchCV, 60 fits in 2 jobs", made(1500, 10), grid_search
    yield "Linear path", real("pima"), path
    yield "Prediction", real("magic"), predict
    yield "Prediction", made(5200, 16, 26, 6), predict
    yield "Prediction, float32", made(4000, 784), partial(predict, dtype=np.float32)


def _rows(folder: Path | None, only: str) -> Iterator[list[str]]:
    for work, source, set_up in races(folder):
        if (data := source()) is not None and only in f"{work} {data.name}":
            race = set_up(data)
            race.ours()  # any compiling happens here
            ours = timed(race.ours)[0]
            theirs, peer = min((timed(job)[0], name) for name, job in race.peers.items())
            yield [
                work,
                data.name,
                seconds(ours),
                f"{peer}, {seconds(theirs)}",
                ratio(theirs / ours),
            ]


def report(folder: Path | None, only: str) -> None:
    print_table(["Work", "Data", "svmqp", "Fastest peer", "Ratio"], _rows(folder, only))
