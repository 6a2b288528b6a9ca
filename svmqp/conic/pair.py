"""Solve a model's primal and its derived dual, and certify the pair."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from svmqp.arrays import EXACT, ratio
from svmqp.certify.certificate import SLATER, Certificate
from svmqp.certify.conic import certify
from svmqp.certify.pair import Pair
from svmqp.conic import solvers
from svmqp.conic.diagnosis import explain_no_optimum, slater_words
from svmqp.conic.forms import Forms, Values
from svmqp.conic.functions import trained_functions
from svmqp.conic.standard import Round, rounds
from svmqp.conic.standard.face import vertex
from svmqp.duality.expressions import Measure
from svmqp.models import Model
from svmqp.results import Attempt, Result, Solution, from_named, result_of

SECOND_OPINIONS = 2  # rounds that go to a better answer, once there is one that is certified
ONE_POINT = "Only one of the primal's own point and the one recovered from the dual is certified."


@dataclass(frozen=True)
class Judged:
    """Every variable and multiplier, and their certificate."""

    values: Values
    certificate: Certificate

    @classmethod
    def of(cls, forms: Forms, values: Values, tol: float) -> "Judged":
        return cls(values, certify(forms.d, values, tol, forms))

    @property
    def ok(self) -> bool:
        return self.certificate.ok

    @property
    def shortfall(self) -> tuple[bool, int, list[float]]:
        """What to sort by. Of two that fail, the one that proves more bounds is the better."""
        c = self.certificate
        errors = sorted([c.error, *(row.residual for row in c.kkt)], reverse=True)
        return not c.ok, int(np.isinf([c.p, c.d]).sum()), errors

    def cancels(self, forms: Forms) -> bool:
        """Whether its terms are so large that the objective is known only to their rounding."""
        return Pair(forms.d, Measure.at(self.values), self.certificate.tol).objective_cancels

    def solution(self, model: Model, method: str) -> Solution:
        d = model.dualised
        values, multipliers = (
            {d.label(s): self.values[s] for s in kind if d.label(s) not in d.statement.auxiliary}
            for kind in (d.variables, d.multipliers)
        )
        trained = trained_functions(model, self.values, values)
        return from_named(model, values, multipliers, trained, self.certificate, method)


def solve_pair(
    model: Model, tol: float, solver: str | None = None, both: bool = True
) -> tuple[Result, Values]:
    """Solve the dual, and recover the primal point from it.

    The primal is solved too, for a point of its own, if `both` are wanted or that one fails.
    """
    forms = Forms(model.dualised)
    forms.require_small()
    search = Search(forms, tol, solvers.solvers_for(forms.d.is_quadratic, solver, "clarabel")[0])
    tried = [*search.by_dual()]
    pair = [_best(tried)]
    if both or not pair[0].ok:
        pair.insert(0, _best([*search.by_primal(pair if pair[0].ok else tried)]))
    # The verdict is on the primal's own point, and the solution is the recovered one, if they hold.
    own, found = (next((j for j in each if j.ok), _best(pair)) for each in (pair, pair[::-1]))
    if own.ok and (own.cancels(forms) or found.cancels(forms)):
        own = found = search.nearer(found) or own
    c = own.certificate
    notes = [ONE_POINT] * (c.ok and not all(judged.ok for judged in pair))
    notes += [slater_words(forms)] if any(row.name == SLATER for row in c.kkt) else []
    solution = found.solution(model, "derived dual")
    return result_of(solution, c, [*search.attempts(c)], notes), found.values


def _best(tried: list[Judged]) -> Judged:
    return min(tried, key=lambda judged: judged.shortfall)


@dataclass
class Search:
    """The rounds of solving each side, which go on until one is certified."""

    forms: Forms
    tol: float
    solver: str
    runs: dict[str, list[Round]] = field(default_factory=lambda: {"primal": [], "dual": []})

    def by_dual(self) -> Iterator[Judged]:
        """Unless an answer is beyond doubt, a proof that there is no optimum is sought too."""
        forms, certified, is_settled = self.forms, 0, False
        for found in self._rounds("dual"):
            if not is_settled and not found.status.startswith("optimal"):  # it may be soon found
                explain_no_optimum(forms)
                is_settled = True
            for at in found.points():
                values = forms.dual_values(at.x) | forms.recovered(at)
                yield (judged := Judged.of(forms, values, self.tol))
                if judged.ok:
                    break
            is_settled |= judged.ok and found.is_beyond_doubt
            certified += judged.ok
            if judged.ok and (found.error <= EXACT or certified >= SECOND_OPINIONS):
                break
        if not is_settled:
            explain_no_optimum(forms)

    def by_primal(self, duals: list[Judged]) -> Iterator[Judged]:
        """Each of the primal's own points, with each of these multipliers."""
        for number, found in enumerate(self._rounds("primal"), 1):
            for at in found.points():
                for dual in duals:
                    values = dual.values | self.forms.primal_values(at.x)
                    yield (judged := Judged.of(self.forms, values, self.tol))
                    if judged.ok:
                        return
            if duals[0].ok and number >= SECOND_OPINIONS:
                return

    def nearer(self, far: Judged) -> Judged | None:
        """If the optima reach to infinity, a solver drifts out along them. A vertex lies nearer."""
        program = self.forms.primal.program
        for x in (vertex(program, found.point) for found in islice(self._rounds("primal"), 1)):
            judged = Judged.of(self.forms, far.values | self.forms.primal_values(x), self.tol)
            if judged.ok and not judged.cancels(self.forms):
                return judged
        return None

    def _rounds(self, side: str) -> Iterator[Round]:
        for found in rounds(getattr(self.forms, side).program, self.solver):
            self.runs[side].append(found)
            yield found

    def attempts(self, c: Certificate) -> Iterator[Attempt]:
        for side, runs in self.runs.items():
            for found in runs:
                value = getattr(self.forms, side).objective(found.raw)
                error = float(ratio(abs(value - c.p), max(abs(value), abs(c.p))))
                error = error if c.ok else np.nan
                is_ok = c.ok and (found.error <= c.tol or error <= c.tol)
                yield Attempt(side, self.solver, found.status, error, found.steps, is_ok)
