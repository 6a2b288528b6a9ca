"""What to tell a user whose fit is not certified."""

import numpy as np

from svmqp.certify.certificate import DUAL_SLATER, SLATER
from svmqp.errors import NotCertifiedError, listing
from svmqp.results.solution import Solution

FAR = 1e-4  # of a constraint's terms: more than a loss of digits explains


def certified(solution: Solution) -> Solution:
    if not solution.certificate.ok:
        raise NotCertifiedError(shortfall(solution), solution)
    return solution


def shortfall(solution: Solution) -> str:
    model, certificate, reach, nu = solution.model, solution.certificate, "", ""
    if any(condition.name == SLATER for condition in certificate.kkt):
        return (
            "The fit is not certified: no point was found that meets the curved constraints "
            "strictly, as Slater's condition asks, so there may be a duality gap or no multiplier. "
            "Loosen them, or write them as equations."
        )
    if any(condition.name == DUAL_SLATER for condition in certificate.kkt):
        return "The fit is not certified: the objective may approach its best and never reach it."
    missed = [
        c for c in certificate.kkt.failed if c.name.startswith("primal feas") and c.residual > FAR
    ]
    if missed and model.box is None and not model.parts:
        names = listing(condition.name.partition(": ")[2] for condition in missed)
        return (
            f"The fit is not certified: the best point that was found misses {names}. The "
            "constraints may clash, or the scale of the data or of C may cost too many digits."
        )
    if model.has_rows:
        reach = f" (X reaches {max(model.X.max(), -model.X.min()):.3g})"
    if model.has_preset:
        if certificate.p == np.inf and model.preset.settings.get("C") == np.inf:
            return "The fit is not certified: rounding hides any hard margin. Use a finite C."
        if model.preset.solves_for_margin:
            nu = " A ν that is too small leaves w near 0."
    return (
        f"The fit is not certified: it reached a gap of {certificate.error:.2g}, and the tolerance "
        f"is {certificate.tol:g}. The usual cause is the scale of the data{reach} or of C. "
        f"Standardise the features, lower C, or raise tol.{nu}"
    )
