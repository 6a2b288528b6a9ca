"""Give a tree its shape, and a way to find its value at many points at once.

A value is computed entry by entry, as index notation would have it. Each index is an array of
whole numbers along an axis of its own, so NumPy's broadcasting runs all the loops. The last axis
of every array counts the points.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svmqp.arrays import Array
from svmqp.verification.written.meaning.frames import Axis, Entry, Frame, Shapes, holds
from svmqp.verification.written.reading import printing
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import ONE, TWO, Node

STEP = 1e-4  # of a central difference, which is then exact to 1e-8
MOST_INDICES = 4  # in one term, whose array grows exponentially with them
# How unlikely a reading is, for choosing among shapes.
SLIGHT, MILD, ODD = 0.1, 1.0, 3.0
ENTRYWISE: dict[str, Callable[[Array], Array]] = {
    "log": lambda u: np.log(np.where(u > -1e-9, np.maximum(u, 1e-300), np.nan)),  # 0 log 0 = 0
    "sqrt": lambda u: np.sqrt(np.where(u > -1e-9, np.abs(u), np.nan)),
    "exp": np.exp,
    "sign": np.sign,
    "tanh": np.tanh,
}


@dataclass(frozen=True)
class Tensor:
    axes: tuple[Axis, ...]
    at: Callable[[Frame, Entry], Array]
    is_row: bool = False
    is_entry: bool = False  # whether it is a symbol with an index, or minus one


def constant(value: float) -> Tensor:
    array = np.array([value])
    return Tensor((), lambda frame, entry: array)


class Typer:
    """Turns trees into tensors. `free` gathers their free indices, and `strain` their oddities."""

    def __init__(self, shapes: Shapes) -> None:
        self.shapes, self.strain = shapes, 0.0
        self.free: dict[str, Axis] = {}
        self._bound: dict[str, Axis] = {}
        self._derivatives = 0
        self._is_divisor = False  # 1/z² is taken entry by entry

    def tensor(self, node: Node) -> Tensor:
        rule = getattr(self, f"_{node.kind}", None)
        if rule is None or len(node.free) > MOST_INDICES:
            raise Unread(f"{printing.text(node)} is not a number, a vector or a matrix")
        return rule(node)

    def entrywise(self, function: Callable[..., Array], operands: Sequence[Tensor]) -> Tensor:
        """`function` gets the frame and the operands' values. A number stands for every entry."""
        widest = max(operands, key=lambda operand: len(operand.axes))
        for operand in operands:
            if operand.axes:
                self.shapes.pair(operand.axes, widest.axes)
            elif widest.axes:
                self.strain += MILD if operand.is_entry else SLIGHT

        def at(frame: Frame, entry: Entry) -> Array:
            return function(frame, *(o.at(frame, entry if o.axes else ()) for o in operands))

        return Tensor(widest.axes, at, widest.is_row, widest.is_entry and len(operands) == 1)

    def _operands(self, node: Node) -> list[Tensor]:
        return [self.tensor(arg) for arg in node.args]

    def _number(self, node: Node) -> Tensor:
        return constant(float(node.text))

    def _ones(self, node: Node) -> Tensor:
        return replace(constant(1), axes=(Axis(),))

    def _size(self, node: Node) -> Tensor:
        def at(frame: Frame, entry: Entry) -> Array:
            return np.array([float(frame.size(self.shapes.lengths.get(node.text, Axis())))])

        return Tensor((), at)

    def _axis_of(self, index: str) -> Axis:
        return self._bound.get(index) or self.free.setdefault(index, Axis())

    def _symbol(self, node: Node) -> Tensor:
        name = node.text
        if not name:  # an index as a number, as in i ≠ j
            self._axis_of(node.indices[0])
            return Tensor((), lambda frame, entry: frame.bound[node.indices[0]][..., None] * 1.0)
        if name not in self.shapes.axes:
            raise Unread(f"{printing.name(name)} has no meaning here")
        whole = Tensor(self.shapes.axes[name], lambda frame, entry: frame.look_up(name, entry))
        return self._picked(whole, node)

    def _entry(self, node: Node) -> Tensor:
        return self._picked(self.tensor(node.args[0]), node)

    def _picked(self, whole: Tensor, node: Node) -> Tensor:
        if not (indices := node.indices):
            return whole
        if len(indices) > len(whole.axes):
            raise Unread(f"{printing.text(node)} has more indices than its symbol has axes")
        self.shapes.pair([self._axis_of(index) for index in indices], whole.axes[: len(indices)])

        def at(frame: Frame, entry: Entry) -> Array:
            return whole.at(frame, (*(frame.bound[index] for index in indices), *entry))

        return Tensor(whole.axes[len(indices) :], at, is_entry=True)

    def _inside(self, node: Node) -> tuple[list[Axis], list[Tensor]]:
        """The axes of the indices that a node binds, and its operands within their scope."""
        outer, axes = self._bound, [Axis() for _ in node.indices]
        self._bound = outer | dict(zip(node.indices, axes))
        for size in (arg for arg in node.args[1:] if arg.kind == "size" and axes):
            self.shapes.lengths.setdefault(size.text, axes[0])
        operands = [
            self.tensor(arg) for at, arg in enumerate(node.args) if not at or arg.kind != "size"
        ]
        self._bound = outer
        return axes, operands

    def _array(self, node: Node) -> Tensor:
        axes, (body,) = self._inside(node)

        def at(frame: Frame, entry: Entry) -> Array:
            return body.at(frame.binding(node.indices, entry), entry[len(axes) :])

        return Tensor((*axes, *body.axes), at)

    def _reduce(self, node: Node) -> Tensor:
        axes, (body, *conditions) = self._inside(node)
        if not axes:
            if len(body.axes) != 1 or len(node.args[0].factors) > 1:
                raise Unread("it has a sum with no index")
            return _over_entries(body, "Σ")
        absent = {"Σ": 0.0, "max": -np.inf, "min": np.inf}[node.text]

        def at(frame: Frame, entry: Entry) -> Array:
            def term(inner: Frame, indices: Entry) -> Array:
                inner = inner.binding(node.indices, indices)
                value = body.at(inner, entry)
                for condition in conditions:
                    value = np.where(condition.at(inner, ()) > 0.5, value, absent)
                return value

            return frame.over(axes, term, node.text)

        if any(condition.axes for condition in conditions):
            raise Unread("the condition on a sum has no index")
        return Tensor(body.axes, at, body.is_row)

    def _relation(self, node: Node) -> Tensor:
        if node.text not in "=≤≥<>≠":
            raise Unread(f"{node.text} is not a relation between numbers")
        return self.entrywise(lambda _, a, b: holds(a, node.text, b) * 1.0, self._operands(node))

    def _group(self, node: Node) -> Tensor:
        return self.tensor(node.args[0])

    def _minus(self, node: Node) -> Tensor:
        return self.entrywise(lambda _, value: -value, self._operands(node))

    def _add(self, node: Node) -> Tensor:
        return self.entrywise(lambda _, first, *rest: sum(rest, first), self._operands(node))

    def _hadamard(self, node: Node) -> Tensor:
        operands = self._operands(node)
        self.strain += MILD * (not all(operand.axes for operand in operands))
        return self.entrywise(lambda _, left, right: left * right, operands)

    def _over(self, node: Node) -> Tensor:
        above = self.tensor(node.args[0])
        self._is_divisor = node.args[1].kind == "power" and node.args[1].args[0].kind == "symbol"
        below, self._is_divisor = self.tensor(node.args[1]), False
        if node.args[1].kind == "abs" and below.axes:
            below = self._norm(replace(node.args[1], kind="norm"))
        self.strain += MILD * bool(below.axes) - SLIGHT * bool(above.axes and not below.axes)
        return self.entrywise(lambda _, a, b: a / b, [above, below])

    def _power(self, node: Node) -> Tensor:
        base, exponent = self._operands(node)
        if exponent.axes:
            raise Unread("an exponent is not a number")
        if len(base.axes) == 1 and node.args[1] == TWO and not self._is_divisor:  # w² means w·w
            self.strain += MILD
            return self._contracted(base, base)
        if len(base.axes) == 2:
            return self._inverse(base, node)
        return self.entrywise(lambda _, a, b: a**b, [base, exponent])

    def _inverse(self, matrix: Tensor, node: Node) -> Tensor:
        if printing.text(node.args[1]) != "−1":
            raise Unread("it has a power of a matrix")
        self.shapes.pair(matrix.axes[:1], matrix.axes[1:])

        def at(frame: Frame, entry: Entry) -> Array:
            entries = np.moveaxis(
                Frame(frame.values, frame.sizes).whole(matrix.axes, matrix.at), -1, 0
            )
            return np.moveaxis(np.linalg.pinv(np.nan_to_num(entries)), 0, -1)[entry]

        if node.free:
            raise Unread("it inverts a matrix that has an index")
        return Tensor(matrix.axes, at)

    def _transpose(self, node: Node) -> Tensor:
        operand = self.tensor(node.args[0])
        if node.args[0].kind == "number":
            operand = replace(operand, axes=(Axis(),))
        self.strain += ODD * (not operand.axes)
        return Tensor(
            operand.axes[::-1], lambda f, entry: operand.at(f, entry[::-1]), not operand.is_row
        )

    def _abs(self, node: Node) -> Tensor:
        return self.entrywise(lambda frame, u: frame.largest([u, -u]), self._operands(node))

    def _norm(self, node: Node) -> Tensor:
        (operand,), order = self._operands(node), node.text or "2"
        if (not order.isdigit() and order != "∞") or order == "0":
            raise Unread(f"the norm {printing.text(node)} has no stated order")
        self.strain += ODD * (len(operand.axes) != 1)
        if order != "2":
            operand = self.entrywise(lambda frame, u: frame.largest([u, -u]), [operand])
        if order in "1∞":
            return _over_entries(operand, "Σ" if order == "1" else "max")
        total = _over_entries(self.entrywise(lambda _, u: u ** int(order), [operand]), "Σ")
        return self.entrywise(lambda _, u: u ** (1 / int(order)), [total])

    def _function(self, node: Node) -> Tensor:
        operands, name = self._operands(node), node.text
        if name in ("max", "pos"):
            floor = [np.zeros(1)] * (name == "pos")
            return self.entrywise(lambda frame, *us: frame.largest([*us, *floor]), operands)
        if name == "min":
            return self.entrywise(lambda frame, *us: -frame.largest([-u for u in us]), operands)
        if name in ENTRYWISE:
            return self.entrywise(lambda _, u: ENTRYWISE[name](u), operands)
        if name in ("diag", "features") and len(operands[0].axes) == 1:
            return _diagonal(operands[0]) if name == "diag" else _features(operands[0])
        raise Unread(f"{printing.text(node)} is not a function that can be computed")

    def _identity(self, node: Node) -> Tensor:
        return _diagonal(self._ones(node))

    def _inner(self, node: Node) -> Tensor:
        left, right = self._operands(node)
        if len(left.axes) == len(right.axes) == 1:
            return self._contracted(left, right)
        self.strain += ODD
        return _over_entries(self.entrywise(lambda _, a, b: a * b, [left, right]), "Σ")

    def _times(self, node: Node) -> Tensor:
        """Numbers commute, and the rest multiply from the left as matrices, or as w·x does."""
        factors = [self.tensor(factor) for factor in node.factors]
        if (
            node.factors[-1] == ONE
            and (factors[-2].is_row or len(factors[-2].axes) == 2)
            and factors[-2].axes
        ):
            factors[-1] = self._ones(node)  # as in αᵀ1
        if node.args[1].kind == "dot" and node.args[0] == node.args[2] and not factors[0].axes:
            self.strain += ODD  # nobody squares a number with a dot
        numbers = [factor for factor in factors if not factor.axes]
        chain = [factor for factor in factors if factor.axes]
        first, last = node.factors[-2:]
        if (
            len(chain) == 2
            and last == Node("transpose", (first,))
            and len(chain[0].axes) == 1
            and not first.free
        ):
            chain = [_outer(*chain)]
        while len(chain) > 1:
            is_later = len(chain) > 2 and len(chain[0].axes) == len(chain[1].axes) == 1
            at = int(is_later and not chain[0].is_row and chain[1].is_row)
            product = self._contracted(chain.pop(at), chain.pop(at))
            chain.insert(at, product) if product.axes else numbers.append(product)
        body = chain[0] if chain else numbers.pop()

        def scaled(frame: Frame, entry: Entry) -> Array:
            return math.prod((n.at(frame, ()) for n in numbers), start=body.at(frame, entry))

        return Tensor(body.axes, scaled, body.is_row)

    def _contracted(self, left: Tensor, right: Tensor) -> Tensor:
        self.shapes.pair(left.axes[-1:], right.axes[:1])
        kept = len(left.axes) - 1
        self.strain += MILD / 4 * (not kept and not left.is_row)

        def at(frame: Frame, entry: Entry) -> Array:
            def term(inner: Frame, k: Entry) -> Array:
                return left.at(inner, entry[:kept] + k) * right.at(inner, k + entry[kept:])

            return frame.over(left.axes[-1:], term)

        return Tensor(left.axes[:-1] + right.axes[1:], at, left.is_row and not kept)

    def _derivative(self, node: Node) -> Tensor:
        variable = node.args[1]
        is_square = variable.kind == "power" and variable.args[1] == TWO  # ∂/∂R²
        variable = variable.args[0] if is_square or variable.kind == "transpose" else variable
        self._derivatives += 1
        if variable.kind != "symbol" or self._derivatives > 20:
            raise Unread("it has a derivative that is not in one variable")
        function, where = self.tensor(node.args[0]), self.tensor(variable)
        if function.axes or node.args[0].has("derivative"):
            raise Unread("it has the derivative of a vector, or a second derivative")

        def at(frame: Frame, entry: Entry) -> Array:
            target = (*(frame.bound[index] for index in variable.indices), *entry)
            ahead, behind = (
                function.at(frame.nudged(variable.text, target, h), ()) for h in (STEP, -STEP)
            )
            return (ahead - behind) / (2 * STEP) / (2 * where.at(frame, entry) if is_square else 1)

        return Tensor(where.axes, at)


def _over_entries(operand: Tensor, operator: str) -> Tensor:
    return Tensor((), lambda frame, entry: frame.over(operand.axes, operand.at, operator))


def _diagonal(vector: Tensor) -> Tensor:
    return Tensor(vector.axes * 2, lambda f, e: vector.at(f, e[:1]) * (e[0] == e[1])[..., None])


def _outer(left: Tensor, right: Tensor) -> Tensor:
    return Tensor(left.axes + right.axes, lambda f, e: left.at(f, e[:1]) * right.at(f, e[1:]))


def _features(point: Tensor) -> Tensor:
    """A stand-in for any feature map: φ(x) = (x₁, x₁ + x₂, …), which keeps whole numbers whole."""

    def at(frame: Frame, entry: Entry) -> Array:
        return frame.over(point.axes, lambda f, k: point.at(f, k) * (k[0] <= entry[0])[..., None])

    return Tensor(point.axes, at)
