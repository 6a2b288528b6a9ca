"""Read a cvxpy.Problem as a program over forms. The many spellings of a function become one."""

from math import prod
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import dense
from svmqp.duality import trees
from svmqp.duality.calls import call
from svmqp.duality.constants import Constants, given_name
from svmqp.duality.forms import Form, Term
from svmqp.duality.functions import FUNCTIONS
from svmqp.duality.operators import Pick, Product, Transpose
from svmqp.duality.program import Program, Relation
from svmqp.duality.symbols import Shape, Symbol
from svmqp.errors import InputError

LONGEST_INDEX = 8  # a longer list of scattered entries reads better as a matrix


def parse(problem: cp.Problem) -> Program:
    variables = problem.variables()
    constraints = problem.constraints + [
        c for v in variables for c in trees.attribute_constraints(v)
    ]
    parts = [("the objective", problem.objective.expr)]
    parts += [(f"constraint {c.label or trees.brief(c)}", c) for c in constraints]
    parser = Parser()
    for name, part in parts:
        trees.require_no_stray_broadcast(part, name)
        for node in trees.nodes(part):  # named arrays first, so that their copies get their names
            if isinstance(node, cp.Constant) and getattr(node, "_name", None):
                parser.constants.form(node)
    for name, part in [("the objective", problem.objective), *parts[1:]]:
        if not part.is_dcp():
            raise InputError(f"By CVXPY's rules {name} is not convex: {trees.brief(part)}.")

    negated = isinstance(problem.objective, cp.Maximize)
    objective = parser.form(problem.objective.expr).reshaped(())
    program = Program(-objective if negated else objective, maximise=False, negated=negated)
    for constraint in constraints:
        left, right, is_equality = trees.excess(constraint)
        shape = np.broadcast_shapes(left.shape, right.shape)
        multiplier = Symbol("dual", shape, (constraint.label or "",), sign=int(not is_equality))
        sides = (broadcast(parser.form(side), shape) for side in (left, right))
        program.relations.append(
            Relation(next(sides), next(sides), is_equality, multiplier, constraint)
        )
    return program


def broadcast(u: Form, shape: Shape) -> Form:
    if prod(u.shape) == prod(shape):
        return u.reshaped(shape)
    if prod(u.shape) == 1:
        return u.reshaped(()).spread(shape)
    return u.reshaped((prod(u.shape),)).spread(shape, axis=int(u.shape[-1] == 1))


