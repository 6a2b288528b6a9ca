"""Read the answer in a model file from svm-train. It records no C, ε, weights or row numbers."""

from collections import defaultdict

import numpy as np
from scipy import sparse

from svmqp.arrays import EPS, Array, Matrix
from svmqp.data import validate
from svmqp.data.dataset import Dataset
from svmqp.data.libsvm_model import ModelFile, read_model
from svmqp.errors import InputError, listing
from svmqp.interop.fitted import Given, pairwise_answers
from svmqp.kernels.decision import Expansion
from svmqp.kernels.functions import NAMED, Kernel
from svmqp.models import Model
from svmqp.models.c_svm import c_svm
from svmqp.models.svr import svr

SVM_TRAIN_C, SVM_TRAIN_EPSILON = 1.0, 0.1  # its defaults


Reading = tuple[Model, list[Given], list[str]]  # with an answer to each subproblem, and notes


def readings(
    data: Dataset, source: str, C: float | None, epsilon: float | None, weights: dict[float, float]
) -> list[Reading]:
    """The model that svm-train solved, and then any with the class weights that its α suggest."""
    file = read_model(source)
    if data.y.dtype.kind not in "if":
        raise InputError("svm-train takes numbers as labels, so this is not its training data.")
    try:
        kernel = NAMED[file.kernel](**file.kernel_options)
    except TypeError:
        options = listing(file.kernel_options)
        raise InputError(f"The {file.kernel} kernel has no {options}.") from None
    notes, is_given = [], C is not None
    if C is None:
        sizes = [_sizes(file, k) / weights.get(label, 1) for k, label in enumerate(file.labels)]
        C = _cap(np.concatenate(sizes)) or max(SVM_TRAIN_C, *(own.max(initial=0) for own in sizes))
        notes.append(f"The file does not record C, so {C:g} was inferred. If it is wrong, pass -C.")
    if file.is_regression:
        if weights:
            raise InputError("--weight applies only to a classifier.")
        model, answers, more = _regression(data, file, kernel, C, epsilon)
        return [(model, answers, notes + more)]
    if epsilon is not None:
        raise InputError("--epsilon applies only to a regression model.")
    classes, positions = validate.labels(data.y, len(data.y))
    if sorted(file.labels) != classes.tolist():
        raise InputError(f"The model's labels are {listing(file.labels)}, unlike the data's.")
    if unknown := weights.keys() - {*file.labels}:
        raise InputError(f"--weight names the label {min(unknown):g}, which the model lacks.")
    support = np.array([rows.pop() for rows in _copies(data, file)], dtype=int)
    order = np.searchsorted(classes, file.labels)

    def reading(C: float, weights: dict[float, float], notes: list[str]) -> Reading:
        by_row = np.array([weights.get(label, 1) for label in classes])[positions]
        model = c_svm(data.X, data.y, C, kernel=kernel, weights=by_row)
        return model, pairwise_answers(model, order, support, file.coefficients, -file.rho), notes

    found = [reading(C, weights, notes)]
    if not weights and (caps := _caps_by_class(file, C if is_given else SVM_TRAIN_C)):
        C = C if is_given else min(caps.values())
        each = listing(f"{cap:g} for label {label:g}" for label, cap in caps.items())
        note = (
            f"The file records neither C nor class weights. Their product was inferred as {each}. "
            "If that is wrong, pass -C and --weight."
        )
        found.append(reading(C, {label: cap / C for label, cap in caps.items()}, [note]))
    return found


def _regression(
    data: Dataset, file: ModelFile, kernel: Kernel, C: float, epsilon: float | None
) -> Reading:
    beta, b, copies, notes = file.coefficients[0], -file.rho[0], _copies(data, file), []
    points = np.bincount([rows[0] for rows in copies], beta, len(data.y))
    residuals = data.y - Expansion.over_support(kernel, data.X, points, b)(data.X)
    beta = np.bincount(_by_residual(copies, beta, residuals), beta, len(data.y))
    if epsilon is None:
        epsilon = _likely_epsilon(np.abs(residuals), np.abs(beta) / C)
        notes.append(
            f"The file has no ε, so {epsilon:g} was inferred. If it is wrong, pass --epsilon."
        )
    return svr(data.X, data.y, C, epsilon, kernel=kernel), [{"alpha": beta, "b": b}], notes


