"""Judge any other equation or inequality: stationarity, slackness, a formula for w or b."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from svmqp.verification.written.judging.charges import charge_of
from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.conditions import FREE, Conditions, Rows
from svmqp.verification.written.judging.judge import Charge
from svmqp.verification.written.judging.worlds import OPTIMAL
from svmqp.verification.written.meaning.glossary import L
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import Node
from svmqp.verification.written.steps import NOT_CHECKED, Step


class Equations:
    def __init__(self, conditions: Conditions) -> None:
        self.conditions, self.statements = conditions, conditions.statements
        self.judge, self.setting = conditions.judge, conditions.setting

    def is_true(self, position: int) -> bool:
        reading = partial(self._claims, position)
        return all(self.judge.is_true(link, reading) for link in self.statements[position].links)

    def steps(self, position: int, most: Charge) -> Iterator[Step]:
        """Each row of a chain is compared with the first that could be judged."""
        statement = self.statements[position]
        is_case = self.conditions.is_case(statement) and not self.conditions.premises(position)
        if is_case and self._is_premise(position):
            return
        left, is_first = statement.sides[0], True
        for sign, side in zip(statement.relations, statement.sides[1:]):
            link, is_judged = trees.relation(left, sign, side), False
            if sign in "=≤≥<>" and self._is_claim(link):
                charge = charge_of(self.conditions, position, link, most)
                if is_case and not charge and not statement.passage.is_display:
                    return
                step = self._step(position, link, charge, is_first)
                is_first, is_judged = False, step.status != NOT_CHECKED
                yield replace(step, is_gap=False) if is_case else step
            left = left if is_judged and statement.is_equation else side

    def _is_premise(self, position: int) -> bool:
        statement, last = self.statements[position], len(self.statements) - 1
        has_arrow = position < last and "⇒" in self.statements[position + 1].lead
        others = {max(position - 1, 0), min(position + 1, last)}
        is_beside = any(statement in self.conditions.beside(at) for at in others)
        return has_arrow or is_beside or bool(set(statement.relations) & set("<>"))

    def _is_claim(self, link: Node) -> bool:
        """It is none if it defines a name, lists entries, or is the boundary's equation in x."""
        (left, right), names = link.args, set(link.names)
        with suppress(Unread):
            names = set(self.judge.glossary.resolved(link).names)
        is_function = left.kind == "call" and not left.free and "x" in left.names
        if link.text == "=" and (is_function or any(map(self.judge.glossary.is_new, link.args))):
            return False
        is_listing = left.kind == "symbol" and right.kind == "unread" and "…" in right.text
        is_boundary = self._with_new_point(link) != link and not (
            link.free or (left.names and right.names)
        )
        is_other_function = L.text in names and not link.has("derivative")
        has_unknowns = names & {*self.setting.variables, *self.setting.all_multipliers}
        return bool(has_unknowns) and not (is_listing or is_boundary or is_other_function)

    def _step(self, position: int, link: Node, charge: Charge, is_first: bool) -> Step:
        """Past a chain's first link, only the new side may be at fault."""
        premises = [premise.chain for premise in self.conditions.premises(position)]

        def whole(part: Node) -> Node:
            return part if is_first else trees.relation(link.args[0], link.text, part)

        def shown(part: Node) -> Node:
            return Node("when", (whole(part), *premises)) if premises else whole(part)

        part = link if is_first else link.args[1]
        return self.judge.ruled(
            part, lambda part: self._claims(position, whole(part)), charge, shown
        )

    def _claims(self, position: int, link: Node) -> list[Claim]:
        """Each way to read a link, with the most natural first."""
        resolved = self.judge.resolved(self._with_new_point(link))
        rows = self._rows(position, link, resolved)
        return [
            Claim.of(n, OPTIMAL, *each)
            for n in self.conditions.with_sets(resolved)
            for each in rows
        ]

    def _with_new_point(self, link: Node) -> Node:
        """A bare x beside the points xᵢ is any point."""
        axes = self.setting.shapes.axes
        points = (name for name in self.setting.data if name.islower() and len(axes[name]) == 2)
        return trees.substituted(
            link, {trees.symbol(n): trees.symbol(n, f"the row of {n}") for n in points}
        )

    def _rows(self, position: int, link: Node, resolved: Node) -> list[Rows]:
        """A formula with a row's multiplier, or for its slack, is about every row."""
        conditions, every = self.conditions, self.conditions.about([])
        if premises := conditions.premises(position):
            given, where = conditions.about(premises)
            is_loose = len(resolved.free) == 1 and not self.statements[position].passage.is_display
            free = conditions.free_rows(resolved.free[0]) if is_loose else []  # prose may narrow it
            return [(given, where), *(((*given, *rows), f"{where}{FREE}") for rows in free)]
        if not resolved.free or conditions.is_slackness(link):
            return [every]
        head, index = resolved.args[0], resolved.free[0]
        loose = {node.text for node in resolved if node.kind == "symbol" and index in node.indices}
        is_general = loose & set(self.setting.multipliers) or head.text in loose & set(
            self.setting.variables
        )
        if is_general or len(resolved.free) > 1 or resolved.text != "=":
            classes = (((rows,), " in one class") for rows in conditions.classes(position, index))
            return [every, conditions.about(conditions.just_before(position), index), *classes]
        return [*conditions.chosen_rows(position, index), every]
