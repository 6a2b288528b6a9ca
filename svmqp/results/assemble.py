"""Make a solution from an answer to the box problem, from named numbers, or from parts."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import cvxpy as cp
import numpy as np

from svmqp.arrays import EXACT, Array
from svmqp.box import Answer
from svmqp.certify.certificate import Certificate
from svmqp.duality.trees import evaluated
from svmqp.functions import Function, Term, variables_in
from svmqp.kernels.decision import Affine
from svmqp.models import Model, Preset
from svmqp.models.formulation import Formulation
from svmqp.prediction.predictor import Predictor
from svmqp.reduction import Candidate, Epigraph
from svmqp.results.fit import Fit
from svmqp.results.outlined import outlined
from svmqp.results.parts import Parts
from svmqp.results.solution import Solution
from svmqp.results.trained import Trained


def from_answer(
    model: Preset, answer: Answer, certificate: Certificate, method: str, steps: int = 0
) -> Solution:
    return Solution(model, certificate, method, steps, Fit(model, answer, certificate.ok))


def from_candidate(
    model: Model,
    form: Epigraph,
    at: Candidate,
    certificate: Certificate,
    method: str,
    steps: int,
    known: Mapping[str, Array] | None = None,
) -> Solution:
    """From numbers for an epigraph form of the model, and any multipliers `known` apart."""
    values = {
        model.labels.of(v): at.values.get(form.reader.unknown(v), np.zeros(v.size)).reshape(
            v.shape, order="F"
        )
        for v in variables_in(model.statement)
    }
    multipliers = {name: stated.multiplier(at.multipliers) for name, stated in form.stated.items()}
    multipliers |= known or {}
    trained = {}
    for f, basis in model.bases.items():
        source = form.reader.scores_of(f)
        w = values[model.labels.of(basis.w)] if f.is_explicit else at.coefficients[source]
        shares = np.zeros(0) if model.has_preset else form.shares(source, at.multipliers)
        trained[f] = Trained.of(
            basis, w, value_of(model, f.b, values).item(), at.values[source], shares
        )
    return replace(
        from_named(model, values, multipliers, trained, certificate, method), steps=steps
    )


def value_of(
    model: Model,
    expression: cp.Expression,
    values: Mapping[str, Array],
    trained: Mapping[Function, Trained] | None = None,
) -> Array:
    """At the variables' values by name and, if it has their terms, at the trained functions."""

    def value(leaf: cp.Expression) -> Array:
        if not isinstance(leaf, Term):
            return values.get(model.labels.of(leaf), np.zeros(leaf.shape))
        own = (trained or {})[leaf.function]
        return leaf.at(model.bases[leaf.function].rows, own.scores, own.norm, value)

    return evaluated(expression, value)


def from_named(
    model: Model,
    values: Mapping[str, Array],
    multipliers: Mapping[str, Array],
    trained: Mapping[Function, Trained],
    certificate: Certificate,
    method: str,
) -> Solution:
    solution = Solution(model, certificate, method, 0, None, values, multipliers, trained=trained)
    if model.has_preset:
        return replace(solution, _fit=_variants_fit(solution, trained[model.f]))
    if isinstance(model, Formulation) and model.has_rows:
        return _with_outline(solution, model)
    return solution


def _variants_fit(s: Solution, trained: Trained) -> Fit:
    preset, values, count = s.model.preset, s.values, len(s.model.y)
    box, raw = preset.box, preset.margin_multipliers(s.multipliers)
    noise = max(min(s.certificate.error, s.certificate.tol), EXACT)
    alpha = raw if s.model.has_terms_in_xi else box.capped(raw, noise)  # such terms move the cap
    w = trained.w if preset.embedding.explicit else trained.w[:count]
    scores = trained.scores[:count]
    if preset.embedding.explicit and box.coordinates.centre.any():
        scores = box.space.scores(w)
    widths = {name: float(values[name]) for name in preset.variables.keys() & {"rho", "epsilon"}}
    relative = preset.relative_offsets(**widths) if len(box.totals) > 1 else np.zeros(1)
    offsets = preset.intercept(values) - preset.shift(box, w) + relative
    answer = Answer(w, offsets, alpha, scores, np.column_stack([offsets] * 2))
    return Fit(
        preset, answer, s.certificate.ok, noise, None if preset.embedding.explicit else trained
    )


def _with_outline(s: Solution, model: Formulation) -> Solution:
    assert model.readout is not None
    at = partial(value_of, model, values=s.values)
    predictor, fit = outlined(model.outline, model.readout, s.trained, at)
    return replace(s, _fit=fit, _predictor=predictor)


def from_centred(model: Model, s: Solution) -> Solution:
    """The model's solution, from that of `model.centred()`."""
    assert model.centre is not None
    (centre, offset), twin = model.centre, s.trained[s.model.f]
    at_centre = float(twin.function.offset) + offset
    own = replace(twin, function=Affine(model.embedded.feature_map, centre, twin.w, at_centre))
    trained = {
        model.f if f is s.model.f else f: own if t is twin else t for f, t in s.trained.items()
    }
    values = {**s.values, model.labels.of(model.f.b): at_centre - centre @ twin.w}
    s = replace(s, model=model, _values=values, trained=trained)
    if isinstance(s._fit, Fit):
        return replace(s, _fit=replace(s._fit, preset=model.preset))
    assert isinstance(model, Formulation)
    return _with_outline(s, model)


def from_parts(parts: Parts) -> Solution:
    model = parts.model
    predictor = Predictor.of(model.training, parts.function, model.preset.has_probabilities)
    predictor = replace(predictor, is_pairwise=model.is_pairwise)
    certificate = parts.certificates.summed
    return Solution(model, certificate, parts.method, _predictor=predictor, parts=parts)
