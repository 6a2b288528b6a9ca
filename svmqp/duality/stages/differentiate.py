"""Find the dual function as a book does: by differentiating L wherever it is smooth.

Each variable gets at most one smooth term. Quadratics in one variable are added up, and any other
term gets a new variable z for its argument, with a multiplier for z = u. L then falls into one
part for each variable, and the least value of each part is known.
"""

from dataclasses import dataclass, field, replace

from svmqp.duality.atoms import QUAD_FORM, SQUARE, product, quotient, times
from svmqp.duality.cones import Cone
from svmqp.duality.expressions import (
    Call,
    Form,
    Program,
    Relation,
    Symbol,
    evaluate,
    solved,
    substituted,
)
from svmqp.duality.expressions.operators import Product
from svmqp.duality.quadratics import is_invertible
from svmqp.duality.stages.lagrangian import (
    Lagrangian,
    Linearised,
    inner,
    is_around_a_centre,
    multiplied_out,
)


@dataclass(frozen=True)
class Part:
    """L's terms in one variable x, which are `curved` + ⟨`linear`, x⟩."""

    variable: Symbol
    curved: Form
    linear: Form
    derivative: Form
    least: Form  # over x, if the conditions hold
    conditions: list[Relation]
    at: Form | None = None  # an x that attains it
    is_unique: bool = False
    is_always_defined: bool = True  # or else a multiplier of 0 may make `at` divide by 0

    @property
    def terms(self) -> Form:
        return self.curved + times(Form.of(self.variable), self.linear).sum()


@dataclass(frozen=True)
class Introduced:
    """A new variable for a smooth term's argument."""

    variable: Symbol
    argument: Form
    multiplier: Symbol
    term: Form  # that L gains


@dataclass
class DualFunction:
    L: Lagrangian
    parts: list[Part] = field(default_factory=list)
    introduced: list[Introduced] = field(default_factory=list)

    @classmethod
    def of(cls, primal: Program) -> "DualFunction":
        found = cls(L := Lagrangian.of(primal, _is_smooth))
        variables, own = primal.symbols("primal"), dict[Symbol, Linearised]()
        for variable in variables:
            _add_up_quadratics(L, variable)
        for term in sorted(
            _smooth_terms(L), key=lambda t: (not _is_firm(t, L.weights[t]), not _is_bare(t))
        ):
            weight, x = L.weights.pop(term), _variable_of(term)
            is_direct = x and x not in own and (_is_bare(term) or not _may_be_flat(term, weight, x))
            if x and is_direct and weight.terms:
                own[x] = Linearised.of(term, weight)
            elif weight.terms:
                own |= found._introduce(term, weight)
        for variable in dict.fromkeys([*variables, *own]):
            found.parts.append(_part(L, variable, own.get(variable)))
        return found

    def _introduce(self, term: Call, weight: Form) -> dict[Symbol, Linearised]:
        u = term.arguments[0]
        part = Linearised.of(term, Form.filled(-1 if term.atom.is_concave else 1, weight.shape))
        (s,), (multiplier,) = part.conjugate.subgradients, part.multipliers
        z = Symbol("primal", u.shape, ("z", "u", "v") if len(u.shape) < 2 else ("U", "V"))
        z.is_symmetric, difference = multiplier.is_symmetric, u - Form.of(z)
        self.L.add(s, difference)
        sign = s.terms[0].coefficient
        gained = times(Form.of(multiplier), difference * sign).sum()
        self.introduced.append(Introduced(z, u, multiplier, gained))
        return {
            z: Linearised.of(replace(term, arguments=(Form.of(z), *term.arguments[1:])), weight)
        }

    @property
    def collected(self) -> Form:
        """L, with each variable's terms together."""
        return sum((part.terms for part in self.parts), Form((), ())) + self.L.dual.objective

    @property
    def conditions(self) -> list[Relation]:
        """Those under which L is bounded below."""
        return [condition for part in self.parts for condition in part.conditions]

    @property
    def program(self) -> Program:
        """The dual problem, whose objective is g."""
        start = self.L.dual
        objective = sum((part.least for part in self.parts), start.objective)
        return replace(start, objective=objective, relations=start.relations + self.conditions)


def _is_smooth(term: Call, weight: Form) -> bool:
    """Whether it has a gradient, and a conjugate that needs no variable but that gradient."""
    u, *others = term.arguments
    if not term.atom.gradient or any(u.calls()) or is_around_a_centre(term):
        return False
    if not all(other.is_constant for other in others):
        return False
    is_quadratic = term.atom is SQUARE and weight.is_constant
    return is_quadratic or len(Linearised.of(term, weight).multipliers) == 1


def _smooth_terms(L: Lagrangian) -> list[Call]:
    return [leaf for leaf in L.weights if isinstance(leaf, Call)]


def _is_bare(term: Call) -> bool:
    return term.arguments[0].symbol is not None


def _is_firm(term: Call, weight: Form) -> bool:
    """Whether it is still curved when every multiplier is 0."""
    fixed = weight.split(lambda own: own.is_constant)[0] * (-1 if term.atom.is_concave else 1)
    if term.atom is not QUAD_FORM or not fixed.is_positive:
        return fixed.is_positive
    H = term.arguments[1].split(lambda own: own.is_constant)[0]
    follows = any(hasattr(symbol.value, "parameters") for symbol in H.symbols())
    return bool(H.terms) and not follows and is_invertible(evaluate(H, {}))


