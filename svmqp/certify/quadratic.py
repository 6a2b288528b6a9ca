"""The certificate of a formulation that is a quadratic program in epigraph form.

The dual function is the least value of the Lagrangian, so at any point and multipliers λ

    p − d = Σ λ·slack  +  Σ (∂L/∂x)²/(2·curvature)  +  Σ x·∂L/∂x

with the second sum over the variables that have curvature and the third over the others, whose
derivative must vanish. Each is judged as a share of the objective, and feasibility entry by entry
against that entry's own terms. CVXPY itself evaluates the problem as it was written, so that a
misreading cannot be certified.
"""

from collections.abc import Iterator
from functools import cached_property

import cvxpy as cp
import numpy as np

from svmqp.arrays import EPS, EXACT, ROUNDING, Array, dense, ratio, spaced
from svmqp.certify.certificate import (
    ROUNDED_GAP,
    Certificate,
    Condition,
    Conditions,
    in_order,
    judged,
)
from svmqp.certify.pair import SAME_VALUE
from svmqp.duality import trees
from svmqp.duality.constraints import sides
from svmqp.duality.printers.formulas import TEXT
from svmqp.functions import Term
from svmqp.reduction import Block, Candidate, Epigraph, Image, KernelValues, Source, Unknown
from svmqp.reduction.epigraph import add_to

SAMPLE = 1000  # rows of a matrix, from which the typical size of each column is taken


def certify(form: Epigraph, at: Candidate, tol: float) -> Certificate:
    with np.errstate(all="ignore"):
        return Judge(form, at, tol).certificate()


def formula_of(kind: str, name: str) -> str:
    """What one of a constraint's three conditions says."""
    return {
        "primal feasibility": "the constraint holds",
        "dual feasibility": f"{TEXT.name(name)} ≥ 0",
        "complementary slackness": f"{TEXT.name(name)}∘slack = 0",
    }[kind]


def squared_norm(source: Source, at: Candidate) -> float:
    """‖w‖² of the function that has these values."""
    if isinstance(source, KernelValues):
        return abs(float(at.coefficients[source] @ at.values[source]))
    assert isinstance(source, Image)
    return float(at.values[source.unknown] @ at.values[source.unknown])


