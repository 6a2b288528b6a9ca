"""What a judgement consists of: two bounds on the optimum, and the KKT conditions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.display import Block, Displayed, Paragraph, Table, number
from svmqp.errors import name_rows

TOLERANCE = 1e-8  # half of float64's digits, which polishing reaches with room to spare
CONIC_TOLERANCE = 1e-6  # for curved problems, where polishing may not converge, and for audits
ROUNDED_GAP = 16 * EPS  # what summing the objectives leaves between two equal values
BELOW_ZERO = 1e-11  # only rounding puts p below d; any more, and the arithmetic is suspect
SLATER = "Slater's condition"  # these two rows are in a table only if they fail
DUAL_SLATER = "Slater's condition: dual"
ORDER = ("primal", "dual", "stationarity", "subgradient", "complementary", "Slater's")
WORST_ROWS = 5
MINOR_SHARE = 1e-3  # a row that adds less than this share of the worst row's term is not named


@dataclass(frozen=True)
class Condition:
    """One KKT condition. If it fails, `rows` holds the worst offenders, worst first."""

    name: str
    formula: str
    residual: float
    ok: bool
    rows: tuple[int, ...] = ()

    def cells(self, lines: Array | None) -> list[str]:
        verdict = f"FAILS at {name_rows(self.rows, lines)}" if self.rows else "FAILS"
        residual = f"{self.residual:.0e}" if self.residual else "0"
        return [self.name, self.formula, residual, "holds" if self.ok else verdict]


class Conditions(Displayed, tuple[Condition, ...]):
    """The KKT table, indexed by position or by name."""

    def __getitem__(self, key: Any) -> Condition:  # type: ignore[override]
        if isinstance(key, str):
            return {condition.name: condition for condition in self}[key]
        return super().__getitem__(key)

    @property
    def failed(self) -> tuple[Condition, ...]:
        return tuple(condition for condition in self if not condition.ok)

    def _describe(self, lines: Array | None = None) -> list[Block]:
        header = ["KKT condition", "says", "residual", "verdict"]
        return [Table([condition.cells(lines) for condition in self], header)]


@dataclass(frozen=True, repr=False)
class Certificate(Displayed):
    """Two bounds on the optimum, and the KKT conditions, all recomputed from the data.

    Attributes
    ----------
    p, d : float
        The primal and the dual objective. For a minimisation, d ≤ d* ≤ p* ≤ p. One that
        comes from no feasible point bounds nothing, and is infinite.
    gap : float
        (p − d) / max(|p|, |d|), leaving out any constant term of the objective.
    kkt : sequence of Condition
        Each has a `name`, `formula`, `residual`, `ok` and, if it fails, its worst `rows`. The
        table is indexed by position or by name, and `kkt.failed` lists the failures.
    tol : float
        The largest gap and residual that count as 0.

    Examples
    --------
    >>> import svmqp
    >>> certificate = svmqp.solve(svmqp.c_svm([0, 2], [-1, 1])).certificate
    >>> certificate.ok, certificate.p, certificate.kkt["stationarity: b"].formula
    (True, 0.5, 'Σαᵢyᵢ = 0')
    """

    p: float
    d: float
    gap: float
    kkt: Conditions
    tol: float

    @property
    def ok(self) -> bool:
        """Whether the gap and every residual are within the tolerance."""
        return abs(self.gap) <= self.tol and all(condition.ok for condition in self.kkt)

    @property
    def error(self) -> float:
        """The smallest tolerance at which this would hold."""
        gap = 0 if self.gap == np.inf and self.kkt.failed else self.gap  # it follows from those
        errors = [abs(gap), *(condition.residual for condition in self.kkt)]
        return float(np.nan_to_num(errors, nan=np.inf, posinf=np.inf).max())

    def _describe(self, lines: Array | None = None) -> list[Block]:
        return [headline(self), bounds(self), *self.kkt._describe(lines)]


def headline(c: Certificate) -> Paragraph:
    if c.ok and not c.tol:
        return Paragraph("PROVED: p* = d* and every KKT condition hold exactly.", strong=True)
    if c.ok:
        return Paragraph(f"CERTIFIED: p* = d* and every KKT condition hold, to {c.tol:g}.", True)
    broken = "; ".join(condition.name for condition in c.kkt.failed) or "the gap"
    return Paragraph(f"NOT CERTIFIED, at a tolerance of {c.tol:g}. Broken: {broken}.", strong=True)


def bounds(c: Certificate, primal_source: str = "", dual_source: str = "") -> Table:
    rows = [["primal p", number(c.p), primal_source], ["dual d", number(c.d), dual_source]]
    gap = ["gap", f"{c.gap:.1e}" if c.gap else "0", _proved(c)]
    return Table([*rows, gap])


def _proved(c: Certificate) -> str:
    if np.inf in (abs(c.p), abs(c.d)):
        bound = [name for name, value in (("p", c.p), ("d", c.d)) if abs(value) != np.inf]
        return f"only {bound[0]} is a bound on the optimum" if bound else "no bound is proved"
    return "relative; the optimum lies between d and p"


def summed(certificates: Sequence[Certificate]) -> Certificate:
    """The certificate of independent problems added together, with the worst of each residual."""
    if len(certificates) == 1:
        return certificates[0]
    p, d = sum(c.p for c in certificates), sum(c.d for c in certificates)
    gap = max((c.gap for c in certificates), key=abs) if relative_gap(p, d) else 0.0
    worst: dict[str, Condition] = {}
    for row in (row for certificate in certificates for row in certificate.kkt):
        worst[row.name] = max(worst.get(row.name, row), row, key=lambda c: (not c.ok, c.residual))
    return Certificate(p, d, gap, Conditions(worst.values()), max(c.tol for c in certificates))


def relative_gap(p: float, d: float, rounding: float = 0.0) -> float:
    """(p − d) / max(|p|, |d|), or 0 if they differ only by rounding."""
    return float(relative_gaps(np.float64(p), d, rounding))


def relative_gaps(p: Any, d: Any, rounding: float) -> Array:
    """The same for arrays of them."""
    with np.errstate(all="ignore"):
        size, excess = np.maximum(abs(p), abs(d)), p - d
        within = (-BELOW_ZERO * size - rounding <= excess) & (
            excess <= ROUNDED_GAP * size + rounding
        )
        return np.where(np.isfinite(excess), np.where(within, 0.0, excess / size), np.inf)


def in_order(rows: Sequence[Condition]) -> list[Condition]:
    return sorted(rows, key=lambda row: ORDER.index(row.name.replace(":", " ").split()[0]))


def judged(
    name: str,
    formula: str,
    residual: float,
    tol: float,
    terms: Array | None = None,
    rows: Callable[[Array], Array] | None = None,
) -> Condition:
    """A verdict on `residual`, to which each variable adds its entry in `terms`."""
    if residual <= tol or terms is None:
        return Condition(name, formula, max(float(residual), 0.0), bool(residual <= tol))
    worst = np.argsort(-terms, kind="stable")[:WORST_ROWS]
    worst = worst[terms[worst] >= MINOR_SHARE * terms[worst[0]]]
    named = worst if rows is None else rows(worst)
    return Condition(name, formula, float(residual), False, tuple(dict.fromkeys(named.tolist())))
