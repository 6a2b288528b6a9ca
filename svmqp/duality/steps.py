"""The derivation as a lecturer would give it."""

from svmqp.duality.calls import substituted
from svmqp.duality.dualised import Dualised
from svmqp.duality.forms import Form
from svmqp.duality.formulas import (
    SIZES,
    Formula,
    Line,
    Step,
    formula,
    listed,
    paired,
    plain,
    shown,
    written_relation,
    written_relations,
)
from svmqp.duality.kernelise import data_matrix, kernelises
from svmqp.duality.lagrangian import Linearised
from svmqp.duality.notation import Notation
from svmqp.duality.program import Program, Relation
from svmqp.duality.source import balanced, sizes
from svmqp.duality.symbols import Symbol


def steps(d: Dualised, strong_duality: str) -> list[Step]:
    SIZES.set(sizes(data_matrix(d.primal)))
    variables, multipliers = d.variables, d.multipliers
    hidden = [copy for copy, form in d.full.stand_ins.items() if form.symbol]
    rewrites = [part for part in d.full.linearised if part.multipliers[0] not in hidden]
    maximisers = multipliers + [symbol for part in rewrites for symbol in part.multipliers]
    stages = {
        "The primal": _problem(d.primal, variables, labelled=True)
        + _legend(d.primal.symbols("constant")),
        "The Lagrangian": _lagrangian(d, multipliers)
        + [line for p in rewrites for line in _rewrite(p)],
        "Min-max and max-min": _swap(variables, maximisers, d.primal.negated),
        "Stationarity": _stationarity(d),
        "Elimination": _eliminations(d),
        "The dual": _dual(d),
        "Complementary slackness": _slackness(d, rewrites),
        "Recovering the primal": [_recovery(d, variable) for variable in variables],
        "Strong duality": [Line(strong_duality.replace("{", "(").replace("}", ")"))],
    }
    return [Step(title, tuple(lines)) for title, lines in stages.items() if lines]


def _problem(
    program: Program, variables: list[Symbol], labelled: bool = False, gram: Symbol | None = None
) -> list[Line]:
    sense = "max" if program.maximise != program.negated else "min"
    objective = -program.objective if program.negated else program.objective
    lines = [
        shown(
            formula(
                f"{sense}imise over {{}}:  {{}}",
                rf"\{sense}_{{{{{{}}}}}}\quad {{}}",
                listed(variables),
                objective,
                gram=gram,
            )
        )
    ]
    written = [] if labelled else written_relations(program.relations)
    for r in program.relations if labelled else ():
        flipped = (
            not r.is_equality
            and (r.left.is_constant or r.left.terms[0].is_constant)
            and not r.right.is_constant
        )
        one = (
            written_relation(r.right, ">=", r.left)
            if flipped
            else written_relation(r.left, "==" if r.is_equality else "<=", r.right)
        )
        name = plain("{}", listed([r.about] if r.about else []))
        written.append(
            Formula(f"{one.text}    ({name.text})", rf"{one.latex} \qquad ({name.latex})")
        )
    for k, one in enumerate(written):
        text, latex = ("subject to  ", r"\text{subject to}\quad ") if not k else (" " * 12, "")
        lines.append(shown(Formula(text + one.text, latex + one.latex)))
    return lines


def _legend(constants: list[Symbol]) -> list[Line]:
    lines = []
    for symbol in constants:
        if symbol.is_labels and symbol.name == "y":
            lines.append(Line("Here {}.", (formula("Y = diag(y)", r"Y = \mathrm{{diag}}(y)"),)))
        elif symbol.definition:
            lines.append(Line("Here {}.", (plain("{} = {}", symbol, symbol.definition),)))
        elif symbol.meaning:
            words = symbol.meaning.replace("{", "(").replace("}", ")")
            lines.append(Line(f"Here {{}} is {words}.", (plain("{}", symbol),)))
    return lines


def _lagrangian(d: Dualised, multipliers: list[Symbol]) -> list[Line]:
    pairs = [paired(Form.of(r.about), r.excess) for r in d.primal.relations if r.about]
    first = plain("L = {}" + "{}" * len(pairs[:1]), d.primal.objective, *pairs[:1])
    lines = [shown(first), *(shown(formula("   {}", r"\qquad {}", pair)) for pair in pairs[1:])]
    if len(first.text) + sum(len(line.formulas[0].text) for line in lines[1:]) < 80:
        lines = [shown(plain("L = {}" + "{}" * len(pairs), d.primal.objective, *pairs))]
    if d.primal.negated:
        lines.insert(0, Line("Negate the objective, to minimise it."))
    if signed := [symbol for symbol in multipliers if symbol.sign]:
        lines.append(
            Line(
                "An inequality's multiplier has a sign: {}.",
                (formula("{} ≥ 0", r"{} \ge 0", listed(signed)),),
            )
        )
    return lines


def _rewrite(part: Linearised) -> list[Line]:
    """One nonlinear term as a maximum of linear ones."""
    own = Form.of(part.term)
    term = own.times(part.weight).sum() if part.weight.is_constant else None
    pairs = [paired(s, u) for s, u in zip(part.conjugate.slopes, part.term.arguments)]
    price = part.conjugate.price

    def right(notation: Notation) -> str:
        text = "".join(str(pair(notation)) for pair in pairs).removeprefix(" + ")
        return text + (_paired_price(notation, price) if price.terms else "")

    def left(notation: Notation) -> str:
        return f"{notation.form(term)}" if term else str(paired(part.weight, own)(notation))[3:]

    equation = formula(
        "{} = max over {} of {}", r"{} = \max_{{{}}}\ {}", left, listed(part.multipliers), right
    )
    domain = tuple(written_relations(part.conjugate.domain))
    where = [Line(f"where {', '.join(['{}'] * len(domain))}.", domain)] if domain else []
    return [Line("A convex term is a maximum of linear ones:"), shown(equation), *where]


