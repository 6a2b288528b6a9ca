"""Make a solution from an answer to the box problem, from named numbers, or from parts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from svmqp.arrays import EXACT, Array
from svmqp.box import Answer
from svmqp.certify.certificate import Certificate, summed
from svmqp.kernels.decision import DecisionFunction, Expansion, SideBySide
from svmqp.models import Model, Preset
from svmqp.results.fit import Fit
from svmqp.results.predictor import Predictor
from svmqp.results.solution import Solution


def from_answer(
    model: Preset, answer: Answer, certificate: Certificate, method: str, steps: int = 0
) -> Solution:
    return Solution(model, certificate, method, steps, Fit(model, answer, certificate.ok))


def from_named(
    model: Model,
    values: Mapping[str, Array],
    multipliers: Mapping[str, Array],
    certificate: Certificate,
    method: str,
) -> Solution:
    solution = Solution(model, certificate, method, _values=values, _multipliers=multipliers)
    if not model.has_rows:
        return solution
    preset, box = model.preset, model.preset.box
    raw = preset.margin_multipliers(multipliers)
    noise = max(min(certificate.error, certificate.tol), EXACT)
    alpha = raw if model.has_terms_in_xi else box.capped(raw, noise)  # such terms move the cap
    w = values["w"] if preset.embedding.explicit else box.combine(raw)
    widths = {name: float(values[name]) for name in preset.variables.keys() & {"rho", "epsilon"}}
    relative = preset.relative_offsets(**widths) if len(box.totals) > 1 else np.zeros(1)
    offsets = preset.intercept(values) - preset.shift(box, w) + relative
    answer = Answer(w, offsets, alpha, box.space.scores(w), np.column_stack([offsets] * 2))
    return replace(solution, _fit=Fit(preset, answer, certificate.ok, noise))


def from_parts(model: Model, solutions: Sequence[Solution]) -> Solution:
    parts = dict(zip(model.parts, solutions))
    predictor = Predictor.of(model.preset, _joined(model.preset, solutions))
    predictor = replace(predictor, is_pairwise=solutions[0].model.preset.data.origin is not None)
    certificate = summed([solution.certificate for solution in solutions])
    return Solution(model, certificate, solutions[0].method, _predictor=predictor, parts=parts)


def _joined(whole: Preset, solutions: Sequence[Solution]) -> DecisionFunction:
    fits = [solution.fit for solution in solutions]
    if any(fit.preset.embedding.explicit for fit in fits):
        return SideBySide(tuple(fit.function for fit in fits))
    # The parts share most support vectors, so each kernel value is computed once.
    beta = np.zeros((len(whole.data), len(fits)))
    for column, fit in enumerate(fits):
        beta[fit.preset.data.rows, column] = fit.preset.embedding.expansion(fit.answer.w)
    offsets = np.array([fit.b for fit in fits])
    return Expansion.over_support(whole.kernel, whole.embedding.X, beta, offsets)
