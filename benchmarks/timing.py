"""Time a job, and lay out the results."""

import time
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from sklearn import svm


def timed(job: Callable[[], Any], seconds: float = 2) -> tuple[float, Any]:
    """The best of as many runs as fit in the time, up to 20, and the last one's answer."""
    times: list[float] = []
    time.sleep(0.2)  # lets the last tool's threads fall idle
    while sum(times) < seconds and len(times) < 20:
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def libsvm_peers(estimator: str) -> dict[str, Any]:
    """The classes of this name in scikit-learn-intelex, if it has one, and in scikit-learn."""
    modules = {"intelex": import_module("sklearnex.svm")} if find_spec("sklearnex") else {}
    modules["scikit-learn"] = svm
    return {name: getattr(m, estimator) for name, m in modules.items() if hasattr(m, estimator)}


def seconds(value: float) -> str:
    return f"{float(f'{value:.2g}'):g} s"


def ratio(value: float) -> str:
    return f"{value:.{2 if value < 1 else 1 if value < 10 else 0}f}x"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"| {' | '.join(header)} |\n" + "|---" * len(header) + "|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