class Parser:
    def __init__(self) -> None:
        self.constants = Constants()
        self.variables: dict[int, Symbol] = {}

    def form(self, node: cp.Expression) -> Form:
        if node.ndim > 2 or node.is_complex():
            raise InputError(
                f"No dual is derived for complex or 3-D expressions: {trees.brief(node)}."
            )
        if isinstance(node, cp.Variable):
            symbol = Symbol("primal", node.shape, (given_name(node),), node)
            return Form.of(self.variables.setdefault(node.id, symbol))
        found = self._affine(node) if node.args else None
        if found is None and not node.variables():
            return self.constants.form(node)
        found = found or self._nonlinear(node)
        if found is None and node.is_atom_affine():
            found = self._by_jacobian(node)
        if found is None:
            raise InputError(
                f"No dual is derived for {type(node).__name__.removesuffix('Approx')}, "
                f"in {trees.brief(node)}. "
                "Use affine atoms, squares, the 1, 2 and ∞ norms, maxima, huber, exp, logistic, "
                "log_sum_exp or inv_pos."
            )
        return found.reshaped(node.shape)

    def _affine(self, node: cp.Expression) -> Form | None:
        if (inner := trees.unbroadcast(node)) is not node:
            return broadcast(self.form(inner), node.shape)
        kinds, arguments = trees.kinds(node), node.args
        if "AddExpression" in kinds:
            terms = (t for a in arguments for t in broadcast(self.form(a), node.shape).terms)
            return Form.collected(terms, node.shape)
        if "NegExpression" in kinds:
            return -self.form(arguments[0])
        if kinds & {"conj", "Wrap"}:
            return self.form(arguments[0])
        if "transpose" in kinds and getattr(node, "axes", None) in (None, (1, 0)):
            u = self.form(arguments[0])
            return u.apply(Transpose(u.shape, node.shape)) if node.ndim == 2 else u
        if kinds & {"multiply", "DivExpression"}:
            return self._scaled(node, -1 if "DivExpression" in kinds else 1)
        if not node.variables():
            return None
        if "MulExpression" in kinds:
            return self._product(*arguments)
        if "Sum" in kinds:
            return self.form(arguments[0]).sum(_axis(node))
        if "reshape" in kinds:
            u = self.form(arguments[0])
            if node.order == "F" or max(map(_long_axes, (u.shape, node.shape))) < 2:
                return u
        if (
            kinds & {"index", "special_index"}
            and arguments[0].ndim == 1
            and _long_axes(node.shape) < 2
        ):
            entries = np.ravel(node.numeric([np.arange(arguments[0].size)])).astype(int)
            short = len(entries) <= LONGEST_INDEX or (np.diff(entries) == 1).all()
            if short and len(set(entries)) == len(entries):
                pick = Pick(arguments[0].shape, entries.shape, tuple(entries.tolist()))
                return self.form(arguments[0]).apply(pick)
        return None

    def _scaled(self, node: cp.Expression, power: int) -> Form | None:
        left, right = (broadcast(self.form(argument), node.shape) for argument in node.args)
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
        if (diagonal := _diagonal(constant)) is not None and len(u.shape) == 1:
            return u.times(self.constants.array(diagonal))
        A = self.form(constant)
        if not A.terms:
            return Form((), (left @ right).shape)
        match A.terms:
            case (Term(scalar, () | (Transpose(),) as chain, Symbol() as matrix),):
                transposed = bool(chain)
            case _:
                name = Symbol("constant", A.shape, ("",), definition=A, sign=A.sign)
                (scalar, _), matrix, transposed = Form.of(name).as_factor(), name, False
        if len(u.shape) == 1:  # u @ A is Aᵀu
            target = A.shape[:1] if on_left else A.shape[1:]
            return u.apply(Product(u.shape, target, matrix, transposed == on_left)) * scalar
        outer = 1 if constant.ndim == 1 else A.shape[0 if on_left else 1]
        target = (outer, u.shape[1]) if on_left else (u.shape[0], outer)
        transposed = on_left if constant.ndim == 1 else transposed
        return u.apply(Product(u.shape, target, matrix, transposed, on_left)) * scalar

    def _nonlinear(self, node: cp.Expression) -> Form | None:
        if node.is_atom_affine() and "QuadForm" not in trees.kinds(node):
            return None
        kinds, axis, u = trees.kinds(node), _axis(node), self.form(node.args[0])
        for name, function in FUNCTIONS.items():
            if function.atom in kinds:
                return call(name, u, axis=axis)
        if kinds & {"maximum", "minimum"}:
            sign = 1 if "maximum" in kinds else -1
            parts = [broadcast(self.form(a), node.shape) * sign for a in node.args]
            others = [part for part in parts if part.terms]
            return (call("pos", *others) if len(others) == 1 else call("maximum", *parts)) * sign
        if "min" in kinds:
            return -call("max", -u, axis=axis)
        if "norm1" in kinds:
            return call("abs", u).sum(axis)
        if "Pnorm" in kinds and node.p == 2:
            return call("norm", u, axis=axis)
        if kinds & {"Power", "power"} and not node.p.parameters():
            return {1.0: u, 2.0: call("square", u), -1.0: call("inv_pos", u)}.get(
                float(node.p.value)
            )
        if "quad_over_lin" in kinds and not node.args[1].variables():
            squares = call("square", u).sum(axis)
            return squares.times(broadcast(self.form(node.args[1]), squares.shape), -1)
        if "QuadForm" in kinds:
            u, P = u.reshaped((prod(u.shape),)), node.args[1]
            if (diagonal := _diagonal(P)) is not None:
                return call("square", u).times(self.constants.array(diagonal)).sum()
            squares = call(
                "square", u.apply(Product(u.shape, u.shape, self.constants.root(P)))
            ).sum()
            return squares if node.is_atom_convex() else -squares
        if kinds & {"huber", "HuberAtom"} and not node.M.variables():
            return call("huber", u, self.form(node.M))
        if "sum_largest" in kinds:
            count = min(float(node.k), node.args[0].size // node.size)
            return call("sum_largest", u, Form.filled(count), axis=axis)
        return None

    def _by_jacobian(self, node: cp.Expression) -> Form | None:
        """Any other affine atom, as a sparse matrix times each of its arguments."""
        # Stacking is linear in all of its arguments together, and a product only in one.
        is_product = trees.kinds(node) & {"kron", "conv", "convolve", "MulExpression"}
        inputs = [
            a if is_product and not a.variables() else cp.Variable(a.shape) for a in node.args
        ]
        probe = node.copy(inputs)
        if probe.parameters() or not probe.is_affine():
            return None
        for variable in probe.variables():
            variable.value = np.zeros(variable.shape)
        gradient, total = probe.grad, Form((), (node.size,))
        for argument, stand_in in zip(node.args, inputs):
            if stand_in is not argument:
                block = gradient[stand_in]
                J = sparse.csr_array((block if sparse.issparse(block) else np.atleast_2d(block)).T)
                meaning = f"the matrix of {type(node).__name__.replace('special_', '')}"
                matrix = Symbol(
                    "constant", J.shape, ("S",), J, meaning=meaning, sign=int(J.min() >= 0)
                )
                u = self.form(argument).reshaped((argument.size,))
                total += u.apply(Product(u.shape, total.shape, matrix))
        return total


def _axis(node: Any) -> int | None:
    axis = getattr(node, "axis", None)
    axes = np.unique(np.mod([] if axis is None else axis, 2))
    return int(axes[0]) if len(axes) == 1 and node.args[0].ndim == 2 else None


def _long_axes(shape: Shape) -> int:
    return sum(size > 1 for size in shape)


def _diagonal(constant: cp.Expression) -> Any:
    """The diagonal of a fixed matrix that has nothing else, unless the user named it."""
    is_square = constant.ndim == 2 and constant.shape[0] == constant.shape[1]
    if not is_square or constant.parameters() or getattr(constant, "_name", None):
        return None
    matrix = constant.value
    return (
        dense(matrix.diagonal())
        if (matrix != 0).sum() == np.count_nonzero(matrix.diagonal())
        else None
    )
