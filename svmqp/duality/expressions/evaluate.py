"""The one evaluator. With NumPy it gives a form's value, and with CVXPY an expression for it."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from types import ModuleType

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array, dense
from svmqp.duality.expressions.forms import Call, Form, Term
from svmqp.duality.expressions.operators import Operand, Sum, Transpose
from svmqp.duality.expressions.program import Program, Relation
from svmqp.duality.expressions.symbols import Symbol

Values = Mapping[Symbol, Array]
SENSES = {"==": operator.eq, "<=": operator.le, ">=": operator.ge, ">>": operator.rshift}


def evaluate(form: Form, values: Values) -> Array:
    """The form's value, where `values` has every variable and multiplier in it."""
    with np.errstate(all="ignore"):
        return np.asarray(dense(Evaluator(np, values).form(form)), dtype=float)


def as_problem(program: Program, is_plain: bool = False, given: Values | None = None) -> cp.Problem:
    """A dual program in CVXPY, with a new Variable for each multiplier that is not `given`.

    A plain one has no attributes, so a symmetric multiplier is its variable's symmetric part.
    """
    variables = {s: cp.Constant(value) for s, value in (given or {}).items()}
    for s in (s for s in program.symbols("dual") if s not in variables):
        own = cp.Variable(_plain(s), name=s.name, symmetric=s.is_symmetric and not is_plain)
        variables[s] = (own + own.T) / 2 if s.is_symmetric and is_plain else own
    built = Evaluator(cp, variables).form

    def constraint(relation: Relation) -> cp.Constraint:
        if (call := relation.right.call) and call.atom.constraint:
            return call.atom.constraint(*map(built, call.arguments))
        left, sense, right = relation.balanced
        return SENSES[sense](cp.Expression.cast(built(left)), built(right))

    objective = getattr(cp, program.sense)(built(program.stated_objective))
    return cp.Problem(objective, [*map(constraint, program.relations)])


def _plain(symbol: Symbol) -> tuple[int, ...]:
    return tuple(map(int, symbol.shape))


@dataclass(frozen=True)
class Evaluator:
    library: ModuleType  # numpy or cvxpy, whose linear functions have the same names
    values: Mapping[Symbol, Operand]

    def form(self, form: Form) -> Operand:
        if not form.terms:
            return np.zeros(form.shape)
        return reduce(operator.add, map(self._term, form.terms))

    def symbol(self, symbol: Symbol) -> Operand:
        if symbol.definition:
            return self.form(symbol.definition)
        if symbol.kind in ("primal", "dual"):
            return self.values[symbol]
        # CVXPY keeps a Parameter itself, so that the dual follows it.
        return symbol.value if self.library is cp else getattr(symbol.value, "value", symbol.value)

    def _term(self, term: Term) -> Operand:
        chain, leaf = term.chain, term.leaf
        if not isinstance(leaf, Call):
            value = self.symbol(leaf) if leaf else np.float64(1)
        elif leaf.atom.total and chain[-1:] == (Sum(leaf.shape, ()),):
            value, chain = self._call(Call(leaf.atom.total, leaf.arguments, ())), chain[:-1]
        else:
            value = self._call(leaf)
        for step in reversed(chain):
            value = value if isinstance(step, Transpose) else dense(value)
            value = step.apply(value, self.library, self.symbol)
        for symbol, power in term.coefficient.powers:
            factor = self.symbol(symbol) if abs(power) == 1 else self.symbol(symbol) ** abs(power)
            value = value * factor if power > 0 else value / factor
        return value if term.coefficient.number == 1 else term.coefficient.number * value

    def _call(self, call: Call) -> Operand:
        return self.applied(call, [self.argument(form) for form in call.arguments])

    def argument(self, form: Form) -> Operand:
        return dense(self.form(form))

    def applied(self, call: Call, arguments: list[Operand]) -> Operand:
        if self.library is np and call.atom.value:
            return call.atom.value(*arguments, **call.keywords)
        built = call.atom.build(*arguments, **call.keywords)
        return built if self.library is cp else np.reshape(built.value, call.shape)
