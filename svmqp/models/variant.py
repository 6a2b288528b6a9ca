"""A preset with the user's own constraints and penalties."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import cvxpy as cp

from svmqp.arrays import Array
from svmqp.data import validate
from svmqp.data.training import TrainingData
from svmqp.display import Block, Paragraph, describe
from svmqp.duality import trees
from svmqp.errors import InputError, listing
from svmqp.functions import Embedding, Term
from svmqp.models.formulation import Formulation
from svmqp.models.model import Composite
from svmqp.reduction import Epigraph

if TYPE_CHECKING:
    from svmqp.models.preset import Preset

PRESETS_OWN = ("alpha", "alpha_star", "mu", "mu_star")  # the names of their multipliers
SETTINGS = {"C": validate.positive, "nu": validate.fraction, "epsilon": validate.nonnegative}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Variant(Formulation, Composite):
    base: "Preset"

    title = "variant"
    advice = "The model that it extends is its .base."
    reserved = PRESETS_OWN

    @cached_property
    def statement(self) -> cp.Problem:
        base = self.base.statement
        objective = sum(self.penalties, base.objective.expr)
        return cp.Problem(cp.Minimize(objective), [*base.constraints, *self.constraints])

    @property
    def preset(self) -> "Preset":
        """At the present values of any settings that are Parameters."""
        own = {k: v for k, v in self.base.settings.items() if isinstance(v, cp.Parameter)}
        trees.require_values([*own.values()])
        values = {name: SETTINGS[name](name, parameter.value) for name, parameter in own.items()}
        return self.base.rebuilt(**values) if values else self.base

    def _shared(self, name: str) -> Any:
        if not hasattr(self.base, name):
            raise self._lacks(name)
        return getattr(self.base, name)

    @property
    def training(self) -> TrainingData:
        return self.base.data

    @property
    def embedded(self) -> Embedding:
        return self.base.embedding

    @property
    def epigraph(self) -> Epigraph:
        _ = self.preset  # which checks the Parameters' values
        return super().epigraph

    @property
    def caption(self) -> str:
        return self.base.caption

    @property
    def w(self) -> cp.Variable:
        return self.bases[self.f].w

    @property
    def _added_leaves(self) -> list[cp.Expression]:
        return [
            leaf for part in (*self.constraints, *self.penalties) for leaf in trees.leaves(part)
        ]

    @property
    def has_terms_in_xi(self) -> bool:
        return any(leaf is slack for slack in self.xi.variables() for leaf in self._added_leaves)

    @property
    def has_terms_by_row(self) -> bool:
        labels = vars(self.base).get("_y")
        return self.has_terms_in_xi or any(leaf is labels for leaf in self._added_leaves)

    def _require_usable(self, part: cp.Constraint | cp.Minimize) -> None:
        super()._require_usable(part)
        own, f = self.base.variables, self.f
        for leaf in trees.leaves(part):
            fault = None
            if (
                isinstance(leaf, Term)
                and leaf.function.training is not None
                and leaf.function is not f
            ):
                fault = "f belongs to another model"
            elif isinstance(leaf, Term) and leaf.function is not f and leaf.function.name == f.name:
                fault = "f is not this model's. Use model.f, or give a second Function its own name"
            elif not isinstance(leaf, cp.Variable):
                continue
            elif leaf is vars(f).get("weights") and not f.is_explicit:
                fault = (
                    "w would depend on an arbitrary basis, since this kernel has no explicit "
                    "features. Write it with model.f(points) and model.f.norm"
                )
            elif own.get(leaf.name(), None if leaf.name() == "w" else leaf) is not leaf:
                fault = f"{leaf.name()} belongs to another model"
            elif any(leaf is multiplier for multiplier in self.base.alpha.variables()):
                fault = "alpha is the dual's variable. Change the primal"
            if fault:
                raise InputError(f"In {_words(part)}, {fault}.")

    def rebuilt(self, **changes: object) -> "Variant":
        """The same constraints and penalties, in the variables of the rebuilt preset."""
        return self._on(self.base.rebuilt(**changes), None)

    def centred(self) -> "Variant":
        return self._on(self.base.centred(), self.centre)

    def _on(self, base: "Preset", centre: tuple[Array, float] | None) -> "Variant":
        new = {id(old): base.variables[name] for name, old in self.base.variables.items()}
        return replace(self._moved(base.f, new, centre), base=base)

    def _describe(self, lines: Array | None = None) -> list[Block]:
        added = [
            *map(_words, self.constraints),
            *(f"penalty {trees.brief(t)}" for t in self.penalties),
        ]
        return [*describe(self.base), *[Paragraph(f"Added: {listing(added)}.")] * bool(added)]


def _words(part: cp.Constraint | cp.Minimize) -> str:
    if isinstance(part, cp.Minimize):
        return f"the penalty {trees.brief(part.expr)}"
    return trees.words_for(part)
