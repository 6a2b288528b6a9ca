"""Where a file goes straight from the primal to its dual, guess the Lagrangian between them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, permutations, product

from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.judge import Judge
from svmqp.verification.written.judging.pricing import Pricing, composed
from svmqp.verification.written.judging.worlds import STATIONARY
from svmqp.verification.written.meaning.outline import Derivation
from svmqp.verification.written.meaning.setting import Setting
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.tokens import Unread

UNFIT = "there is no Lagrangian, and the dual's variables do not fit the constraints"
GUESSES = 6  # at which constraint each of the dual's variables belongs to, and among how many


def guessed_judge(
    setting: Setting, derivation: Derivation, judge_of: Callable[[Pricing], Judge]
) -> Judge:
    """With the Lagrangian under which the dual's objective is right, or else the likeliest."""
    dual = derivation.duals[0]
    uses = [n for n in dual.tree if n.kind == "symbol" and n.text in derivation.multipliers]
    ranks = {use.text: max(len(u.indices) for u in uses if u.text == use.text) for use in uses}
    if not 0 < len(ranks) <= len(setting.constraints) or setting.problem.gaps:
        raise Unread(UNFIT)

    def tried(pricing: Pricing) -> Judge:
        for name, k in pricing.prices.items():
            setting.add_multiplier(name, k)
        return judge_of(pricing)

    guessed = []
    for pricing in islice(_guesses(setting, ranks), GUESSES):
        judge = tried(pricing)
        guessed.append(pricing)
        with suppress(Unread):
            claim = Claim(
                pricing.lagrangian, "=", judge.resolved(dual.objective), STATIONARY, factors=(1, -1)
            )
            if claim.is_true(judge.world):
                judge.is_unconfirmed = not _ties_every_variable(setting)
                return judge
    if not guessed:
        raise Unread(UNFIT)
    judge = tried(guessed[0])
    judge.is_unconfirmed = True
    return judge


def _guesses(setting: Setting, ranks: dict[str, int]) -> Iterator[Pricing]:
    constraints = setting.constraints
    bounds_last = sorted(
        range(len(constraints)), key=lambda k: len(constraints[k].excess.names) < 2
    )
    sizes = {k: len(setting.formula(constraints[k].excess).axes) for k in bounds_last}
    for chosen in permutations(bounds_last[:GUESSES], len(ranks)):
        if all(sizes[k] >= rank for k, rank in zip(chosen, ranks.values())):
            for signs in product(
                *((1, -1) if constraints[k].is_equality else (1,) for k in chosen)
            ):
                like = Pricing(
                    trees.ZERO,
                    setting.minimised,
                    1,
                    dict(zip(ranks, chosen)),
                    dict(zip(ranks, signs)),
                )
                yield composed(setting, like)


def _ties_every_variable(setting: Setting) -> bool:
    """A slack is tied to nothing if its constraint was missed."""
    tied = (c.excess.names for c in setting.constraints if len(c.excess.names) > 1)
    return set(setting.variables) <= set().union(*tied)
