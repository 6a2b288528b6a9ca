"""Functions of a matrix's eigenvalues or singular values."""

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
from svmqp.duality.cones import Cone, symmetric_part
from svmqp.duality.expressions.atom import Atom, Conjugate, NewMultiplier, Reader
from svmqp.duality.expressions.dimensions import pair
from svmqp.duality.expressions.forms import Call, Form
from svmqp.duality.expressions.program import Relation, semidefinite
from svmqp.duality.trees import has_values, value_at
from svmqp.errors import InputError


def _has_symmetric_argument(node: cp.Expression) -> bool:
    """Otherwise CVXPY adds the constraint that it is symmetric, as its cone form shows."""
    U, random = node.args[0], np.random.default_rng(0)
    if U.ndim != 2 or U.is_symmetric() or not has_values(U):
        return U.ndim == 2 and U.is_symmetric()
    values = {v.id: random.normal(size=v.shape) for v in U.variables()}
    values |= {
        v.id: symmetric_part(values[v.id])
        for v in U.variables()
        if v.ndim == 2 and v.is_symmetric()
    }
    value = value_at(U, values)
    return np.allclose(value, value.T, 1e-12, 0)


def _square(node: cp.Expression, reader: Reader) -> Form:
    U = reader.form(node.args[0])
    pair(U.shape[:1], U.shape[1:])
    return U


def _log_det(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    if not c.is_positive:
        raise InputError("The factor of log_det may be 0. Give it a value above 0.")
    S = new(wanted=("S", "Z"), is_symmetric=True)
    size = Form.filled(1, S.shape[:1]).sum()
    value = (LOG_DET(S.times(c.spread(S.shape), -1)) + size).times(c)
    return Conjugate([-S], -value, [semidefinite(S)])


def _lambda_max(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    S = new(wanted=("S", "Z"), is_symmetric=True)
    return Conjugate([S], domain=[semidefinite(S), Relation(S.diagonal().sum(), c, Cone.ZERO)])


def _log_det_value(U: Array) -> Array:
    roots = np.sqrt(np.abs(U.diagonal()))  # in its own units, so that no small eigenvalue is lost
    if not (roots.all() and np.isfinite(U).all()):
        return np.array(-np.inf)
    values = np.linalg.eigvalsh(symmetric_part(U) / np.outer(roots, roots))
    return np.log(np.maximum(values, 0)).sum() + 2 * np.log(roots).sum()


def _singular_values(U: Array) -> Array:
    return np.linalg.svd(np.atleast_2d(np.nan_to_num(U)), compute_uv=False)


LOG_DET: Atom = Atom(
    "log_det",
    "log det({0})",
    r"\log\det\left({0}\right)",
    _log_det,
    classes=("log_det",),
    when=_has_symmetric_argument,
    read=lambda node, reader: LOG_DET(_square(node, reader)),
    domain=lambda U: _log_det_value(U) > -np.inf,
    gradient=lambda U: INVERSE(U),
    inverse_gradient=lambda T: INVERSE(T),
    value=_log_det_value,
    is_concave=True,
    is_reduction=True,
    is_of_matrices=True,
    has_perspective=False,
)
INVERSE: Atom = Atom(
    "inverse",
    "{0:p}⁻¹",
    "{{{0:p}}}^{{-1}}",
    value=np.linalg.pinv,
    is_of_matrices=True,
    needs_parentheses=True,
)
LAMBDA_MAX: Atom = Atom(
    "lambda_max",
    "λmax({0})",
    r"\lambda_{{\max}}\left({0}\right)",
    _lambda_max,
    classes=("lambda_max",),  # of which lambda_sum_largest is a subclass
    when=lambda node: type(node).__name__ == "lambda_max" and _has_symmetric_argument(node),
    read=lambda node, reader: LAMBDA_MAX(_square(node, reader)),
    value=lambda U: np.linalg.eigvalsh(np.nan_to_num(symmetric_part(U)))[-1],
    is_reduction=True,
    is_of_matrices=True,
)
NUCLEAR: Atom = Atom(
    "normNuc",
    "‖{0}‖_*",
    r"\left\|{0}\right\|_*",
    lambda f, c, new: Conjugate([S := new(wanted=("S", "Z"))], domain=[Relation(SPECTRAL(S), c)]),
    classes=("normNuc",),
    when=lambda node: node.args[0].ndim == 2,
    value=lambda U: _singular_values(U).sum(),
    is_reduction=True,
    is_of_matrices=True,
    is_even=True,
    is_nonnegative=True,
)
SPECTRAL: Atom = Atom(
    "sigma_max",
    "‖{0}‖₂",
    r"\left\|{0}\right\|_2",
    lambda f, c, new: Conjugate([S := new(wanted=("S", "Z"))], domain=[Relation(NUCLEAR(S), c)]),
    classes=("sigma_max",),
    when=lambda node: node.args[0].ndim == 2,
    value=lambda U: _singular_values(U)[0],
    is_reduction=True,
    is_of_matrices=True,
    is_even=True,
    is_nonnegative=True,
)
