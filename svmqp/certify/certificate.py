"""What a judgement consists of: two bounds on the optimum, and the KKT conditions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.display import Displayed

TOLERANCE = 1e-8  # half of float64's digits, which refinement reaches with room to spare
AUDIT_TOLERANCE = 1e-6  # what a good general solver reaches without refinement
BELOW_ZERO = 1e-11  # only rounding puts p below d; any more, and the arithmetic is suspect
WORST_ROWS = 5


@dataclass(frozen=True)
class Condition:
    """One KKT condition. If it fails, `rows` holds the worst offenders, worst first."""

    name: str
    formula: str
    residual: float
    ok: bool
    rows: tuple[int, ...] = ()


class Conditions(Displayed, tuple[Condition, ...]):
    """The KKT table, indexed by position or by name."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return {condition.name: condition for condition in self}[key]
        return super().__getitem__(key)

    @property
    def failed(self) -> tuple[Condition, ...]:
        return tuple(condition for condition in self if not condition.ok)


@dataclass(frozen=True, repr=False)
class Certificate(Displayed):
    """d ≤ d* ≤ p* ≤ p, where p and d were recomputed from the data."""

    p: float
    d: float
    gap: float
    kkt: Conditions
    tol: float

    @property
    def ok(self) -> bool:
        return abs(self.gap) <= self.tol and not self.kkt.failed

    @property
    def error(self) -> float:
        """The smallest tolerance at which this would hold."""
        return float(
            np.nan_to_num(
                [abs(self.gap), *(c.residual for c in self.kkt)], nan=np.inf, posinf=np.inf
            ).max()
        )


def relative_gap(p: float, d: float, rounding: float = 0.0) -> float:
    """(p − d) / max(|p|, |d|), or 0 if they differ only by rounding."""
    size = max(abs(p), abs(d))
    if not np.isfinite(p - d):
        return np.inf
    within = -BELOW_ZERO * size - rounding <= p - d <= 16 * EPS * size + rounding
    return 0.0 if within else (p - d) / size


def judged(
    name: str, formula: str, residual: Any, tol: float, terms: Array | None = None, rows: Any = None
) -> Condition:
    """A verdict on `residual`, to which each variable adds its entry in `terms`."""
    if residual <= tol or terms is None:
        return Condition(name, formula, max(float(residual), 0.0), bool(residual <= tol))
    worst = np.argsort(-terms, kind="stable")[:WORST_ROWS]
    worst = worst[terms[worst] >= terms[worst[0]] / 1000]
    named = worst if rows is None else rows(worst)
    return Condition(name, formula, float(residual), False, tuple(dict.fromkeys(named.tolist())))
