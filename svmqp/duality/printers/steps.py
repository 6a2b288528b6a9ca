"""The derivation as a lecturer would give it."""

from svmqp.duality import atoms
from svmqp.duality.cones import Cone
from svmqp.duality.dualised import Dualised
from svmqp.duality.expressions import Form, Program, Relation, Symbol, nonnegative, substituted
from svmqp.duality.printers import formulas
from svmqp.duality.printers.formulas import Layout, Line, Step, Total, formula, sentence, shown
from svmqp.duality.stages.kernelise import data_matrix, kernelises, point_matrices
from svmqp.duality.stages.lagrangian import Linearised

LINE_WIDTH = 80  # a longer Lagrangian gets a line for each constraint


def steps(d: Dualised, strong_duality: str) -> list[Step]:
    hidden = [copy for copy, form in d.full.stand_ins.items() if form.symbol]
    rewrites = [part for part in d.full.linearised if part.multipliers[0] not in hidden]
    subgradients = [symbol for part in rewrites for symbol in part.multipliers]
    primal = _problem(d.primal, d.variables, [*map(_labelled, d.primal.relations)])
    stages = {
        "The primal": primal + _legend(d.primal.symbols("constant")),
        "The Lagrangian": _lagrangian(d) + [line for part in rewrites for line in _rewrite(part)],
        "Min-max and max-min": _swap(d.variables, d.multipliers + subgradients, d.primal.negated),
        "Stationarity": _stationarity(d),
        "Elimination": _eliminations(d),
        "The dual": _dual(d),
        "Complementary slackness": _slackness(d, subgradients),
        "Recovering the primal": [_recovery(d, variable) for variable in d.variables],
        "Strong duality": [Line(strong_duality)],
    }
    return [Step(title, tuple(lines)) for title, lines in stages.items() if lines]


def _problem(
    program: Program,
    variables: list[Symbol],
    constraints: list[formulas.Formula],
    X: Symbol | None = None,
) -> list[Line]:
    return [
        shown(Layout[program.sense.upper()], variables, program.stated_objective, gram_of=X),
        *(shown(Layout.ALSO if k else Layout.SUBJECT_TO, c) for k, c in enumerate(constraints)),
    ]


def _labelled(r: Relation) -> formulas.Formula:
    """A constraint as the user wrote it, beside its multiplier."""
    starts_with_constant = r.left.is_constant or r.left.terms[0].is_constant
    flipped = r.cone is Cone.NONNEGATIVE and starts_with_constant and not r.right.is_constant
    sides = (r.right, ">=", r.left) if flipped else (r.left, r.cone.value, r.right)
    return formula(Layout.LABELLED, formulas.comparison(*sides), r.about or "")


def _legend(constants: list[Symbol]) -> list[Line]:
    lines = []
    for symbol in constants:
        if symbol.is_labels and symbol.name == "y":
            lines.append(sentence("Here {}.", formula(Layout.DIAGONAL, symbol)))
        elif symbol.definition:
            lines.append(sentence("Here {}.", formula(Layout.EQUAL, symbol, symbol.definition)))
        elif symbol.meaning:
            words = symbol.meaning.replace("{", "(").replace("}", ")")
            lines.append(sentence(f"Here {{}} is {words}.", symbol))
    return lines


def _lagrangian(d: Dualised) -> list[Line]:
    pairs: list[tuple[Form | None, Form]] = [(None, d.primal.objective)]
    pairs += [(Form.of(multiplier), r.excess) for multiplier, r in d.constraints.items()]
    lines = [shown(Layout.LAGRANGIAN, Total(pairs[:2]))]
    lines += [shown(Layout.CONTINUED, Total([pair], is_continued=True)) for pair in pairs[2:]]
    if sum(len(line.formulas[0].text) for line in lines) < LINE_WIDTH:
        lines = [shown(Layout.LAGRANGIAN, Total(pairs))]
    if d.primal.negated:
        lines.insert(0, Line("Negate the objective, to minimise it."))
    if signed := [symbol for symbol in d.multipliers if symbol.sign]:
        signs = formula(Layout.NONNEGATIVE, signed)
        lines.append(sentence("An inequality's multiplier has a sign: {}.", signs))
    return lines


