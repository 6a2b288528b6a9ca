"""Settle which reading of the primal a derivation is about, and judge its Lagrangian."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.counterexamples import counterexample
from svmqp.verification.written.judging.edits import Edit
from svmqp.verification.written.judging.guesses import guessed_judge
from svmqp.verification.written.judging.judge import Judge
from svmqp.verification.written.judging.mending import Mender
from svmqp.verification.written.judging.pricing import Examiner, Pricing, composed, term_for
from svmqp.verification.written.judging.spaces import Space, axes_of
from svmqp.verification.written.judging.worlds import ANYWHERE, World
from svmqp.verification.written.meaning.letters import OTHER_MULTIPLIERS
from svmqp.verification.written.meaning.outline import Derivation, Outline
from svmqp.verification.written.meaning.problems import unwrapped
from svmqp.verification.written.meaning.readings import readings
from svmqp.verification.written.meaning.setting import Setting, setting_of
from svmqp.verification.written.reading import printing, trees
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import NOWHERE, Unread
from svmqp.verification.written.reading.trees import NAMED, ZERO, Node
from svmqp.verification.written.steps import RIGHT, Step

READINGS = 8  # of the primal
NEAR = 8  # statements around L in which its multipliers are introduced
MISFIT = "it does not fit the primal as read, which may be incomplete"


class Suspect(NamedTuple):
    """A firm reading of the primal, under which L has faults."""

    setting: Setting
    examiner: Examiner
    pricing: Pricing


class Opening:
    """`setting` is the best reading so far, to be shown even if nothing can be judged."""

    def __init__(self, outline: Outline, derivation: Derivation, seed: int) -> None:
        self.outline, self.derivation, self.seed = outline, derivation, seed
        self.body = outline.statements[derivation.start : derivation.end]
        self.setting: Setting | None = None
        self._written = derivation.lagrangian or ZERO
        head = unwrapped(self.body[0].sides[0])
        self._head = head if head.kind in NAMED and derivation.lagrangian else trees.symbol("L")
        self._errors: list[str] = []

    def judged(self) -> tuple[Judge, Step | None]:
        """Raises Unread unless one reading plainly is the problem of the derivation."""
        found = (
            self._with_lagrangian() if self.derivation.lagrangian else self._without_lagrangian()
        )
        if found is None:
            raise Unread(self._errors[0])
        self.setting = found[0].setting
        return found

    def _settings(self) -> Iterator[tuple[Setting, bool]]:
        for problem, is_firm in islice(readings(self.outline, self.derivation), READINGS):
            try:
                setting = setting_of(self.outline, self.derivation, problem)
            except Unread as error:
                self._errors.append(str(error))
            else:
                self.setting = self.setting or setting
                yield setting, is_firm

    def _without_lagrangian(self) -> tuple[Judge, None] | None:
        unconfirmed = []
        for setting, is_firm in self._settings():
            try:
                judge = guessed_judge(setting, self.derivation, partial(self._judge, setting))
                if not judge.is_unconfirmed:
                    return judge, None
                unconfirmed += [judge] * is_firm
                self._errors.append(MISFIT)
            except Unread as error:
                self._errors.append(str(error))
        return (unconfirmed[0], None) if unconfirmed else None

    def _with_lagrangian(self) -> tuple[Judge, Step] | None:
        """A wrong L fits no reading, and is one edit from a firm one or has just its symbols."""
        suspects = []
        for setting, is_firm in self._settings():
            try:
                suspect = self._examined(setting)
                if not suspect.pricing.faults:
                    return self._accepted(setting, suspect.pricing)
                suspects += [suspect] * (
                    is_firm and not setting.problem.gaps and not self.may_run_on
                )
                self._errors.append(MISFIT)
            except Unread as error:
                self._errors.append(str(error))
        for suspect in suspects:
            if edit := self._mend(suspect):
                return self._accused(suspect, edit)
        for setting, examiner, pricing in suspects:
            if pricing.prices and set(pricing.lagrangian.names) == {
                *setting.whole.names,
                *pricing.prices,
            }:
                return self._accused(Suspect(setting, examiner, pricing), None)
        return None

    def _examined(self, setting: Setting) -> Suspect:
        """A multiplier has the first sign that the file gives it or, if it has both, may be ≥ 0."""
        space = Space(setting, axes_of(setting)[0], self.seed)
        signs, found = list(self._declared_signs(setting)), []
        for declared in (dict(signs[::-1]), dict(sorted(signs))):
            examiner = Examiner(space, declared)
            found.append(Suspect(setting, examiner, examiner.examined(setting.lagrangian or ZERO)))
            if not found[-1].pricing.faults:
                return found[-1]
        return found[0]

    def _declared_signs(self, setting: Setting) -> Iterator[tuple[str, int]]:
        start = max(self.derivation.start - NEAR, setting.problem.position)
        statements = self.outline.statements[start : self.derivation.end]
        links = [link for statement in statements for link in statement.links]
        links += [link for dual in self.derivation.duals for link in dual.constraints]
        for link in (link for link in links if link.text in "≤≥"):
            low, high = link.args if link.text == "≤" else link.args[::-1]
            if ZERO in link.args and "symbol" in (low.kind, high.kind):
                yield link.names[0], 1 if low == ZERO else -1

    @property
    def may_run_on(self) -> bool:
        """Whether what follows L may be more of it, in a layout that was not understood."""
        for after in (s for s in self.body[1:2] if not s.whole.has("optimum")):
            is_adjacent = after.passage is self.body[0].passage or not after.passage.has_words
            return is_adjacent and bool(
                after.sides[0].args and (after.unread or not after.relations)
            )
        return False

    @property
    def unread_before(self) -> list[Statement]:
        """Earlier forms of L, which follow the primal and could not be read."""
        start = self.setting.problem.position if self.setting else self.derivation.start
        between = self.outline.statements[start : self.derivation.start]
        unread = (
            s for s in between if s.unread and s.is_equation and s.sides[0].text == self._head.text
        )
        return [s for s in unread if self.derivation.multipliers & set(s.sides[-1].names)]

    def _shown(self, lagrangian: Node) -> Node:
        return trees.relation(self._head, "=", lagrangian)

    def _judge(self, setting: Setting, pricing: Pricing, written: Node | None = None) -> Judge:
        world, problem = World.of(setting, pricing, self.seed), setting.problem
        mender = Mender(setting, [problem.objective, *problem.constraints, self._written])
        setting.glossary.heads = {self._head.text: 1}
        return Judge(world, written or pricing.lagrangian, mender, self._written.place)

    def _accepted(self, setting: Setting, pricing: Pricing) -> tuple[Judge, Step]:
        unpriced = [k for k in range(len(setting.constraints)) if k not in pricing.prices.values()]
        if not unpriced or not (name := self._lost_multiplier(setting)):
            reason = "It is the objective, plus each multiplier times its constraint."
            return self._judge(setting, pricing), Step(
                self._written.place, RIGHT, reason, self._shown(self._written)
            )
        k = unpriced[0]
        setting.add_multiplier(name, k)
        whole = trees.added(pricing.lagrangian, term_for(setting, name, k, pricing.orientation))
        right = replace(
            pricing,
            lagrangian=whole,
            prices=pricing.prices | {name: k},
            signs=pricing.signs | {name: 1},
        )
        judge = self._judge(setting, right, pricing.lagrangian)
        return judge, self.without_term(judge, k, name)

    def _lost_multiplier(self, setting: Setting) -> str:
        """A symbol that L's own arguments or its derivatives have, and that L has not."""
        slopes = (s.whole for s in self.body[1 : 2 * NEAR] if s.whole.has("derivative"))
        for node in (
            *self._head.args,
            *(node for whole in slopes for node in whole if node.indices),
        ):
            if node.kind == "symbol" and node.text[:1] in list(OTHER_MULTIPLIERS):
                try:
                    setting.glossary.resolved(node)
                except Unread:
                    return node.text
        return ""

    def without_term(self, judge: Judge, k: int, name: str = "") -> Step:
        """The step of a Lagrangian that leaves out constraint k, and is then treated as whole."""
        setting = judge.setting
        name = name or next((n for n in OTHER_MULTIPLIERS if n not in setting.glossary.known), "m")
        term = term_for(setting, name, k, judge.world.pricing.orientation)
        edit = Edit(
            self._shown(trees.added(self._written, term)),
            f"the term {printing.text(term)}",
            NOWHERE,
        )
        reason = f"It has no term for {printing.text(setting.constraints[k].written)}."
        return judge.wrong(self._written.place, reason, self._shown(self._written), edit)

    def _mend(self, suspect: Suspect) -> Edit | None:
        setting, examiner, faulty = suspect

        def is_right(edited: Node) -> bool:
            return examiner.is_right(setting.glossary.resolved(edited), faulty.orientation)

        mender = Mender(setting, [setting.problem.objective, *setting.problem.constraints])
        return next(mender.mends(self._written, is_right), None)

    def _accused(self, suspect: Suspect, edit: Edit | None) -> tuple[Judge, Step]:
        setting, examiner, faulty = suspect
        if edit:
            right = examiner.examined(setting.glossary.resolved(edit.formula))
            edit = edit._replace(formula=self._shown(edit.formula))
        else:
            right = composed(setting, faulty)
        judge, sides = (
            self._judge(setting, right, faulty.lagrangian),
            ("it", "the primal's Lagrangian"),
        )
        claim = Claim(faulty.lagrangian, "=", right.lagrangian, ANYWHERE, sides=sides)
        reason = f"{faulty.faults[0]} {counterexample(claim, judge.world)}"
        return judge, judge.wrong(self._written.place, reason, self._shown(self._written), edit)
