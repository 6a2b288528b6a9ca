"""Read the answer in a fitted model: α and b in LIBSVM's layout, or a linear model's w and b."""

from itertools import combinations
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array, dense, equal
from svmqp.errors import InputError
from svmqp.kernels.functions import NAMED, RBF, Linear, Polynomial, Precomputed, Sigmoid
from svmqp.models import Model

Given = dict[str, Any]  # the arguments for `audit`


def answers_of(model: Model, fitted: Any) -> list[Given]:
    """An answer for each of the model's subproblems."""
    data, count = model.training, len(getattr(fitted, "classes_", ()))
    is_linear = hasattr(fitted, "coef_") and not hasattr(fitted, "dual_coef_")
    support = np.zeros(0, int) if is_linear else _support(model, fitted)
    if data.task == "classification" and count != len(data.classes):
        raise InputError(f"The fitted model has {count} classes, and ours has {len(data.classes)}.")
    if is_linear:
        return _linear_answers(model, fitted)
    coefficients = dense(fitted.dual_coef_)
    if not model.parts:
        beta = np.bincount(support, coefficients[0], len(data))
        return [_in_our_scale(model, beta, float(fitted.intercept_[0]))]
    return pairwise_answers(model, np.arange(count), support, coefficients, fitted.intercept_)


def _linear_answers(model: Model, fitted: Any) -> list[Given]:
    """Such as LinearSVC's, which has a w and a b for each class against the rest, and no α."""
    W, name = np.atleast_2d(dense(fitted.coef_)), type(fitted).__name__
    if not isinstance(model.kernel, Linear):
        raise InputError(f"A {name} is linear, but our kernel is {model.kernel.caption}.")
    if model.is_pairwise:
        raise InputError(f'A {name} is one-vs-rest, so build ours with multiclass="ovr".')
    if len(W) != len(model.subproblems):
        raise InputError(f"This {name} has {len(W)} functions, and ours {len(model.subproblems)}.")
    intercepts = np.broadcast_to(getattr(fitted, "intercept_", 0.0), len(W))
    has_b = model.has_preset or intercepts.any() or not isinstance(model.f.b, cp.Constant)
    return [{"w": w} | ({"b": float(b)} if has_b else {}) for w, b in zip(W, intercepts)]


def pairwise_answers(
    model: Model, order: Array, support: Array, coefficients: Array, intercepts: Array
) -> list[Given]:
    """Class j's coefficients against class k > j are in row k − 1, and k's against j in row j.

    There class j is +1, and `order` has each class's position among ours.
    """
    data, answers = model.preset.data, {}
    if model.parts and not model.is_pairwise:
        raise InputError('The fitted model is one-vs-one, so build ours with multiclass="ovo".')
    parts = dict(zip(combinations(range(len(order)), 2), model.subproblems))
    for (j, k), intercept in zip(parts, intercepts):
        pair, sign = (min(order[[j, k]]), max(order[[j, k]])), np.sign(order[j] - order[k])
        signed = np.where(data.positions[support] == order[j], coefficients[k - 1], coefficients[j])
        beta = np.bincount(support, sign * signed, len(data))[parts[pair].preset.data.rows]
        answers[pair] = _in_our_scale(parts[pair], beta, sign * intercept)
    return [answers[pair] for pair in parts]


def scale_from_libsvm(model: Model, beta: Array) -> float:
    """LIBSVM scales the ν-SVM to have ρ = 1, and the one-class SVM to have α ≤ 1."""
    if not model.has_preset:
        return 1.0
    data, settings = model.preset.data, model.preset.settings
    if data.task == "novelty detection":
        return 1 / (settings["nu"] * data.weights.sum())
    return settings["nu"] / (np.abs(beta).sum() or 1) if model.preset.solves_for_margin else 1.0


def _in_our_scale(model: Model, beta: Array, b: float) -> Given:
    scale, is_regression = scale_from_libsvm(model, beta), model.training.task == "regression"
    alpha = np.maximum([beta, -beta], 0) if is_regression else beta * model.y
    # In a variant α need not determine w, so the fitted model's own w is judged too.
    w = {"w": scale * (model.features.T @ beta)} if model.box is None else {}
    return {"alpha": scale * alpha, "b": scale * b} | w


def _support(model: Model, fitted: Any) -> Array:
    if not all(hasattr(fitted, name) for name in ("support_", "dual_coef_", "intercept_")):
        raise InputError(
            f"This {type(fitted).__name__} has no support_ and dual_coef_. Pass a fitted SVM "
            "or linear model, or pass its numbers as w=, b= or alpha=."
        )
    theirs, ours = getattr(fitted, "kernel", None), model.kernel
    has_formula = isinstance(ours, Linear | Polynomial | RBF | Sigmoid)
    if has_formula and theirs in list(NAMED) and type(ours) is not NAMED[theirs]:
        raise InputError(f"The fitted model's kernel is {theirs}, but ours is {ours.caption}.")
    data = model.training
    everything, counted = np.arange(len(data)), np.flatnonzero(data.weights > 0)
    # scikit-learn numbers its support vectors after dropping the rows without weight.
    shifted = type(fitted).__module__.startswith("sklearn")
    for rows in (counted, everything) if shifted else (everything,):
        if fitted.support_.max(initial=0) >= len(rows):
            continue
        support = rows[fitted.support_]
        if isinstance(ours, Precomputed) or not fitted.support_vectors_.shape[1]:
            return support
        if equal(data.X[support], fitted.support_vectors_):
            return support
    raise InputError("The fitted support vectors are not these rows. Use the training data.")
