"""The same model at other values of C, or of ν if it has no C."""

import time
from contextlib import suppress

import numpy as np

from svmqp.api.solve import solve
from svmqp.errors import SvmqpError
from svmqp.results import Solution

VALUES = 25
SECONDS = 8  # on large data, the values farthest from the model's own are left out


def sweep(solution: Solution) -> tuple[str, dict[float, Solution], float]:
    """The setting's symbol, a certified solution for each value, and the model's own value."""
    settings = (solution.box_fit if solution.has_fit else solution.model).preset.settings
    setting = "C" if "C" in settings else "nu"
    own = float(settings[setting])
    if setting == "nu":
        values = np.arange(1, VALUES) / VALUES
    elif own == np.inf:  # the soft margin becomes the hard one where C passes the largest α
        largest = max(part.alpha.max() for part in [*solution.parts.values()] or [solution])
        values = 2 * largest * np.logspace(-3, 0, VALUES - 1)
    else:
        values = own * np.logspace(-3, 3, VALUES)
    others = {float(f"{value:.3g}") for value in values if not np.isclose(value, own)}
    found, deadline = {own: solution}, time.monotonic() + SECONDS
    for value in sorted(others, key=lambda value: abs(np.log(value / min(own, values.max())))):
        if time.monotonic() > deadline:
            break
        with suppress(SvmqpError):  # such as a ν that is infeasible
            found[value] = solve(solution.model.rebuilt(**{setting: value}))
    return {"nu": "ν"}.get(setting, setting), dict(sorted(found.items())), own
