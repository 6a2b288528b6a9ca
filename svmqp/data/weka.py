"""ARFF, the format of Weka and OpenML."""

import re

import arff
import pandas as pd

from svmqp.data.tables import Table
from svmqp.errors import InputError

RELATION = re.compile(r"\s*(%.*\n\s*)*+@relation\s", re.IGNORECASE)
TYPE = r"""(?im)^([ \t]*@attribute[ \t]+(?:'[^'\n]*'|"[^"\n]*"|[^\s{]+)[ \t]+)"""


def looks_like(text: str) -> bool:
    return RELATION.match(text) is not None


def table(text: str) -> Table:
    # Weka reads an integer as any number, but the library would cut it short, and knows no dates.
    text = re.sub(TYPE + r"(integer|real)\b.*", r"\1numeric", text)
    text = re.sub(TYPE + r"date\b.*", r"\1string", text)
    lines = [line.strip() for line in text.split("\n")]
    try:
        parsed = arff.loads("\n".join(re.sub(r"^(@\w+)\t", r"\1 ", line) for line in lines))
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"This is not valid ARFF: {error}") from None
    numbers = [n for n, line in enumerate(lines, 1) if line and not line.startswith("%")]
    kinds, rows = dict(parsed["attributes"]), parsed["data"]
    cells = pd.DataFrame(rows, numbers[len(numbers) - len(rows) :], [*kinds])
    return Table(cells, nominal={name for name, kind in kinds.items() if isinstance(kind, list)})
