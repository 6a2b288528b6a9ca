"""What each kind of result says about itself."""

from collections import Counter
from fractions import Fraction
from functools import singledispatch
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.certify.certificate import Certificate, Conditions
from svmqp.data.dataset import Dataset
from svmqp.duality.trees import brief
from svmqp.errors import listing, name_rows
from svmqp.kernels.compare import MapTest
from svmqp.kernels.functions import Custom, Linear
from svmqp.models.classifier import Classifier
from svmqp.models.distributed import DistributedSVM
from svmqp.models.model import Model
from svmqp.models.multiclass import Multiclass
from svmqp.models.svr import Regressor
from svmqp.models.variant import PRESETS_OWN, Variant
from svmqp.tasks.derive import Derivation
from svmqp.tasks.distributed import DistributedSolution
from svmqp.tasks.exact import Proof
from svmqp.tasks.path import Path
from svmqp.tasks.examples import Example
from svmqp.tasks.general_solution import ProblemSolution, VariantSolution
from svmqp.tasks.result import Attempt, Result
from svmqp.tasks.several import MulticlassSolution
from svmqp.tasks.solution import Solution
from svmqp.tasks.verify import Verdict
from svmqp.views.blocks import Block, Paragraph, Table, html_of, text_of
from svmqp.views.mathematics import Steps

SHORT_FRACTION = 10**7
MOST_PARTS = 15  # pairs of classes that are listed; failures come first


def as_text(thing: Any, lines: Any = None) -> str:
    return text_of(describe(thing, lines))


def as_html(thing: Any) -> str:
    return html_of(describe(thing))


def point(values: Any, rounded: bool = False) -> str:
    noise = 1e-9 * np.abs(values).max(initial=0) if rounded else 0
    listed = listing(f"{value * (abs(value) > noise) + 0.0:.5g}" for value in values)
    return listed if len(values) == 1 else f"({listed})"


def number(value: Any) -> str:
    """A short fraction as it is, and anything else as a decimal."""
    if not isinstance(value, Fraction):
        return f"{value:.12g}"
    is_short = max(abs(value.numerator), value.denominator) < SHORT_FRACTION
    return str(value) if is_short else f"≈{float(value):.12g}"


@singledispatch
def describe(thing: Any, lines: Any = None) -> list[Block]:
    """`lines` has each row's line number, if rows are to be named as in their file."""
    raise TypeError(f"{type(thing).__name__} has no description")


@describe.register
def _(data: Dataset, lines: Any = None) -> list[Block]:
    rows = f"{data.X.shape[0]:,} rows, " * bool(np.isfinite(data.X.shape[0]))
    size = f"{data.name}: {rows}{data.X.shape[1]:,} features."
    return [Paragraph(" ".join([size, *data.notes]))]


@describe.register
def _(model: Model, lines: Any = None) -> list[Block]:
    words = f"{settings(model)}, on {len(model.sample):,} rows"
    if isinstance(model, Classifier):
        negative, positive = model.classes.tolist()
        words += f"; y = +1 is {positive!r} and y = −1 is {negative!r}"
    return [Paragraph(f"Model: {words}.")]


@describe.register
def _(model: DistributedSVM, lines: Any = None) -> list[Block]:
    return [
        Paragraph(
            f"Model: soft-margin SVM, C = {model.C:g}, on {model.X.numblocks[0]:,} blocks of rows."
        )
    ]


@describe.register
def _(variant: Variant, lines: Any = None) -> list[Block]:
    added = [f"constraint {c.label or brief(c)}" for c in variant.constraints]
    added += [f"penalty {brief(term)}" for term in variant.penalties]
    return [*describe(variant.base), Paragraph(f"Added: {listing(added)}.")]


@describe.register
def _(problem: cp.Problem, lines: Any = None) -> list[Block]:
    return [
        Paragraph(f"Model: a CVXPY problem in {listing(v.name() for v in problem.variables())}.")
    ]


@describe.register
def _(model: Multiclass, lines: Any = None) -> list[Block]:
    scheme = {"ovo": "one-vs-one", "ovr": "one-vs-rest"}[model.scheme]
    return [Paragraph(f"Model: {settings(model)}, {scheme} over {len(model.classes)} classes.")]


def settings(model: Model | Multiclass) -> str:
    model = next(iter(model.parts.values())) if isinstance(model, Multiclass) else model
    names = {"C": "C", "nu": "ν", "epsilon": "ε"}
    options = [f"{s} = {float(vars(model)[k]):g}" for k, s in names.items() if _is_set(model, k)]
    kernel = model.kernel
    if not isinstance(kernel, Linear):
        values = () if isinstance(kernel, Custom) else vars(kernel).items()
        inside = ", ".join(f"{name}={float(value):g}" for name, value in values)
        options.append(f"kernel {type(kernel).__name__}({inside})".removesuffix("()"))
    return ", ".join([model.title, *options])


def _is_set(model: Model, option: str) -> bool:
    return option in model.__dataclass_fields__


