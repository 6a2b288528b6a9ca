"""Whether the dual sees the rows only through their inner products.

It does just if turning the rows and the weights together changes nothing in the primal. That is
tried at random points, so the answer does not depend on how the problem was spelled.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import prod

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, dense, stored
from svmqp.duality.cones import Cone, symmetric_part
from svmqp.duality.expressions import Call, Form, Program, Symbol, Term, length_of
from svmqp.duality.expressions import operators as op
from svmqp.duality.expressions.evaluate import Evaluator

BLOCK = 8  # features that are turned together, so that sparse rows stay sparse
SCALES = (1.0, -1.0, 1e4, -1e4)  # of the random points, so that no kink hides a term
SAME = 1e-8  # of the largest entry: far above rounding, and far below what a turn would change


@dataclass(frozen=True)
class FeatureSpace:
    points: list[Symbol]  # the matrices whose rows lie in it, and then any single vectors
    kernelises: bool


def data_matrices(primal: Program) -> list[Symbol]:
    """Those whose rows are examples, the largest first. An LP or a game has none."""
    sums = [primal.objective, *(relation.excess for relation in primal.relations)]
    in_loss = [u for call in primal.objective.calls() for u in call.arguments]
    sums += [u for form in sums for call in form.calls() for u in call.arguments]
    penalised = {s for u in in_loss if not _matrices(u) for s in u.symbols() if s.kind == "primal"}
    constants = primal.symbols("constant")
    labelled = {length_of(s.shape[0]) for s in constants if s.is_labels and s.shape[0] > 2}
    found = [s for s in constants if s.is_points]
    for form in sums:
        has_offset = any(_has_step(t, op.Spread) and not t.is_constant for t in form.terms)
        is_scored = has_offset or form in in_loss
        for X, weights in _matrices(form).items():
            is_named = X.wanted == ("X",) or length_of(X.shape[0]) in labelled
            if is_named or (is_scored and weights in penalised and not _is_structure(X)):
                found.append(X)
    return sorted(
        dict.fromkeys(found), key=lambda X: (X.wanted[0] not in ("X", "Phi"), -prod(X.shape))
    )


def _has_step(term: Term, kind: type) -> bool:
    return any(isinstance(step, kind) for step in term.chain)


def _matrices(form: Form) -> dict[Symbol, object]:
    """For each term, the last matrix whose rows multiply a variable, and that variable."""
    found: dict[Symbol, object] = {}
    for term in (term for term in form.terms if not term.is_constant):
        steps = [s for s in term.chain if isinstance(s, op.Product | op.RowForms)]
        matrices = [step.matrix for step in steps if len(step.matrix.shape) == 2]
        matrices = [X for X in matrices if length_of(X.shape[0]) is not length_of(X.shape[1])]
        named = [X for X in matrices if X.wanted == ("X",) or X.is_points]
        for X in (named or [X for X in matrices if not X.meaning])[-1:]:
            found[X] = term.leaf
    return found


def _is_structure(symbol: Symbol) -> bool:
    """Whether it only picks or subtracts entries, as a matrix of differences does."""
    value = Evaluator(np, {}).symbol(symbol)
    return value is not None and bool(np.isin(stored(value), (-1, 0, 1)).all())


def feature_spaces(primal: Program) -> list[FeatureSpace]:
    spaces = dict[Symbol, list[Symbol]]()
    for X in data_matrices(primal):
        spaces.setdefault(length_of(X.shape[1]), []).append(X)
    others = [s for s in primal.symbols("constant") if s.shape and not s.definition]
    for symbol in sorted(others, key=lambda symbol: -len(symbol.shape)):
        axes = [*map(length_of, symbol.shape)]
        points = spaces.get(axes[-1], [symbol])
        if symbol not in points and axes.count(axes[-1]) == 1 and not _is_structure(symbol):
            points.append(symbol)
    return [FeatureSpace(own, _is_invariant(primal, axis, own)) for axis, own in spaces.items()]


@dataclass(frozen=True)
class _Anywhere(Evaluator):
    """A function is 0 outside its domain, and constants may be given other values."""

    def symbol(self, symbol: Symbol) -> op.Operand:
        return self.values[symbol] if symbol in self.values else super().symbol(symbol)

    def applied(self, call: Call, arguments: list[op.Operand]) -> op.Operand:
        return np.nan_to_num(super().applied(call, arguments), posinf=0, neginf=0)


def _is_invariant(primal: Program, axis: Symbol, points: list[Symbol]) -> bool:
    random, plain = np.random.default_rng(0), Evaluator(np, {})
    constants = [s for s in primal.symbols("constant") if not s.definition]
    known = {
        s: random.uniform(1, 2, s.shape) if (v := plain.symbol(s)) is None else v for s in constants
    }
    Q = _turn(random, known[points[0]])
    for scale in SCALES:
        values = {x: scale * random.uniform(0.5, 1.5, x.shape) for x in primal.symbols("primal")}
        values = known | {x: v @ v.T if x.is_symmetric else v for x, v in values.items()}
        turned = values | {
            s: _turned(values[s], Q, [length_of(own) is axis for own in s.shape])
            for s in values
            if s.kind == "primal" or s in points
        }
        with np.errstate(all="ignore"):
            for a, b in zip(_invariants(primal, axis, values), _invariants(primal, axis, turned)):
                if np.abs(a - b).max(initial=0) > SAME * np.abs(a).max(initial=0):
                    return False
    return True


def _turn(random: np.random.Generator, X: Matrix) -> Matrix:
    """An orthogonal matrix that leaves a constant feature alone, since it stands for b."""
    high, low = (dense(extreme(axis=0)).ravel() for extreme in (X.max, X.min))
    is_moved = (high > low) | (high == 0)
    moved, fixed = random.permutation(np.flatnonzero(is_moved)), np.flatnonzero(~is_moved)
    sizes = map(len, np.array_split(moved, -(-len(moved) // BLOCK) or 1))
    blocks = [-np.eye(k) if k < 2 else np.linalg.qr(random.normal(size=(k, k)))[0] for k in sizes]
    places = np.argsort(np.append(moved, fixed))
    return sparse.block_diag([*blocks, sparse.eye_array(len(fixed))], "csr")[places][:, places]


def _turned(value: Matrix, Q: Matrix, is_along: list[bool]) -> Matrix:
    value = value @ Q if is_along[-1:] == [True] else value
    return Q.T @ value if is_along[:-1] == [True] else value


def _invariants(primal: Program, axis: Symbol, values: Mapping[Symbol, Array]) -> Iterator[Array]:
    """The objective, and whatever decides whether each constraint holds."""
    at = _Anywhere(np, values)
    yield np.asarray(at.form(primal.objective.split(lambda term: not term.is_constant)[0]))
    for relation in primal.relations:
        excess = np.asarray(dense(at.form(relation.excess)))
        if relation.cone is Cone.NONNEGATIVE or axis not in map(length_of, relation.excess.shape):
            yield excess
        elif relation.cone is Cone.ZERO:
            yield np.asarray(np.linalg.norm(excess))
        else:
            yield np.linalg.eigvalsh(symmetric_part(excess))
