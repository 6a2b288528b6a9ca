"""The names that printing invents as it goes, and a record of what it has used."""

from dataclasses import dataclass, field

import numpy as np

from svmqp.duality.expressions import Symbol
from svmqp.duality.expressions.operators import Pick, Place
from svmqp.duality.stages.naming import Names


@dataclass
class Glossary:
    names: Names = field(default_factory=Names)
    sets: dict[tuple[int, tuple[int, ...]], Symbol] = field(default_factory=dict)
    # In the order of their first use: a symbol or None, and the part of it or the notation used.
    used: dict[tuple[Symbol | None, str], None] = field(default_factory=dict)

    def note(self, symbol: Symbol | None, role: str = "") -> None:
        self.used[symbol, role] = None

    def set_of(self, step: Pick | Place) -> Symbol:
        """The symbol for its entries, whose shape is that of the vector that has them."""
        shape = step.source if isinstance(step, Pick) else step.target
        if (key := (int(shape[0]), step.entries)) not in self.sets:
            name = self.names.new("I", "J") if len(self.sets) < 2 else self.names.new("J")
            self.sets[key] = Symbol("set", shape, (), np.array(step.entries), name=name)
        return self.sets[key]
