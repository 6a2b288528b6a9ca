"""Whether the dual sees the rows only through their inner products."""

from math import prod

from svmqp.duality import atoms
from svmqp.duality.expressions import Call, Form, Program, Symbol, Term
from svmqp.duality.expressions.operators import Product, Scale, Spread, Sum


def data_matrix(primal: Program) -> Symbol | None:
    """The matrix called X or Phi, or else the largest one that the user gave."""
    matrices = [s for s in primal.symbols("constant") if len(s.shape) == 2 and s.wanted != ("S",)]
    return max(matrices, key=lambda s: (s.name in ("X", "Phi"), prod(s.shape)), default=None)


def kernelises(primal: Program, dual: Program) -> bool:
    """True if the rows appear only as ‖Xᵀu‖, squared or not, or as their own lengths ‖xᵢ‖²."""
    points = point_matrices(primal)
    return bool(points) and all(_free_of(form, points) for form in dual.forms())


def point_matrices(primal: Program) -> set[Symbol]:
    X, known = data_matrix(primal), {s for s in primal.symbols("constant") if s.is_points}
    return set() if X is None else _alongside(X, primal) | known


def _free_of(form: Form, points: set[Symbol]) -> bool:
    return all(not points & set(Form((t,), ()).symbols()) or _hides(t, points) for t in form.terms)


def _alongside(X: Symbol, primal: Program) -> set[Symbol]:
    """X, and each U that appears as Uw + b beside Xw + b, since its rows are points too."""
    uses: dict[Symbol, set[frozenset[object]]] = {}
    sums = [primal.objective, *(relation.excess for relation in primal.relations)]
    calls = [t.leaf for form in sums for t in form.walk() if isinstance(t.leaf, Call)]
    sums += [u for call in calls for u in call.arguments]
    for form in sums:
        moving = [term for term in form.terms if term.chain and not term.is_constant]
        offsets = [term.leaf for term in moving if isinstance(term.chain[-1], Spread)]
        for term in moving:
            if isinstance(step := term.chain[-1], Product):
                uses.setdefault(step.matrix, set()).update(
                    frozenset((term.leaf, b)) for b in offsets
                )
    return {X} | {matrix for matrix, pairs in uses.items() if pairs & uses.get(X, set())}


def _hides(term: Term, points: set[Symbol]) -> bool:
    match term:
        case Term(_, (Sum(axis=None), Scale(factor=lengths)), Symbol()):
            return any(lengths.definition == atoms.SQUARE(Form.of(X)).sum(1) for X in points)
        case Term(_, (Sum(axis=None),), Call(atoms.SQUARE, (u,))):
            pass
        case Term(_, _, Call(atoms.SQUARE | atoms.POS, (u,))):
            return _free_of(u, points)
        case Term(_, _, Call(atoms.NORM | atoms.QUAD_OVER_LIN, (u, *_), axis=None)):
            pass
        case _:
            return False
    for part in u.terms:
        lead = part.chain[0] if part.chain else None
        if not (isinstance(lead, Product) and lead.matrix in points):
            return False
        if not (lead.transposed and lead.on_left) or points & set(
            Form((part,), ()).inside(lead).symbols()
        ):
            return False
    return True
