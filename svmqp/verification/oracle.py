"""An example's certified optimum, against which a claim is judged."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmqp.arrays import EXACT, ratio
from svmqp.conic.forms import Forms, Values
from svmqp.conic.pair import Judged
from svmqp.conic.standard import Round, best_round
from svmqp.conic.standard.face import vertex
from svmqp.duality.expressions import Call, Form, Measure, Relation
from svmqp.duality.trees import minimises
from svmqp.engines.options import SolverOptions
from svmqp.engines.table import best_result
from svmqp.errors import InfeasibleError, NotCertifiedError, NotSeparableError, UnboundedError
from svmqp.models import Model
from svmqp.results import Solution, from_answer
from svmqp.verification.outcomes import Undecided

FAINT = 1e-10  # of the objective. Rounding then leaves six digits, or fewer.
FAMILY = 3  # like constraints, from which on they are taken to come from a loop


@dataclass
class Oracle:
    """An example's certified optimum. It is ±∞ if the primal is infeasible or unbounded."""

    model: Model
    value: float
    _solution: Solution | None = None

    @classmethod
    def of(cls, model: Model) -> "Oracle":
        try:
            options = SolverOptions(model.default_tol / 10, may_compile=False)
            solution = best_result(model, options).solution
        except (InfeasibleError, NotSeparableError, UnboundedError) as error:
            is_high = minimises(model.primal) != isinstance(error, UnboundedError)
            return cls(model, np.inf if is_high else -np.inf)
        except NotCertifiedError:
            solution = None
        if solution is None or not solution.certificate.ok:
            raise Undecided("the primal could not be certified")
        return cls(model, solution.certificate.p, solution)

    @property
    def solution(self) -> Solution:
        if self._solution is None:
            raise Undecided("the primal has no optimum")
        return self._solution

    @cached_property
    def forms(self) -> Forms:
        return Forms(self.model.dualised)

    @cached_property
    def primal_round(self) -> Round:
        return best_round(self.forms.primal.program)

    @cached_property
    def _at(self) -> Measure:
        """At the optimum. A preset's engine may work without some of the primal's variables."""
        d, named = self.model.dualised, self.solution.values
        if all(d.label(symbol) in named for symbol in d.variables):
            return Measure.at({s: np.asarray(named[d.label(s)]) for s in d.variables})
        return Measure.at(self.forms.primal_values(self.primal_round.point.x))

    @cached_property
    def parts(self) -> tuple[float, float]:
        """The optimum as the objective's constant and the rest, which the constant cannot hide."""
        if self.model.box is not None or self.model.parts or not self.model.dualised.constant:
            return 0.0, self.value
        d = self.model.dualised
        sign = -1 if d.primal.negated else 1
        return sign * d.constant, sign * float(self._at.value(d.varying))

    @property
    def is_faint(self) -> bool:
        """Whether some variable counts for so little that rounding may have decided its value."""
        if self.model.box is not None or self.model.parts:
            return False
        program, at = self.forms.primal.program, self.primal_round.point
        worth = self.forms.primal_values(np.abs(at.x) * program.magnitudes(at)[0])
        return any(0 < v.sum() < FAINT * program.objective_size(at.x) for v in worth.values())

    def shares(self) -> dict[str, float]:
        """For each kind of term, its share of the objective."""
        sizes = dict[str, float]()
        for term in () if self.model.parts else self.model.dualised.varying.terms:
            kind = term.leaf.atom.name if isinstance(term.leaf, Call) else "linear"
            sizes[kind] = sizes.get(kind, 0) + float(self._at.shallow_size(Form((term,), ())))
        return {kind: float(ratio(size, sum(sizes.values()))) for kind, size in sizes.items()}

    def binding(self) -> dict[Hashable, tuple[int, str]]:
        """For each constraint, 2 if it has a multiplier, 1 if it is just met, or 0, and its name.

        The constraints of a loop over the rows count as one, since their number varies.
        """
        multipliers, found = self.solution.multipliers, dict[Hashable, tuple[int, str]]()
        if self.model.parts:
            return found
        if self.model.box is not None:
            labels = (constraint.label for constraint in self.model.primal.constraints)
            return {name: (2 * bool(np.any(multipliers[name])), name) for name in labels}
        d, seen = self.model.dualised, Counter[tuple]()
        counts = Counter(map(_likeness, d.constraints.values()))
        for symbol, relation in d.constraints.items():
            name, like, excess = d.label(symbol), _likeness(relation), relation.excess
            if name in d.statement.auxiliary:
                continue
            seen[like] += 1
            key = like if counts[like] >= FAMILY else relation.source.label or (like, seen[like])
            is_met = np.any(np.abs(self._at.value(excess)) <= EXACT * self._at.size(excess))
            level, first = found.get(key, (0, name))
            found[key] = max(level, 2 if np.any(multipliers[name]) else int(is_met)), first
        return found

    def with_other_multipliers(self) -> Solution | None:
        """If the multipliers are not unique, a solution with those of the other kind.

        A preset's engine gives a vertex of the optimal set, and a conic solver a point inside it.
        A claim must hold for both, so that its verdict does not depend on which one ran.
        """
        if self.model.parts or (found := best_round(self.forms.dual.program)).error > EXACT:
            return None
        s, forms = self.solution, self.forms
        if self.model.box is not None:
            other = self._with_alpha(forms.dual_values(found.point.x))
        else:
            values = forms.dual_values(vertex(forms.dual.program, found.point))
            judged = Judged.of(forms, values | dict(self._at.values), s.certificate.tol)
            other = judged.solution(self.model, s.method)
        if other is None or other.certificate.error > EXACT:
            return None
        pairs = ((s.multipliers[name], new) for name, new in other.multipliers.items())
        return other if any(np.any((old == 0) != (new == 0)) for old, new in pairs) else None

    def _with_alpha(self, values: Values) -> Solution | None:
        """A preset's own w and b with these multipliers, if they give that w."""
        s, preset, d = self.solution, self.model.preset, self.model.dualised
        box, w = preset.box, s.box_fit.answer.w
        alpha = preset.margin_multipliers({d.label(m): values[m] for m in d.multipliers})
        noise = EXACT**1.5 * box.space.norm_squared(w) + box.space.norm_noise(box.beta(alpha))
        if box.space.norm_squared(box.combine(alpha) - w) > noise:
            return None
        answer = replace(s.box_fit.answer, alpha=box.capped(alpha, EXACT))
        return from_answer(preset, answer, preset.certify(box, answer, s.certificate.tol), s.method)


def _likeness(relation: Relation) -> tuple:
    """What the constraints of one loop have in common."""
    variables = {symbol for symbol in relation.excess.symbols() if symbol.kind == "primal"}
    atoms = frozenset(call.atom.name for call in relation.excess.calls())
    stem = (relation.source.label or "").rstrip("0123456789")
    return stem, relation.cone, len(variables), atoms, relation.source.size == 1
