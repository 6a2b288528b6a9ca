"""The command that derives a dual."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import click

import svmqp
from svmqp.cli.options import MODELS
from svmqp.cli.output import finish, json_option
from svmqp.cli.scripts import function_in, users_code
from svmqp.errors import InputError

STAND_IN_C = 2.5  # not 1, which would vanish from the formulas


@click.command()
@click.argument("name")
@click.option("--latex", is_flag=True, help="Print a LaTeX document.")
@click.option("--code", is_flag=True, help="Print the dual as Python source.")
@click.option("--sums", is_flag=True, help="Write sums over the rows in place of matrices.")
@json_option
def derive(name: str, latex: bool, code: bool, sums: bool, as_json: bool) -> None:
    """Derive the dual of a built-in model, or of file.py:function.

    NAME may be c_svm, hard_margin, squared_hinge, nu_svm, logistic, svr, nu_svr, one_class, or a
    variant in svmqp.gallery, such as l1_norm or robust. A function takes (X, y, C), or nothing.
    """
    from svmqp.display import describe

    if latex + code + as_json > 1:
        raise InputError("Choose one of --latex, --code and --json.")
    if ":" in name or name.endswith(".py"):
        path, _, function = (
            name.rpartition(":") if not name.endswith(".py") else (name, "", "primal")
        )
        with users_code(path) as names:
            derivation = _derived(function_in(names, function, path), names.get("generator"))
    else:
        derivation = svmqp.derive(_built_in(name.lower().replace("-", "_"))(*_stand_in_data(None)))
    derivation = svmqp.derive(derivation.model, "sums" if sums else "matrix")
    if latex or code:
        click.echo(derivation.latex() if latex else derivation.code(), nl=False)
        return

    def record() -> dict[str, object]:
        steps = [
            {"title": s.title, "lines": [str(x).strip() for x in s.lines]} for s in derivation.steps
        ]
        found = {"steps": steps, "kernelises": derivation.kernelises}
        return {"ok": True, **found, "latex": derivation.latex(), "code": derivation.code()}

    finish(True, as_json, record, describe(derivation))


def _stand_in_data(generator: Callable | None) -> tuple:
    import numpy as np

    from svmqp.verification.examples import generated

    random = np.random.default_rng(0)
    if generator:
        X, y, _, *extra = generated(0, random, generator).arguments
        return X, y, STAND_IN_C, *extra
    y = np.tile([1.0, -1.0], 7)
    return random.normal(size=(14, 4)) + 2 * y[:, None], y, STAND_IN_C


def _derived(function: Callable, generator: Callable | None) -> "svmqp.Derivation":
    import cvxpy as cp

    if not inspect.signature(function).parameters:
        return svmqp.derive(function())
    X, y, C, *extra = _stand_in_data(generator)
    with suppress(Exception):  # as a Parameter, C keeps its name, but not every function takes one
        return svmqp.derive(function(X, y, cp.Parameter(name="C", pos=True, value=C), *extra))
    return svmqp.derive(function(X, y, C, *extra))


def _built_in(name: str) -> Callable:
    presets: dict[str, Callable] = {
        "c_svm": svmqp.c_svm,
        "hard_margin": lambda X, y, C: svmqp.c_svm(X, y, float("inf")),
        "squared_hinge": partial(svmqp.c_svm, loss="squared_hinge"),
        "nu_svm": lambda X, y, C: svmqp.nu_svm(X, y),
        "one_class": lambda X, y, C: svmqp.one_class(X),
    }
    known = {model: presets.get(model) or getattr(svmqp, model) for model in [*presets, *MODELS]}
    known |= svmqp.gallery.VARIANTS
    if name not in known:
        raise InputError(
            f"There is no model {name}. Give file.py:function, or one of {', '.join(known)}."
        )
    return known[name]
