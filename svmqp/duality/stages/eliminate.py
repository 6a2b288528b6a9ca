"""Simplify the dual until only the multipliers that a textbook keeps are left."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from svmqp.duality.atoms import ABS, MAX, MIN, NORM, OVER, POS, QUAD_OVER_LIN, SQUARE, times
from svmqp.duality.cones import Cone
from svmqp.duality.expressions import operators as op
from svmqp.duality.expressions.dimensions import symbolic
from svmqp.duality.expressions.forms import Call, Form, Term
from svmqp.duality.expressions.program import Program, Relation, nonnegative
from svmqp.duality.expressions.rewriting import rewritten, solved, substituted, trends
from svmqp.duality.expressions.symbols import Symbol

MAX_PIECES = 30  # a relation with more sets of entries is not split up


@dataclass(frozen=True)
class Elimination:
    symbol: Symbol
    value: Form
    by: Symbol | None  # the variable whose stationarity gave it, or None if it was maximised out


def eliminated(program: Program, named: set[Symbol]) -> tuple[Program, list[Elimination]]:
    """`named` are the multipliers of the user's constraints, and any variable that is to stay."""
    dual, done = replace(program, relations=list(program.relations)), []
    rules = partial(_solve_an_equation, named=named), _shrink_a_square, _drop_to_a_floor
    while True:
        if step := next(filter(None, (rule(dual) for rule in rules)), None):
            done.append(step)
        elif not _split_by_entries(dual):
            break
    done += filter(None, [_drop_to_a_maximum(dual)])
    _use_fixed_totals(dual)
    dual.relations = needed([*map(_in_lowest_terms, dual.relations)])
    return dual, done


def needed(relations: list[Relation], beside: tuple[Relation, ...] = ()) -> list[Relation]:
    """Each once, and none that follows from the signs that the others state."""
    known = {(r.excess, r.cone) for r in beside}
    distinct = [
        r for key, r in {(r.excess, r.cone): r for r in relations}.items() if key not in known
    ]
    signs = (r for r in [*distinct, *beside] if r.cone is Cone.NONNEGATIVE and not r.left.terms)
    signed = {r.right.symbol for r in signs}
    return [relation for relation in distinct if not _is_idle(relation, signed)]


def _rewrite(dual: Program, change: Callable[[Form], Form]) -> None:
    dual.objective = change(dual.objective)
    dual.relations = [
        replace(r, left=change(r.left), right=change(r.right)) for r in dual.relations
    ]


def _solve_an_equation(dual: Program, named: set[Symbol]) -> Elimination | None:
    """Remove a multiplier that has an invertible factor in a stationarity equation."""
    curved = {s for call in dual.objective.calls() for u in call.arguments for s in u.symbols()}
    for equation in (relation for relation in dual.relations if relation.about):
        if options := [o for o in _solutions(equation.excess) if o[0] not in named & curved]:
            break
    else:
        return None

    def preference(option: tuple[Symbol, Form]) -> tuple[int, ...]:
        symbol = option[0]
        return sum(form.uses(symbol) for form in dual.forms()) + (symbol in named), -symbol.serial

    symbol, value = min(options, key=preference)
    dual.relations.remove(equation)
    _rewrite(dual, lambda form: substituted(form, symbol, value))
    return Elimination(symbol, value, equation.about)


def _solutions(equation: Form) -> Iterator[tuple[Symbol, Form]]:
    """A symmetric multiplier's value must be known to be symmetric, or that would be lost."""
    for symbol in (term.leaf for term in equation.terms):
        if isinstance(symbol, Symbol) and symbol.kind == "dual":
            value = solved(equation, symbol)
            if value and (not symbol.is_symmetric or all(t.is_symmetric for t in value.terms)):
                yield symbol, value


def _split_by_entries(dual: Program) -> bool:
    """A relation whose terms lie in disjoint sets of entries is one relation for each set."""
    for position, relation in enumerate(dual.relations):
        leads = (term.chain[0] for term in relation.excess.terms if term.chain)
        sets = [*dict.fromkeys(lead for lead in leads if isinstance(lead, op.Place))]
        entries = [k for place in sets for k in place.entries]
        if not 0 < len(sets) <= MAX_PIECES or len(set(entries)) < len(entries):
            continue
        picks, shape = [place.adjoint() for place in sets], relation.excess.shape
        if others := tuple(sorted(set(range(shape[0])) - set(entries))):
            picks.append(op.Pick(shape, symbolic((len(others),)), others))

        def piece(form: Form, pick: op.Operator) -> Form:
            return form.apply(pick).reshaped(()) if pick.target == (1,) else form.apply(pick)

        dual.relations[position : position + 1] = [
            replace(relation, left=piece(relation.left, pick), right=piece(relation.right, pick))
            for pick in picks
        ]
        return True
    return False


