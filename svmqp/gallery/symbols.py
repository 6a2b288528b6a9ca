"""The symbols that the classifiers share."""

from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.data import validate
from svmqp.errors import InputError
from svmqp.functions import Function
from svmqp.models.preset import named


def margins_of(f: Function, X: Any, y: Any) -> tuple[cp.Expression, cp.Variable]:
    """yᵢf(xᵢ), and a slack ξᵢ for each."""
    scores = f(X)
    y = validate.vector("y", y, scores.size)
    if not np.isin(y, (-1, 1)).all():
        raise InputError("The labels must be ±1. For any others, use svmqp.Classifier.")
    return cp.multiply(named("y", y), scores), cp.Variable(scores.size, name="xi")
