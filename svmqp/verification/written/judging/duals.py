"""Judge a dual problem: its objective, each constraint, and whether any constraint is missing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.edits import Edit
from svmqp.verification.written.judging.judge import Charge, Judge
from svmqp.verification.written.judging.tightening import derived_links, tightenings
from svmqp.verification.written.judging.values import Dual
from svmqp.verification.written.judging.worlds import OPTIMAL, STATIONARY
from svmqp.verification.written.meaning.problems import Constraint, Problem, is_name, unwrapped
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.cues import CONSTANT
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import Place, Unread
from svmqp.verification.written.reading.trees import ZERO, Node
from svmqp.verification.written.steps import RIGHT, Step, unchecked, unread_step

EQUAL = "The optimal value equals the primal's, so no constraint is missing."
RENAMED = "It is not the dual in L's multipliers, but its optimal value equals the primal's."


@dataclass
class DualJudge:
    """`objective` is the problem's own, or the formula that its name stands for.

    `later` has what the prose says after it, which may add constraints.
    """

    judge: Judge
    problem: Problem
    objective: Node
    later: Sequence[Node] = ()
    is_judged: bool = field(default=False, init=False)  # whether its value was compared

    @cached_property
    def links(self) -> list[Node]:
        """Its constraints, without formulas for the primal's variables that stand among them."""
        conditional = (
            Node(
                "when", (link, *(condition.chain for condition in gap.conditions)), place=link.place
            )
            for gap in self.problem.gaps
            if self._is_for_one_class(gap)
            for link in gap.links
        )
        return list(
            filter(self._is_constraint, dict.fromkeys([*self.problem.constraints, *conditional]))
        )

    def _is_for_one_class(self, statement: Statement) -> bool:
        data, conditions = set(self.judge.setting.data), statement.conditions
        mentioned = self.judge.glossary.mentioned
        is_on_data = all(mentioned(c.whole) <= data and len(c.links) == 1 for c in conditions)
        return bool(conditions) and is_on_data and not statement.unread

    def _is_constraint(self, link: Node) -> bool:
        setting = self.judge.setting
        names = set(link.names)
        with suppress(Unread):
            names = set(self.judge.resolved(link).names)
        is_definition = link.text == "=" and self.judge.glossary.is_new(link.args[0])
        is_recovery = names & set(setting.variables) and not setting.has_variables(self.objective)
        return not (is_definition or is_recovery or names <= set(setting.data))

    def _is_true(self, link: Node) -> bool:
        return self.judge.is_true(link, self.judge.at_stationary_points)

    @property
    def _sense(self) -> str:
        return "" if self.problem.is_from_prose else self.problem.sense

    def _objective_claims(self, sense: str, side: Node) -> list[Claim]:
        """The dual function is maximised. It may be rescaled, or negated and minimised."""
        judge, orientation = self.judge, self.judge.world.pricing.orientation
        factors = {"max": (orientation,), "min": (-orientation,)}.get(sense, (1, -1))
        claim = Claim(judge.lagrangian, "=", judge.resolved(side), STATIONARY, factors=factors)
        claim = replace(claim, sides=("the dual function", "this objective"))
        may_drop = CONSTANT.search(self.problem.statement.passage.prose[-200:])
        return judge.as_value_of_lagrangian(claim) + [replace(claim, has_offset=True)] * bool(
            may_drop
        )

    @cached_property
    def _has_true_objective(self) -> bool:
        return self.judge.is_true(self.objective, partial(self._objective_claims, self._sense))

    def _dual(self, links: Sequence[Node]) -> Dual:
        world, claims = self.judge.world, self._objective_claims(self._sense, self.objective)
        factor = -1.0 if self.problem.sense == "min" else 1.0
        if true := self.judge.true_claim(claims):
            factor = true.compared(world).factor * world.pricing.orientation
        return Dual(
            claims[0].right,
            factor,
            tuple(map(self._constraint, links)),
            bool(true and true.has_offset),
        )

    def _constraint(self, link: Node) -> Constraint:
        (claim,) = self.judge.at_stationary_points(link)
        plain = Constraint.of(link, trees.relation(claim.left, claim.sign, claim.right))
        return replace(plain, excess=trees.multiplied(*claim.conditions, plain.excess))

    def _has_the_value(self, links: Sequence[Node]) -> bool:
        with suppress(Unread):
            return self._dual(links).has_the_value(
                self.judge.world, not all(map(self._is_true, links))
            )
        return False

    @cached_property
    def _added(self) -> list[Node]:
        bounds = (link for link in dict.fromkeys(self.later) if link.text in "=≤≥")
        return [link for link in bounds if self._is_constraint(link) and self._is_true(link)]

    @cached_property
    def _enough(self) -> list[Node] | None:
        """Constraints under which the optimal value is the primal's, in every example."""
        tries = [self.links] + [self.links + self._added] * bool(self._added)
        return next(filter(self._has_the_value, tries), None)

    @property
    def is_complete(self) -> bool:
        return self._enough is not None

    def whole_step(self, place: Place) -> Step:
        return Step(place, RIGHT, EQUAL, self.problem.feasible_set(self._enough or []))

    def steps(self, charge: Charge, may_lack: bool) -> Iterator[Step]:
        """With `may_lack`, the dual may be on the way to another, and so need not be whole."""
        judge, problem = self.judge, self.problem
        is_guessed, has_true_links = (
            judge.setting.lagrangian is None,
            all(map(self._is_true, self.links)),
        )
        if charge and self._has_true_objective:
            yield from self._misnamed()
        # If only its objective disagrees with a written L, a right value is a lucky symmetry.
        may_be_renamed = not has_true_links or (is_guessed and not self._has_true_objective)
        if may_be_renamed and self.is_complete:
            self.is_judged = True
            yield Step(problem.statement.place, RIGHT, RENAMED, problem.tree)
            return
        charge = min(charge, Charge.IF_MENDED) if is_guessed else charge
        steps = list(self._objective_steps(charge))
        steps += [judge.ruled(link, judge.at_stationary_points, charge) for link in self.links]
        steps += [unread_step(gap) for gap in problem.gaps if not self._is_for_one_class(gap)]
        yield from steps
        if all(step.status == RIGHT for step in steps) and self._has_true_objective:
            yield from self._value_steps(charge, may_lack)

    def _misnamed(self) -> Iterator[Step]:
        problem, setting, place = self.problem, self.judge.setting, self.problem.statement.place
        if problem.misnamed and set(problem.misnamed) <= set(setting.variables):
            names = sorted(setting.multipliers_in(self.objective))
            stated, meant = (
                trees.optimum(problem.sense, n, self.objective) for n in (problem.misnamed, names)
            )
            reason = f"It is over {', '.join(problem.misnamed)}, which it does not contain."
            yield self.judge.wrong(
                place, reason, stated, Edit(meant, f"{', '.join(names)} as its variable", place)
            )

    def _objective_steps(self, charge: Charge) -> Iterator[Step]:
        """Each side of the statement, under the last min or max before it."""
        judge, problem, sense = self.judge, self.problem, self._sense
        for whole in problem.statement.sides:
            side, sense = (
                unwrapped(whole),
                whole.text if whole.kind == "optimum" and sense else sense,
            )
            if is_name(side):
                if whole.kind == "optimum" and is_name(problem.objective):
                    yield from self._turned(self.objective, sense, whole.place, charge)
            elif judge.setting.has_variables(side) and side is not self.objective:
                if judge.setting.multipliers_in(side):  # a form of L, on the way to the dual
                    shown = partial(trees.relation, trees.symbol("L"), "=")
                    yield judge.ruled(side, partial(self._objective_claims, ""), charge, shown)
                elif self._has_true_objective:  # the optimal value, as in "= ½‖w*‖²"
                    dual = trees.optimum(problem.sense, problem.variables, self.objective)
                    shown = partial(trees.relation, dual, "=")
                    yield judge.ruled(side, self._as_value, min(charge, Charge.IF_MENDED), shown)
            elif turned := list(self._turned(side, sense, whole.place, charge)):
                yield from turned
            else:
                goal = partial(trees.optimum, sense or problem.sense, problem.variables)
                yield judge.ruled(side, partial(self._objective_claims, sense), charge, goal)

    def _as_value(self, side: Node) -> list[Claim]:
        return [Claim(self.judge.resolved(self.objective), "=", self.judge.resolved(side), OPTIMAL)]

    def _turned(self, objective: Node, sense: str, place: Place, charge: Charge) -> Iterator[Step]:
        """A step if the objective is right, but is minimised where it must be maximised."""
        judge, variables, other = (
            self.judge,
            self.problem.variables,
            "min" if sense == "max" else "max",
        )
        is_stated = charge and sense and (variables or self.links)
        is_turned = is_stated and judge.is_true(objective, partial(self._objective_claims, other))
        if is_turned and not judge.slips.carries(self._objective_claims(sense, objective)):
            stated, meant = (trees.optimum(each, variables, objective) for each in (sense, other))
            yield judge.wrong(
                place,
                f"It must be {other}imised.",
                stated,
                Edit(meant, f"{other} for {sense}", place),
            )

    def _value_steps(self, charge: Charge, may_lack: bool) -> Iterator[Step]:
        judge, problem = self.judge, self.problem
        if self.is_complete:
            self.is_judged = True
            yield self.whole_step((problem.members or [problem.statement])[-1].place)
            return
        # A dual function's name may stand for −∞ outside its domain.
        has_only_signs = all(len(link.names) == 1 and ZERO in link.args for link in self.links)
        has_domain = has_only_signs and is_name(problem.objective)
        if may_lack or has_domain or judge.setting.has_variables(self.objective):
            return
        judge.glossary.has_guessed = False
        dual = self._dual(self.links + self._added)
        charge = min(charge, Charge.IF_MENDED) if judge.glossary.has_guessed else charge
        witness = dual.witness(judge.world)
        tries = tightenings(judge, self.objective, self.links, witness) if witness else ()
        mend = next((pair for pair in tries if self._has_the_value(pair[0] + self._added)), None)
        place, stated = (
            (problem.members or [problem.statement])[0].place,
            problem.feasible_set(self.links),
        )
        if not self.links and (not mend or self._added or problem.is_from_prose):
            yield from self._with_earlier_constraints()
        elif not witness or charge < (Charge.IF_MENDED if mend else Charge.ALWAYS):
            yield unchecked(
                place, "its optimal value could not be shown to be the primal's", stated
            )
        else:
            self.is_judged = True
            edit = mend[1]._replace(formula=problem.feasible_set(mend[0])) if mend else None
            reason = f"The constraints allow too much. {dual.counterexample(judge.world)}"
            yield judge.wrong(place, reason, stated, edit)

    def _with_earlier_constraints(self) -> Iterator[Step]:
        """A dual that lists no constraints at all may rely on those that were just derived."""
        whole = DualJudge(
            self.judge, self.problem, self.objective, [*derived_links(self.judge), *self.later]
        )
        if whole.is_complete:
            self.is_judged = True
            yield whole.whole_step(self.problem.statement.place)
