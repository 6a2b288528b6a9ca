"""The commands that take a data file: check, solve, predict and audit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import svmqp
from svmqp.cli.options import (
    FILE_OPTIONS,
    OPTIONS,
    Name,
    connected,
    encoding_option,
    label_from,
    loaded,
    prepare,
    with_options,
)
from svmqp.cli.output import finish, json_option, require_writable
from svmqp.errors import InputError, NotCertifiedError, NotSeparableError

if TYPE_CHECKING:  # --help must not wait for the numerical libraries
    from svmqp import Dataset, Proof, Result, Solution
    from svmqp.display import Block

model_options = with_options(OPTIONS)
html_option = click.option("--html", metavar="FILE", help="Also write a report to hand out.")


@click.command()
@click.argument("data", default="breast_cancer")
@model_options
@click.option("--solver", type=Name(["osqp", "ecos", "clarabel"]), help="Use only this solver.")
@click.option("--exact", is_flag=True, help="Solve and prove in fractions.")
@html_option
@json_option
def check(
    data: str, solver: str | None, exact: bool, html: str | None, as_json: bool, **options: Any
) -> None:
    """Solve the primal and the dual, and prove that they meet.

    DATA is a table, a LIBSVM, ARFF, .mat or .npz file, or a built-in set: breast_cancer (the
    default), diabetes, digits, iris or wine.
    """
    require_writable("--html", html, data)
    if exact and (solver or options["tol"] is not None):
        raise InputError("--exact has no solver and no tolerance to choose.")
    job = prepare(data, options)
    with rows_named_as_lines(job.data):
        settings = {"tol": options["tol"], "solver": solver}
        result = svmqp.exact(job.model) if exact else svmqp.check(job.model, **settings)
    if html:
        svmqp.report(result, html, data=job.data)
    _report(job.data, result, as_json)


@click.command()
@click.argument("data")
@model_options
@click.option("--test", metavar="FILE", help="Score the model on this file.")
@click.option(
    "--predictions",
    metavar="FILE",
    help="Write a CSV of predictions for the test file, or for DATA.",
)
@click.option("--save", metavar="FILE", help="Save the model, for svmqp predict.")
@click.option(
    "--scheduler", metavar="ADDRESS", help="The Dask scheduler, for a folder of Parquet files."
)
@json_option
def solve(
    data: str,
    test: str | None,
    predictions: str | None,
    save: str | None,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit one certified model, at any size. DATA may also be a folder of Parquet files."""
    from svmqp.api.save import for_files, predictor_of
    from svmqp.cli.predicting import scored
    from svmqp.display import Paragraph

    require_writable("--predictions", predictions, data, test)
    require_writable("--save", save, data, test)
    if (
        save
        and predictions
        and Path(save).expanduser().resolve() == Path(predictions).expanduser().resolve()
    ):
        raise InputError("--save and --predictions name the same file.")
    if scheduler:
        click.get_current_context().with_resource(connected(scheduler, data))
    job = prepare(data, options)
    new = (
        job.read if test is None else svmqp.load(test, like=job.read, encoding=options["encoding"])
    )
    try:
        with rows_named_as_lines(job.data):
            solution = svmqp.solve(job.model, tol=options["tol"])
    except NotCertifiedError as error:
        if error.solution is not None and not as_json:
            click.echo(error.solution)
        raise
    predictor = for_files(predictor_of(solution), job.data)
    fields, blocks = scored(predictor, new, predictions) if test or predictions else ({}, [])
    if save:
        svmqp.save(predictor, save)
        fields, blocks = (
            fields | {"saved": save},
            [*blocks, Paragraph(f"Saved the model to {save}.")],
        )
    _report(job.data, solution, as_json, (fields, blocks))


@click.command()
@click.argument("file")
@click.argument("data")
@click.option("--predictions", metavar="FILE", help="Write a CSV of the predictions.")
@click.option(
    "--label", metavar="COLUMN", help="The labels' column, if the model does not know it."
)
@encoding_option
@json_option
def predict(
    file: str,
    data: str,
    predictions: str | None,
    label: str | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Predict the rows of DATA with the model in FILE, which solve --save wrote.

    DATA is read and scaled as the training file was. If it has labels, the model is scored on them.
    """
    from svmqp.cli.predicting import origin, scored

    require_writable("--predictions", predictions, data, file)
    predictor = svmqp.load_model(file)
    read = svmqp.load(data, label_from(label), like=predictor, encoding=encoding)
    has_gaps = any("missing values" in note and repr(read.label) in note for note in read.notes)
    every_row = svmqp.load(data, False, like=read, encoding=encoding) if has_gaps else read
    fields, blocks = scored(predictor, read, predictions, every_row)
    about, first = origin(predictor)
    finish(True, as_json, lambda: {"ok": True, **about, **fields}, first + blocks)


@click.command()
@click.argument("data")
@click.argument("model")
@click.option("-C", "C", type=float, help="The -c that svm-train was given.  [default: inferred]")
@click.option("--epsilon", type=float, help="The -p that svm-train was given.  [default: inferred]")
@click.option(
    "--tol", type=float, default=1e-6, show_default=True, help="The largest gap to accept."
)
@click.option(
    "--weight",
    type=(float, float),
    multiple=True,
    metavar="LABEL W",
    help="A -w that svm-train was given.  [default: inferred]",
)
@with_options(FILE_OPTIONS)
@html_option
@json_option
def audit(
    data: str,
    model: str,
    C: float | None,
    epsilon: float | None,
    tol: float,
    weight: tuple[tuple[float, float], ...],
    html: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Judge a C-SVC or ε-SVR MODEL file that LIBSVM's svm-train wrote for DATA."""
    from svmqp.api.audit import audit_each
    from svmqp.interop.libsvm import readings

    require_writable("--html", html, data, model)
    read = loaded(data, options)
    if read.y is None:
        raise InputError("An audit needs the labels that the model was trained on.")
    results = []
    for solved, answers, notes in readings(read, model, C, epsilon, dict(weight)):
        result = audit_each(solved, answers, tol)
        results.append(replace(result, notes=(*result.notes, *notes)))
    result = min(results, key=lambda result: 0 if result.ok else result.error)
    if html:
        svmqp.report(result, html, data=read)
    _report(read, result, as_json)


@contextmanager
def rows_named_as_lines(data: "Dataset") -> Iterator[None]:
    try:
        yield
    except NotSeparableError as error:
        error.lines = data.lines
        raise


def _report(
    data: "Dataset",
    shown: "Result | Proof | Solution",
    as_json: bool,
    more: tuple[dict[str, object], list["Block"]] = ({}, []),
) -> None:
    from svmqp.display import describe
    from svmqp.results import result_of
    from svmqp.views.records import record

    result = result_of(shown) if isinstance(shown, svmqp.Solution) else shown

    def fields() -> dict[str, object]:
        found: dict[str, Any] = record(result, data.lines) | more[0]
        found["notes"] = [*data.notes, *found["notes"]]
        sizes = {"rows": data.X.shape[0], "features": data.X.shape[1]}
        return sizes | {"label": data.label, "columns": data.columns} | found

    blocks = [] if as_json else describe(data) + describe(shown, data.lines) + more[1]
    finish(result.ok, as_json, fields, blocks)
