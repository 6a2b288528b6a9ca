"""Read a cvxpy.Problem as a program over forms. The many spellings of a function become one."""

from math import prod
from typing import Literal

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import dense
from svmqp.duality import trees
from svmqp.duality.cones import Cone
from svmqp.duality.constraints import is_symmetric, sides
from svmqp.duality.expressions.atom import record_of
from svmqp.duality.expressions.constants import Constants
from svmqp.duality.expressions.dimensions import Shape, long_axes, pair, symbolic
from svmqp.duality.expressions.forms import Form, Term
from svmqp.duality.expressions.operators import Pick, Product, Sum, Transpose
from svmqp.duality.expressions.program import Program, Relation
from svmqp.duality.expressions.symbols import Coefficient, Symbol, length_of
from svmqp.duality.linear_maps import PRODUCTS, as_matrix, jacobians
from svmqp.duality.statement import Statement
from svmqp.errors import InputError

LONGEST_INDEX = 8  # for a solver, a longer list of scattered entries is quicker as a matrix
MIN_ROWS = 5  # a smaller divisor is taken for a plain number, even if there are that many rows


def parse(
    statement: Statement, is_for_reading: bool = False, names_numbers: bool = False
) -> Program:
    parser = Parser(statement.variables, Constants(names_numbers), is_for_reading)
    constants = [leaf for leaf in trees.leaves(statement.problem) if isinstance(leaf, cp.Constant)]
    # Named arrays go first, so that their copies get their names, and then all that have rows.
    for constant in constants:
        if constant.shape and getattr(constant, "_name", None):
            parser.form(constant)
    for constant in constants if is_for_reading else ():
        if constant.ndim == 2:
            parser.form(constant)

    negated = isinstance(statement.objective, cp.Maximize)
    objective = parser.form(statement.objective.expr, ())
    program = Program(-objective if negated else objective, maximise=False, negated=negated)
    for label, constraint in statement.constraints.items():
        left, right, cone = sides(constraint)
        shape, sign = np.broadcast_shapes(left.shape, right.shape), cone.dual is Cone.NONNEGATIVE
        multiplier = _unknown("dual", shape, label, cone is Cone.SEMIDEFINITE)
        multiplier.sign = int(sign)
        left, right = (parser.form(side, multiplier.shape) for side in (left, right))
        program.relations.append(Relation(left, right, cone, multiplier, constraint))
    for symbol in [*parser.variables.values(), *program.by_symbol]:
        symbol.is_given = symbol.wanted[0] in statement.given
    return program


def _unknown(
    kind: Literal["primal", "dual"], shape: Shape, name: str, is_symmetric: bool
) -> Symbol:
    shape = symbolic(shape[:1]) * 2 if is_symmetric else shape
    return Symbol(kind, shape, (name,), is_symmetric=is_symmetric)


def _swaps_axes(transpose: cp.Expression) -> bool:
    return transpose.axes is None or [axis % 2 for axis in transpose.axes] != [0, 1]


def _number(factor: cp.Expression) -> float:
    """The value of an unnamed scalar, or else 0."""
    own = trees.unbroadcast(factor)
    is_plain = isinstance(own, cp.Constant) and own.size == 1 and not getattr(own, "_name", None)
    return float(dense(own.value).item()) if is_plain else 0.0


def broadcast(u: Form, shape: Shape) -> Form:
    if prod(u.shape) == prod(shape):
        return u.reshaped(shape)
    if prod(u.shape) == 1:
        return u.reshaped(()).spread(shape)
    return u.reshaped((prod(u.shape),)).spread(shape, axis=int(u.shape[-1] == 1))