def _copies(data: Dataset, file: ModelFile) -> list[list[int]]:
    """For each support vector, the rows that print as it does. Equal vectors share one list."""
    first = getattr(data.features, "first", 1)
    labels = np.zeros(len(data.y)) if file.is_regression else data.y
    rows_by_key = defaultdict(list)
    points = (data.X, first)
    if file.kernel == "precomputed":  # whose support vectors are written as their numbers alone
        if data.serials is None:
            raise InputError(f"The model's kernel is precomputed, but {data.name} holds none.")
        points = (data.serials[:, None], 0)
    for row, key in enumerate(zip(labels, _printed(*points))):
        rows_by_key[key].append(row)
    copies, wanted = [], defaultdict[tuple, int](int)
    for number, key in enumerate(zip(file.labels[file.classes], _printed(file.vectors, 0)), 1):
        wanted[key] += 1
        if wanted[key] > len(rows_by_key[key]):
            raise InputError(
                f"Support vector {number} of the model is not a row of {data.name}. Give the file "
                "that svm-train was given, after any scaling."
            )
        copies.append(rows_by_key[key])
    return copies


def _printed(X: Matrix, first: int) -> list[str]:
    """Each row with the eight digits that svm-train keeps."""
    X = sparse.csr_array(X)
    cells = [
        f"{j + first}:{x:.8g} " if x else "" for j, x in zip(X.indices.tolist(), X.data.tolist())
    ]
    return ["".join(cells[start:end]) for start, end in zip(X.indptr, X.indptr[1:])]


def _by_residual(copies: list[list[int]], beta: Array, residuals: Array) -> Array:
    """Among rows with equal features, the largest coefficients go to the largest residuals."""
    support = np.zeros(len(beta), dtype=int)
    for vector in np.argsort(-np.abs(beta)):
        rows = copies[vector]
        support[vector] = rows.pop((np.sign(beta[vector]) * residuals[rows]).argmax())
    return support


def _sizes(file: ModelFile, position: int) -> Array:
    """Every α of one class."""
    return np.abs(file.coefficients[:, file.classes == position]).ravel()


def _cap(sizes: Array) -> float | None:
    """The largest α if it is a round or repeated number, as a C that was reached would be."""
    largest = float(sizes.max(initial=0))
    is_cap = (
        np.isclose(float(f"{largest:.6g}"), largest, 4 * EPS, 0) or (sizes == largest).sum() > 2
    )
    return largest if largest and is_cap else None


def _caps_by_class(file: ModelFile, usual: float) -> dict[float, float] | None:
    """None if one C explains them all. A class that reaches no cap gets one that it would not."""
    sizes = {float(label): _sizes(file, k) for k, label in enumerate(file.labels)}
    reached = {label: cap for label, own in sizes.items() if (cap := _cap(own))}
    largest = max(own.max(initial=0) for own in sizes.values())
    if min(reached.values(), default=largest) == largest:
        return None
    return {label: reached.get(label, max(usual, 2 * largest)) for label in sizes}


def _likely_epsilon(residuals: Array, share_of_C: Array) -> float:
    """Free support vectors lie on the tube. Without any, it passes between the other rows."""
    if (is_free := (share_of_C > 0) & (share_of_C < 1)).any():
        return float(np.median(residuals[is_free]))
    low = residuals[share_of_C == 0].max(initial=0)
    high = residuals[share_of_C > 0].min(initial=np.inf)
    is_usual = low <= SVM_TRAIN_EPSILON <= high
    return SVM_TRAIN_EPSILON if is_usual else float(low + min(high, 2 * low or high)) / 2
