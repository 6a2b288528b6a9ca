"""`audit` and `recover`: judge an answer from elsewhere, and complete one from its α."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.api.exact import audit_exactly, why_not_exact
from svmqp.box import answer_at
from svmqp.certify import kkt
from svmqp.certify.certificate import CONIC_TOLERANCE, TOLERANCE, Condition, Conditions
from svmqp.conic.completion import completed
from svmqp.conic.rounding import MAX_DECIMALS, optimum_that_rounds_to
from svmqp.data import validate
from svmqp.engines.options import SolverOptions
from svmqp.engines.polish import polish
from svmqp.engines.separability import separability_explained
from svmqp.engines.table import best_result
from svmqp.errors import InputError
from svmqp.interop.fitted import Given, answers_of
from svmqp.models import Model, Preset, as_model
from svmqp.results import Result, Solution, certified, from_answer, joined, result_of, uncentred


def audit(
    model: Model | cp.Problem,
    fitted: object = None,
    *,
    w: Any = None,
    b: Any = None,
    xi: Any = None,
    alpha: Any = None,
    mu: Any = None,
    tol: float | None = None,
    decimals: int | None = None,
    **named: Any,
) -> Result:
    """Judge whether an answer from elsewhere is optimal.

    With α and b but no w, the classifier is the one that they define. Whatever else is missing is
    filled in at its best, so that a failure is the fault of what was given.

    Parameters
    ----------
    model : Model or cvxpy.Problem
        The problem that the answer is meant to solve.
    fitted : estimator, optional
        A fitted SVC, NuSVC, SVR, NuSVR or OneClassSVM, or a linear model such as LinearSVC, in
        place of the numbers.
    w, b, xi, alpha, mu : array_like, optional
        Any of the primal variables and the multipliers.
    tol : float, optional
        The largest relative gap and KKT residual to accept, which is 1e-6 by default. With 0, or by
        default for an answer in fractions, the audit is exact, for the models that `exact` covers.
    decimals : int, optional
        In place of `tol`, pass the answer if some optimal one rounds to it, to this many places.
        A number that is given with more places must be right in those too, up to six.
    **named : array_like
        Any other variable or multiplier of a variant or a plain problem, by its name.

    Returns
    -------
    Result
        The certificate of that answer. A condition that fails names its worst rows.

    Examples
    --------
    >>> import svmqp
    >>> model = svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> svmqp.audit(model, w=[0.5, 0.5], b=-2).ok, svmqp.audit(model, w=[0.5, 0.5], b=-1.5).ok
    (True, False)
    """
    model, given = as_model(model), {"w": w, "b": b, "xi": xi, "alpha": alpha, "mu": mu, **named}
    given = {name: value for name, value in given.items() if value is not None}
    if (fitted is None) == (not given):
        raise InputError("audit needs either a fitted model, or some of w=, b=, xi=, alpha=, mu=.")
    if decimals is not None:
        if fitted is not None or tol is not None:
            raise InputError(
                "decimals is for numbers that were rounded. It takes no fitted or tol."
            )
        return _rounded(model, given, decimals)
    if fitted is None:
        return _judged(model, given, tol)
    result = audit_each(model, answers_of(model, fitted), tol)
    hint = "If it was fitted with this C and this kernel, fit it again with a smaller tol."
    return result if result.ok else replace(result, notes=(hint,))


def audit_each(model: Model, answers: Sequence[Given], tol: float | None) -> Result:
    """Judge an answer to each of the model's subproblems."""
    return joined(model, [_judged(*pair, tol) for pair in zip(model.subproblems, answers)])


def _judged(model: Model, given: Given, tol: float | None) -> Result:
    if model.box is not None and (others := given.keys() - {"w", "b", "xi", "alpha", "mu"}):
        raise InputError(f"An audit of the {model.title} takes no {min(others)}=.")
    if tol == 0 or (tol is None and _has_fractions(given) and not why_not_exact(model)):
        return audit_exactly(model, given)
    tol = validate.tolerance(tol, CONIC_TOLERANCE)
    if model.box is None:
        return _completed(model, given, tol)
    return _judged_as_box(model.preset, given, tol)


