"""A preset with the user's own constraints and penalties. Its dual is derived."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import cvxpy as cp

from svmqp.arrays import Array
from svmqp.display import Block, Paragraph, describe
from svmqp.duality import trees
from svmqp.duality.quadratics import with_true_curvature
from svmqp.errors import InputError, listing
from svmqp.models.model import Composite

if TYPE_CHECKING:
    from svmqp.models.preset import Preset

PRESETS_OWN = ("alpha", "alpha_star", "mu", "mu_star")  # the names of their multipliers


@dataclass(frozen=True, eq=False, repr=False)
class Variant(Composite):
    base: "Preset"
    constraints: tuple[cp.Constraint, ...] = ()
    penalties: tuple[cp.Expression, ...] = ()

    title = "variant"
    advice = "The model that it extends is its .base."

    @cached_property
    def primal(self) -> cp.Problem:
        base = self.base.primal
        objective = sum(self.penalties, base.objective.expr)
        return cp.Problem(cp.Minimize(objective), [*base.constraints, *self.constraints])

    @property
    def preset(self) -> "Preset":
        return self.base

    @property
    def has_terms_in_xi(self) -> bool:
        used = {v.id for term in (*self.constraints, *self.penalties) for v in term.variables()}
        return any(slack.id in used for slack in self.xi.variables())

    @property
    def has_terms_by_row(self) -> bool:
        constants = (c for term in (*self.constraints, *self.penalties) for c in term.constants())
        return self.has_terms_in_xi or any(constant.name() == "y" for constant in constants)

    def subject_to(self, *unnamed: cp.Constraint, **named: cp.Constraint) -> "Variant":
        constraints = list(self.constraints)
        for name, given in [*((None, c) for c in unnamed), *named.items()]:
            is_list = isinstance(given, list | tuple)
            for k, constraint in enumerate(given if is_list else [given], 1):
                if not isinstance(constraint, cp.Constraint):
                    raise InputError(
                        f"{name or 'Each argument'} must be a CVXPY constraint, such as "
                        f"model.w >= 0, but it is a {type(constraint).__name__}."
                    )
                label = constraint.label if name is None else f"{name}_{k}" if is_list else name
                if label is not None and label in [*PRESETS_OWN, *(c.label for c in constraints)]:
                    raise InputError(f"A multiplier is already called {label}. Choose another.")
                self._require_usable(constraint, f"constraint {label or trees.brief(constraint)}")
                constraints.append(trees.relabelled(constraint, label))
        return replace(self, constraints=tuple(constraints))

    def penalize(self, *terms: cp.Expression) -> "Variant":
        for term in terms:
            if not isinstance(term, cp.Expression) or term.size != 1:
                raise InputError("A penalty must be one CVXPY number, such as cp.norm1(model.w).")
            self._require_usable(cp.Minimize(term), f"the penalty {trees.brief(term)}")
        return replace(self, penalties=(*self.penalties, *terms))

    def _require_usable(self, part: cp.Constraint | cp.Minimize, name: str) -> None:
        trees.require_no_stray_broadcast(part.expr if isinstance(part, cp.Minimize) else part, name)
        if not with_true_curvature(part).is_dcp():
            raise InputError(f"By CVXPY's rules {name} is not convex.")
        own = self.base.variables
        for variable in part.variables():
            if own.get(variable.name(), variable) is not variable:
                raise InputError(f"In {name}, {variable.name()} belongs to another model.")
            if any(variable is multiplier for multiplier in self.base.alpha.variables()):
                raise InputError(f"In {name}, alpha is the dual's variable. Change the primal.")
            if variable is self.base.w and not self.base.embedding.explicit:
                raise InputError(
                    f"With this kernel w has no explicit features, so {name} would depend on an "
                    "arbitrary basis. Pass a feature map's image as X instead."
                )

    def rebuilt(self, **changes: object) -> "Variant":
        """The same constraints and penalties, in the variables of the rebuilt preset."""
        return self._on(self.base.rebuilt(**changes), {})

    def centred(self) -> "Variant":
        """The same problem on centred features and targets, whose b is the score at the centre."""
        old, base = self.base, self.base.centred()
        b = base.b + old.target_offset - old.embedding.coordinates.centre @ base.w
        margins = {id(old.margins): base.margins} if old.data.task == "classification" else {}
        return self._on(base, {id(old.b): b} | margins)

    def _on(self, base: "Preset", substitutes: dict[int, cp.Expression]) -> "Variant":
        """Each variable becomes the other preset's, unless a node has a substitute, by its id."""
        new = {id(old): base.variables[name] for name, old in self.base.variables.items()}
        new |= substitutes
        constraints, penalties = (
            tuple(trees.rewritten(part, lambda node: new.get(id(node))) for part in parts)
            for parts in (self.constraints, self.penalties)
        )
        return Variant(base, constraints, penalties)

    def _describe(self, lines: Array | None = None) -> list[Block]:
        added = [f"constraint {c.label or trees.brief(c)}" for c in self.constraints]
        added += [f"penalty {trees.brief(term)}" for term in self.penalties]
        return [*describe(self.base), Paragraph(f"Added: {listing(added)}.")]
