"""Each of CVXPY's kinds of constraint, and of attribute, as two sides and a cone."""

from fractions import Fraction

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.wraps import nonneg_wrap, nonpos_wrap, symmetric_wrap

from svmqp.arrays import Array
from svmqp.duality.cones import Cone
from svmqp.duality.trees import brief, kinds, leaves
from svmqp.errors import InputError

MAX_DENOMINATOR = 1024  # CVXPY's own, for writing a power with second-order cones


def sides(constraint: cp.Constraint) -> tuple[cp.Expression, cp.Expression, Cone]:
    """A constraint's left and right, and the cone in which right − left must lie."""
    kind, arguments = kinds(constraint), constraint.args
    cone = Cone.ZERO if kind & {"Equality", "Zero"} else Cone.NONNEGATIVE
    if kind & {"Inequality", "Equality"}:
        return arguments[0], arguments[1], cone
    if kind & {"NonPos", "Zero"}:
        return arguments[0], cp.Constant(0), cone
    if "NonNeg" in kind:
        return cp.Constant(0), arguments[0], cone
    if "PSD" in kind:
        return cp.Constant(0), arguments[0], Cone.SEMIDEFINITE
    if "SOC" in kind:
        return *_length_and_bound(arguments[1], arguments[0], constraint.axis), cone
    if "RSOC" in kind:  # 2tu ≥ ‖x‖² is ‖t − u, √2·x‖ ≤ t + u
        t, u, x = cp.vec(arguments[0], "F"), cp.vec(arguments[1], "F"), arguments[2]
        x = cp.reshape(x.T if constraint.axis else x, (-1, t.size), "F")
        return *_length_and_bound(cp.vstack([t - u, np.sqrt(2) * x]), t + u, 0), cone
    if "ExpCone" in kind:  # y·exp(x/y) ≤ z
        x, y, z = arguments
        return x + cp.rel_entr(y, z), cp.Constant(0), cone
    if "PowCone3D" in kind:
        x, y, z = (cp.vec(argument, "F") for argument in arguments)
        share = np.ravel(constraint.alpha.value, "F")
        return cp.abs(z), _means(cp.vstack([x, y]), np.vstack([share, 1 - share])), cone
    if "PowConeND" in kind:
        z, shape = cp.vec(arguments[1], "F"), (-1, arguments[1].size)
        W, shares = (u.T if constraint.axis else u for u in (arguments[0], constraint.alpha))
        return cp.abs(z), _means(cp.reshape(W, shape, "F"), shares.value.reshape(shape)), cone
    raise InputError(f"No dual is derived for {type(constraint).__name__}: {brief(constraint)}.")


def _length_and_bound(
    vectors: cp.Expression, bound: cp.Expression, axis: int
) -> tuple[cp.Expression, cp.Expression]:
    lengths = cp.norm2(vectors, axis=axis if vectors.ndim == 2 else None)
    return lengths, cp.reshape(bound, lengths.shape, "F")


def _means(columns: cp.Expression, shares: Array) -> cp.Expression:
    """Each column's weighted geometric mean."""
    if np.ptp(shares, axis=1).any():
        return cp.hstack([geo_mean(columns[:, k], own) for k, own in enumerate(shares.T)])
    return geo_mean(columns, shares[:, 0], axis=0)


def geo_mean(u: cp.Expression, shares: Array, axis: int | None = None) -> cp.Expression:
    """With second-order cones if they say it exactly, since their answers can be polished."""
    return cp.geo_mean(u, np.array(shares), approx=all(map(is_simple, shares)), axis=axis)


def is_simple(number: float) -> bool:
    return bool(
        np.isclose(float(Fraction(number).limit_denominator(MAX_DENOMINATOR)), number, 1e-14, 0)
    )


def is_symmetric(variable: cp.Variable) -> bool:
    return any(variable.attributes[name] for name in ("symmetric", "PSD", "NSD"))


def like(variable: cp.Variable, stand_in: cp.Variable) -> cp.Expression:
    """The stand-in, with the sign or the symmetry that CVXPY's rules may need from the variable."""
    u = symmetric_wrap((stand_in + stand_in.T) / 2) if is_symmetric(variable) else stand_in
    return cp.psd_wrap(u) if variable.attributes["PSD"] else with_sign(u, variable)


def with_sign(u: cp.Expression, of: cp.Expression) -> cp.Expression:
    if of.is_nonneg() or of.is_nonpos():
        return (nonneg_wrap if of.is_nonneg() else nonpos_wrap)(u)
    return u


def of_attributes(variable: cp.Variable) -> list[cp.Constraint]:
    """What nonneg=True and the like say, as constraints that can have multipliers."""
    found = []
    for name, setting in variable.attributes.items():
        if setting is None or setting is False or name == "symmetric":
            continue
        if name in ("nonneg", "pos", "nonpos", "neg"):
            found.append(variable >= 0 if name in ("nonneg", "pos") else variable <= 0)
        elif name in ("PSD", "NSD"):
            found.append(cp.PSD(variable if name == "PSD" else -variable))
        elif name in ("diag", "sparsity"):
            is_zero = np.ones(variable.shape, bool)
            is_zero[np.diag_indices(len(is_zero)) if name == "diag" else variable.sparse_idx] = 0
            found += [variable[is_zero] == 0] if is_zero.any() else []
        elif name == "bounds":
            found += _of_bounds(variable)
        else:
            raise InputError(f"No dual is derived for a variable with {name}=: {variable.name()}.")
    return found


def _of_bounds(variable: cp.Variable) -> list[cp.Constraint]:
    found = []
    for sign, bound in zip((1, -1), variable.bounds):
        bound = bound if isinstance(bound, cp.Expression) else cp.Constant(bound)
        is_finite = bool(bound.parameters()) or np.isfinite(bound.value)
        finite = np.broadcast_to(is_finite, variable.shape)
        bound = bound if finite.all() else np.where(finite, bound.value, 0)
        if finite.any():
            slack = sign * (variable - bound)
            found.append((slack if finite.all() else slack[finite]) >= 0)
    return found


def all_constraints(problem: cp.Problem) -> list[cp.Constraint]:
    return problem.constraints + [c for v in _variables(problem) for c in of_attributes(v)]


def has_matrix_cones(problem: cp.Problem) -> bool:
    """Whether it has a symmetric variable or a semidefinite constraint."""
    is_semidefinite = any("PSD" in kinds(constraint) for constraint in problem.constraints)
    return is_semidefinite or any(map(is_symmetric, _variables(problem)))


def _variables(problem: cp.Problem) -> list[cp.Variable]:
    return [leaf for leaf in leaves(problem) if isinstance(leaf, cp.Variable)]
