"""A form's value together with its size, against which an error in that value is judged.

The size of a sum is the sum of its terms' magnitudes. That of f(u) is |f(u)|, plus the rate at
which it changes as u moves by its own size. So a relative change of ε in every number that goes
into a form changes its value by about ε times its size, or less.
"""

from dataclasses import dataclass, field

import numpy as np

from svmqp.arrays import ROUNDING, Array, dense
from svmqp.duality.expressions.evaluate import Evaluator, Values
from svmqp.duality.expressions.forms import Call, Form, Term
from svmqp.duality.expressions.operators import Operand
from svmqp.duality.expressions.symbols import Symbol

NUDGE = 2.0**-26  # of an argument's size: the usual step for a difference quotient


@dataclass(frozen=True)
class Measure(Evaluator):
    """An evaluator for which a function's argument is 0 if it is within rounding of 0."""

    known: dict[tuple, Array] = field(default_factory=dict)

    @classmethod
    def at(cls, values: Values) -> "Measure":
        return cls(np, values)

    def value(self, form: Form) -> Array:
        return self._once("value", self, form)

    def size(self, form: Form) -> Array:
        return self._once("size", _Sizes(np, self.values, self, True), form)

    def shallow_size(self, form: Form) -> Array:
        """The sum of the terms' magnitudes, in which f(u) counts only for |f(u)|."""
        return self._once("shallow", _Sizes(np, self.values, self, False), form)

    def argument(self, form: Form) -> Array:
        value = self.value(form)
        return np.where(np.abs(value) <= ROUNDING * self.size(form), 0, value)

    def _once(self, kind: str, evaluator: Evaluator, form: Form) -> Array:
        if (kind, form) not in self.known:
            self.known[kind, form] = np.asarray(dense(evaluator.form(form)), dtype=float)
        return self.known[kind, form]


@dataclass(frozen=True)
class _Sizes(Evaluator):
    measure: Measure
    is_deep: bool

    def symbol(self, symbol: Symbol) -> Operand:
        return abs(self.measure.symbol(symbol))

    def _term(self, term: Term) -> Operand:
        return abs(super()._term(term))

    def _call(self, call: Call) -> Operand:
        arguments = [self.measure.argument(form) for form in call.arguments]
        value = self.applied(call, arguments)
        size = np.abs(value)
        for k, (u, form) in enumerate(zip(arguments, call.arguments)):
            if self.is_deep and not form.is_constant:
                nudge = NUDGE * self.measure.size(form)
                changes = [
                    np.abs(self.applied(call, [*arguments[:k], v, *arguments[k + 1 :]]) - value)
                    for v in (u + nudge, u - nudge, u + np.copysign(nudge, u))
                ]
                size = size + np.nan_to_num(changes, posinf=0).max(axis=0) / NUDGE
        return size
