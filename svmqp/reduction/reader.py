"""Read CVXPY expressions as affine ones, with a source of its own for each nonlinear term."""

from collections.abc import Callable

import cvxpy as cp
import numpy as np

from svmqp.arrays import Matrix
from svmqp.duality import trees
from svmqp.duality.labels import Labels
from svmqp.duality.linear_maps import LinearMap, flat, jacobians, spread
from svmqp.functions import Basis, Function, Scores
from svmqp.reduction.affine import Affine, Curved, Image, KernelValues, Piece, Source, Unknown

MULTIPLIED_OUT = 2000  # entries; a larger matrix times a variable stays a product
REPEATED = 100_000  # entries that a sum may make by being repeated
MAX_NESTED = 2  # maxima in one sum that are opened into pieces, whose number multiplies


class Reader:
    def __init__(self, bases: dict[Function, Basis], labels: Labels, opened_from: int = 0) -> None:
        """A nonlinear term whose arguments have fewer entries than `opened_from` stays closed."""
        self.bases, self.labels, self.opened_from = bases, labels, opened_from
        self.unknowns: dict[int, Unknown] = {}  # by the ids of their variables
        self._functions: dict[Function, Source] = {}
        # What stands inside each nonlinear term, and −1 if the problem wants it lower, or else 0.
        self.arguments: list[tuple[Affine, int]] = []
        self._read: dict[int, tuple[cp.Expression, Affine]] = {}

    def __call__(self, node: cp.Expression, like: cp.Expression | None = None) -> Affine:
        """The node's entries in column-major order, repeated to the shape of `like` if given."""
        if id(node) not in self._read:  # the node is kept, so that its id is not given out again
            self._read[id(node)] = node, self._affine(node)
        found = self._read[id(node)][1]
        return found if like is None else found.mapped(spread(node, like))

    def unknown(self, variable: cp.Variable) -> Unknown:
        if variable.id not in self.unknowns:
            self.unknowns[variable.id] = Unknown(variable.size, self.labels.of(variable), variable)
        known = self.unknowns[variable.id]
        trees.require_same(variable, known.variable)
        return known

    def _affine(self, node: cp.Expression) -> Affine:
        if not node.size:
            return Affine(0, np.zeros(()), {})
        if node.is_constant():
            return Affine(node.size, flat(node), {})
        if isinstance(node, cp.Variable):
            return Affine.of(self.unknown(node))
        if isinstance(node, Scores):
            return self._scores(node)
        if (inner := trees.unbroadcast(node)) is not node and inner.size == 1:
            return self._repeated(inner, node)
        if (parts := jacobians(node)) is not None:
            return Affine.sum([_applied(J, self(argument)) for argument, J in parts])
        return self._nonlinear(node)

    def _repeated(self, scalar: cp.Expression, node: cp.Expression) -> Affine:
        """A long sum, such as a mean, gets a variable of its own before it is put in every row."""
        u = self(scalar)
        if node.size * sum(len(J.rows) for J in u.maps.values() if J.rows is not None) > REPEATED:
            sign = 1.0 if scalar.is_convex() else -1.0
            if scalar.is_affine():
                u = Affine.of(Unknown(1, "sum", definition=u))
            else:
                u = self.maximum("sum", 1, _each(scalar, u * sign)) * sign
        return u.mapped(spread(scalar, node))

    def scores_of(self, function: Function) -> Source:
        """w·φ(x) at all of its points."""
        if function not in self._functions:
            basis = self.bases[function]
            size = basis.points.X.shape[0]
            self._functions[function] = (
                Image(size, basis.points.features, self.unknown(basis.w))
                if function.is_explicit
                else KernelValues(size, basis)
            )
        return self._functions[function]

    def _scores(self, node: Scores) -> Affine:
        source, rows = self.scores_of(node.function), self.bases[node.function].rows[node.points]
        own = None if node.size == source.size else np.arange(rows.start, rows.stop)
        found = Affine.of(source, LinearMap((node.size, source.size), columns=own))
        return found if node.b is None else found + self(node.b, node)

    def _nonlinear(self, node: cp.Expression) -> Affine:
        for k, argument in enumerate(node.args):
            push = (int(node.is_decr(k)) - int(node.is_incr(k))) * (
                1 if node.is_atom_convex() else -1
            )
            self.note(self(argument), push)
        rule = next((RULES[kind] for kind in RULES.keys() & trees.kinds(node)), None)
        is_opened = max((u.size for u in node.args), default=0) >= self.opened_from
        return (rule(self, node) if rule and is_opened else None) or Affine.of(
            Curved(node.size, node)
        )

    def note(self, argument: Affine, push: int) -> None:
        pieces = [(argument, None)] if push == 0 else pieces_of(argument * float(-push))
        self.arguments += [(piece, -1 if push else 0) for piece, _ in pieces]

    def maximum(self, name: str, size: int, candidates: list[Piece]) -> Affine:
        pieces = [(piece, J @ own) for u, own in candidates for piece, J in pieces_of(u)]
        return Affine.of(Unknown(size, name, None, pieces))