def _rewrite(part: Linearised) -> list[Line]:
    """One nonlinear term as a maximum of linear ones."""
    own, conjugate = Form.of(part.term), part.conjugate
    term = own.times(part.weight).sum() if part.weight.is_constant else Total([(part.weight, own)])
    pairs: list[tuple[Form | None, Form]] = [*zip(conjugate.subgradients, part.term.arguments)]
    pairs += [(None, -conjugate.value)] * bool(conjugate.value.terms)
    domain = formulas.of_relations(conjugate.domain)
    return [
        Line("A convex term is a maximum of linear ones:"),
        shown(Layout.AS_MAXIMUM, term, part.multipliers, Total(pairs)),
        *[sentence(f"where {', '.join(['{}'] * len(domain))}.", *domain)] * bool(domain),
    ]


def _swap(variables: list[Symbol], multipliers: list[Symbol], negated: bool) -> list[Line]:
    if not multipliers:
        return [Line("There are no multipliers, so the optimum is the minimum of L.")]
    words = (
        "The maximum of L over the multipliers is the objective at a feasible point, and infinite "
        "elsewhere. Swapping the order can only lower the value:"
    )
    return [Line(words), shown(Layout.WEAK_DUALITY, "-" * negated, variables, multipliers)]


def _stationarity(d: Dualised) -> list[Line]:
    equations = [shown(Layout.STATIONARY, x, r.left) for x, r in d.stationarity.items()]
    return [Line("At the inner minimum, every derivative vanishes:"), *equations]


def _eliminations(d: Dualised) -> list[Line]:
    lines = []
    for step in d.eliminations:
        if step.value is None:
            words = "The best {} shortens the squared vector by its ball's radius."
            lines.append(sentence(words, step.symbol))
            continue
        value = formula(Layout.EQUAL, step.symbol, step.value)
        if step.by is None:
            lines.append(sentence("Over {} alone, the dual is largest at {}.", step.symbol, value))
        elif step.symbol.sign:
            sign = formula(Layout.NONNEGATIVE, step.symbol)
            becomes = formulas.comparison(*nonnegative(step.value).balanced)
            lines.append(sentence("Substitute {}, so that {} becomes {}.", value, sign, becomes))
        else:
            lines.append(sentence("Substitute {}.", value))
    return lines


def _dual(d: Dualised) -> list[Line]:
    X, known = data_matrix(d.primal), d.primal.symbols("constant")
    hides_rows = kernelises(d.primal, d.dual)
    constraints = formulas.of_relations(d.dual.relations)
    lines = _problem(d.dual, d.dual.symbols("dual"), constraints, X if hides_rows else None)
    lines += _legend([symbol for symbol in d.dual.symbols("constant") if symbol not in known])
    if X and hides_rows:
        words = "The dual kernelises: it needs only the rows' inner products, the Gram matrix {}"
        points = point_matrices(d.primal) - {X}
        if others := [symbol for symbol in d.dual.symbols("constant") if symbol in points]:
            words += " and those with the rows of {}."
            lines.append(sentence(words, formula(Layout.GRAM, X), others))
        else:
            lines.append(sentence(words + ".", formula(Layout.GRAM, X)))
    elif X:
        words = "The dual does not kernelise: it needs more of {} than its rows' inner products."
        lines.append(sentence(words, X))
    return lines


def _slackness(d: Dualised, subgradients: list[Symbol]) -> list[Line]:
    signed = ((m, r) for m, r in d.constraints.items() if r.cone is not Cone.ZERO)
    lines = [shown(Layout.COMPLEMENTARY, multiplier, -r.excess) for multiplier, r in signed]
    if lines:
        lines.insert(0, Line("In each entry, a multiplier or its constraint's slack is 0:"))
    if subgradients:
        words = "Each maximum that replaced a convex term is attained, by {}."
        lines.append(sentence(words, subgradients))
    return lines


def _recovery(d: Dualised, variable: Symbol) -> Line:
    def final(form: Form) -> Form:
        for step in d.eliminations:
            form = substituted(form, step.symbol, step.value) if step.value else form
        return form

    for part in d.full.linearised:
        if part.term.atom is atoms.SQUARE and part.term.arguments[0].symbol is variable:
            if part.multipliers[0] not in d.full.stand_ins:
                gradient = final(part.conjugate.subgradients[0])
                return shown(Layout.QUOTIENT, variable, gradient, final(part.weight) * 2)
            value = final(Form.of(part.multipliers[0]))
            if value.symbol is part.multipliers[0]:
                return sentence("The dual's own variable {} is the primal's.", variable)
            return shown(Layout.EQUAL, variable, value)
    words = "{} is the multiplier of {}. With the rest known, complementary slackness gives it too."
    return sentence(words, variable, formulas.comparison(*d.stationarity[variable].balanced))
