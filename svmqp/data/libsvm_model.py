"""The model files that LIBSVM's svm-train writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svmqp.arrays import Array, Matrix
from svmqp.data import libsvm, validate
from svmqp.data.text import read_text
from svmqp.errors import InputError


@dataclass(frozen=True)
class ModelFile:
    is_regression: bool
    kernel: str
    kernel_options: dict[str, float]
    labels: Array  # in the order in which svm-train met them
    classes: Array  # each support vector's position in `labels`
    coefficients: Array  # one row fewer than there are classes, and a column for each vector
    rho: Array  # −b for each pair
    vectors: Matrix  # with a column for each index from 0


def read_model(source: str) -> ModelFile:
    path = Path(source).expanduser()
    try:
        return _parsed(read_text(path, "Give the file that svm-train wrote.")[0].split("\n"))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _parsed(lines: list[str]) -> ModelFile:
    stripped = [line.strip() for line in lines]
    if "SV" not in stripped:
        raise InputError("This is not a model from svm-train, which has a line that says SV.")
    start = stripped.index("SV") + 1
    header = {words[0]: words[1:] for line in stripped[: start - 1] if (words := line.split())}

    def entry(name: str, count: int = 1) -> Any:
        if len(header.get(name, ())) != count:
            raise InputError(
                f"The header needs a line {name} with {count} value{'s' * (count > 1)}."
            )
        return header[name][0] if name.endswith("type") else validate.floats(name, header[name])

    kind = validate.choice("svm_type", entry("svm_type"), ("c_svc", "epsilon_svr"))
    kernel = validate.choice(
        "kernel_type",
        entry("kernel_type"),
        ("linear", "polynomial", "rbf", "sigmoid", "precomputed"),
    )
    options: dict[str, float] = {
        name: entry(name)[0] for name in ("degree", "gamma", "coef0") if name in header
    }
    count, total = (validate.whole(name, entry(name)[0]) for name in ("nr_class", "total_sv"))
    is_regression = kind == "epsilon_svr"
    sizes = [total] if is_regression else entry("nr_sv", count).astype(int)
    rows = [line.split(maxsplit=count - 1) for line in stripped[start:] if line]
    if not len(rows) == total == sum(sizes) or min(sizes) < 0:
        raise InputError(f"The header promises {total} support vectors, but {len(rows)} follow.")
    coefficients = validate.floats("The list of coefficients", [row[: count - 1] for row in rows])
    pairs = [" ".join(["0", *row[count - 1 :]]) for row in rows]
    return ModelFile(
        is_regression,
        kernel.replace("polynomial", "poly"),
        options,
        np.zeros(1) if is_regression else entry("label", count),
        np.repeat(np.arange(len(sizes)), sizes),
        coefficients.reshape(total, count - 1).T,
        entry("rho", count * (count - 1) // 2),
        libsvm.parse(pairs, start + 1)[0] if total else np.zeros((0, 1)),
    )