def pieces_of(convex: Affine) -> list[Piece]:
    """Affine pieces of which this is the maximum, as far as that needs no variable of its own."""
    inner = [
        s for s, J in convex.maps.items() if isinstance(s, Unknown) and s.pieces and J.is_diagonal
    ]
    if not 0 < len(inner) <= MAX_NESTED:
        return [(convex, LinearMap.scaling(convex.size))]
    rest, factors = convex.without(inner[0]), convex.maps[inner[0]].factors
    opened = (
        (rest.mapped(own) + piece * (own(factors) if factors.ndim else factors), own)
        for piece, own in inner[0].pieces
    )
    return [(piece, J @ own) for u, own in opened for piece, J in pieces_of(u)]


def _applied(J: LinearMap | Matrix, u: Affine) -> Affine:
    if isinstance(J, LinearMap):
        return u.mapped(J)
    is_product = J.shape[0] > 1 and J.size > MULTIPLIED_OUT and J.size > J.shape[0]
    if not (is_product and all(isinstance(s, Unknown) and s.variable is not None for s in u.maps)):
        return u.mapped(LinearMap.of(J))
    terms = [Affine(J.shape[0], J @ u.constants if u.constant.any() else np.zeros(()), {})]
    for source, inner in u.maps.items():
        assert isinstance(source, Unknown)
        matrix = J if inner.is_identity else J @ inner.matrix
        terms.append(Affine.of(Image(J.shape[0], matrix, source)))
    return Affine.sum(terms)


# The atoms that are piecewise linear or quadratic.


def _each(node: cp.Expression, *candidates: Affine) -> list[Piece]:
    return [(u, LinearMap.scaling(node.size)) for u in candidates]


def owners(node: cp.Expression) -> LinearMap:
    """For each entry of a reduction's argument, the entry of the result that it goes into."""
    u, axis = node.args[0], getattr(node, "axis", None)
    if node.size == 1 or axis is None:
        return LinearMap((u.size, 1))
    shape = np.array(u.shape)
    shape[np.atleast_1d(axis)] = 1
    positions = np.arange(node.size).reshape(shape, order="F")
    return LinearMap.picking(np.broadcast_to(positions, u.shape).ravel("F"), node.size)


def _summed(node: cp.Expression, u: Affine) -> Affine:
    rows = owners(node).triples[1]
    return u.mapped(LinearMap((node.size, u.size), rows=rows))


def _extreme(read: Reader, node: cp.Expression) -> Affine:
    name, sign = type(node).__name__, 1.0 if node.is_atom_convex() else -1.0
    if name in ("maximum", "minimum"):
        pieces = _each(node, *(read(argument, node) * sign for argument in node.args))
    else:
        pieces = [(read(node.args[0]) * sign, owners(node))]
    return read.maximum(name, node.size, pieces) * sign


def _absolute(read: Reader, node: cp.Expression) -> Affine:
    argument = node.args[0]
    u = read(argument)
    if argument.is_affine():
        return read.maximum("abs", u.size, _each(argument, u, u * -1.0))
    return u if argument.is_convex() else u * -1.0  # by CVXPY's rules its sign is known


def _largest(read: Reader, node: cp.Expression) -> Affine:
    """The k largest add up to the least k·t + Σ(uᵢ − t)₊."""
    u, t = read(node.args[0]), Affine.of(Unknown(node.size, "sum_largest"))
    nothing, count = Affine(u.size, np.zeros(()), {}), min(float(node.k), u.size // node.size)
    over = _each(node.args[0], u - t.mapped(owners(node)), nothing)
    return t * count + _summed(node, read.maximum("sum_largest", u.size, over))


def _squared(read: Reader, node: cp.Expression) -> Affine:
    """Each entry of the first argument."""
    u = read(node.args[0])
    return Affine.of(Curved(u.size, node, u if node.args[0].is_convex() else u * -1.0))


def _sum_of_squares(read: Reader, node: cp.Expression) -> Affine | None:
    if not node.args[1].is_constant():
        return None
    return _summed(node, _squared(read, node)) * (1 / flat(node.args[1]))


def _huber(read: Reader, node: cp.Expression) -> Affine | None:
    """The least v² + 2M|u − v|."""
    if not node.M.is_constant():
        return None
    v, argument = Affine.of(Unknown(node.size, "huber")), node.args[0]
    u = read(argument) * (1.0 if argument.is_convex() else -1.0)
    pieces = [(u, LinearMap.scaling(u.size)), (u * -1.0, LinearMap.scaling(u.size))]
    if not argument.is_affine():  # it is not negative, so a piece of it that is 0 says nothing
        pieces = [(piece, own) for piece, own in pieces_of(u) if piece.maps or piece.constant.any()]
    signs = (1.0, -1.0) if argument.is_affine() else [1.0] * len(pieces)
    sides = [(piece - v.mapped(own) * sign, own) for (piece, own), sign in zip(pieces, signs)]
    outside = read.maximum(
        "huber", node.size, sides + _each(node, Affine(u.size, np.zeros(()), {}))
    )
    return Affine.of(Curved(node.size, node, v)) + outside * (2 * flat(node.M))


RULES: dict[str, Callable[[Reader, cp.Expression], Affine | None]] = {
    **dict.fromkeys(("maximum", "minimum", "max", "min"), _extreme),
    "abs": _absolute,
    "norm1": lambda read, node: _summed(node, _absolute(read, node)),
    "norm_inf": lambda read, node: read.maximum(
        "norm_inf", node.size, [(_absolute(read, node), owners(node))]
    ),
    "sum_largest": _largest,
    "Power": lambda read, node: _squared(read, node) if trees.exponent_of(node) == 2 else None,
    "quad_over_lin": _sum_of_squares,
    "HuberAtom": _huber,
}
