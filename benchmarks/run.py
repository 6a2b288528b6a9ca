"""Time svmqp beside its peers, and measure how far each answer is from the optimum.

    python benchmarks/run.py [FOLDER] [--only WORDS] [--quick]

Without a folder it runs on generated data and on the sets that scikit-learn ships.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy import sparse
from sklearn import svm

import svmqp
from svmqp.arrays import dense
from svmqp.conic.solvers import installed

PLAIN_SOLVER = "ECOS" if "ecos" in installed() else "CLARABEL"
CACHE = {"cache_size": 1000}
LARGE = 4000  # rows
MAX_STEPS = 100_000  # for each of the path's rival fits, some of which would take minutes


@dataclass
class Data:
    name: str
    X: Any
    y: Any

    @property
    def is_regression(self) -> bool:
        return len(np.unique(self.y)) > 20


@dataclass
class Race:
    """One job, and each tool's way to do it. `error` is an answer's true suboptimality."""

    work: str
    data: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    error: Callable[[Any], float] | None = None


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    """The best of as many runs as fit in two seconds, up to 20."""
    times: list[float] = []
    time.sleep(0.2)  # lets the last tool's threads fall idle
    while sum(times) < 2 and len(times) < 20:
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def gaussians(rows: int, features: int = 20) -> Data:
    random = np.random.default_rng(0)
    y = np.sign(random.normal(size=rows))
    return Data(
        f"Gaussian {rows:,} × {features}", random.normal(size=(rows, features)) + y[:, None] / 4, y
    )


def text(rows: int = 111_480, words: int = 50_000) -> Data:
    """Short messages of Zipf-distributed words. One in seven favours its own vocabulary."""
    random = np.random.default_rng(0)
    y = np.where(random.random(rows) < 1 / 7, 1, -1)
    message = np.arange(rows).repeat(15)
    word = (words ** random.random(len(message))).astype(int) - 1
    shifted = (y[message] > 0) & (random.random(len(message)) < 0.6)
    X = sparse.csr_matrix(
        (np.ones(len(word)), (message, (word + 5000 * shifted) % words)), (rows, words)
    )
    return Data(f"synthetic text {rows:,} × {words:,}", X, y)


def from_folder(folder: Path | None) -> Iterator[Data]:
    """Dense sets are standardised, unless all their values already lie in [−1, 1]."""
    for source in sorted(folder.iterdir()) if folder else ("breast_cancer", "digits", "diabetes"):
        try:
            data = svmqp.load(source)
        except svmqp.InputError:
            continue
        name = data.name.partition(".")[0]
        if data.X.shape[1] > 1000:
            yield Data(name, sparse.csr_matrix(data.X), data.y)
        else:
            yield Data(
                name, dense(data.X) if abs(data.X).max() <= 1 else data.standardized().X, data.y
            )


def excess(model: Any) -> Callable[[Any], float] | None:
    """How much more than p* a fitted estimator's classifier costs, relatively."""

    def error(fitted: Any) -> float:
        if model.box is None and not hasattr(fitted, "support_"):
            return np.nan  # LinearSVC solves one-vs-rest, which is another problem
        if hasattr(fitted, "certificates_"):
            return max(certificate.gap for certificate in fitted.certificates_)
        optimum = svmqp.solve(model).certificate.p
        if hasattr(fitted, "support_"):
            return svmqp.audit(model, fitted).p / optimum - 1
        w, b = fitted if isinstance(fitted, tuple) else (fitted.coef_, fitted.intercept_)
        return model.primal_value(w, b) / optimum - 1

    return error


def by_cvxpy(model: Any) -> tuple[Any, Any]:
    model.primal.solve(solver=PLAIN_SOLVER)
    return model.w.value, model.b.value


def linear_races(data: Data, with_cvxpy: bool) -> Iterator[Race]:
    X, y = data.X, data.y
    build, ours = (svmqp.svr, svmqp.SVR) if data.is_regression else (svmqp.c_svm, svmqp.SVC)
    peer = svm.LinearSVR(epsilon=0.1) if data.is_regression else svm.LinearSVC(loss="hinge")
    error, liblinear = excess(build(X, y)), {type(peer).__name__: lambda: peer.fit(X, y)}

    def fit(tol: float = 1e-8) -> Any:
        return ours(kernel="linear", tol=tol).fit(X, y)

    if sparse.issparse(X):
        yield Race(
            "sparse fit",
            data.name,
            fit,
            {"SVC": lambda: svm.SVC(kernel="linear", **CACHE).fit(X, y)},
            error,
        )
        accuracy = error(peer.fit(X, y))
        yield Race(
            "sparse fit, at the peer's accuracy", data.name, lambda: fit(accuracy), liblinear, error
        )
        return
    yield Race("linear fit", data.name, fit, liblinear, error)
    if with_cvxpy and 10_000 <= len(y) <= 100_000:
        yield Race(
            "linear fit",
            data.name,
            fit,
            {f"CVXPY + {PLAIN_SOLVER}": lambda: by_cvxpy(build(X, y))},
            error,
        )


