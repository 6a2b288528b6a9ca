"""Rule on one formula: right, carried, wrong or not checked."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum

from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.counterexamples import counterexample
from svmqp.verification.written.judging.edits import RULES, SMALL_RULES, Edit, Rule, indices
from svmqp.verification.written.judging.mending import Mender
from svmqp.verification.written.judging.slips import Slips
from svmqp.verification.written.judging.worlds import ANYWHERE, OPTIMAL, STATIONARY, World
from svmqp.verification.written.meaning.frames import TOLERANCE, Misfit
from svmqp.verification.written.meaning.glossary import L, Undefined
from svmqp.verification.written.meaning.problems import relaxed
from svmqp.verification.written.meaning.tensors import ODD
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.tokens import NOWHERE, Place, Unread
from svmqp.verification.written.reading.trees import ZERO, Node
from svmqp.verification.written.steps import CARRIED, NOT_CHECKED, RIGHT, WRONG, Step, unchecked

HOLDS = {
    ANYWHERE: "It is an identity",
    STATIONARY: "It holds wherever L is stationary",
    OPTIMAL: "It holds at the optimum",
}
DOUBT = "It is false for the primal as read, but it may be about something else."
Reading = Callable[[Node], Sequence[Claim]]


class Charge(IntEnum):
    """When a false formula is called wrong. It may be a case, a supposition or another subject."""

    NEVER = 0
    IF_MENDED = 1
    ALWAYS = 2


class Judge:
    """`written` is the file's own Lagrangian, which stands at `origin`."""

    def __init__(self, world: World, written: Node, mender: Mender, origin: Place) -> None:
        self.world, self.setting, self.glossary = world, world.setting, world.setting.glossary
        self.lagrangian, self.slips = world.pricing.lagrangian, Slips(world, written)
        self.mender, self.origin = mender, origin
        self.first_slip: Place | None = None
        self.has_stationarity = False  # whether the file has made L stationary yet
        self.is_unconfirmed = False  # whether L is a guess that the dual does not bear out

    def resolved(self, node: Node) -> Node:
        """In the problem's own symbols. X may have the points as its rows or as its columns."""
        resolved = trees.substituted(self.glossary.resolved(node), {L: self.lagrangian})
        if "X" in set(node.names) - self.glossary.known:
            try:
                self.setting.formula(resolved)
            except Unread:
                self.glossary.has_columns ^= True
                return trees.substituted(self.glossary.resolved(node), {L: self.lagrangian})
        return resolved

    def with_each_lagrangian(self, node: Node, compared: Node) -> list[Node]:
        """A formula in L, for L itself and for L with its convex terms made linear."""
        forms = [self.lagrangian] * (not set(compared.names) & set(self.setting.conjugate_names))
        forms += [self.world.linearised] * bool(self.setting.conjugates)
        return [trees.substituted(self.glossary.resolved(node), {L: form}) for form in forms]

    def is_about_something_else(self, objective: Node) -> bool:
        """Whether an objective has unknown functions, as in theory, or a few rows', as in SMO."""
        try:
            self.glossary.resolved(objective)
        except Unread as error:
            return isinstance(error, Undefined) and bool(error.node.args or objective.free)
        return False

    def at_stationary_points(self, link: Node) -> list[Claim]:
        link, *conditions = link.args if link.kind == "when" else (link,)
        return [Claim.of(self.resolved(link), STATIONARY, tuple(map(self.resolved, conditions)))]

    def as_value_of_lagrangian(self, claim: Claim) -> list[Claim]:
        """A formula without some multiplier may be L's maximum over it."""
        if self.setting.formula(claim.right).rank:
            raise Unread("it is not a number")
        absent = frozenset(self.world.pricing.prices) - set(claim.right.names)
        is_dual = claim.level == STATIONARY and not self.setting.has_variables(claim.right)
        is_maximum = absent and is_dual and claim.right.has("function", "abs", "norm", "over")
        return [claim, replace(claim, eliminated=absent)] if is_maximum else [claim]

    def true_claim(self, claims: Sequence[Claim]) -> Claim | None:
        broadest_first = sorted(claims, key=lambda claim: len(claim.conditions))
        return next((claim for claim in broadest_first if claim.is_true(self.world)), None)

    def is_true(self, part: Node, reading: Reading) -> bool:
        with suppress(Unread):
            return bool(self.true_claim(reading(part)))
        return False

    def ruled(
        self,
        part: Node,
        reading: Reading,
        charge: Charge,
        shown: Callable[[Node], Node] = lambda part: part,
        variable: str = "",
    ) -> Step:
        """Judge a part of a formula, which is right if any claim that it can be read as is true.

        `shown` puts the part back into its formula. A derivative comes with its `variable`.
        """
        place, formula = part.place, shown(part)

        def mend(rules: Sequence[Rule], like: Sequence[Claim] = ()) -> Edit | None:
            mends = self.mender.mends(part, lambda e: self._is_mended(reading(e), like), rules)
            return next(
                (edit._replace(formula=shown(relaxed(edit.formula))) for edit in mends), None
            )

        self.glossary.has_guessed = False
        try:
            claims = reading(part)
            if true := self.true_claim(claims):
                return Step(place, RIGHT, self._where_it_holds(true), formula)
            false = next((c for c in claims if c.compared(self.world).missed.any()), None)
        except Unread as error:
            is_misfit = isinstance(error, Misfit) and charge and not self.glossary.has_guessed
            if is_misfit and (edit := mend([indices])):
                return self.wrong(place, "An index runs over two different ranges.", formula, edit)
            return unchecked(place, str(error), formula)
        if false is None:
            step = unchecked(place, "no example had a point where it has a value", formula)
            return replace(step, is_gap=not any(claim.conditions for claim in claims))

        if self.glossary.has_guessed or self.setting.formula(false.left, false.right).strain >= ODD:
            charge = min(charge, Charge.IF_MENDED)
        if charge and self.slips.carries(claims):
            since = self.first_slip or self.origin
            reason = f"It is false, but follows from a slip on {since} or after."
            return Step(place, CARRIED, reason, formula)
        edit = mend(RULES if charge == Charge.ALWAYS else SMALL_RULES, claims) if charge else None
        if charge < (Charge.IF_MENDED if edit else Charge.ALWAYS):
            return Step(place, NOT_CHECKED, DOUBT, formula, is_false=True, is_gap=True)
        self.slips.record(false, variable)
        return self.wrong(place, counterexample(false, self.world), formula, edit)

    def wrong(self, place: Place, reason: str, formula: Node, edit: Edit | None) -> Step:
        """A formula that runs over several lines is wrong on the line of its edit."""
        if edit:
            place = place if edit.place == NOWHERE else edit.place
            reason = f"{reason} It is right with {edit.words}.".strip()
        self.first_slip = self.first_slip or place
        return Step(place, WRONG, reason, formula, edit.formula if edit else None)

    def _is_mended(self, claims: Sequence[Claim], like: Sequence[Claim]) -> bool:
        """An edit must be about the same rows, and leave more to say than 0 = 0 or 0 ≤ 1."""
        rows = {(), *(claim.conditions for claim in like)}
        if not (true := self.true_claim([claim for claim in claims if claim.conditions in rows])):
            return False
        if true.sign != "=":
            found = replace(true, sign="=", conditions=()).compared(self.world)
            return bool((found.tested & ~found.missed).any())
        anywhere = replace(true, level=ANYWHERE, conditions=())
        return not (ZERO in (true.left, true.right) and anywhere.is_true(self.world))

    def _where_it_holds(self, claim: Claim) -> str:
        if not claim.conditions and claim.sign == "=":
            broadest_first = (replace(claim, level=level) for level in HOLDS)
            claim = next((other for other in broadest_first if other.is_true(self.world)), claim)
        self.has_stationarity |= claim.level == STATIONARY
        is_scaled = claim.factors and abs(claim.compared(self.world).factor - 1) > TOLERANCE
        liberties = ["a constant factor"] * bool(is_scaled) + [
            "an added constant"
        ] * claim.has_offset
        up_to = f", up to {' and '.join(liberties)}" if liberties else ""
        return f"{HOLDS[claim.level]}{claim.where}{up_to}."
