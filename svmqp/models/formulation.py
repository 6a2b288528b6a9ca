"""`minimize`: a user's own problem in one function or several. Its dual is derived."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array, centre_of, centred, dense, spaced
from svmqp.data.training import TrainingData
from svmqp.display import Block, Paragraph
from svmqp.duality import trees
from svmqp.duality.quadratics import with_true_curvature
from svmqp.errors import InputError, listing
from svmqp.functions import (
    Basis,
    Embedding,
    Function,
    Norm,
    Readout,
    Scores,
    bases_of,
    variables_in,
)
from svmqp.kernels.functions import Linear
from svmqp.models.model import Model
from svmqp.models.outline import Outline, outline_of
from svmqp.reduction import Epigraph

FAR = 1e4  # times the spread. A nearer centre costs too few digits to matter.
SAMPLE = 1000  # rows, from which the spread is taken
LOOP = 3  # flat lists of one length, which may well be the rows of one matrix


def minimize(
    objective: cp.Expression, *constraints: cp.Constraint, predictor: Any = None, **named: Any
) -> Model:
    """Build a model from a formulation of your own.

    Parameters
    ----------
    objective : cvxpy.Expression
        A convex number in the terms of any `Function`, and in any variables and Parameters.
    *constraints, **named : cvxpy.Constraint, or a list of them
        Convex constraints in the same. Each keyword names a multiplier.
    predictor : Function or dict, optional
        With several functions, the one that predicts, or a sum such as `f + g`. It predicts ±1 if
        the formulation multiplies it by labels or fits it to ±1, inliers if the loss only pushes
        it up, and otherwise its value, unless `Function.predicting` says how. A dict from labels
        to functions predicts the label whose function is the largest.

    Returns
    -------
    Model
        The problem, not yet solved.

    Examples
    --------
    >>> import cvxpy as cp, svmqp
    >>> f, X, y = svmqp.Function(), [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    >>> hinge = cp.sum(cp.pos(1 - cp.multiply(y, f(X))))
    >>> s = svmqp.solve(svmqp.minimize(f.norm**2 / 2 + hinge, eta=f([0, 4]) >= 1))
    >>> s.w.round(6), s.predict([[0, 5]])
    (array([0.25, 0.75]), array([1]))
    """
    objective = objective.expr if isinstance(objective, cp.Minimize) else objective
    if not isinstance(objective, cp.Expression | int | float) or getattr(objective, "size", 1) != 1:
        raise InputError(
            "The objective must be one CVXPY number, such as f.norm**2 / 2 + cp.sum(loss)."
        )
    require_convex(cp.Minimize(objective))
    model = Formulation(penalties=(cp.Minimize(objective).expr,)).subject_to(*constraints, **named)
    for function, basis in model.bases.items():
        lengths = {block.X.shape[0] for block in basis.blocks}
        if len(function.flat.intersection(basis.blocks)) >= LOOP and len(lengths) == 1 < min(
            lengths
        ):
            raise InputError(
                f"{function.name} was given flat lists of {min(lengths)} numbers. Write "
                "f([x]) for one point, or f(x[:, None]) for one feature."
            )
    return replace(model, readout=_readout(predictor, model))


def require_convex(part: cp.Constraint | cp.Minimize, name: str | None = None) -> None:
    name = name or trees.words_for(part)
    trees.require_no_stray_broadcast(part.expr if isinstance(part, cp.Minimize) else part, name)
    if not with_true_curvature(part).is_dcp():
        unsigned = [p.name() for p in part.parameters() if not (p.is_nonneg() or p.is_nonpos())]
        hint = f" If {listing(unsigned)} cannot be negative, say so with nonneg=True." * bool(
            unsigned
        )
        raise InputError(f"By CVXPY's rules {name} is not convex.{hint}")


def _readout(predictor: Any, model: Model) -> Readout | None:
    functions = tuple(model.bases)
    if predictor is None:
        if len(functions) > 1:
            names = listing(function.name for function in functions)
            raise InputError(f"Of the functions {names}, say which one predicts, with predictor=.")
        return Readout(functions) if functions else None
    if isinstance(predictor, Mapping) and len(predictor) > 1:
        predictor = Readout(tuple(predictor.values()), "largest", np.array([*predictor]))
    predictor = predictor if isinstance(predictor, Readout) else Readout((predictor,))
    for function in predictor.functions:
        if not isinstance(function, Function):
            raise InputError(
                "predictor must be a Function, or a dict from two or more labels to Functions, but "
                f"it has a {type(function).__name__}."
            )
        if function not in functions:
            raise InputError(f"The predictor {function.name} does not appear in the problem.")
    if len({function.first.X.shape[1] for function in predictor.functions}) > 1:
        raise InputError("The functions that predict must take points with the same columns.")
    if predictor.thresholds is not None:
        own = {variable.id for variable in variables_in(model.statement)}
        if any(variable.id not in own for variable in variables_in(predictor.thresholds)):
            raise InputError("The thresholds have a variable that does not appear in the problem.")
    return predictor


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Formulation(Model):
    penalties: tuple[cp.Expression, ...] = ()  # the objective's terms
    constraints: tuple[cp.Constraint, ...] = ()
    readout: Readout | None = None

    title = "formulation"
    reserved: ClassVar[tuple[str, ...]] = ()  # names that no new multiplier may take

    @classmethod
    def of(cls, problem: cp.Problem) -> "Formulation":
        return cls(penalties=(problem.objective.expr,), constraints=tuple(problem.constraints))

    @classmethod
    def of_constraints(cls, constraints: list[cp.Constraint]) -> "Formulation":
        """With no objective, and with no points but those that the constraints have."""
        twins: dict[Function, Function] = {}

        def change(node: trees.Node) -> cp.Expression | None:
            if not isinstance(node, Scores) or node.function.is_explicit:
                return None
            f = twins.setdefault(
                node.function, Function(node.points.kernel, name=node.function.name)
            )
            return Scores(f, f.embedded(node.points.X), node.shape, node.b)

        return cls(penalties=(cp.Constant(0),), constraints=tuple(constraints))._rewritten(change)

    @cached_property
    def statement(self) -> cp.Problem:
        first, *others = self.penalties
        return cp.Problem(cp.Minimize(sum(others, first)), [*self.constraints])

    @property
    def epigraph(self) -> Epigraph:
        return self._read()

    @cached_property
    def bases(self) -> dict[Function, Basis]:
        bases = bases_of(self.statement)
        if any(basis.points.is_anchored for basis in bases.values()):
            raise InputError(
                "This kernel is indefinite, and definite only where Σαy = 0. That is too little "
                "once constraints are added or changed. Use k(x, z) − k(x, a) − k(a, z) + k(a, a) "
                "for some point a, which gives the same f if b is free."
            )
        return bases

    # The rows, as far as the problem shows them.

    @property
    def has_rows(self) -> bool:
        return self.has_preset or self.readout is not None

    @property
    def outline(self) -> Outline:
        if self.readout is None:
            raise self._lacks("rows in memory")
        if "_outline" not in vars(self) or vars(self)["_outline"][0] is not self.epigraph:
            vars(self)["_outline"] = self.epigraph, outline_of(self.epigraph.reader, self.readout)
        return vars(self)["_outline"][1]

    @property
    def training(self) -> TrainingData:
        return self.outline.data

    @property
    def embedded(self) -> Embedding:
        return self.outline.embedding

    @property
    def preset(self) -> Any:
        raise self._lacks("preset, so it cannot be rebuilt. Call your own function again")

    @property
    def caption(self) -> str:
        kernel = f", kernel {self.kernel.caption}" * (not isinstance(self.kernel, Linear))
        return self.title + kernel

    def _shared(self, name: str) -> Any:
        if self.readout is None or name not in ("f", "w", "b"):
            raise self._lacks(name)
        f = self.readout.functions[0]
        return f if name == "f" else getattr(f, name)

    # New models from this one.

    def subject_to(self, *unnamed: cp.Constraint, **named: cp.Constraint) -> Self:
        constraints = list(self.constraints)
        taken = {*self.reserved, *(constraint.label for constraint in constraints)}
        for name, given in [*((None, c) for c in unnamed), *named.items()]:
            is_list = isinstance(given, list | tuple)
            for k, constraint in enumerate(given if is_list else [given], 1):
                if not isinstance(constraint, cp.Constraint):
                    raise InputError(
                        f"{name or 'Each argument'} must be a CVXPY constraint, such as "
                        f"f(Z) >= 1, but it is a {type(constraint).__name__}."
                    )
                label = constraint.label if name is None else f"{name}_{k}" if is_list else name
                if label is not None and label in taken:
                    raise InputError(f"A multiplier is already called {label}. Choose another.")
                taken.add(label)
                constraints.append(trees.relabelled(constraint, label))
                self._require_usable(constraints[-1])
        return replace(self, constraints=tuple(constraints))

    def penalize(self, *terms: cp.Expression) -> Self:
        for term in terms:
            if not isinstance(term, cp.Expression) or term.size != 1:
                raise InputError("A penalty must be one CVXPY number, such as cp.norm1(model.w).")
            self._require_usable(cp.Minimize(term))
        return replace(self, penalties=(*self.penalties, *terms))

    def _require_usable(self, part: cp.Constraint | cp.Minimize) -> None:
        require_convex(part, "the penalty" if isinstance(part, cp.Minimize) else None)

    @property
    def _target_offset(self) -> float:
        data = self.training
        return float(centre_of(data.y[:, None])[0]) if data.task == "regression" else 0.0

    @property
    def centre(self) -> tuple[Array, float] | None:
        is_one = self.has_preset or (self.readout is not None and len(self.readout.functions) == 1)
        if not (is_one and self.f.is_explicit and isinstance(self.f.b, cp.Variable)):
            return None
        features, offset = self.embedded.features, self._target_offset
        centre = centre_of(features)
        if abs(offset) > FAR * np.std(self.y[spaced(len(self.y), SAMPLE)]):
            return centre, offset
        far = np.flatnonzero(centre)
        sample = dense(features[spaced(len(self.y), SAMPLE)][:, far]) - centre[far]
        is_far = np.any(np.abs(centre[far]) > FAR * np.sqrt(np.mean(sample**2, axis=0)))
        return (centre, offset) if is_far else None

    def centred(self) -> "Formulation":
        """The same problem on centred features and targets, whose b is the score at the centre."""
        assert self.readout is not None and self.centre is not None
        f, (centre, _) = Function(name=self.f.name), self.centre
        f.embedded(centred(self.embedded.features, centre))
        f.b, f.weights = self.f.b, self.f.w
        twin = self._moved(f, {}, self.centre)
        return replace(twin, readout=replace(self.readout, functions=(f,)))

    def _moved(
        self, f: Function, variables: dict[int, cp.Expression], centre: tuple[Array, float] | None
    ) -> Self:
        """With another f, and other variables by their old ones' ids, and perhaps centred."""
        old, offset = self.f, centre[1] if centre else 0

        def change(node: trees.Node) -> cp.Expression | None:
            if node is old.b and centre:
                return f.b + offset - centre[0] @ f.w
            if not isinstance(node, Norm | Scores) or node.function is not old:
                return variables.get(id(node))
            if isinstance(node, Norm):
                return f.norm
            X = centred(node.points.features, centre[0]) if centre else node.points.X
            scores = Scores(f, f.embedded(X), node.shape, None if node.b is None else f.b)
            return scores + offset if offset else scores

        return self._rewritten(change)

    def _rewritten(self, change: Callable[[trees.Node], cp.Expression | None]) -> Self:
        penalties, constraints = (
            tuple(trees.rewritten(part, change) for part in parts)
            for parts in (self.penalties, self.constraints)
        )
        return replace(self, penalties=penalties, constraints=constraints)

    def _describe(self, lines: Array | None = None) -> list[Block]:
        def words(function: Function) -> str:
            count = sum(block.X.shape[0] for block in self.bases[function].blocks)
            kernel = function.kernel
            under = "linear" if isinstance(kernel, Linear) else f"kernel {kernel.caption}"
            return f"{function.name} ({under}, at {count:,} point{'s' * (count > 1)})"

        unknowns = [*map(words, self.bases)] or self.labels.variables.values()
        names = self.labels.multipliers[: len(self.constraints)]
        ending = f", subject to {listing(names)}" * bool(names)
        return [Paragraph(f"Model: a formulation in {listing(unknowns)}{ending}.")]
