"""Constraints that might be the one that a dual lacks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from svmqp.verification.written.judging.edits import Edit
from svmqp.verification.written.judging.judge import Judge
from svmqp.verification.written.judging.values import Outcome
from svmqp.verification.written.reading import printing, trees
from svmqp.verification.written.reading.tokens import NOWHERE, Unread
from svmqp.verification.written.reading.trees import ONE, ZERO, Node

TRIED = 6  # of each kind, since the dual is then solved again


def tightenings(
    judge: Judge, objective: Node, links: Sequence[Node], witness: Outcome
) -> Iterator[tuple[list[Node], Edit]]:
    """The constraints with one changed or added, which is true and shuts out the witness."""
    world, setting = judge.world, judge.setting
    own = {*judge.resolved(trees.listed(objective, *links)).names, *setting.data}
    frame = world.space.frame(witness.values)

    def helps(link: Node) -> bool:
        with suppress(Unread):
            (claim,) = judge.at_stationary_points(link)
            is_own = set(trees.listed(claim.left, claim.right).names) <= own
            return (
                is_own and bool(claim.compared(world, frame).missed.any()) and claim.is_true(world)
            )
        return False

    changes = ((old, edit) for old in links for edit in islice(judge.mender.mends(old, helps), 2))
    # An edit that keeps a constraint's symbols is likelier than one that makes it about others.
    for old, edit in sorted(islice(changes, TRIED), key=lambda c: c[0].names != c[1].formula.names):
        yield [edit.formula if link is old else link for link in links], edit
    candidates = dict.fromkeys([*derived_links(judge), *_usual_links(judge, objective)])
    for link in islice(filter(helps, candidates), TRIED):
        looser = next((old for old in links if _bounded(old) == _bounded(link)), None)
        if looser:
            words = f"{printing.text(link)} for {printing.text(looser)}"
            yield [link if old is looser else old for old in links], Edit(link, words, looser.place)
        yield [*links, link], Edit(link, f"the constraint {printing.text(link)}", NOWHERE)


def _bounded(link: Node) -> tuple[Node, str]:
    """What a constraint bounds, and from which side."""
    if link.kind == "relation" and link.text in "≤≥" and not link.args[0].names:
        return trees.at_index(link.args[1], "i"), "≤≥".replace(link.text, "")
    return trees.at_index(link.args[0], "i"), link.text


def derived_links(judge: Judge) -> Iterator[Node]:
    """The equations and bounds that were found right so far, with ∂L/∂b = u = 0 as u = 0."""
    for link in (formula for formula in judge.mender.seen if formula.kind == "relation"):
        if link.args[0].kind == "relation":
            link = trees.relation(link.args[0].args[1], "=", ZERO)
        if not link.has("derivative") and not judge.glossary.is_head(link.args[0]):
            yield link


def _usual_links(judge: Judge, objective: Node) -> Iterator[Node]:
    """Each multiplier, and its sum, against 0, 1 and each constant of the problem."""
    setting = judge.setting
    parts = (n for n in trees.listed(*judge.mender.seen) if n.kind in ("symbol", "over", "times"))
    of_data = (n for n in parts if not (setting.has_variables(n) or setting.multipliers_in(n)))
    constants = dict.fromkeys([ZERO, ONE, *(trees.at_index(node, "i") for node in of_data)])
    uses = (n for n in objective if n.kind == "symbol" and n.text in setting.multipliers)
    for use in dict.fromkeys(trees.at_index(use, "i") for use in uses if len(use.indices) < 2):
        labelled = trees.multiplied(use, trees.symbol(judge.glossary.labels, *use.indices))
        yield trees.relation(trees.summed(use.indices, labelled), "=", ZERO)
        for constant in constants:
            yield from (trees.relation(use, sign, constant) for sign in "≥≤")
            yield from (trees.relation(trees.summed(use.indices, use), s, constant) for s in "=≥≤")
