"""The rows that are timed: generated ones of any shape, and the files in a folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import svmqp
from svmqp.arrays import dense

FACTORS = 8  # that lie behind the features of `latent`
WORDS_PER_ROW = 30


@dataclass
class Data:
    name: str
    X: Any
    y: Any


def _named(kind: str, X: Any, y: Any, classes: int = 2) -> Data:
    several = f", {classes} classes" * (classes > 2)
    return Data(f"{kind} {X.shape[0]:,} × {X.shape[1]:,}{several}", X, y)


def gaussians(rows: int, features: int, classes: int = 2, apart: float = 2.2) -> Data:
    """Round classes of equal size, whose centres are about so many standard deviations apart."""
    random = np.random.default_rng(0)
    y = random.permutation(rows) % classes
    centres = random.normal(size=(classes, features))
    centres -= centres.mean(axis=0)
    centres *= apart / np.sqrt(2 * (centres**2).sum() / (classes - 1))
    return _named("Gaussian", random.normal(size=(rows, features)) + centres[y], y, classes)


def uniform(rows: int, features: int) -> Data:
    """The unit cube, with a wavy and noisy boundary."""
    random = np.random.default_rng(0)
    X = random.random((rows, features))
    side = np.sin(6 * X[:, 0]) * X[:, 1] + X[:, 2] - 0.5 + random.normal(size=rows) / 5
    return _named("uniform", X, side > 0)


def messages(rows: int, words: int) -> Data:
    """Short messages of Zipf-distributed words. One in seven favours its own vocabulary."""
    random = np.random.default_rng(0)
    y = np.where(random.random(rows) < 1 / 7, 1, -1)
    message = np.arange(rows).repeat(15)
    word = (words ** random.random(len(message))).astype(int) - 1
    shifted = (y[message] > 0) & (random.random(len(message)) < 0.6)
    entries = np.ones(len(word)), (message, (word + 5000 * shifted) % words)
    return _named("text", sparse.csr_matrix(entries, (rows, words)), y)


def latent(
    rows: int, features: int, classes: int, is_sparse: bool, random: np.random.Generator
) -> tuple[Any, Any, Any]:
    """X, labels and targets, from a few hidden factors. Overlap, noise and balance are drawn."""
    shares = np.cumsum(random.uniform(1, 3, classes))
    y = random.permutation(np.searchsorted(shares / shares[-1], (np.arange(rows) + 0.5) / rows))
    centres = random.normal(size=(classes, FACTORS)) * random.uniform(0.5, 1.5)
    Z = random.normal(size=(rows, FACTORS)) + centres[y]
    target = Z[:, 0] + np.sin(2 * Z[:, 1]) + random.normal(size=rows) / 3
    target /= target.std()
    if is_sparse:  # each word comes from the Zipf law of one of the row's stronger factors
        row = np.arange(rows).repeat(min(WORDS_PER_ROW, features // 10))
        topic = (Z[row] + random.gumbel(size=(len(row), FACTORS))).argmax(axis=1)
        word = (features ** random.random(len(row))).astype(int) + topic * features // FACTORS
        X = sparse.csr_matrix((np.ones(len(row)), (row, word % features)), (rows, features))
        X.data /= np.repeat(sparse.linalg.norm(X, axis=1), np.diff(X.indptr))
        return X, y, target
    X = np.tanh(Z @ random.normal(size=(FACTORS, features)) / 4)
    X += random.normal(size=X.shape) * random.uniform(0.1, 0.6)
    return (X - X.mean(axis=0)) / X.std(axis=0), y, target


def from_folder(folder: Path | None, name: str) -> Data | None:
    """A dense set is standardised, unless all its values already lie in [−1, 1]."""
    for source in sorted(folder.glob(f"{name}.*")) if folder else ():
        data = svmqp.load(source)
        if data.X.shape[1] > 1000:
            return Data(name, sparse.csr_matrix(data.X), data.y)
        return Data(
            name, dense(data.X) if abs(data.X).max() <= 1 else data.standardized().X, data.y
        )
    return None
