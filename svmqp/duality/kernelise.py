"""Whether the dual sees the rows only through their inner products."""

from math import prod

from svmqp.duality.calls import call
from svmqp.duality.forms import Call, Form, Term
from svmqp.duality.operators import Product, Scale, Spread, Sum
from svmqp.duality.program import Program
from svmqp.duality.symbols import Symbol


def data_matrix(primal: Program) -> Symbol | None:
    """The matrix called X or Phi, or else the largest one that the user gave."""
    matrices = [s for s in primal.symbols("constant") if len(s.shape) == 2 and s.wanted != ("S",)]
    return max(matrices, key=lambda s: (s.name in ("X", "Phi"), prod(s.shape)), default=None)


def kernelises(primal: Program, dual: Program) -> bool:
    """True if the rows appear only as ‖Xᵀu‖, squared or not, or as their own lengths ‖xᵢ‖²."""
    X = data_matrix(primal)
    if X is None:
        return False
    points = _alongside(X, primal)
    return all(_free_of(form, points) for form in dual.forms())


def _free_of(form: Form, points: set[Symbol]) -> bool:
    return all(not points & set(Form((t,), ()).symbols()) or _hides(t, points) for t in form.terms)


def _alongside(X: Symbol, primal: Program) -> set[Symbol]:
    """X, and each U that appears as Uw + b beside Xw + b, since its rows are points too."""
    uses: dict[Symbol, set[frozenset[object]]] = {}
    sums = [primal.objective, *(relation.excess for relation in primal.relations)]
    sums += [
        u
        for form in sums
        for t in form.walk()
        if isinstance(t.leaf, Call)
        for u in t.leaf.arguments
    ]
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
            return any(lengths.definition == call("square", Form.of(X)).sum(1) for X in points)
        case Term(_, (Sum(axis=None),), Call("square", (u,))):
            pass
        case Term(_, _, Call("square" | "pos", (u,))):
            return _free_of(u, points)
        case Term(_, _, Call("norm" | "quad_over_lin", (u, *_), axis=None)):
            pass
        case _:
            return False
    leads = [part.chain[0] if part.chain else None for part in u.terms]
    rests = {
        s
        for part in u.terms
        for s in Form((Term(part.coefficient, part.chain[1:], part.leaf),), ()).symbols()
    }
    return not points & rests and all(
        isinstance(s, Product) and s.matrix in points and s.transposed and s.on_left for s in leads
    )
