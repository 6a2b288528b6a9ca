"""The step of a derivation that gives each primal variable from the optimal multipliers."""

from svmqp.duality.expressions import Form, Symbol
from svmqp.duality.printers import formulas
from svmqp.duality.printers.formulas import Formula, Layout, Lead, Line, formula, sentence, shown
from svmqp.duality.stages.gram import Grams
from svmqp.duality.stages.recover import Offset, Recovery, Tight
from svmqp.duality.textbook import Textbook

MAX_OFFSETS = 2  # formulas for one variable, as from both sides of a tube


def recovery_lines(book: Textbook, grams: Grams) -> list[Line]:
    """In the order in which they can be worked out."""
    recovery, by_formula, offsets, slacks, others = (
        Recovery(book.function, book.final),
        [],
        [],
        [],
        [],
    )
    tied = list[Symbol]()
    for x in book.primal.symbols("primal"):
        own = [*recovery.offsets(x)][:MAX_OFFSETS]
        if (value := recovery.formula(x)) is not None:
            equation = formula(Layout.EQUAL, Form.of(x), value)
            by_formula += [shown(equation)] * recovery.is_unique(x)
            others += [sentence("One solution is {}.", equation)] * (not recovery.is_unique(x))
        elif own:
            is_tied = any(offset.value.uses(other) for offset in own for other in tied)
            offsets += [] if is_tied else _from_tight_rows(x, own, grams)
            tied += [x] if is_tied or not tied else []
        elif (least := recovery.least(x)) is not None:
            slacks.append(shown(formula(Layout.EQUAL, Form.of(x), least)))
        else:
            others += _as_multiplier(book, recovery, x)
    if len(tied) > 1:
        offsets.append(
            sentence(
                "Solve those equations together for {}, with as many rows as that takes.", tied
            )
        )
    lines = [Line("Stationarity gives")] * bool(by_formula) + by_formula + others + offsets
    return (
        lines + [Line("A slack is best as small as its constraints allow:")] * bool(slacks) + slacks
    )


def _at_j(layout: Layout, *parts: Form) -> Formula:
    return Formula(layout, parts, at="j")


def _from_tight_rows(x: Symbol, offsets: list[Offset], grams: Grams) -> list[Line]:
    lines = []
    for offset in offsets:
        t, where = offset.where, "row" if len(offset.spread.shape) == 1 else "entry"
        if t.low is None:
            lines.append(Line(f"At any {where}, the equation gives"))
        else:
            bounds = (
                _at_j(Layout.INSIDE, t.low, t.multiplier, t.high)
                if t.high
                else _at_j(Layout.ABOVE, t.multiplier, t.low)
            )
            lines.append(
                sentence(f"At any {where} with {{}}, complementary slackness gives", bounds)
            )
        lines.append(shown(_at_j(Layout.EQUAL, offset.spread, grams.written(offset.value))))
    if bounds_on_x := [one for offset in offsets for one in _elsewhere(offset.where)]:
        lines.append(sentence(f"If there is no such {where}, these conditions only bound {{}}:", x))
        for bound, condition in zip(bounds_on_x[::2], bounds_on_x[1::2]):
            lines += [shown(bound), shown(condition, Lead.IF)]
        lines.append(Line("and any value that meets all the KKT conditions is optimal."))
    return lines


def _elsewhere(t: Tight) -> list[Formula]:
    if t.low is None or t.high is None:
        return []
    is_turned = formulas.has_more_to_it(t.right, t.left)
    sides, senses = (
        ((t.right, t.left), (">=", "<=")) if is_turned else ((t.left, t.right), ("<=", ">="))
    )
    return [
        _at_j(formulas.SENSES[senses[0]], *sides),
        _at_j(Layout.BELOW, t.multiplier, t.high),
        _at_j(formulas.SENSES[senses[1]], *sides),
        _at_j(Layout.ABOVE, t.multiplier, t.low),
    ]


def _as_multiplier(book: Textbook, recovery: Recovery, x: Symbol) -> list[Line]:
    """L is g plus x times the derivative, so moving that equation moves the optimum at rate x."""
    part = next(part for part in book.function.parts if part.variable is x)
    if part.at is None and part.curved.terms:
        return [sentence("The primal's {} is among the optimal values of the dual's own.", x)]
    if part.at is not None and part.is_unique:
        found = formula(Layout.EQUAL, Form.of(x), recovery.final(part.at))
        return [sentence("Wherever nothing is divided by 0, stationarity gives {}.", found)]
    if part.curved.terms:
        return [sentence("{} solves its stationarity equation and the constraints.", x)]
    (equation,) = part.conditions
    sign = "" if equation.orientation < 0 else "minus "
    words = (
        f"{{}} is {sign}the multiplier of {{}}. That multiplier is the rate at which the dual's "
        "optimum improves as the right side rises."
    )
    lines = [sentence(words, x, formulas.comparison(*equation.balanced))]
    for new in book.function.introduced:
        if new.argument.uses(x) and (value := recovery.formula(new.variable)) is not None:
            lines.append(sentence("It also solves {}.", formula(Layout.EQUAL, new.argument, value)))
    return lines