@describe.register
def _(kkt: Conditions, lines: Any = None) -> list[Block]:
    rows = [
        [c.name, c.formula, f"{c.residual:.0e}" if c.residual else "0", _verdict(c, lines)]
        for c in kkt
    ]
    return [Table(rows, ["KKT condition", "says", "residual", "verdict"])]


def _verdict(condition: Any, lines: Any) -> str:
    if condition.ok:
        return "holds"
    return f"FAILS at {name_rows(condition.rows, lines)}" if condition.rows else "FAILS"


@describe.register
def _(certificate: Certificate, lines: Any = None) -> list[Block]:
    return [headline(certificate), _bounds(certificate, ()), *describe(certificate.kkt, lines)]


def headline(certificate: Certificate) -> Paragraph:
    tol = f"{certificate.tol:g}"
    if certificate.ok and not certificate.tol:
        return Paragraph("PROVED: p* = d* and every KKT condition hold exactly.", strong=True)
    if certificate.ok:
        return Paragraph(f"CERTIFIED: p* = d* and every KKT condition hold, to {tol}.", strong=True)
    broken = "; ".join(c.name for c in certificate.kkt.failed) or "the gap"
    return Paragraph(f"NOT CERTIFIED, at a tolerance of {tol}. Broken: {broken}.", strong=True)


def _bounds(c: Certificate, attempts: tuple[Attempt, ...]) -> Table:
    def found(side: str) -> str:
        last_of_each = {a.solver: a for a in attempts if a.problem in (side, "both")}
        return "; then ".join(map(_attempt, last_of_each.values()))

    return Table(
        [
            ["primal p", number(c.p), found("primal")],
            ["dual d", number(c.d), found("dual")],
            ["gap", f"{c.gap:.1e}" if c.gap else "0", "relative; the optimum lies between d and p"],
        ]
    )


def _attempt(attempt: Attempt) -> str:
    if attempt.problem == "both":
        return f"by the {attempt.solver} engine"
    if attempt.raw_error == np.inf:
        return f"{attempt.solver} gave no usable answer ({attempt.status})"
    raw = f"{attempt.raw_error:.0e} off" if attempt.raw_error else "exact"
    return f"by {attempt.solver}, whose raw answer was {raw}" + "; refined" * (attempt.steps > 0)


@describe.register
def _(result: Result, lines: Any = None) -> list[Block]:
    blocks = [*_model_of(result.solution), headline(result)]
    if result.parts:
        blocks.append(_parts(result.solution.model, result.parts, result.solution.parts))
    else:
        blocks.append(_bounds(result, result.attempts))
    blocks += describe(result.kkt, lines) + facts(result.solution)
    return blocks + [Paragraph(note) for note in result.notes]


@describe.register
def _(solution: Solution | ProblemSolution | DistributedSolution, lines: Any = None) -> list[Block]:
    c = solution.certificate
    blocks = [*_model_of(solution), headline(c), _bounds(c, ())]
    return blocks + ([] if c.ok else describe(c.kkt, lines)) + facts(solution)


@describe.register
def _(solution: MulticlassSolution, lines: Any = None) -> list[Block]:
    parts = _parts(solution.model, solution.certificates, solution.parts)
    return [*describe(solution.model), headline(solution.certificate), parts, *facts(solution)]


def _model_of(solution: Any) -> list[Block]:
    return describe(solution.variant if isinstance(solution, VariantSolution) else solution.model)


def _parts(model: Multiclass, certificates: Any, solutions: Any) -> Table:
    listed = sorted(certificates.items(), key=lambda item: item[1].ok)[:MOST_PARTS]
    rows: list[list[Any]] = [
        [model.name(key), f"{c.p:.10g}", f"{c.d:.10g}", f"{c.gap:.0e}" if c.gap else "0"]
        + [len(solutions[key].support), "holds" if c.ok else "FAILS"]
        for key, c in listed
    ]
    more = [[f"and {len(certificates) - MOST_PARTS} more"]] * (len(certificates) > MOST_PARTS)
    return Table(rows + more, ["classes", "primal p", "dual d", "gap", "support", "verdict"])


@singledispatch
def facts(solution: Any) -> list[Block]:
    """The solution itself, without its certificate."""
    count = f"{len(solution.support):,} of {len(solution.model.sample):,}"
    return [Paragraph(f"{count} rows are support vectors of at least one part.")]


