"""How each primal variable follows from the optimal multipliers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from svmqp.duality.atoms import ABS, MAXIMUM, PINBALL, POS
from svmqp.duality.cones import Cone
from svmqp.duality.expressions import Form, Relation, Symbol, solved, substituted, trends
from svmqp.duality.expressions.operators import Spread
from svmqp.duality.stages.differentiate import DualFunction


@dataclass(frozen=True)
class Tight:
    """left = right at any entry at which low < multiplier < high, by complementary slackness.

    Elsewhere left ≥ right if the multiplier is above `low`, and left ≤ right if it is below `high`.
    """

    left: Form
    right: Form
    multiplier: Form
    low: Form | None = None
    high: Form | None = None

    def changed(self, change: Callable[[Form], Form]) -> "Tight":
        return Tight(*(None if form is None else change(form) for form in vars(self).values()))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Offset:
    """A variable that is the same in every row, such as b. It is `value` at any tight row."""

    spread: Form
    value: Form
    where: Tight


@dataclass(frozen=True)
class Recovery:
    function: DualFunction
    final: Callable[[Form], Form]  # which puts in the multipliers that were eliminated

    def formula(self, variable: Symbol) -> Form | None:
        """From its stationarity, in the multipliers alone."""
        part = next(part for part in self.function.parts if part.variable is variable)
        if part.at is None or not part.is_always_defined:
            return None
        is_representer = not any(part.at.calls())
        return self.final(part.at) if part.is_unique or is_representer else None

    def is_unique(self, variable: Symbol) -> bool:
        return any(part.variable is variable and part.is_unique for part in self.function.parts)

    def floors(self, variable: Symbol) -> dict[Relation, Form]:
        """A slack's lower bounds, if nothing gains from its being larger. Otherwise none."""
        primal, found = self.function.L.primal, dict[Relation, Form]()
        if not trends(primal.objective, variable) <= {1}:
            return {}
        for relation in (r for r in primal.relations if r.excess.uses(variable)):
            trend, floor = trends(relation.excess, variable), solved(relation.excess, variable)
            if relation.cone is not Cone.NONNEGATIVE or not (
                trend == {1} or (trend == {-1} and floor)
            ):
                return {}
            found |= {relation: floor} if trend == {-1} and floor else {}
        return found

    def least(self, variable: Symbol) -> Form | None:
        floors = [*self.floors(variable).values()]
        if not (nonzero := [floor for floor in floors if floor.terms]):
            return None
        return (
            floors[0]
            if len(floors) == 1
            else POS(*nonzero)
            if len(nonzero) == 1
            else MAXIMUM(*floors)
        )

    def offsets(self, variable: Symbol) -> Iterator[Offset]:
        for tight in self._tight():
            own, rest = (tight.left - tight.right).split(lambda term: term.leaf is variable)
            spreads = [
                k for t in own.terms for k, step in enumerate(t.chain) if isinstance(step, Spread)
            ]
            if len(own.terms) != 1 or len(spreads) != 1 or not own.shape:
                continue
            (term,), (k,) = own.terms, spreads
            entry = Symbol("primal", term.chain[k].target, ())
            alone = Form((replace(term, chain=term.chain[:k], leaf=entry),), own.shape)
            if not rest.uses(variable) and (value := solved(alone + rest, entry)):
                yield Offset(Form.of(variable).apply(*term.chain[k:]), self._known(value), tight)

    def _known(self, form: Form) -> Form:
        """With the short formulas for the other variables."""
        for variable in self.function.L.primal.symbols("primal"):
            value = self.formula(variable)
            form = substituted(form, variable, value) if value and not any(value.calls()) else form
        return form

    def _tight(self) -> Iterator[Tight]:
        for relation in self.function.L.primal.relations:
            assert relation.about is not None
            tight = Tight(relation.left, relation.right, Form.of(relation.about))
            if relation.cone is Cone.NONNEGATIVE:
                tight = self._without_slack(replace(tight, low=Form((), relation.excess.shape)))
            if relation.cone is not Cone.SEMIDEFINITE:
                yield tight.changed(self.final)
        for kink in self.function.L.linearised:
            u, c, s = kink.term.arguments[0], kink.weight, kink.conjugate.subgradients[0]
            if kink.term.atom in (POS, PINBALL, ABS) and c.is_constant and not any(u.calls()):
                low = -c if kink.term.atom is ABS else kink.conjugate.domain[0].left
                fixed, moving = u.split(lambda term: term.is_constant)
                yield Tight(fixed, -moving, s, low, kink.conjugate.domain[-1].right).changed(
                    self.final
                )

    def _without_slack(self, tight: Tight) -> Tight:
        """ξ is 0 wherever μ = C − α is positive."""
        for xi in (s for s in (tight.left - tight.right).symbols() if s.kind == "primal"):
            signs = [r.about for r, floor in self.floors(xi).items() if r.about and not floor.terms]
            if len(signs) != 1 or xi.shape != tight.multiplier.shape:
                continue
            high = self.final(Form.of(signs[0]) + tight.multiplier)
            if not any(high.uses(s) for s in [*signs, *tight.multiplier.symbols()]):
                left, right = (
                    substituted(u, xi, Form((), xi.shape)) for u in (tight.left, tight.right)
                )
                return replace(tight, left=left, right=right, high=high)
        return tight
