"""What `check` and `audit` return."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from svmqp.arrays import Array
from svmqp.certify.certificate import Certificate, bounds, headline, summed
from svmqp.display import Block, Paragraph, describe
from svmqp.models import Model
from svmqp.results.assemble import from_centred, from_parts
from svmqp.results.parts import Parts
from svmqp.results.solution import Solution, facts, parts_table


@dataclass(frozen=True)
class Attempt:
    """One solver's run on one problem."""

    problem: str  # "primal", "dual", or "both" for an engine
    solver: str
    status: str  # the solver's own claim
    raw_error: float  # how far the value of its unpolished answer is from the optimum, relatively
    steps: int  # of polishing
    ok: bool  # whether the answer was then certified

    @property
    def words(self) -> str:
        if self.problem == "both":
            return f"by the {self.solver} engine"
        if self.raw_error == np.inf:
            return f"{self.solver} gave no usable answer ({self.status})"
        if np.isnan(self.raw_error):  # the optimum is not known
            return f"by {self.solver}"
        raw = f"{self.raw_error:.0e} off" if self.raw_error else "exact"
        return f"by {self.solver}, whose raw answer was {raw}" + "; polished" * (self.steps > 0)


@dataclass(frozen=True, repr=False)
class Result(Certificate):
    """A certificate, with the solution that it is about and how that was found.

    Attributes
    ----------
    ok, p, d, gap, kkt, tol
        As in `Certificate`. With several classes, p and d are sums over the parts.
    solution : Solution
        The answer that was judged.
    attempts : tuple of Attempt
        Each run of a solver, with its own `status` and the `raw_error` of its answer.
    notes : tuple of str
        Anything else that the reader should know.
    parts : mapping
        With more than two classes, a result for each of the model's parts.

    Examples
    --------
    >>> import svmqp
    >>> result = svmqp.check(svmqp.c_svm([0, 2], [-1, 1]), solver="osqp")
    >>> result.ok, result.p, result.d, result.solvers
    (True, 0.5, 0.5, ('osqp',))
    """

    solution: Solution
    attempts: tuple[Attempt, ...] = ()
    notes: tuple[str, ...] = ()
    parts: Mapping[Hashable, "Result"] = field(default_factory=dict)

    @property
    def solvers(self) -> tuple[str, ...]:
        """The names of the solvers that ran."""
        return tuple(dict.fromkeys(attempt.solver for attempt in self.attempts))

    def _describe(self, lines: Array | None = None) -> list[Block]:
        def source(side: str) -> str:
            last_of_each = {a.solver: a for a in self.attempts if a.problem in (side, "both")}
            return "; then ".join(attempt.words for attempt in last_of_each.values())

        s, sources = self.solution, (source("primal"), source("dual"))
        table = parts_table(s, self.parts) if self.parts else bounds(self, *sources)
        blocks = [*describe(s.model), headline(self), table, *describe(self.kkt, lines), *facts(s)]
        return blocks + [Paragraph(note) for note in self.notes]


def result_of(
    solution: Solution,
    certificate: Certificate | None = None,
    attempts: Sequence[Attempt] = (),
    notes: Sequence[str] = (),
) -> Result:
    """A result with the solution's own certificate, unless another is given."""
    c = certificate or solution.certificate
    return Result(c.p, c.d, c.gap, c.kkt, c.tol, solution, tuple(attempts), tuple(notes))


def uncentred(model: Model, result: Result) -> Result:
    """The model's result, from that of `model.centred()`."""
    note = "Solved and judged on centred data, whose b is the score at the centre."
    solution = from_centred(model, result.solution)
    return replace(result, solution=solution, notes=(*result.notes, note))


def joined(model: Model, results: Sequence[Result]) -> Result:
    """The model's result, from one for each of its subproblems."""
    if not model.parts:
        return results[0]
    attempts = [attempt for result in results for attempt in result.attempts]
    notes = dict.fromkeys(note for result in results for note in result.notes)
    solution = from_parts(Parts(model, {k: r.solution for k, r in enumerate(results)}, []))
    result = result_of(solution, summed(results), attempts, [*notes])
    return replace(result, parts=dict(zip(model.parts, results)))
