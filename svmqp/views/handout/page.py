"""`report`: gather the verdict, the derivation, the pictures and the points into one page."""

import base64
import json
import warnings
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from svmqp.api.derive import Derivation, derive
from svmqp.arrays import Array, dense, spaced
from svmqp.data.dataset import Dataset
from svmqp.data.saving import save
from svmqp.display import Table, describe, html_of, printable
from svmqp.errors import InputError
from svmqp.kernels import Precomputed
from svmqp.models import Model
from svmqp.results import Proof, Result, Solution, result_of
from svmqp.views.handout.slider import slider
from svmqp.views.plots import curves, geometry
from svmqp.views.plots.style import SIZE
from svmqp.views.scene import is_labelled
from svmqp.views.templates import filled

MAX_ROWS = 200  # in the table of points, and in the stand-in on which a dual is derived
MAX_COLUMNS = 4
MAX_FACTORED = 4000  # points, whose Gram matrix takes a few seconds to factor


def report(
    result: Result | Proof | Solution, destination: str | Path, *, data: Dataset | None = None
) -> Path:
    """Write the verdict, the derivation, the pictures and the points as one HTML file.

    Parameters
    ----------
    result : Result, Proof or Solution
        What `check`, `audit`, `exact` or `solve` returned.
    destination : str or pathlib.Path
        The file, which is written whole or not at all.
    data : Dataset, optional
        What `load` returned. The page then says how the file was read, and names rows by line.

    Returns
    -------
    pathlib.Path
        The file, which works offline.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.report(svmqp.check(svmqp.c_svm([0, 2], [-1, 1])), "report.html").name
    'report.html'
    """
    result = result_of(result) if isinstance(result, Solution) else result
    if not isinstance(result, Result | Proof):
        raise InputError(
            f"A report needs a result, such as check's, not a {type(result).__name__}."
        )
    s, lines = result.solution, data.lines if data else None
    has_rows = s.model.has_rows
    is_audit = s.method == "given" or not (result.ok and s.certificate.ok)
    frames = slider(s) if s.model.has_preset and not is_audit else None
    derivation = _derivation(s.model.subproblems[0])
    page = filled(
        "handout",
        ok=result.ok,
        name=printable(data.name) if data else "",
        verdict=html_of([*(describe(data) if data else []), *describe(result, lines)]),
        slider=frames,
        frames=frames
        and json.dumps(frames["frames"], separators=(",", ":")).replace("<", "\\u003c"),
        derivation=derivation and html_of(describe(derivation)),
        pictures=list(_pictures(s)) if has_rows else [],
        points=_points(result, lines) if has_rows else None,
        rows=len(s.model.y) if has_rows else 0,
    )
    return save(page, destination)


def _derivation(model: Model) -> Derivation | None:
    """None if it would take the factor of a large Gram matrix."""
    if model.dask_data:
        return None
    model = _stand_in(model)
    sizes = (basis.points.X.shape[0] for basis in model.bases.values() if not basis.points.explicit)
    return derive(model) if max(sizes, default=0) <= MAX_FACTORED else None


def _stand_in(model: Model) -> Model:
    """The formulas do not depend on the number of rows, so a few of them stand in for many."""
    if not model.has_preset or len(model.y) <= MAX_ROWS or model.has_terms_by_row:
        return model
    if isinstance(model.kernel, Precomputed) and model.box is None:  # its terms may use every row
        return model
    counted = np.flatnonzero(model.preset.data.weights)
    by_label = counted[np.argsort(model.y[counted], kind="stable")]
    return model.on_rows(np.union1d(by_label[spaced(len(by_label), MAX_ROWS)], by_label[-1:]))


def _pictures(s: Solution) -> Iterator[tuple[str, str]]:
    drawings: dict[str, Callable] = {"The solution, with each point's role": geometry.boundary}
    if s.has_row_losses:
        drawings["Each multiplier against its margin"] = curves.slackness
    if s.model.box is not None:
        drawings["Primal values fall and dual values rise"] = curves.weak_duality
    if geometry.has_hulls(s) and s.certificate.ok:
        drawings["The nearest points of the two reduced convex hulls"] = geometry.hulls
    for description, draw in drawings.items():
        figure, image = Figure(SIZE, layout="compressed"), BytesIO()
        draw(s, ax=figure.subplots())
        with warnings.catch_warnings(action="ignore"):  # about letters that the font lacks
            figure.savefig(image, format="png", dpi=110, metadata={"Software": None})
        yield description, base64.b64encode(image.getvalue()).decode()


def _points(result: Result | Proof, lines: Array | None) -> dict[str, Any]:
    """Faulty rows first, and then the support vectors."""
    s, data = result.solution, result.solution.model.training
    faults: dict[int, list[str]] = {}
    for condition in result.kkt.failed:
        for row in condition.rows:
            faults.setdefault(row, []).append(condition.name)
    faults = {row: names for row, names in faults.items() if row < len(data)}
    support = s.support[:MAX_ROWS].tolist() if s.has_row_losses or s.parts else []
    wanted = [*faults, *support, *range(min(len(data), MAX_ROWS))]
    rows = list(dict.fromkeys(wanted))[:MAX_ROWS]
    columns: list[tuple[str, Any]] = [("row", rows) if lines is None else ("line", lines[rows])]
    if faults:
        columns.append(("breaks", ["; ".join(faults.get(row, [])) for row in rows]))
    if is_labelled(s.model):
        labels = data.classes[data.positions] if data.task == "classification" else data.y
        columns.append(("label", labels[rows]))
    if not s.has_row_losses:
        columns.append(("predicted", s.predict(data.X[rows])))
    else:
        signed = ("α − α*", s.beta[rows]) if data.task == "regression" else ("α", s.fit.alpha[rows])
        slack = np.atleast_2d(s.xi if s.model.has_preset else s.fit.xi).sum(axis=0)[rows]
        columns += [("role", s.roles[rows]), ("f(x)", s.fitted[rows]), signed, ("ξ", slack)]
    names = data.names or [f"x{j + 1}" for j in range(MAX_COLUMNS)]
    columns += zip(names, dense(data.X[rows][:, :MAX_COLUMNS]).T)
    cells = [
        [f"{v + 0.0:.6g}" if isinstance(v, float) else v for v in values] for _, values in columns
    ]
    table = Table(list(zip(*cells)), [name for name, _ in columns])
    return {"table": table.html(), "shown": len(rows), "faulty": len(faults)}
