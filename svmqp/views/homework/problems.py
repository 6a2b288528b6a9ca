"""Draw a problem whose one optimum is in small fractions."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from random import Random
from typing import Any

import numpy as np

from svmqp.api.exact import exact
from svmqp.models.c_svm import c_svm
from svmqp.results import Proof

GRID = [*product(range(-3, 5), repeat=2)]
PENALTIES = Fraction(1, 4), Fraction(1, 2), Fraction(1), Fraction(2)
LARGEST_DENOMINATOR = 10
MOST_EQUATIONS = 3  # for the free support vectors, besides Σαy = 0


def drawn(seed: int | str, points: int, hard_margin: bool) -> Proof:
    # Of the generator's methods, Python promises only that `random` stays the same.
    uniform = Random(f"{seed}").random

    def one_of(values: Sequence[Any]) -> Any:
        return values[int(uniform() * len(values))]

    while True:
        X = np.array([one_of(GRID) for _ in range(points)])
        scores = X @ np.array([one_of(range(-2, 3)) for _ in range(2)])
        y = np.where(scores > np.median(scores), 1, -1)
        y[one_of(range(points))] *= 1 if hard_margin else one_of((1, -1))
        C = np.inf if hard_margin else one_of(PENALTIES)
        if len(np.unique(X, axis=0)) == points and min(np.sum(y > 0), np.sum(y < 0)) >= points // 2:
            proof = exact(c_svm(X, y, C))
            if _is_instructive(proof, C):
                return proof


def _is_instructive(proof: Proof, C: Fraction | float) -> bool:
    """Each role occurs and can be told from α, and w lies along neither axis."""
    model, w, alpha = proof.solution.model, np.array(proof.w), np.array(proof.alpha)
    margins = model.y.astype(int) * (model.X.astype(int) @ w + proof.b)
    is_free = (alpha > 0) & (alpha < C)
    numbers = [*w, proof.b, *alpha]
    return bool(
        all(w)
        and max(number.denominator for number in numbers) <= LARGEST_DENOMINATOR
        and proof.alpha_unique
        and 0 < is_free.sum() <= MOST_EQUATIONS
        and np.array_equal(is_free, margins == 1)
        and (alpha == 0).any()
        and (np.inf == C or (alpha == C).any())
    )