@facts.register
def _(s: Solution) -> list[Block]:
    low, high = s.b_interval
    rows = [] if s.w is None else [["w", point(s.w, rounded=isinstance(s, VariantSolution))]]
    rows.append(
        [
            "b",
            f"{s.b:.8g}"
            + (f", from [{low:.6g}, {high:.6g}]" if low < high and s.certificate.ok else ""),
        ]
    )
    symbols = {"rho": "ρ", "epsilon": "ε"}
    rows += [[symbols[k], f"{v:.8g}"] for k, v in s.model.widths(s.answer.offsets).items()]
    if isinstance(s.model, Classifier) and "on margin" in s.model.roles(np.zeros(1, int), s.fitted):
        rows.append(["margin width", f"{s.margin_width:.6g}"])
    if isinstance(s.model, Regressor):
        rows.append(["RMS error", f"{np.sqrt(np.mean((s.fitted - s.model.y) ** 2)):.6g}"])
    free = f", {len(s.free):,} of them free (0 < α < C)" * bool(len(s.free))
    rows.append(["support vectors", f"{len(s.support):,}{free}"])
    roles = Counter(s.roles.tolist()).most_common()
    rows.append(["rows", ", ".join(f"{count:,} {role}" for role, count in roles)])
    if isinstance(s, VariantSolution):
        rows += [
            [f"price of {k}", point(np.ravel(v), rounded=True)]
            for k, v in s.multipliers.items()
            if k not in PRESETS_OWN
        ]
    return [Table(rows), *map(Paragraph, s.notes)]


@facts.register
def _(s: DistributedSolution) -> list[Block]:
    work = f"{s.passes} passes over {s.rows:,} rows; {s.rows_gathered:,} gathered, {s.bytes_moved / 1e6:.3g} MB moved"
    return [Table([["w", point(s.w)], ["b", f"{s.b:.8g}"], ["work", work]])]


@facts.register
def _(s: ProblemSolution) -> list[Block]:
    named = [*s.values.items(), *((f"price of {k}", v) for k, v in s.multipliers.items())]
    return [
        Table([[name, point(np.ravel(value), rounded=True)] for name, value in named[:MOST_PARTS]])
    ]


@describe.register
def _(proof: Proof, lines: Any = None) -> list[Block]:
    def listed(values: Any) -> str:
        flat = np.array(values, dtype=object).ravel()
        shown = list(map(number, flat[:MOST_PARTS]))
        fits = len(flat) <= MOST_PARTS and len(", ".join(shown)) < 80
        return f"({', '.join(shown) if fits else listing(f'{float(x):.5g}' for x in flat)})"

    low, high = proof.b_interval
    rows = [
        ["p* = d*", number(proof.objective)],
        *([] if proof.w is None else [["w", listed(proof.w)]]),
    ]
    rows.append(["b", number(proof.b) + f", from [{number(low)}, {number(high)}]" * (low < high)])
    rows += [["ξ", listed(proof.xi)], ["α", listed(proof.alpha)]]
    rows.append(
        ["α is unique", ""]
        if proof.alpha_unique
        else ["another optimal α", listed(proof.other_alpha)]
    )
    return [
        *describe(proof.solution.model),
        headline(proof),
        Table(rows),
        *describe(proof.kkt, lines),
    ]


@describe.register
def _(path: Path, lines: Any = None) -> list[Block]:
    start = path.hard_margin_from
    end = (
        "The classes never separate."
        if start is None
        else f"The hard margin begins at C = {start:.6g}."
    )
    if path.resolved_to < np.inf:
        end = f"Past C = {path.resolved_to:.3g}, rounding hides any further ones."
    rows = [[f"{e.C:.6g}", e.row, e.before, e.after] for e in path.events[:MOST_PARTS]]
    more = [["…"]] * (len(path.events) > MOST_PARTS)
    words = (
        f"The path on {len(path.model.y):,} rows has {len(path.breakpoints):,} breakpoints. {end}"
    )
    return [Paragraph(words), *([Table(rows + more, ["C", "row", "from", "to"])] if rows else [])]


@describe.register
def _(derivation: Derivation, lines: Any = None) -> list[Block]:
    return [Steps(derivation.steps)]


@describe.register
def _(verdict: Verdict, lines: Any = None) -> list[Block]:
    blocks: list[Block] = [Paragraph(f"{verdict.status.upper()}: {verdict.reason}", strong=True)]
    if verdict.counterexample is not None:
        blocks += describe(verdict.counterexample)
    return [*blocks, Paragraph(verdict.tried)]


@describe.register
def _(example: Example, lines: Any = None) -> list[Block]:
    columns = [example.X, example.y, *(a for a in example.extra if example.is_per_row(a))]
    rows = [
        [point(cell) if np.ndim(cell) else f"{cell:g}" for cell in row] for row in zip(*columns)
    ]
    header = ["x", "y", *(f"extra {k + 1}" for k in range(len(columns) - 2))]
    return [Paragraph(f"Counterexample, with C = {example.C:g}:"), Table(rows, header)]


@describe.register
def _(test: MapTest, lines: Any = None) -> list[Block]:
    if test.ok:
        return [Paragraph("HOLDS: φ(x)·φ(z) = k(x, z) at every pair of points tried.", strong=True)]
    values = [["k(x, z)", f"{test.kernel_value:.10g}"], ["φ(x)·φ(z)", f"{test.map_value:.10g}"]]
    table = Table([["x", point(test.x)], ["z", point(test.z)], *values])
    return [Paragraph("FAILS: the map does not give this kernel.", strong=True), table]