def _paired_price(notation: Notation, price: Form) -> str:
    text, minus = f"{notation.form(-price)}", notation.word("-")
    return f" {minus} {text[1:]}" if text.startswith(minus) else f" + {text}"


def _swap(variables: list[Symbol], multipliers: list[Symbol], negated: bool) -> list[Line]:
    if not multipliers:
        return [Line("There are no multipliers, so the optimum is the minimum of L.")]
    x, m, sign = listed(variables), listed(multipliers), "-" * negated
    spoken, typeset = ("min over {0}", "max over {1}"), (r"\min_{{{0}}}\ ", r"\max_{{{1}}}\ ")
    text = f"{sign}p* = {' '.join(spoken)} of L  ≥  {' '.join(spoken[::-1])} of L = {sign}d*"
    latex = rf"{sign}p^* = {''.join(typeset)}L \;\ge\; {''.join(typeset[::-1])}L = {sign}d^*"
    words = (
        "The maximum of L over the multipliers is the objective at a feasible point, and infinite "
        "elsewhere. Swapping the order can only lower the value:"
    )
    return [Line(words), shown(formula(text, latex, x, m))]


def _stationarity(d: Dualised) -> list[Line]:
    template = ("∂L/∂{} = {} = 0", r"\frac{{\partial L}}{{\partial {}}} = {} = 0")
    equations = [formula(*template, r.about, r.left) for r in d.full.dual.relations if r.about]
    return [Line("At the inner minimum, every derivative vanishes:"), *map(shown, equations)]


def _eliminations(d: Dualised) -> list[Line]:
    lines = []
    for step in d.eliminations:
        name = plain("{}", step.symbol)
        if step.value is None:
            lines.append(
                Line(
                    "The best {} shortens the squared vector by its ball's radius.",
                    (name,),
                )
            )
            continue
        value = plain("{} = {}", step.symbol, step.value)
        if step.by is None:
            lines.append(Line("Over {} alone, the dual is largest at {}.", (name, value)))
        elif step.symbol.sign:
            (becomes,) = written_relations([Relation(Form((), step.value.shape), step.value)])
            sign = formula("{} ≥ 0", r"{} \ge 0", step.symbol)
            lines.append(Line("Substitute {}, so that {} becomes {}.", (value, sign, becomes)))
        else:
            lines.append(Line("Substitute {}.", (value,)))
    return lines


def _dual(d: Dualised) -> list[Line]:
    X, known = data_matrix(d.primal), d.primal.symbols("constant")
    hides_rows = kernelises(d.primal, d.dual)
    lines = _problem(d.dual, d.dual.symbols("dual"), gram=X if hides_rows else None)
    lines += _legend([symbol for symbol in d.dual.symbols("constant") if symbol not in known])
    if X and hides_rows:
        gram = formula("K = {0}{0}ᵀ", r"K = {0} {0}^\top", X)
        words = "The dual kernelises: it needs only the rows' inner products, the Gram matrix {}."
        return [*lines, Line(words, (gram,))]
    if X:
        words = "The dual does not kernelise: it needs more of {} than its rows' inner products."
        lines.append(Line(words, (plain("{}", X),)))
    return lines


def _slackness(d: Dualised, rewrites: list[Linearised]) -> list[Line]:
    products = [
        formula("{}∘{:p} = 0", r"{}\circ {:p} = 0", r.about, -r.excess)
        for r in d.primal.relations
        if r.about and not r.is_equality
    ]
    lines = [Line("In each entry, a multiplier or its constraint's slack is 0:")] * bool(products)
    lines += map(shown, products)
    if rewrites:
        names = plain("{}", listed([symbol for part in rewrites for symbol in part.multipliers]))
        lines.append(Line("Each maximum that replaced a convex term is attained, by {}.", (names,)))
    return lines


def _recovery(d: Dualised, variable: Symbol) -> Line:
    name = plain("{}", variable)

    def final(form: Form) -> Form:
        for step in d.eliminations:
            form = substituted(form, step.symbol, step.value) if step.value else form
        return form

    for part in d.full.linearised:
        if part.term.function == "square" and part.term.arguments[0].symbol is variable:
            if part.multipliers[0] in d.full.stand_ins:
                value = final(Form.of(part.multipliers[0]))
                if value.symbol is part.multipliers[0]:
                    return Line("The dual's own variable {} is the primal's.", (name,))
                return shown(plain("{} = {}", variable, value))
            template = ("{} = {:p}/{:p}", r"{} = \frac{{{}}}{{{}}}")
            return shown(
                formula(
                    *template, variable, final(part.conjugate.slopes[0]), final(part.weight) * 2
                )
            )
    equation = next(r for r in d.full.dual.relations if r.about is variable)
    words = "{} is the multiplier of {}. With the rest known, complementary slackness gives it too."
    return Line(words, (name, written_relation(*balanced(equation))))
