"""Score a predictor on new rows, and save its predictions."""

import csv
from dataclasses import replace
from io import StringIO

import numpy as np

from svmqp.arrays import Array, is_dask
from svmqp.data.dataset import Dataset
from svmqp.data.saving import save
from svmqp.display import Block, Paragraph, Table, describe
from svmqp.errors import InputError, listing
from svmqp.prediction.predictor import Predictor

SHOWN = 20  # predictions
FORMULA = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet runs a cell that starts so


def scored(
    predictor: Predictor, data: Dataset, output: str | None, every_row: Dataset | None = None
) -> tuple[dict[str, object], list[Block]]:
    """The scores as JSON fields and as text.

    `every_row` is the data with any rows that lack a label. Its predictions are written or shown.
    """
    if is_dask(data.X):
        way = "Give one of its files." if every_row else "Give --test FILE."
        raise InputError(f"Predictions need a single file, not a folder. {way}")
    if data.lines is None and predictor.names not in (None, (*data.features,)):  # a built-in set
        raise InputError(
            f"The columns of {data.name} are not the model's: {listing(predictor.names or ())}."
        )
    predicted = predictor.predict(data.X)
    if predictor.scaling:
        data = replace(data, notes=(*data.notes, predictor.scaling.note))
    score: dict[str, float] = {}
    if predictor.task == "novelty detection":
        score = {"outliers": int((predicted < 0).sum())}
    elif data.y is not None:
        if (data.y.dtype.kind == "U") != (predicted.dtype.kind == "U"):
            raise InputError(
                f"{data.name} has labels of another kind, such as {data.y.tolist()[0]!r}."
            )
        if predictor.task == "regression":
            score = {"rmse": float(np.sqrt(np.mean((predicted - data.y) ** 2)))}
        else:
            correct = int((predicted == data.y).sum())
            score = {"accuracy": correct / len(predicted), "correct": correct}
    words = ", ".join(f"{name} {value:.6g}" for name, value in score.items())
    blocks = [*describe(data), *([Paragraph(f"On these rows: {words}.")] if words else [])]
    fields: dict[str, object] = {"test": {"rows": len(predicted), **score, "notes": data.notes}}
    if every_row and (more := every_row.X.shape[0] - len(predicted)):
        data, predicted = every_row, predictor.predict(every_row.X)
        blocks.append(Paragraph(f"The predictions include the {more:,} that lack only a label."))
    if output is not None:
        save(_as_csv(data, predicted), output)
        blocks.append(Paragraph(f"Wrote {len(predicted):,} predictions to {output}."))
    elif every_row:
        header, rows = _table(data, predicted)
        fields |= {"predictions": predicted, f"{header[0]}s": [number for number, _ in rows]}
        cells = [
            [f"{x:.8g}" if isinstance(x, float) else str(x) for x in row] for row in rows[:SHOWN]
        ]
        rest = Paragraph(f"These are the first {SHOWN}. Give --predictions FILE to write them all.")
        blocks += [Table(cells, header), *[rest] * (len(rows) > SHOWN)]
    return fields, blocks


def origin(predictor: Predictor) -> tuple[dict[str, object], list[Block]]:
    """What a saved model is, and what was proved when it was fitted."""
    lines, c = [predictor.description], predictor.certificate
    if c is not None:
        lines.append(f"Its fit was {'' if c.ok else 'NOT '}certified, at a tolerance of {c.tol:g}.")
    proved = c and {name: getattr(c, name) for name in ("ok", "p", "d", "gap", "tol")}
    fields: dict[str, object] = {"model": predictor.description, "certificate": proved}
    return fields, [Paragraph(line) for line in lines if line]


def _table(data: Dataset, predicted: Array) -> tuple[list[str], list[tuple]]:
    numbers = range(len(predicted)) if data.lines is None else data.lines.tolist()
    return ["row" if data.lines is None else "line", "prediction"], [
        *zip(numbers, predicted.tolist())
    ]


def _as_csv(data: Dataset, predicted: Array) -> str:
    (header, rows), text = _table(data, predicted), StringIO()
    cells = ((n, f"'{x}" if isinstance(x, str) and x.startswith(FORMULA) else x) for n, x in rows)
    csv.writer(text, lineterminator="\n").writerows([header, *cells])
    return text.getvalue()
