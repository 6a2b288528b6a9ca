"""The derivation as a lecturer would give it."""

from dataclasses import dataclass, replace
from functools import cached_property

from svmqp.duality import atoms
from svmqp.duality.cones import Cone
from svmqp.duality.expressions import Form, Program, Relation, Symbol
from svmqp.duality.printers import formulas
from svmqp.duality.printers.formulas import (
    Formula,
    Layout,
    Lead,
    Line,
    Step,
    formula,
    listed,
    sentence,
    shown,
)
from svmqp.duality.printers.glossary import Glossary
from svmqp.duality.printers.legend import Legend
from svmqp.duality.printers.notation import Notation
from svmqp.duality.printers.recovery import recovery_lines
from svmqp.duality.printers.sums import Axes, Sums
from svmqp.duality.stages.differentiate import Part
from svmqp.duality.stages.eliminate import Elimination, needed
from svmqp.duality.stages.gram import Grams
from svmqp.duality.stages.kernelise import FeatureSpace
from svmqp.duality.stages.lagrangian import Linearised
from svmqp.duality.stages.naming import Names
from svmqp.duality.textbook import Textbook

PARTS = ("primal", "lagrangian", "dual", "kkt")


@dataclass(frozen=True)
class Lecture:
    book: Textbook
    spaces: list[FeatureSpace]
    is_by_index: bool

    def steps(self, strong_duality: str) -> list[Step]:
        dual = self._dual()  # first, since the step before it shows the Gram matrices that it needs
        stages = {
            "The primal": self._primal(),
            "The Lagrangian": self._lagrangian(),
            "Min-max and max-min": self._swap(),
            "Stationarity": self._stationarity(),
            "The dual function": self._function(),
            "The dual": dual + self._kernel(),
            "Complementary slackness": self._slackness(),
            "Recovering the primal": recovery_lines(self.book, self._grams),
            "Strong duality": [Line(strong_duality)],
        }
        legend = self._legend()
        return [Step(title, tuple(legend.completed(own))) for title, own in stages.items() if own]

    def part(self, name: str) -> list[Line]:
        """One of `PARTS` on its own, with the definitions that it needs."""
        lines = {
            "primal": self._primal,
            "lagrangian": lambda: [shown(formula(Layout.EQUAL, self._L, self._written))],
            "dual": self._dual,
            "kkt": self._kkt,
        }
        return self._legend().completed([line for line in lines[name]() if not line.words])

    # Names.

    @cached_property
    def _glossary(self) -> Glossary:
        return Glossary(Names(set(self.book.names.taken)))

    @cached_property
    def _L(self) -> Symbol:
        return Symbol("function", (), (), name=self._glossary.names.new("L", "Lambda"))

    @cached_property
    def _g(self) -> Symbol:
        return Symbol("function", (), (), name=self._glossary.names.new("g", "q", "h"))

    @cached_property
    def _grams(self) -> Grams:
        grams = Grams.of(self.spaces)
        for K in grams.matrices.values():
            K.name = self._glossary.names.new(*K.wanted)
        return grams

    def _legend(self) -> Legend:
        book, glossary = self.book, replace(self._glossary, used={})
        forms = [*book.primal.forms(), *book.function.program.forms(), *book.dual.forms()]
        axes = Axes.of(forms, [space.points[0].shape[1] for space in self.spaces])
        labels = [s for s in book.primal.symbols("constant") if s.is_labels and len(s.shape) == 1]
        sums = Sums("text", glossary, axes)
        return Legend(
            sums if self.is_by_index else Notation("text", glossary), sums, glossary, labels
        )

    # The primal and its Lagrangian.

    def _primal(self) -> list[Line]:
        primal, replaced = self.book.primal, self.book.statement.in_cone_form
        constraints = [replace(formulas.as_written(r), label=r.about) for r in primal.relations]
        lines = _problem(primal, primal.symbols("primal"), constraints)
        if symmetric := [x for x in primal.symbols("primal") if x.is_symmetric]:
            lines.append(sentence("Only symmetric matrices are allowed for {}.", symmetric))
        if replaced:
            words = f"New variables and constraints stand for {', '.join(replaced)}, as in CVXPY."
            lines.append(Line(words))
        return lines

    @property
    def _multipliers(self) -> dict[Symbol, Relation]:
        return self.book.primal.by_symbol

    @property
    def _written(self) -> Form:
        """L, with a term for each constraint."""
        terms = (atoms.times(Form.of(s), r.excess).sum() for s, r in self._multipliers.items())
        return sum(terms, self.book.primal.objective)

    def _signs(self) -> list[Formula]:
        own = self.book.function.L.dual.relations
        signs = [r for r in own if r.right.symbol in self._multipliers and not r.left.terms]
        return formulas.of_relations(needed(signs))

    def _lagrangian(self) -> list[Line]:
        lines = [Line("Negate the objective, to minimise it.")] * self.book.primal.negated
        lines.append(shown(formula(Layout.EQUAL, self._L, self._written)))
        if len(signs := self._signs()) > formulas.MAX_LISTED:
            lines.append(Line("No inequality's multiplier may be negative."))
        elif signs:
            lines.append(
                sentence(f"An inequality's multiplier has a sign: {listed(len(signs))}.", *signs)
            )
        for kink in self.book.function.L.linearised:
            lines += _as_maximum(kink)
        for new in self.book.function.introduced:
            words = "Give a smooth term's argument a name, {}, and that equation a multiplier {}."
            equation = formula(Layout.EQUAL, Form.of(new.variable), new.argument)
            lines.append(
                sentence(words + " Then {} gains {}.", equation, new.multiplier, self._L, new.term)
            )
        return lines

    def _swap(self) -> list[Line]:
        book, L = self.book, self._L
        if not book.multipliers:
            return [sentence("There are no multipliers, so the optimum is the minimum of {}.", L)]
        words = (
            "The maximum of {} over the multipliers is the objective at a feasible point, and "
            "infinite elsewhere. Swapping the order can only lower the value:"
        )
        sign = formulas.Words("−", "-") if book.primal.negated else ""
        return [
            sentence(words, L),
            shown(formula(Layout.WEAK_DUALITY, sign, book.variables, book.multipliers, L)),
            Line("The inner problem defines the dual function:"),
            shown(formula(Layout.INFIMUM, self._g, book.multipliers, book.variables, L)),
        ]

    def _derivatives(self) -> list[Line]:
        parts = self.book.function.parts
        return [
            shown(formula(Layout.STATIONARY, self._L, Form.of(p.variable), p.derivative))
            for p in parts
        ]

    def _stationarity(self) -> list[Line]:
        function = self.book.function
        is_changed = function.L.linearised or function.introduced
        words = "Put those into {}, and collect" if is_changed else "In {}, collect"
        return [
            sentence(words + " the terms in each variable:", self._L),
            shown(formula(Layout.EQUAL, self._L, function.collected)),
            Line("At a minimum, every derivative vanishes:"),
            *self._derivatives(),
        ]

    # The dual.

    def _function(self) -> list[Line]:
        book, function = self.book, self.book.function
        lines = [line for part in function.parts if part.curved.terms for line in _minimised(part)]
        if linear := [part.variable for part in function.parts if not part.curved.terms]:
            words = "{} is linear in {}, so it falls for ever unless "
            ending = "that derivative is 0." if len(linear) == 1 else "those derivatives are 0."
            lines.append(sentence(words + ending, self._L, linear))
        conditions = formulas.of_relations(
            needed(function.conditions, (*function.L.dual.relations,))
        )
        value, arguments = function.program.objective, book.multipliers
        g = (
            formula(Layout.FUNCTION, self._g, arguments, value)
            if arguments
            else formula(Layout.EQUAL, self._g, value)
        )
        lines += [Line("What is left is"), shown(g)]
        lines += [shown(one, Lead.AND if k else Lead.IF) for k, one in enumerate(conditions)]
        lines += [sentence("and otherwise {}.", formula(Layout.UNBOUNDED, self._g))] * bool(
            conditions
        )
        lines += _conventions(value)
        lines += [self._elimination(step) for step in book.eliminations]
        if identities := self._grams.identities:
            lines.append(Line("The rows meet only in inner products:"))
            lines += [shown(formula(Layout.EQUAL, *identity)) for identity in identities.items()]
        return lines

    def _elimination(self, step: Elimination) -> Line:
        value = formula(Layout.EQUAL, Form.of(step.symbol), step.value)
        if step.by is None:
            return sentence("Over {} alone, {} is largest at {}.", step.symbol, self._g, value)
        relations = self.book.function.program.relations
        sign = next(
            (r for r in relations if r.right.symbol is step.symbol and not r.left.terms), None
        )
        if sign is None:
            return sentence("Substitute {}.", value)
        before, after = (
            formulas.comparison(*r.balanced) for r in (sign, replace(sign, right=step.value))
        )
        return sentence("Substitute {}, so that {} becomes {}.", value, before, after)

    def _dual(self) -> list[Line]:
        dual, written = self.book.dual, self._grams.written
        relations = [
            replace(r, left=written(r.left), right=written(r.right)) for r in dual.relations
        ]
        constraints = formulas.of_relations(relations)
        if variables := sorted(dual.symbols("dual"), key=lambda symbol: symbol.serial):
            return _problem(
                replace(dual, objective=written(dual.objective)), variables, constraints
            )
        optimum = formula(Layout.EQUAL, formulas.Words("d*", "d^*"), dual.stated_objective)
        conditions = [shown(one, Lead.AND if k else Lead.IF) for k, one in enumerate(constraints)]
        return [
            Line("No multiplier is left to choose, so the dual's value is known:"),
            shown(optimum),
            *conditions,
        ]

    def _kernel(self) -> list[Line]:
        if others := [space.points[0] for space in self.spaces if not space.kernelises]:
            own = "its" if len(others) == 1 else "their"
            words = f"The dual does not kernelise: it needs more of {{}} than {own} rows'"
            words += " inner products."
            return [sentence(words, others)]
        grams = [*self._grams.matrices.values()]
        if not grams:
            return []
        if self.is_by_index:
            named, what = [Formula(Layout.ALONE, (Form.of(K),), at="ij") for K in grams], ""
        else:
            named = [
                formula(Layout.EQUAL, formulas.name_of(K.name), K.definition or "") for K in grams
            ]
            what = ", the Gram matri" + ("ces" if len(grams) > 1 else "x")
        words = "The dual kernelises: it needs only the rows' inner products"
        words += f"{what} {listed(len(grams))}"
        if vectors := [s for space in self.spaces for s in space.points if len(s.shape) == 1]:
            return [sentence(words + ", and the inner products with {}.", *named, vectors)]
        return [sentence(words + ".", *named)]

    # The optimality conditions.

    def _products(self) -> list[Line]:
        lines = []
        for multiplier, r in self._multipliers.items():
            products = atoms.times(Form.of(multiplier), -r.excess)
            products = products.sum() if r.cone is Cone.SEMIDEFINITE else products
            if r.cone is not Cone.ZERO:
                lines.append(shown(formula(Layout.EQUAL, products, Form((), products.shape))))
        return lines

    def _attained(self) -> list[Line]:
        kinks = self.book.function.L.linearised
        return [shown(formula(Layout.EQUAL, *_sides(kink))) for kink in kinks]

    def _slackness(self) -> list[Line]:
        lines = []
        if products := self._products():
            lines += [
                Line("At the optimum, each multiplier times its constraint's slack is 0:"),
                *products,
            ]
        if attained := self._attained():
            lines += [
                Line("At the optimum, each maximum that replaced a convex term is attained:"),
                *attained,
            ]
        return lines

    def _kkt(self) -> list[Line]:
        function = self.book.function
        feasible = [*map(formulas.as_written, self.book.primal.relations)]
        feasible += [
            formula(Layout.EQUAL, Form.of(z.variable), z.argument) for z in function.introduced
        ]
        feasible += formulas.of_relations(needed(function.L.dual.relations))
        return [*self._derivatives(), *map(shown, feasible), *self._products(), *self._attained()]