def _shrink_a_square(dual: Program) -> Elimination | None:
    """A multiplier with one bound, in only one square, shrinks that square all that it can."""
    for outer in dual.objective.terms:
        square = outer.leaf
        if not (isinstance(square, Call) and square.atom in (SQUARE, QUAD_OVER_LIN)):
            continue
        inside = square.arguments[0]
        for term in inside.terms:
            z, k = term.leaf, term.coefficient
            if not isinstance(z, Symbol) or z.kind != "dual" or term.chain:
                continue
            bounds = [relation for relation in dual.relations if relation.excess.uses(z)]
            if not (k.sign and k.is_nonzero) or dual.objective.uses(z) != 1:
                continue
            if len(bounds) != 1 or bounds[0].cone is not Cone.NONNEGATIVE:
                continue
            rest = inside - Form((term,), inside.shape)
            is_plain_sum = square.atom is SQUARE and outer.chain == (op.Sum(inside.shape, ()),)
            if is_plain_sum and bounds[0].left == NORM(Form.of(z)):
                radius = bounds[0].right
                shortest = POS(NORM(rest * k.inverse) - radius) * k
                dual.objective += SQUARE(shortest) * outer.coefficient - Form((outer,), ())
                dual.relations[dual.relations.index(bounds[0])] = nonnegative(radius)
                a, one = rest * k.inverse, Form.filled(1)
                best = times(POS(one - OVER(radius, NORM(a))).spread(a.shape), a) - a
                return Elimination(z, best, None)
            if found := _smallest(rest * k.inverse, z, bounds[0]):
                size, best, needs = found
                dual.relations[dual.relations.index(bounds[0])] = needs
                dual.objective = rewritten(dual.objective, _swapping(inside, size * k))
                return Elimination(z, best, None)
    return None


def _smallest(a: Form, z: Symbol, bound: Relation) -> tuple[Form, Form, Relation] | None:
    """The least |a + z| under z's bound, the z that attains it, and what the bound still asks."""
    zero, own = Form((), a.shape), Form.of(z)
    if bound.excess.shape != a.shape or bound.excess.uses(z) != 1:
        return None
    if bound.left == ABS(own):  # soft thresholding
        best = POS(a - bound.right) - POS(-a - bound.right) - a
        return POS(ABS(a) - bound.right), best, Relation(zero, bound.right)
    for sign in (1, -1):
        limit = bound.excess + own * sign  # sign·z ≥ limit
        if not limit.uses(z) and not any(isinstance(t.leaf, Call) for t in limit.terms):
            size = POS(a * sign + limit)
            return size, size * sign - a, Relation(zero, zero)
    return None


def _drop_to_a_floor(dual: Program) -> Elimination | None:
    """A multiplier that only costs, and that only has to be at least a norm, equals that norm."""
    for floor in dual.relations:
        z = floor.right.symbol
        if (
            floor.cone is not Cone.NONNEGATIVE
            or z is None
            or z.kind != "dual"
            or floor.left.uses(z)
        ):
            continue
        if floor.left.sign <= 0 or not any(isinstance(t.leaf, Call) for t in floor.left.terms):
            continue
        others = [
            r for r in dual.relations if r is not floor and (r.left.terms or r.right != floor.right)
        ]
        above = replace(z, sign=1)  # as the floor makes it

        def falls(form: Form, z: Symbol = z, above: Symbol = above) -> bool:
            return trends(substituted(form, z, Form.of(above)), above) <= {-1}

        gains_by_falling = [falls(dual.objective), *(falls(-r.excess) for r in others)]
        gains_by_falling += [not r.excess.uses(z) for r in others if r.cone is not Cone.NONNEGATIVE]
        if all(gains_by_falling):
            dual.relations = others
            _rewrite(dual, partial(substituted, symbol=z, value=floor.left))
            return Elimination(z, floor.left, None)
    return None


def _drop_to_a_maximum(dual: Program) -> Elimination | None:
    """A free number that only has to lie above every entry of a vector is their maximum."""
    for z in (symbol for symbol in dual.symbols("dual") if not symbol.shape):
        bounds, gain = [r for r in dual.relations if r.excess.uses(z)], trends(dual.objective, z)
        if len(bounds) != 1 or bounds[0].cone is not Cone.NONNEGATIVE or gain not in ({1}, {-1}):
            continue
        rest = substituted(excess := bounds[0].excess, z, Form((), ()))
        own = excess - rest
        is_alone = own.shape and own.unspread and [t.leaf for t in own.terms] == [z]
        is_linear = not any(u.uses(z) for call in dual.objective.calls() for u in call.arguments)
        k = own.terms[0].coefficient if is_alone else None
        if k and k.is_nonzero and {k.sign} == gain and is_linear:
            is_negative = all(term.coefficient.number < 0 for term in rest.terms)
            value = (MIN(-rest) if is_negative else -MAX(rest)) * k.inverse
            dual.relations.remove(bounds[0])
            dual.objective = substituted(dual.objective, z, value)
            return Elimination(z, value, None)
    return None


def _in_lowest_terms(relation: Relation) -> Relation:
    shared = abs(relation.excess.factored[0].number)
    return replace(relation, left=relation.left * (1 / shared), right=relation.right * (1 / shared))


def _swapping(old: Form, new: Form) -> Callable[[Form], Form]:
    return lambda form: new if form == old else form


def _use_fixed_totals(dual: Program) -> None:
    """If a constraint says Σα = 1, write 1 for Σα inside the objective's functions."""
    for relation in list(dual.relations):
        fixed, moving = relation.excess.split(lambda term: term.is_constant)
        if relation.cone is Cone.ZERO and len(moving.terms) == 1 and not moving.shape:
            (term,) = moving.terms
            if (
                term.coefficient.is_nonzero
                and (value := -fixed * term.coefficient.inverse).is_positive
            ):
                dual.objective = rewritten(dual.objective, partial(_with_total, term, value))


def _with_total(total: Term, value: Form, form: Form) -> Form:
    match form.terms:
        case (Term(scalar, chain, leaf),) if (chain, leaf) == (total.chain, total.leaf):
            return value * scalar
    return form


def _is_idle(relation: Relation, signed: set[Symbol | None]) -> bool:
    """Whether it follows from the signs that the other relations state."""
    excess = relation.excess
    if relation.cone is not Cone.NONNEGATIVE or (-excess).symbol in signed - {None}:
        return not excess.terms
    stated = all(term.is_constant or term.leaf in signed for term in excess.terms)
    return not excess.terms or (stated and excess.sign < 0)
