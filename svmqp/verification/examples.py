"""Small problems to test a claim on, and simpler versions of one that refutes it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmqp.arrays import Array, dense
from svmqp.data import validate
from svmqp.display import Block, Displayed, Paragraph, Table, point
from svmqp.errors import InputError
from svmqp.verification.outcomes import NoValue, called

C_VALUES = (0.125, 0.5, 3.0, 0.02, 10.0, 0.25, 100.0, 2.0, 1.0)  # mostly not 1, which hides factors
SIMPLE_C_VALUES = (1.0, 2.0, 0.5, 0.25, 0.125, 10.0)
MAX_SHRINKS = 150  # candidates tried, which bounds the time of a verdict
SMALL = 10  # rows in a counterexample that can be checked by hand


@dataclass(frozen=True, eq=False, repr=False)
class Example(Displayed):
    X: Array
    y: Array
    C: float
    extra: tuple = ()  # side information from the user's generator
    is_C_ours: bool = True  # and not the generator's

    @property
    def arguments(self) -> tuple:
        copies = (np.copy(item) if isinstance(item, np.ndarray) else item for item in self.extra)
        return self.X.copy(), self.y.copy(), self.C, *copies

    def is_per_row(self, item: Any) -> bool:
        return np.shape(item)[:1] == self.y.shape

    def _describe(self, lines: Array | None = None) -> list[Block]:
        columns = [self.X, self.y, *filter(self.is_per_row, self.extra)]
        rows = [[_written(cell) for cell in row] for row in zip(*columns)]
        header = ["x", "y", *(f"extra {k + 1}" for k in range(len(columns) - 2))]
        return [Paragraph(f"Counterexample, with C = {self.C:g}:"), Table(rows, header)]

    def keeping(self, rows: Array) -> "Example":
        extra = tuple(
            np.asarray(item)[rows] if self.is_per_row(item) else item for item in self.extra
        )
        return replace(self, X=self.X[rows], y=self.y[rows], extra=extra)


def _written(cell: Any) -> str:
    return point(np.ravel(cell)) if np.asarray(cell).dtype.kind in "biuf" else str(cell)


def generated(
    trial: int, random: np.random.Generator, generator: Callable[..., object] | None
) -> Example:
    """Overlapping, unbalanced and off-centre, as a rule; separable or full of ties now and then."""
    C = C_VALUES[trial % len(C_VALUES)]
    if generator is not None:
        try:
            parts = called(generator, random)
        except NoValue as failure:
            raise InputError(f"The generator does not run. {failure}") from failure.__cause__
        if not isinstance(parts, tuple | list) or len(parts) < 2:
            raise InputError("The generator must return (X, y), or (X, y, C, and any side data).")
        X, y = dense(validate.matrix(parts[0])), np.asarray(parts[1])
        return Example(X, y, parts[2] if len(parts) > 2 else C, tuple(parts[3:]), len(parts) == 2)
    n, d = random.integers(3, 11) if trial % 5 < 4 else 30, (2, 3, 1, 2, 4, 2, 5)[trial % 7]
    y = np.where(random.random(n) < random.choice([0.3, 0.5, 0.7]), 1.0, -1.0)
    y[:2] = -1, 1
    X = random.normal(size=(int(n), d)) + np.outer(y, random.normal(size=d)) * random.choice(
        [0.3, 1, 3]
    )
    X += random.integers(-2, 3, d)
    if trial % 2:
        return Example(np.rint(X) + 0.0, y, C)
    return Example(np.round(X * random.choice([0.2, 1, 1, 5]), 2), y, C)


def shrunk(example: Example, refutes: Callable[[Example], bool]) -> Example:
    """Simplify the example for as long as it still refutes the claim."""
    tries, improved = 0, True
    while improved:
        improved = False
        for simplify in (_fewer_rows, _rounder, _fewer_columns, _simpler_C, _smaller):
            failed = 0
            while tries < MAX_SHRINKS or (simplify is _fewer_rows and len(example.y) > SMALL):
                candidate = next((c for k, c in enumerate(simplify(example)) if k == failed), None)
                if candidate is None:
                    break
                tries += 1
                if refutes(candidate):
                    example, improved = candidate, True
                else:
                    failed += 1
    return example


def _fewer_rows(example: Example) -> Iterator[Example]:
    rows, size = np.arange(len(example.y)), len(example.y) // 2
    classes = np.unique(example.y)
    is_labelled = example.y.dtype.kind != "f" or set(classes) == {-1, 1}
    is_labelled &= len(classes) <= SMALL
    while size:
        for start in range(0, len(rows), size):
            kept = np.delete(rows, slice(start, start + size))
            if len(kept) > 1 and not (
                is_labelled and len(np.unique(example.y[kept])) < len(classes)
            ):
                yield example.keeping(kept)
        size //= 2


def _fewer_columns(example: Example) -> Iterator[Example]:
    for column in range(example.X.shape[1]) if example.X.shape[1] > 1 else ():
        yield replace(example, X=np.delete(example.X, column, axis=1))


def _rounder(example: Example) -> Iterator[Example]:
    for steps in (1, 2, 10):

        def rounded(values: Any, steps: int = steps) -> Any:
            is_real = isinstance(values, np.ndarray) and values.dtype == float
            return np.round(values * steps) / steps + 0.0 if is_real else values

        before = (example.X, example.y, *example.extra)
        X, y, *extra = after = [rounded(values) for values in before]
        if all(np.array_equal(a, b) for a, b in zip(before, after)):
            return
        yield replace(example, X=X, y=y, extra=tuple(extra))


def _simpler_C(example: Example) -> Iterator[Example]:
    for C in SIMPLE_C_VALUES:
        if C == example.C:
            return
        yield replace(example, C=C)


def _smaller(example: Example) -> Iterator[Example]:
    X = example.X
    for smaller in (np.trunc(X / 2), X - np.round(np.median(X, axis=0))):
        if np.abs(smaller).sum() < np.abs(X).sum() and np.abs(X).max() > 3:
            yield replace(example, X=smaller + 0.0)
