"""Excel workbooks."""

import warnings
from dataclasses import replace
from pathlib import Path

import pandas as pd

from svmqp.data.tables import Table, from_text
from svmqp.errors import InputError


def table(path: Path) -> Table:
    """The largest sheet that is not hidden."""
    try:
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, "openpyxl") as file:
            names = [s.title for s in file.book.worksheets if s.sheet_state == "visible"]
            sheets = {n: file.parse(n, header=None, dtype=object, na_filter=False) for n in names}
    except Exception as error:  # a damaged archive can fail anywhere in zipfile or the XML parser
        raise InputError(
            f"The workbook cannot be read ({error}). If it has a password, save it without one."
        ) from None
    if not any(sheet.size for sheet in sheets.values()):
        raise InputError("The workbook's visible sheets are empty.")
    name = max(sheets, key=lambda name: sheets[name].size)
    cells = sheets[name].map(lambda c: " ".join(c.split()) if "\n" in str(c) else str(c))
    found = from_text(cells.to_csv(header=False, index=False, lineterminator="\n"), ",")
    chosen = (f"Read the largest sheet, {name!r}.",) if len(sheets) > 1 else ()
    return replace(found, notes=(*chosen, *found.notes))
