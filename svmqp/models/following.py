"""A preset whose settings are CVXPY Parameters, and which follows their values."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import ParamSpec

import cvxpy as cp

from svmqp.errors import InputError
from svmqp.models.formulation import require_convex
from svmqp.models.model import Model
from svmqp.models.variant import SETTINGS, Variant

Arguments = ParamSpec("Arguments")
STAND_IN = 1e-9  # a valid C, ν or ε on any data


def takes_parameters(build: Callable[Arguments, Model]) -> Callable[Arguments, Model]:
    """Only a variant is read again when a Parameter changes, so the preset becomes one."""

    @wraps(build)
    def built(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Model:
        if not any(isinstance(value, cp.Parameter) for value in (*arguments, *keywords.values())):
            return build(*arguments, **keywords)
        bound = inspect.signature(build).bind(*arguments, **keywords)
        given = bound.arguments.items()
        own = {k: v for k, v in given if k in SETTINGS and isinstance(v, cp.Parameter)}
        if wide := [name for name, parameter in own.items() if parameter.shape]:
            raise InputError(f"{wide[0]} must be a Parameter of one number.")
        bound.arguments.update(dict.fromkeys(own, STAND_IN))
        model = build(*bound.args, **bound.kwargs)
        if model.box is None:
            raise InputError("A Parameter can be a setting of a model with two classes at most.")
        base = replace(model.preset, **own)
        require_convex(base.statement.objective)
        return Variant(base=base)

    return built