def rbf_races(data: Data, prices: tuple[float, ...]) -> Iterator[Race]:
    X, y, name = data.X, data.y, "SVR" if data.is_regression else "SVC"
    kinds = {name: getattr(svm, name)}
    if find_spec("sklearnex"):
        import sklearnex.svm

        kinds["intelex"] = getattr(sklearnex.svm, name)
    kernel = svmqp.kernels.RBF(gamma=1 / (X.shape[1] * dense(X).var()))
    for C in prices:
        ours = getattr(svmqp, name)(C=C, **CACHE)
        peers = {key: kind(C=C, **CACHE) for key, kind in kinds.items()}
        if X.shape[0] > 30_000 and len(peers) > 1:
            del peers[name]  # it takes from minutes to an hour
        model = (svmqp.svr if data.is_regression else svmqp.c_svm)(X, y, C, kernel=kernel)
        fits = {key: lambda peer=peer: peer.fit(X, y) for key, peer in peers.items()}
        yield Race(
            f"RBF fit, C = {C:g}", data.name, lambda ours=ours: ours.fit(X, y), fits, excess(model)
        )
        if prices[0] == C:
            predictions = {key: lambda peer=peer: peer.predict(X) for key, peer in peers.items()}
            yield Race("RBF prediction", data.name, lambda ours=ours: ours.predict(X), predictions)


def fit_on_a_grid(peer: Any, X: Any, y: Any) -> None:
    for C in np.logspace(-3, 3, 100):
        peer.set_params(C=C, max_iter=MAX_STEPS).fit(X, y)


def small_races(data: Data) -> Iterator[Race]:
    for kernel in ("linear", "rbf"):
        X, y = (
            part[np.random.default_rng(0).permutation(len(data.y))] for part in (data.X, data.y)
        )
        gamma = 1 / X.shape[1]
        function = svmqp.kernels.RBF(gamma) if kernel == "rbf" else None
        ours, peer = (kind(kernel=kernel, gamma=gamma) for kind in (svmqp.SVC, svm.SVC))
        yield Race(
            f"200 rows, {kernel}",
            data.name,
            lambda ours=ours, X=X, y=y: ours.fit(X[:200], y[:200]),
            {"SVC": lambda peer=peer, X=X, y=y: peer.fit(X[:200], y[:200])},
        )
        yield Race(
            f"path, {kernel}",
            data.name,
            lambda X=X, y=y, k=function: svmqp.path(X, y, kernel=k),
            {"100 × SVC": lambda peer=peer, X=X, y=y: fit_on_a_grid(peer, X, y)},
        )


def races(folder: Path | None, quick: bool) -> Iterator[Race]:
    for data in from_folder(folder):
        rows, is_sparse = len(data.y), sparse.issparse(data.X)
        if rows >= LARGE or not folder:
            yield from linear_races(data, not quick)
            yield from rbf_races(data, (1,) if quick else (1, 10, 100))
        if 200 <= rows <= 1000 and len(np.unique(data.y)) == 2 and not (is_sparse or quick):
            yield from small_races(data)
    for rows in (10_000,) if quick else (100_000, 400_000, 1_000_000):
        yield from linear_races(gaussians(rows), False)
    yield from linear_races(text(5000) if quick else text(), False)


@click.command(help=__doc__)
@click.argument(
    "folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--only", default="", help="Run the rows whose work or data holds these words.")
@click.option("--quick", is_flag=True, help="Use small generated data, and fewer rows.")
def main(folder: Path | None, only: str, quick: bool) -> None:
    warnings.simplefilter("ignore")
    print("| Work | Data | svmqp | Its gap | Fastest peer | Its time | Its excess cost | Ratio |")
    print("|---" * 8 + "|")
    for race in races(folder, quick):
        if only not in f"{race.work} {race.data}" and not (
            "prediction" in only and "C = 1 " in f"{race.work} "
        ):
            continue
        race.ours()  # any compiling happens here
        seconds, answer = timed(race.ours)
        runs = {name: timed(job) for name, job in race.peers.items()}
        best = min(runs, key=lambda name: runs[name][0])
        errors = [
            f"{race.error(a):.0e}".replace("0e+00", "0").replace("nan", "") if race.error else ""
            for a in (answer, runs[best][1])
        ]
        cells = [
            race.work,
            race.data,
            f"{seconds:.3g} s",
            errors[0],
            best,
            f"{runs[best][0]:.3g} s",
            errors[1],
        ]
        print(f"| {' | '.join(cells)} | {runs[best][0] / seconds:.3g}x |", flush=True)


if __name__ == "__main__":
    main()
