"""Cells drawn at random from a grid of shapes and settings, each beside its fastest peer."""

import multiprocessing
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import svmqp
from benchmarks.data import WORDS_PER_ROW, latent
from benchmarks.timing import libsvm_peers, print_table, ratio, seconds, timed

GRID = {
    "estimator": ("SVC", "SVC", "SVC", "SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "logistic"),
    "rows": (200, 1000, 5000, 20_000, 100_000),
    "features": (2, 10, 50, 300, 2000, 30_000),
    "classes": (2, 2, 3, 10, 40),
    "is_sparse": (False, False, True),
    "kernel": ("linear", "linear", "rbf", "rbf", "rbf", "poly"),
    "C": (0.1, 1, 1, 10, 100),
    "gamma": (0.1, 1, 1, 10),  # times scikit-learn's "scale"
}
NU = 0.4
MAX_ENTRIES = 20_000_000
MAX_KERNEL_WORK = 6e10  # rows² × (features + 20), past which a peer needs minutes
NOTICEABLE = 0.05  # seconds; a cell whose peer is quicker is mostly overhead
PATIENCE = 10  # a peer is stopped after this many times our time, within the next two limits
LEAST_SECONDS, MOST_SECONDS = 3, 40


@dataclass(frozen=True)
class Cell:
    estimator: str
    rows: int
    features: int
    classes: int
    is_sparse: bool
    kernel: str
    C: float
    gamma: float
    seed: int

    @property
    def is_feasible(self) -> bool:
        stored = min(WORDS_PER_ROW, self.features) if self.is_sparse else self.features
        needs_kernel = self.kernel != "linear" or (self.features > 300 and not self.is_sparse)
        return (
            self.rows * stored <= MAX_ENTRIES
            and not (needs_kernel and self.rows**2 * (stored + 20) > MAX_KERNEL_WORK)
            and (self.classes == 2 or self.estimator in ("SVC", "NuSVC"))
            and (self.kernel == "linear" or self.estimator != "logistic")
            and (self.features >= 300 or not self.is_sparse)
        )

    def __str__(self) -> str:
        words = [self.estimator, self.kernel, f"{self.rows:,} × {self.features:,}"]
        words += ["sparse"] * self.is_sparse + [f"{self.classes} classes"] * (self.classes > 2)
        words += [f"C = {self.C:g}"] * (self.estimator not in ("NuSVC", "OneClassSVM"))
        return ", ".join(words + [f"γ = {self.gamma:g} × scale"] * (self.kernel == "rbf"))

    def jobs(self) -> dict[str, Callable[[], Any]]:
        """Ours, and then each peer that solves the same problem."""
        random = np.random.default_rng(self.seed)
        X, y, target = latent(self.rows, self.features, self.classes, self.is_sparse, random)
        if self.estimator == "logistic":
            solvers = ["lbfgs", "newton-cg"] + ["newton-cholesky"] * (self.features <= 2000)
            peers = {name: LogisticRegression(C=self.C, solver=name) for name in solvers}
            fits = {name: partial(peer.fit, X, y) for name, peer in peers.items()}
            return {"svmqp": lambda: svmqp.solve(svmqp.logistic(X, y, self.C)), **fits}
        variance = (X.multiply(X).mean() - X.mean() ** 2) if sparse.issparse(X) else X.var()
        gamma = (self.gamma if self.kernel == "rbf" else 1) / (self.features * variance)
        wanted = {"kernel": self.kernel, "gamma": gamma, "coef0": 1, "C": self.C, "nu": NU}
        kinds = {"svmqp": getattr(svmqp, self.estimator), **libsvm_peers(self.estimator)}
        settings = {k: v for k, v in wanted.items() if k in kinds["svmqp"]().get_params()}
        y = target if "SVR" in self.estimator else y
        return {name: partial(kind(**settings).fit, X, y) for name, kind in kinds.items()}


def cells(seed: int, count: int) -> Iterator[Cell]:
    random = np.random.default_rng(seed)
    while count:
        drawn = {name: values[random.integers(len(values))] for name, values in GRID.items()}
        if (cell := Cell(**drawn, seed=int(random.integers(2**31)))).is_feasible:
            count -= 1
            yield cell


def _serve(connection: Any) -> None:
    warnings.simplefilter("ignore")
    for cell, name in iter(connection.recv, None):
        jobs = cell.jobs()
        connection.send([*jobs])
        try:
            time, fitted = timed(jobs[name], 0.5)
            if name == "svmqp" and time < MOST_SECONDS / 3:  # the first run may have compiled
                time = min(time, timed(jobs[name], 0.5)[0])
        except ValueError:  # such as a ν at which w = 0
            time, fitted = np.inf, None
        connection.send((time, all(c.ok for c in getattr(fitted, "certificates_", ()))))


class Stopwatch:
    """It times jobs in another process, since some peers would run for hours."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, other_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(other_end,), daemon=True)
        self.process.start()

    def time(self, cell: Cell, name: str, limit: float) -> tuple[float, bool, list[str]]:
        """The seconds or the limit, whether the fit ended and was certified, and the tools."""
        self.connection.send((cell, name))
        names = self.connection.recv()
        if self.connection.poll(limit):
            return *self.connection.recv(), names
        self.close()
        self.__init__()
        return limit, False, names

    def close(self) -> None:
        self.process.kill()
        self.process.join()


@dataclass(frozen=True)
class Timing:
    cell: Cell
    ours: float
    is_certified: bool
    theirs: float
    peer: str

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def row(self) -> list[str]:
        ours = seconds(self.ours) + ", not certified" * (not self.is_certified)
        return [str(self.cell), ours, f"{self.peer}, {seconds(self.theirs)}", ratio(self.ratio)]


def timings(seed: int, count: int) -> Iterator[Timing]:
    with closing(Stopwatch()) as watch:
        for cell in cells(seed, count):
            ours, is_certified, (_, *peers) = watch.time(cell, "svmqp", MOST_SECONDS)
            if ours == np.inf:
                print(f"{cell}: refused", file=sys.stderr)
                continue
            best = min(max(LEAST_SECONDS, PATIENCE * ours), MOST_SECONDS), "stopped"
            for peer in peers:
                theirs, is_whole, _ = watch.time(cell, peer, max(LEAST_SECONDS, best[0]))
                best = min(best, (theirs, peer)) if is_whole else best
            timing = Timing(cell, ours, is_certified, *best)
            print(" | ".join(timing.row), file=sys.stderr)
            yield timing


def report(seed: int, count: int) -> None:
    found = [*timings(seed, count)]
    noticeable = sorted((t for t in found if t.theirs > NOTICEABLE), key=lambda t: t.ratio)

    def summary(name: str, some: list[Timing]) -> list[str]:
        mean = ratio(np.exp(np.mean(np.log([t.ratio for t in some])))) if some else ""
        counts = sum(t.ratio < 1 for t in some), sum(t.is_certified for t in some)
        return [name, str(len(some)), mean, *map(str, counts)]

    print_table(
        ["Cells", "Count", "Geometric mean", "Slower than the peer", "Certified"],
        [summary("All", found), summary("Those in which the peer needs over 50 ms", noticeable)],
    )
    print_table(["The worst of those", "svmqp", "Peer", "Ratio"], (t.row for t in noticeable[:5]))