def _rounded(model: Model, given: Given, decimals: int) -> Result:
    wanted = f"a whole number from 0 to {MAX_DECIMALS}"
    places = int(
        validate.number("decimals", decimals, range(MAX_DECIMALS + 1).__contains__, wanted)
    )
    as_it_is = _judged(model, given, TOLERANCE)  # which also checks its shapes
    numbers = dict(given)
    if model.has_preset and "b" in given and model.preset.embedding.is_anchored:
        raise InputError(
            "With decimals, leave out b for a kernel that is definite only on Σαy = 0."
        )
    if model.has_preset and "alpha" in given:
        numbers["alpha"] = model.preset.read_alpha(given["alpha"]).reshape(model.preset.alpha_shape)
    if solution := optimum_that_rounds_to(model, numbers, places, TOLERANCE):
        return result_of(solution, notes=["This optimal answer rounds to the one that was given."])
    note = f"No optimal answer rounds to this one, to {places} decimal places."
    rows = Conditions(
        [*as_it_is.kkt, Condition("rounding", "an optimum rounds to it", np.inf, False)]
    )
    return replace(as_it_is, kkt=rows, notes=(*as_it_is.notes, note))


def _completed(model: Model, given: Given, tol: float, recovering: bool = False) -> Result:
    if model.centre is None or ("b" in given and "w" not in given):
        return completed(model, given, tol, recovering)
    if "b" in given:
        centre, offset = model.centre
        shift = offset - centre @ validate.shaped("w", given["w"], centre.shape)
        given = {**given, "b": validate.shaped("b", given["b"], ()) - shift}
    return uncentred(model, completed(model.centred(), given, tol, recovering))


def _has_fractions(given: Given) -> bool:
    listed = (v for v in given.values() if getattr(v, "dtype", np.dtype(object)).kind in "OU")
    return any(isinstance(x, Fraction | str) for v in listed for x in np.array(v, object).flat)


def _judged_as_box(model: Preset, given: Given, tol: float) -> Result:
    box, w, b, notes = model.box, given.get("w"), given.get("b"), []
    extras = {name: model.read_alpha(given[name], name) for name in ("xi", "mu") if name in given}
    if kkt.MU_SLACKNESS not in model.formulas and extras.pop("mu", np.zeros(1)).any():
        raise InputError(f"The {model.title} has no constraint ξ ≥ 0, so it has no mu.")
    if box.hard and extras.pop("xi", np.zeros(1)).any():
        raise InputError("The hard margin has no slack, so xi must be 0 or left out.")
    if "alpha" not in given or (w is None and b is None):
        options = SolverOptions(min(tol, TOLERANCE), may_compile=False)
        optimum = certified(best_result(model, options).solution).box_fit.answer
        notes.append(f"The optimum supplied what was missing: only {', '.join(given)} is judged.")
    alpha = model.read_alpha(given["alpha"]).copy() if "alpha" in given else optimum.alpha
    if w is not None:
        box, w = model.feature_box, model.read_w(w).copy()
    elif b is not None:
        w = box.combine(alpha) if "alpha" in given else optimum.w
    answer = replace(optimum, alpha=alpha) if w is None else model.answer(box, w, b, alpha)
    certificate = model.certify(box, answer, tol, **extras)
    if box is not model.box:  # w is in the basis of a factor, which cannot predict
        answer = answer_at(model.box, model.box.combine(alpha), alpha)
    return result_of(from_answer(model, answer, certificate, "given"), notes=notes)


def recover(model: Model | cp.Problem, alpha: Any, *, tol: float = CONIC_TOLERANCE) -> Solution:
    """Recover the primal solution that goes with a dual one.

    If α is optimal to within `tol`, its roles give the margin equations, and those give w to full
    precision. Any other α gives the w of the stationarity equations, and the best b.

    Parameters
    ----------
    model : Model or cvxpy.Problem
        A problem with a constraint called alpha.
    alpha : array_like
        That constraint's multipliers. A regression also takes the differences α − α*.
    tol : float
        The largest relative gap and KKT residual to accept.

    Returns
    -------
    Solution
        One whose certificate fails if α is not optimal.

    Examples
    --------
    >>> import svmqp
    >>> s = svmqp.recover(svmqp.c_svm([0, 2], [-1, 1]), [0.5, 0.5])
    >>> s.w, s.b, s.certificate.ok
    (array([1.]), -1.0, True)
    """
    model, tol = as_model(model), validate.tolerance(tol, CONIC_TOLERANCE)
    if (box := model.box) is None:
        return _completed(model, {"alpha": alpha}, tol, recovering=True).solution
    preset = model.preset
    alpha = preset.read_alpha(alpha).copy()
    with separability_explained(model):
        answer, steps = polish(box, alpha)
    if not preset.certify(box, replace(answer, alpha=alpha), tol).ok:
        answer, steps = answer_at(box, box.combine(alpha), alpha), 0
    return from_answer(preset, answer, preset.certify(box, answer, tol), "recovered", steps)
