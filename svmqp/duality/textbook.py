"""A problem's dual as a book would derive it, which is what is printed."""

from dataclasses import dataclass

from svmqp.duality.expressions import Form, Program, Symbol, substituted
from svmqp.duality.stages.cone_form import in_cone_form
from svmqp.duality.stages.differentiate import DualFunction
from svmqp.duality.stages.eliminate import Elimination, eliminated
from svmqp.duality.stages.entries import by_entries
from svmqp.duality.stages.families import in_families
from svmqp.duality.stages.naming import Names, name_symbols
from svmqp.duality.stages.parse import parse
from svmqp.duality.statement import Statement


@dataclass(frozen=True, eq=False)
class Textbook:
    statement: Statement
    function: DualFunction
    dual: Program
    eliminations: list[Elimination]
    names: Names

    @classmethod
    def of(cls, convex: Statement, names_numbers: bool = False) -> "Textbook":
        """With `names_numbers`, each number that is data and not part of a formula is a symbol."""
        statement = in_cone_form(by_entries(in_families(convex)))
        primal = parse(statement, is_for_reading=True, names_numbers=names_numbers)
        function = DualFunction.of(primal)
        named = {*primal.by_symbol, *function.L.stand_ins}
        dual, eliminations = eliminated(function.program, named)
        forms = [function.collected, *function.program.forms(), *dual.forms()]
        return cls(
            statement,
            function,
            dual,
            eliminations,
            name_symbols(primal, forms, function.L.stand_ins),
        )

    @property
    def primal(self) -> Program:
        return self.function.L.primal

    @property
    def variables(self) -> list[Symbol]:
        """The user's, and those that were introduced."""
        return [part.variable for part in self.function.parts]

    @property
    def multipliers(self) -> list[Symbol]:
        """All that the dual function depends on."""
        own = [*self.primal.by_symbol]
        own += [symbol for kink in self.function.L.linearised for symbol in kink.multipliers]
        return own + [new.multiplier for new in self.function.introduced]

    def final(self, form: Form) -> Form:
        """In the multipliers that are left."""
        for step in self.eliminations:
            form = substituted(form, step.symbol, step.value)
        return form
