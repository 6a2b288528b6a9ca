"""Time each feature through the function, the estimator and the command, small and large."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import svmqp
from benchmarks.timing import print_table, seconds
from svmqp.kernels import RBF

FEATURES = 15


def rows(count: int) -> tuple[Any, Any, Any]:
    """Correlated, skewed features, with a curved target and unbalanced labels."""
    random = np.random.default_rng(7)
    X = random.gamma(2, size=(count, FEATURES)) @ (np.eye(FEATURES) + 0.1)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    t = X[:, 0] - X[:, 1] + np.sin(2 * X[:, 2]) + random.normal(size=count) / 2
    return X, np.where(t > 0.7, 1, -1), t


def command(*words: Any) -> None:
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


def svmqp_command(*words: Any) -> None:
    command("-m", "svmqp", *words)


def jobs(X: Any, y: Any, t: Any, file: Path) -> dict[str, Callable[[], Any]]:
    kernel, page, saved = RBF(1 / FEATURES), file.with_suffix(".html"), file.with_suffix(".svmqp")
    deciles = np.argsort(np.argsort(t)) * 10 // len(t)
    return {
        "load": lambda: svmqp.load(file),
        "check": lambda: svmqp.check(svmqp.c_svm(X, y)),
        "solve": lambda: svmqp.solve(svmqp.c_svm(X, y)),
        "SVC, linear": lambda: svmqp.SVC(kernel="linear").fit(X, y),
        "check, 10 classes": lambda: svmqp.check(svmqp.c_svm(X, deciles)),
        "solve, 10 classes": lambda: svmqp.solve(svmqp.c_svm(X, deciles)),
        "Classifier, pinball": lambda: svmqp.Classifier(svmqp.gallery.pinball).fit(X, y),
        "audit": lambda: svmqp.audit(svmqp.c_svm(X, y), w=np.ones(FEATURES), b=0),
        "derive": lambda: svmqp.derive(svmqp.gallery.sign(X, y)).latex(),
        "report": lambda: svmqp.report(svmqp.solve(svmqp.c_svm(X, y)), page),
        "command: check": lambda: svmqp_command("check", file),
        "command: solve": lambda: svmqp_command("solve", file, "--test", file, "--save", saved),
        "command: predict": lambda: svmqp_command("predict", saved, file),
        "* check, RBF": lambda: svmqp.check(svmqp.c_svm(X, y, kernel=kernel)),
        "* exact": lambda: svmqp.exact(svmqp.c_svm(X.round(3), y)),
        "* path": lambda: svmqp.path(X, y),
        "* command: solve, RBF": lambda: svmqp_command("solve", file, "--kernel", "rbf"),
    }


def once(job: Callable[[], Any]) -> str:
    start = time.perf_counter()
    job()
    return seconds(time.perf_counter() - start)


def report() -> None:
    sizes, table = (300, 300, 10_000, 100_000), dict[str, list[str]]()
    with tempfile.TemporaryDirectory() as folder:
        for count in sizes:  # the first round loads and compiles
            X, y, t = rows(count)
            file = Path(folder) / "rows.csv"
            pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(file, index=False)
            for name, job in jobs(X, y, t, file).items():
                too_slow = name.startswith("*") and count > 10_000
                table.setdefault(name.lstrip("* "), []).append("" if too_slow else once(job))
    header = ["Feature", *(f"{count:,} rows" for count in sizes[1:])]
    print_table(header, ([name, *times[1:]] for name, times in table.items()))
