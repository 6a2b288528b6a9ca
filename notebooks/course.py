"""What the notebooks share: two clouds of points, and a way to mark an exercise."""

import numpy as np


def clouds(n=40, apart=1.0, d=2, seed=3):
    """Two Gaussian classes whose means are at ±apart in each feature."""
    y = np.where(np.arange(n) % 2, 1.0, -1.0)
    return np.random.default_rng(seed).normal(size=(n, d)) + apart * y[:, None], y


def mark(answer, is_right):
    """Say whether `answer` passes the test `is_right`, without giving the answer away."""
    if answer is None:
        print("Replace None with your answer, and run this cell again.")
    else:
        print("Right." if is_right(answer) else "Not yet.")