class Parser:
    def __init__(self, names: dict[int, str], constants: Constants, is_for_reading: bool) -> None:
        self.names, self.constants, self.is_for_reading = names, constants, is_for_reading
        self.variables: dict[int, Symbol] = {}

    def form(self, node: cp.Expression, shape: Shape | None = None) -> Form:
        """The node as a form, broadcast to `shape` if that is given."""
        if shape is not None:
            return broadcast(self.form(node), shape)
        if node.ndim > 2 or node.is_complex():
            raise InputError(
                f"No dual is derived for complex or 3-D expressions: {trees.brief(node)}."
            )
        if isinstance(node, cp.Variable):
            symbol = _unknown("primal", node.shape, self.names[node.id], is_symmetric(node))
            symbol.value = node
            symbol = self.variables.setdefault(node.id, symbol)
            trees.require_same(node, symbol.value)
            return Form.of(symbol)
        found = self._affine(node) if node.args else None
        if found is None and not node.variables():
            return self.constants.form(node)
        found = found or self._nonlinear(node)
        if found is None and node.is_atom_affine():
            found = self._by_jacobian(node)
        if found is None:
            raise InputError(
                f"No dual is derived for {type(node).__name__}, in {trees.brief(node)}."
            )
        return found.reshaped(node.shape)

    def divisor(self, node: cp.Expression, of: Form) -> Form:
        """A sum over the n rows that is divided by that very number, or by 2n, keeps its n."""
        steps = (step for term in of.terms for step in term.chain if isinstance(step, Sum))
        for axis in [*(axis for step in steps for axis in step.source), *of.shape]:
            is_rows = axis >= MIN_ROWS and self.constants.row_axes(axis)
            if is_rows and (multiple := _number(node) / axis) in (1, 2):
                return Form.filled(Coefficient(multiple, ((length_of(axis), 1),)), of.shape)
        return self.form(node, of.shape)

    def _affine(self, node: cp.Expression) -> Form | None:
        if (inner := trees.unbroadcast(node)) is not node:
            return self.form(inner, node.shape)
        kinds, arguments, shape = trees.kinds(node), node.args, symbolic(node.shape)
        if "AddExpression" in kinds:
            return Form.collected((t for a in arguments for t in self.form(a, shape).terms), shape)
        if "NegExpression" in kinds:
            return -self.form(arguments[0])
        if kinds & {"conj", "Wrap"} or trees.exponent_of(node) == 1:
            return self.form(arguments[0])
        if "transpose" in kinds and node.ndim <= 2 and _swaps_axes(node):
            u = self.form(arguments[0])
            return u.apply(Transpose(u.shape, u.shape[::-1])) if node.ndim == 2 else u
        if kinds & {"multiply", "DivExpression"}:
            return self._scaled(node, shape, -1 if "DivExpression" in kinds else 1)
        if not node.variables() and not self._keeps_names(node):
            return None
        if "MulExpression" in kinds:
            return self._product(*arguments)
        if "Trace" in kinds or ("diag_mat" in kinds and not node.k):
            diagonal = self.form(arguments[0]).diagonal()
            return diagonal.sum() if "Trace" in kinds else diagonal
        if "diag_vec" in kinds and not node.k:
            return self.form(arguments[0]).reshaped(node.shape[:1]).as_diagonal()
        if "Sum" in kinds:
            return self.form(arguments[0]).sum(trees.axis_of(node))
        if "reshape" in kinds:
            u = self.form(arguments[0])
            if node.order == "F" or max(len(long_axes(s)) for s in (u.shape, shape)) < 2:
                return u
        is_index = kinds & {"index", "special_index"}
        if is_index and arguments[0].ndim == 1 and len(long_axes(shape)) < 2:
            entries = np.ravel(node.numeric([np.arange(arguments[0].size)])).astype(int)
            short = len(entries) <= LONGEST_INDEX or (np.diff(entries) == 1).all()
            if (short or self.is_for_reading) and len(set(entries)) == len(entries):
                u = self.form(arguments[0])
                return u.apply(Pick(u.shape, symbolic(entries.shape), tuple(entries.tolist())))
        return None

    def _keeps_names(self, constant: cp.Expression) -> bool:
        """Whether it is to be read as the product or the slice that it is, and not as its value."""
        is_named = any(getattr(leaf, "_name", None) for leaf in trees.leaves(constant))
        return self.is_for_reading and is_named and not constant.parameters()

    def _scaled(self, node: cp.Expression, shape: Shape, power: int) -> Form | None:
        left = self.form(node.args[0], shape)
        right = self.form(node.args[1], shape) if power > 0 else self.divisor(node.args[1], left)
        if power > 0 and self._is_reciprocal(node.args[0]):
            return right.times(
                self.divisor(cp.Constant(round(1 / _number(node.args[0]))), right), -1
            )
        if power > 0 and (not right.is_constant or (left.is_constant and left.unspread)):
            left, right = right, left
        if not right.is_constant:
            return None
        if left.is_constant and not right.unspread and not self._keeps_names(node):
            return None
        return left.times(right, power)

    def _is_reciprocal(self, factor: cp.Expression) -> bool:
        """Whether it is 1/n for n rows, and not a round number such as a C of 0.01 as well."""
        if not (number := _number(factor)) or number < 0 or number == round(number, 6):
            return False
        count = round(1 / number)
        is_rows = self.constants.row_axes(count) or self.constants.row_axes(count / 2)
        return self.is_for_reading and bool(is_rows) and number == 1 / count

    def _product(self, left: cp.Expression, right: cp.Expression) -> Form | None:
        if left.variables() and right.variables():
            return None
        is_product = type(left).__name__ == "MulExpression" and not left.variables()
        if is_product and self._keeps_names(left) and left.args[1].ndim == 2:  # (AB)u is A(Bu)
            return self.form(left.args[0] @ (left.args[1] @ right))
        on_left = not left.variables()
        constant, u = (left, self.form(right)) if on_left else (right, self.form(left))
        if constant.ndim == 1 == len(u.shape):
            return u.times(self.form(constant)).sum()
        if (diagonal := trees.diagonal_of(constant)) is not None and len(u.shape) == 1:
            return u.times(self.constants.array(diagonal))
        A = self.form(constant)
        if not A.terms:
            return Form((), (left @ right).shape)
        match A.terms:
            case (Term(scalar, () | (Transpose(),) as chain, Symbol() as matrix),):
                transposed = bool(chain)
            case _:
                matrix = Symbol("constant", A.shape, ("",), definition=A, sign=A.sign)
                scalar, transposed = Coefficient(), False
        pair(*((A.shape[-1:], u.shape[:1]) if on_left else (u.shape[-1:], A.shape[:1])))
        if len(u.shape) == 1:  # u @ A is Aᵀu
            target = A.shape[:1] if on_left else A.shape[1:]
            return u.apply(Product(u.shape, target, matrix, transposed == on_left)) * scalar
        outer = 1 if constant.ndim == 1 else A.shape[0 if on_left else 1]
        target = (outer, u.shape[1]) if on_left else (u.shape[0], outer)
        transposed = on_left if constant.ndim == 1 else transposed
        return u.apply(Product(u.shape, target, matrix, transposed, on_left)) * scalar

    def _nonlinear(self, node: cp.Expression) -> Form | None:
        if (atom := record_of(node)) is None:
            return None
        if atom.read is None:
            return atom(self.form(node.args[0]), axis=trees.axis_of(node))
        return atom.read(node, self)

    def _by_jacobian(self, node: cp.Expression) -> Form | None:
        """Any other affine atom, as a sparse matrix times each of its arguments."""
        if node.parameters() and trees.kinds(node) & PRODUCTS:  # its matrix would not follow them
            return None
        if (parts := jacobians(node)) is None:
            return None
        total = Form((), symbolic((node.size,)))
        for argument, block in parts:
            J = sparse.csr_array(as_matrix(block))
            name = type(node).__name__.lower().replace("special_", "").replace("index", "indexing")
            meaning = f"the matrix that does the problem's {name}, on entries in column order"
            u = self.form(argument).reshaped((argument.size,))
            matrix = Symbol("constant", total.shape + u.shape, ("S",), J, meaning=meaning)
            matrix.sign = int(J.min() >= 0)
            total += u.apply(Product(u.shape, total.shape, matrix))
        return total
