"""Form the Lagrangian, and minimise it over the primal variables.

Each nonlinear term, outermost first, is written as a maximum of linear ones. L is then affine in
the primal variables, so its minimum is −∞ unless their coefficients vanish: those are the
stationarity equations, and the rest of L is the dual objective.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from svmqp.duality.atoms import SQUARE
from svmqp.duality.cones import Cone
from svmqp.duality.expressions import Call, Conjugate, Form, Program, Relation, Shape, Symbol, Term
from svmqp.duality.expressions.operators import Product, Spread


@dataclass(frozen=True)
class Linearised:
    """weight·term = max over `multipliers` of what the conjugate says."""

    term: Call
    weight: Form
    conjugate: Conjugate
    multipliers: list[Symbol]

    @classmethod
    def of(cls, term: Call, weight: Form) -> "Linearised":
        u, made = term.arguments[0], []
        involves_data = any(isinstance(step, Product) for part in u.terms for step in part.chain)

        def new(
            sign: int = 0,
            wanted: tuple[str, ...] = (),
            is_direction: bool = False,
            shape: Shape = u.shape,
            is_symmetric: bool = False,
        ) -> Form:
            usual = ("alpha", "beta") if involves_data and not is_direction else ("s",)
            made.append(
                Symbol("dual", shape, wanted or usual, sign=sign, is_symmetric=is_symmetric)
            )
            return Form.of(made[-1])

        assert term.atom.conjugate is not None
        conjugate = term.atom.conjugate(term, -weight if term.atom.is_concave else weight, new)
        return cls(term, weight, conjugate, made)

    @property
    def pairs(self) -> list[tuple[Form, Form]]:
        """Each subgradient, and the argument that it multiplies."""
        return [*zip(self.conjugate.subgradients, self.term.arguments)]


@dataclass
class Lagrangian:
    """L is the objective of `dual`, plus ⟨weight, leaf⟩ for each of the `weights`."""

    primal: Program
    dual: Program  # with every multiplier, and in the end every stationarity equation
    weights: dict[Symbol | Call, Form] = field(default_factory=dict)
    linearised: list[Linearised] = field(default_factory=list)
    # The gradient of c·u² is 2c·u, so the dual can keep u itself, as textbooks keep w.
    stand_ins: dict[Symbol, Form] = field(default_factory=dict)

    @classmethod
    def of(cls, primal: Program, stays: Callable[[Call, Form], bool]) -> "Lagrangian":
        """With every nonlinear term linearised, unless it `stays` at its weight."""
        L = cls(primal, Program(Form((), ()), maximise=True, negated=primal.negated))
        L.add(Form.filled(1), primal.objective)
        for relation in primal.relations:
            assert relation.about is not None
            multiplier = Form.of(relation.about)
            if (cone := relation.cone.dual) is not Cone.FREE:
                L.dual.relations.append(Relation(Form((), multiplier.shape), multiplier, cone))
            L.add(multiplier, relation.excess)
        kept: dict[Symbol | Call, Form] = {}
        while calls := [leaf for leaf in L.weights if isinstance(leaf, Call)]:
            outermost = max(calls, key=_depth)
            weight = L.weights.pop(outermost)
            if weight.terms and stays(outermost, weight):
                kept[outermost] = kept[outermost] + weight if outermost in kept else weight
            elif weight.terms:
                L._linearise(outermost, weight)
        L.weights |= kept
        return L

    def add(self, weight: Form, form: Form) -> None:
        for term in form.terms:
            part, leaf = weight.pulled_back(term), term.leaf
            if leaf is None or term.is_constant:
                self.dual.objective += inner(part, Form.of(leaf)) if leaf else part.sum()
            else:
                self.weights[leaf] = self.weights[leaf] + part if leaf in self.weights else part

    def coefficient(self, variable: Symbol) -> Form:
        """Of the terms that are linear in it."""
        found = self.weights.get(variable, Form((), variable.shape))
        return found.symmetrised() if variable.is_symmetric else found

    def _linearise(self, term: Call, weight: Form) -> None:
        u = term.arguments[0]
        if is_around_a_centre(term):
            self.add(weight, multiplied_out(term))
            return
        if term.atom is SQUARE and weight.is_constant and (u.symbol or not weight.is_positive):
            copy = Symbol("dual", u.shape, ("r",))
            self.stand_ins[copy], r = u, Form.of(copy)
            conjugate = Conjugate([r.times(weight) * 2], SQUARE(r).times(weight).sum())
            part = Linearised(term, weight, conjugate, [copy])
        else:
            part = Linearised.of(term, weight)
        self.linearised.append(part)
        self.dual.objective -= part.conjugate.value
        self.dual.relations += part.conjugate.domain
        for subgradient, argument in part.pairs:
            self.add(subgradient, argument)


def lagrangian(primal: Program) -> Lagrangian:
    L = Lagrangian.of(primal, lambda term, weight: False)
    for variable in primal.symbols("primal"):
        zero = Form((), variable.shape)
        L.dual.relations.append(Relation(L.coefficient(variable), zero, Cone.ZERO, variable))
    return L


def inner(weight: Form, constant: Form) -> Form:
    match weight.terms:  # a weight for each row needs only each row's total
        case (Term(scalar, (Spread(axis=int(axis)) as spread, *rest), leaf),):
            return inner(
                Form((Term(scalar, tuple(rest), leaf),), spread.source), constant.sum(axis)
            )
    if weight.shape and weight.unspread and any(isinstance(t.leaf, Call) for t in constant.terms):
        return weight.unspread.times(constant.sum())
    if len(constant.terms) > 1:
        parts = (inner(weight, Form((term,), constant.shape)) for term in constant.terms)
        return sum(parts, Form((), ()))
    return weight.times(constant).sum()


def _depth(term: Call) -> int:
    leaves = (t.leaf for argument in term.arguments for t in argument.terms)
    return 1 + max((_depth(leaf) for leaf in leaves if isinstance(leaf, Call)), default=0)


def is_around_a_centre(term: Call) -> bool:
    """‖xᵢ − a‖², which once multiplied out needs one multiplier for a and none for each row."""
    fixed, moving = term.arguments[0].split(lambda part: part.is_constant)
    match moving.terms:
        case (Term(_, (Spread(axis=int()),), Symbol()),):
            return term.atom is SQUARE and bool(fixed.terms)
    return False


def multiplied_out(square: Call) -> Form:
    fixed, moving = square.arguments[0].split(lambda part: part.is_constant)
    return SQUARE(fixed) + moving.times(fixed) * 2 + SQUARE(moving)