def _problem(program: Program, variables: list[Symbol], constraints: list[Formula]) -> list[Line]:
    objective = formula(Layout[program.sense.upper()], variables, program.stated_objective)
    return [
        shown(objective),
        *(shown(c, Lead.ALSO if k else Lead.SUBJECT_TO) for k, c in enumerate(constraints)),
    ]


def _sides(kink: Linearised) -> tuple[Form, Form]:
    """A nonlinear term, and the linear one of which it is the maximum."""
    linear = sum((atoms.times(s, u).sum() for s, u in kink.pairs), Form((), ()))
    return atoms.product(kink.weight, Form.of(kink.term)).sum(), linear - kink.conjugate.value


def _as_maximum(kink: Linearised) -> list[Line]:
    (term, linear), domain = _sides(kink), formulas.of_relations(needed(kink.conjugate.domain))
    return [
        Line("This convex term is a maximum of linear ones:"),
        shown(formula(Layout.AS_MAXIMUM, term, kink.multipliers, linear)),
        *[sentence(f"where {listed(len(domain))}.", *domain)] * bool(domain),
    ]


def _minimised(part: Part) -> list[Line]:
    x = part.variable
    if part.at is None:
        words = "The equation for {} may have many solutions, so the dual keeps {}. At any of them,"
        return [sentence(words, x, x), shown(formula(Layout.EQUAL, part.terms, part.least))]
    words = "The equation for {} gives {}." if part.is_unique else "One solution for {} is {}."
    words = (
        words if part.is_always_defined else f"Wherever nothing is divided by 0, {words.lower()}"
    )
    solution = formula(Layout.EQUAL, Form.of(x), part.at)
    return [
        sentence(words + " Substitute that into its terms:", x, solution),
        shown(formula(Layout.EQUAL, part.terms, part.least)),
    ]


def _conventions(g: Form) -> list[Line]:
    """What the formulas mean where a multiplier makes them divide by 0."""
    atoms_used = {call.atom.name for call in g.calls() if not call.arguments[-1].is_constant}
    words = {
        "quad_over_lin": "Where a divisor is 0, so is its quotient if the numerator is, and "
        "otherwise that is infinite.",
        "matrix_frac": "If the matrix is singular, its pseudo-inverse is meant, and the term is "
        "infinite unless the vector lies in its range.",
    }
    return [Line(sentence) for name, sentence in words.items() if name in atoms_used]
