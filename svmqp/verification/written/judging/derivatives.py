"""Judge a derivative of L. One that is set to 0 may be off by a constant factor."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.judge import Charge, Judge
from svmqp.verification.written.judging.worlds import ANYWHERE, STATIONARY
from svmqp.verification.written.meaning.setting import Setting
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import NAMED, ZERO, Node
from svmqp.verification.written.steps import RIGHT, Step


def slope_of(setting: Setting, statement: Statement) -> Node | None:
    """The derivative of L that an equation gives, whether as ∂L/∂b or as L with a subscript b."""
    if not statement.is_equation:
        return None
    for side in statement.sides:
        function = side.args[0].bare if side.kind == "derivative" else ZERO
        if function.kind in (*NAMED, "add"):
            return side
    head = statement.sides[0]
    name, _, label = head.text.partition("_")
    variable = label or "".join(head.indices)
    is_primal_or_dual = label in ("p", "d") and ZERO not in statement.sides
    if name in setting.glossary.heads and variable in setting.variables and not is_primal_or_dual:
        return trees.placed(trees.derivative(trees.symbol(name), variable), head.place)
    return None


def derivative_steps(
    judge: Judge, statement: Statement, slope: Node, charge: Charge
) -> Iterator[Step]:
    setting, is_zero = judge.setting, ZERO in statement.sides
    sides = statement.sides if slope in statement.sides else statement.sides[1:]
    formulas = [
        s for s in sides if s not in (ZERO, slope) and not (is_zero and s.kind == "derivative")
    ]
    variable = min(judge.glossary.mentioned(slope.args[1]) & set(setting.variables), default="")
    if not (variable and setting.lagrangian):
        charge = Charge.NEVER
    judge.has_stationarity |= bool(variable)
    if len(formulas) == 2 and not is_zero:  # in ∂L/∂w = w = Σ αᵢyᵢxᵢ, the first = means "gives"
        difference = trees.placed(trees.subtracted(*formulas), formulas[0].place)
        with suppress(Unread):
            if judge.true_claim(_claims(judge, slope, True, difference)):
                formulas, is_zero = [difference], True

    def shown(side: Node) -> Node:
        link = trees.relation(slope, "=", side)
        return trees.relation(link, "=", ZERO) if is_zero else link

    for side in formulas:
        yield judge.ruled(side, partial(_claims, judge, slope, is_zero), charge, shown, variable)
    if not (is_zero and variable and setting.lagrangian):
        return
    last = formulas[-1] if formulas else slope
    vanishing = trees.placed(trees.relation(last, "=", ZERO), last.place)
    if any(variable in c.excess.names for c in judge.world.unpriced.values()):
        claims = [Claim(judge.resolved(slope), "=", ZERO, STATIONARY)]  # it need not vanish then
        yield judge.ruled(vanishing, lambda _: claims, charge)
    elif not formulas:
        yield Step(slope.place, RIGHT, "It says that L is stationary.", vanishing)


def _claims(judge: Judge, slope: Node, is_zero: bool, side: Node) -> list[Claim]:
    value, factors = judge.resolved(side), (1, -1) * is_zero
    names = ("the derivative", "this formula")
    slopes = judge.with_each_lagrangian(slope, value)
    return [Claim(true, "=", value, ANYWHERE, factors=factors, sides=names) for true in slopes]
