"""What was found about each derivation of a file."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from svmqp.threads import own_threads
from svmqp.verification.written.judging.conjugates import conjugate_step
from svmqp.verification.written.judging.openings import Opening
from svmqp.verification.written.judging.walk import Walk
from svmqp.verification.written.meaning.outline import Derivation, Outline
from svmqp.verification.written.meaning.problems import Problem
from svmqp.verification.written.primals import Primal, primal_of
from svmqp.verification.written.reading import printing
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.steps import CARRIED, WRONG, Step, unchecked, unread_step

NO_DUAL = "no dual problem was found that has its objective and its constraints"


@dataclass
class Finding:
    """`doubt` says why the derivation cannot be said to hold, even if no step is wrong."""

    primal: Primal
    steps: list[Step] = field(default_factory=list)
    doubt: str = ""
    has_dual: bool = False
    examples: int = 0


def findings(outline: Outline, seed: int, task: Problem | None = None) -> Iterator[Finding]:
    """Some derivation must be about the `task`, even if the file states a primal of its own."""
    for problem, why in outline.unread:
        doubt = f"the problem on {problem.statement.place} was not read: {why}"
        yield Finding(primal_of(None, problem), doubt=doubt)
    if lone := outline.lone_primal:
        doubt = "no Lagrangian and no dual of this problem was found"
        yield Finding(primal_of(None, lone), doubt=doubt)
    walks: list[Walk] = []
    if (
        task
        and outline.derivations
        and not any(_is_about(task, outline, d, seed) for d in outline.derivations)
    ):
        doubt = f"it is about a primal of its own, and not the one in {task.statement.place.file}"
        yield Finding(primal_of(None, task), doubt=doubt)
    for derivation in outline.derivations:
        opening, primal = Opening(outline, derivation, seed), derivation.primals[0]
        finding = Finding(primal_of(None, primal))
        try:
            # A formula need not have a value everywhere, and threads only slow arrays this small.
            with np.errstate(all="ignore"), own_threads():
                _judge(opening, finding, walks)
        except Unread as error:
            start = opening.body[0] if derivation.lagrangian else derivation.duals[0].statement
            finding.primal = (
                finding.primal if finding.examples else primal_of(opening.setting, primal)
            )
            finding.steps.append(unchecked(start.place, str(error), start.chain))
            if derivation.is_aside and len(outline.derivations) > 1:
                continue
        if gap := next((step for step in finding.steps if step.is_gap), None):
            finding.doubt = f"{gap.place} was not checked. {gap.reason}".removesuffix(".")
        yield finding


def _is_about(task: Problem, outline: Outline, derivation: Derivation, seed: int) -> bool:
    """Whether the task is its primal, or else fits its Lagrangian or its dual just as well."""
    if derivation.primals[0].position <= task.position:
        return True
    with suppress(Unread), np.errstate(all="ignore"):
        judge, first = Opening(outline, replace(derivation, primals=[task]), seed).judged()
        own = Opening(outline, derivation, seed).judged()[1]
        return not judge.is_unconfirmed and (first and first.status) == (own and own.status)
    return False


def _judge(opening: Opening, finding: Finding, walks: list[Walk]) -> None:
    judge, first = opening.judged()
    setting, world, steps = judge.setting, judge.world, finding.steps
    finding.primal, finding.examples = (
        primal_of(setting, setting.problem, world.pricing),
        world.count,
    )
    conjugates = [conjugate_step(world, conjugate) for conjugate in setting.conjugates]
    steps += [
        *map(unread_step, setting.problem.gaps + opening.unread_before),
        *filter(None, [first]),
        *conjugates,
    ]
    if any(step.status == WRONG for step in conjugates):
        return
    world.require_points()
    if opening.may_run_on and world.unpriced:
        raise Unread("it leaves out a constraint, and may run on in a way that was not read")
    walks.append(walk := Walk(judge, opening.outline.statements, opening.derivation, walks))
    for step in walk.steps():
        if first and step.status == CARRIED and not judge.first_slip:
            steps[steps.index(first)] = opening.without_term(judge, min(world.unpriced))
        steps.append(step)
    finding.has_dual = walk.duals.is_judged
    if walk.duals.is_stated and not walk.duals.is_judged:
        finding.doubt = NO_DUAL
    elif assumed := setting.problem.assumed:
        finding.doubt = f"the primal does not state {printing.text(assumed[0])}, which was assumed"
    elif idle := world.idle:
        finding.doubt = f"{printing.text(idle[0].written)} never bound, so its part is untested"