def _variable_of(term: Call) -> Symbol | None:
    """The one variable in its argument, if that can be found from the argument's value."""
    variables = [s for s in term.arguments[0].symbols() if s.kind == "primal"]
    if len(variables) != 1 or solved(term.arguments[0], variables[0]) is None:
        return None
    is_plain = _is_bare(term) and (term.atom is SQUARE or term.atom.is_of_matrices)
    return variables[0] if is_plain or not variables[0].is_symmetric else None


def _add_up_quadratics(L: Lagrangian, variable: Symbol) -> None:
    """Into one, c‖x‖² or xᵀHx, of which only H may hold multipliers."""
    x, own = Form.of(variable), [t for t in _smooth_terms(L) if _variable_of(t) is variable]
    squares = [term for term in own if term.atom is SQUARE]
    forms = [term for term in own if term.atom is QUAD_FORM and _is_bare(term)]
    weights = [L.weights[term] for term in squares]
    if len(squares + forms) > 1 and (
        all(w.unspread for w in weights) or all(w.is_constant for w in weights)
    ):
        for term in (term for term in squares if not _is_bare(term)):
            L.add(L.weights.pop(term), multiplied_out(term))
    if not forms:
        return
    H, lead = Form((), x.shape * 2), abs(L.weights[forms[0]].terms[0].coefficient).number
    for term in forms:
        H += product(term.arguments[1], L.weights.pop(term).spread(H.shape))
    if (square := SQUARE(x).call) and square in L.weights:
        H += L.weights.pop(square).as_diagonal()
    L.add(Form.filled(lead), QUAD_FORM(x, H * (1 / lead)))


def _part(L: Lagrangian, variable: Symbol, smooth: Linearised | None) -> Part:
    linear, nothing, zero = L.coefficient(variable), Form((), ()), Form((), variable.shape)
    if smooth is None:
        return Part(
            variable,
            nothing,
            linear,
            linear,
            nothing,
            [Relation(linear, zero, Cone.ZERO, variable)],
        )
    term, weight, (u, *others) = smooth.term, smooth.weight, smooth.term.arguments
    assert term.atom.gradient and term.atom.inverse_gradient
    fixed, moving = u.split(lambda own: own.is_constant)
    each = weight.spread(u.shape, term.axis) if term.atom.is_reduction else weight
    curved = product(weight, Form.of(term)).sum()
    slope = product(each, term.atom.gradient(u, *others, **term.keywords))
    found = Part(variable, curved, linear, slope.pulled_back(moving.terms[0]) + linear, nothing, [])
    if variable.is_symmetric and not each.unspread:
        found = replace(found, derivative=found.derivative.symmetrised())
    if (at := _cancelled(term, each, linear)) is not None:
        return replace(found, at=at, least=-substituted(curved, variable, at))
    if _may_be_flat(term, each, variable):
        return _kept(L, found)

    (s,), (symbol,) = smooth.conjugate.subgradients, smooth.multipliers
    value = solved(s.pulled_back(moving.terms[0]) + linear, symbol)
    assert value is not None

    def known(form: Form) -> Form:
        return substituted(form, symbol, value)

    best = term.atom.inverse_gradient(quotient(known(s), each), *others, **term.keywords)
    return replace(
        found,
        least=known(inner(s, fixed) - smooth.conjugate.value),
        conditions=[
            replace(r, left=known(r.left), right=known(r.right)) for r in smooth.conjugate.domain
        ],
        at=solved(u - best, variable),
        is_unique=term.atom.is_strictly_curved,
        is_always_defined=_is_firm(term, weight),
    )


def _cancelled(term: Call, weight: Form, linear: Form) -> Form | None:
    """If the derivative is P(cx + v), then x = −v/c will do, whether P has an inverse or not."""
    if term.atom is not QUAD_FORM or not _is_bare(term) or not linear.terms:
        return None
    scalar, P = term.arguments[1].factored
    leads = {own.chain[0] if own.chain else None for own in linear.terms}
    matrices = {lead.matrix if isinstance(lead, Product) else None for lead in leads}
    if matrices != {P.symbol} - {None} or not scalar.is_nonzero or not weight.is_positive:
        return None
    terms = (replace(own, chain=own.chain[1:]) for own in linear.terms)
    return quotient(Form.collected(terms, linear.shape), weight) * scalar.inverse * -0.5


def _may_be_flat(term: Call, weight: Form, variable: Symbol) -> bool:
    """Whether a fixed quadratic has, or with other Parameters may have, no inverse."""
    if term.atom is SQUARE:
        is_uneven = variable.is_symmetric and not weight.unspread
        return weight.is_constant and (not weight.is_positive or is_uneven)
    is_fixed = term.arguments[-1].is_constant and weight.is_constant
    return term.atom is QUAD_FORM and is_fixed and not _is_firm(term, weight.unspread or weight)


def _kept(L: Lagrangian, part: Part) -> Part:
    """Dorn's dual keeps the variable itself, and the equation that it must solve."""
    x = part.variable
    copy = Symbol("dual", x.shape, x.wanted, is_symmetric=x.is_symmetric)
    L.stand_ins[copy], r = Form.of(x), Form.of(copy)
    derivative, least = substituted(part.derivative, x, r), -substituted(part.curved, x, r)
    return replace(
        part, least=least, conditions=[Relation(derivative, Form((), x.shape), Cone.ZERO, x)]
    )
