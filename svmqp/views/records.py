"""Results as plain dictionaries, for JSON."""

from dataclasses import asdict
from fractions import Fraction
from typing import Any

import numpy as np

from svmqp.arrays import Array
from svmqp.box.rational import rational
from svmqp.models import part_name
from svmqp.results import Proof, Result, result_of

SHOWN = ("classes", "w", "b", "b_interval", "rho", "epsilon", "rows", "passes", "bytes_moved")


def record(result: Result | Proof, lines: Array | None = None) -> dict[str, Any]:
    solution = result.solution
    fields = {name: getattr(result, name) for name in ("ok", "p", "d", "gap", "tol")}
    fields["kkt"] = [
        asdict(c) | ({} if lines is None else {"lines": [lines[row] for row in c.rows]})
        for c in result.kkt
    ]
    if isinstance(result, Proof):
        names = ("objective", "w", "b", "b_interval", "xi", "alpha", "alpha_unique", "other_alpha")
        fields |= {"p": float(result.p), "d": float(result.d)}
        fields["exact"] = {name: getattr(result, name) for name in names}
    elif result.attempts:
        fields |= {"solvers": result.solvers, "attempts": [*map(asdict, result.attempts)]}
    if solution.parts:
        parts = getattr(result, "parts", {}) or {k: result_of(s) for k, s in solution.parts.items()}
        fields["parts"] = {part_name(key): record(part, lines) for key, part in parts.items()}
    for name in SHOWN:
        if (value := getattr(solution, name, None)) is not None:
            fields[name] = value
    if solution.has_row_losses or solution.parts:
        fields["support_vectors"] = len(solution.support)
    fields["notes"] = [*getattr(result, "notes", ()), *solution.notes]
    return fields


def jsonable(value: object) -> object:
    """Python's own types, with None for the infinities that JSON lacks."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Fraction):
        return str(rational(value))  # Python itself refuses to print over 4,300 digits
    if isinstance(value, dict):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
