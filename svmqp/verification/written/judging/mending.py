"""Search for one simple edit that makes a formula right."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from svmqp.verification.written.judging.edits import RULES, Edit, Rule, Stock, edits
from svmqp.verification.written.meaning.setting import Setting
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import Node

EDITS, EDITS_IN_ALL = 700, 2500  # that are tried on one formula, and on one derivation
USUAL_SIZE = 100  # nodes in a formula, beyond which an edit counts as several
STOCK = 30  # terms of earlier formulas that an edit may add


@dataclass
class Mender:
    """`seen` has the primal, L and the formulas that were found right."""

    setting: Setting
    seen: list[Node]
    left: int = EDITS_IN_ALL

    def mends(
        self, formula: Node, is_right: Callable[[Node], bool], rules: Sequence[Rule] = RULES
    ) -> Iterator[Edit]:
        candidates = edits(formula, self._stock(), rules) if self.left > 0 else iter(())
        cost = 1 + sum(1 for _ in formula) // USUAL_SIZE
        for edit in islice(candidates, EDITS // cost):
            self.left -= cost
            with suppress(Unread):
                if len(set(formula.names) - set(edit.formula.names)) < 2 and is_right(edit.formula):
                    yield edit

    def _stock(self) -> Stock:
        setting, nodes = self.setting, list(trees.listed(*self.seen[::-1]))
        uses = (n for n in nodes if n.kind == "symbol" and n.text in setting.glossary.known)
        symbols = list({use.text: use for use in uses if len(use.indices) < 2}.values())
        sums = [trees.summed(s.indices, s) for s in symbols if s.text in setting.multipliers]
        terms = (trees.unsigned(term) for n in nodes if n.kind == "add" for term in n.args)
        stock = dict.fromkeys([*sums, *(term for term in terms if term.args)])
        return Stock(symbols, list(stock)[:STOCK], setting.data)
