"""Read a cvxpy.Problem as a program over forms. The many spellings of a function become one."""

from math import prod

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.duality import trees
from svmqp.duality.cones import Cone
from svmqp.duality.expressions.atom import ATOMS
from svmqp.duality.expressions.constants import Constants
from svmqp.duality.expressions.dimensions import Shape, long_axes, pair, symbolic
from svmqp.duality.expressions.forms import Form, Term
from svmqp.duality.expressions.operators import Pick, Product, Transpose
from svmqp.duality.expressions.program import Program, Relation
from svmqp.duality.expressions.symbols import Coefficient, Symbol
from svmqp.duality.labels import Labels
from svmqp.duality.linear_maps import PRODUCTS, as_matrix, jacobians
from svmqp.errors import InputError

LONGEST_INDEX = 8  # a longer list of scattered entries reads better as a matrix


def parse(problem: cp.Problem, labels: Labels) -> Program:
    constraints = trees.all_constraints(problem)
    parts = [("the objective", problem.objective.expr)]
    parts += [(f"constraint {c.label or trees.brief(c)}", c) for c in constraints]
    parser = Parser(labels)
    for name, part in parts:
        trees.require_no_stray_broadcast(part, name)
        for node in trees.nodes(part):  # named arrays first, so that their copies get their names
            if isinstance(node, cp.Constant) and getattr(node, "_name", None):
                parser.constants.form(node)
    for name, part in [("the objective", problem.objective), *parts[1:]]:
        if not part.is_dcp():
            raise InputError(f"By CVXPY's rules {name} is not convex: {trees.brief(part)}.")

    negated = isinstance(problem.objective, cp.Maximize)
    objective = parser.form(problem.objective.expr, ())
    program = Program(-objective if negated else objective, maximise=False, negated=negated)
    for constraint, label in zip(constraints, labels.multipliers):
        left, right, cone = trees.sides(constraint)
        shape, sign = np.broadcast_shapes(left.shape, right.shape), cone.dual is Cone.NONNEGATIVE
        multiplier = Symbol("dual", shape, (label,), sign=int(sign))
        left, right = (parser.form(side, multiplier.shape) for side in (left, right))
        program.relations.append(Relation(left, right, cone, multiplier, constraint))
    return program


def broadcast(u: Form, shape: Shape) -> Form:
    if prod(u.shape) == prod(shape):
        return u.reshaped(shape)
    if prod(u.shape) == 1:
        return u.reshaped(()).spread(shape)
    return u.reshaped((prod(u.shape),)).spread(shape, axis=int(u.shape[-1] == 1))


class Parser:
    def __init__(self, labels: Labels) -> None:
        self.constants, self.labels = Constants(), labels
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
            symbol = Symbol("primal", node.shape, (self.labels.of(node),), node)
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
            known = ", ".join(name for name, atom in ATOMS.items() if atom.conjugate or atom.read)
            raise InputError(
                f"No dual is derived for {type(node).__name__.removesuffix('Approx')}, "
                f"in {trees.brief(node)}. Use affine atoms, or those made of {known}."
            )
        return found.reshaped(node.shape)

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
        if "transpose" in kinds and getattr(node, "axes", None) in (None, (1, 0)):
            u = self.form(arguments[0])
            return u.apply(Transpose(u.shape, u.shape[::-1])) if node.ndim == 2 else u
        if kinds & {"multiply", "DivExpression"}:
            return self._scaled(node, shape, -1 if "DivExpression" in kinds else 1)
        if not node.variables():
            return None
        if "MulExpression" in kinds:
            return self._product(*arguments)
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
            if short and len(set(entries)) == len(entries):
                u = self.form(arguments[0])
                return u.apply(Pick(u.shape, symbolic(entries.shape), tuple(entries.tolist())))
        return None

    def _scaled(self, node: cp.Expression, shape: Shape, power: int) -> Form | None:
        left, right = (self.form(argument, shape) for argument in node.args)
        if power > 0 and (not right.is_constant or (left.is_constant and left.unspread)):
            left, right = right, left
        if not right.is_constant or (left.is_constant and not right.unspread):
            return None
        return left.times(right, power)

    def _product(self, left: cp.Expression, right: cp.Expression) -> Form | None:
        if left.variables() and right.variables():
            return None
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
        for atom in ATOMS.values():
            if trees.kinds(node).intersection(atom.classes):
                if atom.read is None:
                    return atom(self.form(node.args[0]), axis=trees.axis_of(node))
                if found := atom.read(node, self):
                    return found
        return None

    def _by_jacobian(self, node: cp.Expression) -> Form | None:
        """Any other affine atom, as a sparse matrix times each of its arguments."""
        if node.parameters() and trees.kinds(node) & PRODUCTS:  # its matrix would not follow them
            return None
        if (parts := jacobians(node)) is None:
            return None
        total = Form((), symbolic((node.size,)))
        for argument, block in parts:
            J = sparse.csr_array(as_matrix(block))
            meaning = f"the matrix of {type(node).__name__.replace('special_', '')}"
            u = self.form(argument).reshaped((argument.size,))
            matrix = Symbol("constant", total.shape + u.shape, ("S",), J, meaning=meaning)
            matrix.sign = int(J.min() >= 0)
            total += u.apply(Product(u.shape, total.shape, matrix))
        return total