class Judge:
    def __init__(self, form: Epigraph, at: Candidate, tol: float) -> None:
        self.form, self.at, self.tol = form, at, tol
        self.gap = 0.0  # the sum above, as far as it has been added up
        self.infeasibility = {"primal": 0.0, "dual": 0.0}
        self.gradient = dict(form.weights)  # of the Lagrangian's linear part
        self.sizes = {source: np.abs(own) for source, own in form.weights.items()}  # of its terms
        for block, multiplier in at.multipliers.items():
            size = np.abs(multiplier)
            for source, J in block.affine.maps.items():
                add_to(self.gradient, source, -J.adjoint(multiplier))
                add_to(self.sizes, source, abs(J).adjoint(size))
        for image in [source for source in self.gradient if isinstance(source, Image)]:
            typical = dense(abs(image.matrix[spaced(image.size, SAMPLE)]).mean(axis=0)).ravel()
            add_to(self.gradient, image.unknown, self.gradient.pop(image) @ image.matrix)
            add_to(self.sizes, image.unknown, self.sizes.pop(image).sum() * typical)

    def certificate(self) -> Certificate:
        form = self.form
        rows = [row for name in form.stated for row in self._of_constraint(name)]
        rows += [*self._of_variables(), *self._of_terms()]
        varying, terms = self._objective
        p = float(trees.evaluated(form.problem.objective.expr, self._leaf).item())
        is_same = abs(p - form.constant - varying) <= SAME_VALUE * terms
        p = form.constant + varying if is_same else p
        gap = self.gap + (0 if is_same else p - form.constant - varying)
        rounding = ROUNDED_GAP * (abs(form.constant) + terms)
        gap = 0.0 if abs(gap) <= rounding else gap
        d, share = p - gap, float(np.sign(gap) * ratio(abs(gap), max(self._scale, abs(gap))))
        if not (abs(share) <= self.tol and all(row.ok for row in rows)):
            p = p if self.infeasibility["primal"] <= EXACT else np.inf
            is_bound = self.infeasibility["dual"] <= EXACT and np.isfinite(d)
            d = d - rounding - ROUNDING * self._noise if is_bound else -np.inf
        share = share if np.isfinite(p - d) else np.inf
        return Certificate(p + 0.0, d + 0.0, share, Conditions(in_order(rows)), self.tol)

    # What counts as small.

    @cached_property
    def _objective(self) -> tuple[float, float]:
        """The objective less its constant, and the size of its terms."""
        values, form = self.at.values, self.form
        squares = form.completion
        for source, curvature in form.curvature.items():
            is_kernel = isinstance(source, KernelValues)
            own = [squared_norm(source, self.at)] if is_kernel else values[source] ** 2
            squares += float(curvature @ own) / 2
        products = [weights * values[source] for source, weights in form.weights.items()]
        return squares + sum(map(np.sum, products)), squares + sum(
            np.abs(x).sum() for x in products
        )

    @cached_property
    def _scale(self) -> float:
        varying, terms = self._objective
        return max(abs(varying), terms * min(EXACT / self.tol, 1))

    @cached_property
    def _noise(self) -> float:
        """The size of the Lagrangian's terms. What rounding hides in them counts against it."""
        return sum(float(size @ np.abs(self.at.values[s])) for s, size in self.sizes.items())

    def _share(self, amount: float) -> float:
        return float(ratio(amount + EPS * self._noise, self._scale))

    # The constraints.

    def _leaf(self, leaf: cp.Expression) -> Array:
        reader, values = self.form.reader, self.at.values
        if isinstance(leaf, Term):
            source, rows = reader.scores_of(leaf.function), reader.bases[leaf.function].rows
            return leaf.at(rows, values[source], np.sqrt(squared_norm(source, self.at)), self._leaf)
        return values.get(reader.unknown(leaf), np.zeros(leaf.size))

    def _missed(self, block: Block, shortfall: Array) -> Array:
        """Each entry's shortfall, relative to its own terms."""
        rows, missed = np.flatnonzero(~(shortfall <= 0)), np.zeros(len(shortfall))
        if len(rows):
            missed[rows] = ratio(
                shortfall[rows], block.affine.at_rows(rows).size_at(self.at.values)
            )
        # A score is a sum too. Its own terms take longer to find, and seldom matter.
        if not len(rows := rows[missed[rows] > EXACT]):
            return missed
        own = block.affine.at_rows(rows)
        size = np.abs(own.constants).copy()
        for source, J in own.maps.items():
            size += abs(J)(self._magnitudes(source, np.unique(J.triples[1])))
        missed[rows] = ratio(shortfall[rows], size)
        return missed

    def _magnitudes(self, source: Source, entries: Array) -> Array:
        """The size of the terms that make up these entries."""
        found, values = np.zeros(source.size), self.at.values
        if isinstance(source, Image):
            found[entries] = abs(source.matrix[entries]) @ np.abs(values[source.unknown])
        else:
            found[entries] = np.abs(values[source][entries])
        if isinstance(source, KernelValues):  # whose terms cancel so much that only rounding counts
            noise = source.basis.points.space.score_noise(self.at.coefficients[source], entries)
            found[entries] += noise * ROUNDING / EPS / self.tol
        return found

    def _of_block(
        self, block: Block, stated: Array | None = None
    ) -> dict[str, tuple[float, Array]]:
        """Each condition's residual and terms. `stated` is the slack as CVXPY evaluates it."""
        slack, multiplier = block.affine.at(self.at.values), self.at.multipliers[block]
        products = multiplier * slack
        self.gap += float(products.sum())
        shortfall = np.abs(slack) if block.is_equality else -slack
        if stated is not None:  # CVXPY's sums may lose more digits than ours
            stated = stated * min(self.tol / SAME_VALUE, 1)
            shortfall = np.maximum(shortfall, np.abs(stated) if block.is_equality else -stated)
        missed, products = self._missed(block, shortfall), np.abs(products, out=products)
        worst = missed.max(initial=0)
        self.infeasibility["primal"] = max(self.infeasibility["primal"], worst)
        if worst:  # a small miss matters too if its multiplier is large
            gain = products.sum() if block.is_equality else products @ (slack < 0)
            worst = max(worst, gain and self._share(gain))
        found = {"primal feasibility": (worst, missed)}
        if not block.is_equality:
            lowest = multiplier.min(initial=0)
            below = float(ratio(-lowest, np.abs(multiplier).max())) if lowest else 0.0
            self.infeasibility["dual"] = max(self.infeasibility["dual"], below)
            found["dual feasibility"] = below, -multiplier if below else np.zeros(1)
            found["complementary slackness"] = self._share(products.sum()), products
        return found

    def _of_constraint(self, name: str) -> Iterator[Condition]:
        stated = self.form.stated[name]
        left, right, _ = sides(stated.constraint)
        high, low = (trees.evaluated(side, self._leaf) for side in (right, left))
        slack = np.broadcast_to(high - low, stated.shape).ravel("F")
        each = [self._of_block(block, own(slack)) for block, own in stated.blocks.items()]
        for kind in each[0]:
            residual, terms = max((found[kind] for found in each), key=lambda pair: pair[0])
            is_by_row = len(stated.shape) == 1 and len(terms) == stated.shape[0] > 1
            yield judged(
                f"{kind}: {name}",
                formula_of(kind, name),
                residual,
                self.tol,
                terms if is_by_row else None,
            )

    # The variables.

    def _stationarity(self, source: Source) -> float:
        x, curvature = self.at.values[source], self.form.curvature.get(source)
        gradient = self.gradient.get(source, np.zeros(source.size))
        if isinstance(source, KernelValues):
            assert curvature is not None
            space, own = source.basis.points.space, self.at.coefficients[source]
            missed = curvature * own + gradient
            squared = float(np.abs(missed) @ np.sqrt(space.diagonal)) ** 2  # at the most
            if squared > EXACT * self._scale * curvature[0]:  # its terms may cancel
                squared = max(space.norm_squared(missed) - 16 * space.norm_noise(missed), 0)
            self.gap += (loss := float(squared / 2 / curvature[0]))
            return self._share(loss + curvature[0] * space.norm_noise(own) / 2)
        loss, is_linear = 0.0, slice(None)
        if curvature is not None:
            gradient, is_linear = gradient + curvature * x, curvature == 0
            if not self._scale:  # the optimum is 0, and no share of that is small
                gradient[np.abs(gradient) <= ROUNDING * self.sizes.get(source, 0)] = 0
            loss = float(np.sum(gradient[~is_linear] ** 2 / curvature[~is_linear]) / 2)
        self.gap += loss
        if not (gradient := gradient[is_linear]).any():
            return self._share(loss)
        missed = float(ratio(np.abs(gradient), self.sizes[source][is_linear]).max())
        self.infeasibility["dual"] = max(self.infeasibility["dual"], missed)
        self.gap += float(gradient @ x[is_linear])
        return max(missed, self._share(loss + np.abs(gradient) @ np.abs(x[is_linear])))

    def _of_variables(self) -> Iterator[Condition]:
        for source in self.form.sources:
            if isinstance(source, KernelValues):
                name = self.form.reader.labels.of(source.basis.placeholder)
            elif isinstance(source, Unknown) and source.variable is not None:
                name = source.name
            else:
                continue
            formula = f"∂L/∂{TEXT.name(name)} = 0"
            yield judged(f"stationarity: {name}", formula, self._stationarity(source), self.tol)

    def _of_terms(self) -> Iterator[Condition]:
        """A variable that stands for a term is right if its multipliers are a subgradient of it."""
        worst: dict[str, float] = {}
        for u in (u for u in self.form.unknowns if u.variable is None):
            each = (self._of_block(block).values() for block in self.form.auxiliary.get(u, ()))
            residuals = [residual for found in each for residual, _ in found]
            worst[u.name] = np.max([worst.get(u.name, 0), self._stationarity(u), *residuals])
        for name, residual in worst.items():
            yield judged(f"subgradient: {name}", f"the dual has one of {name}", residual, self.tol)
