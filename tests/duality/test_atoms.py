import re

import cvxpy as cp
import numpy as np
import pytest

import svmqp
from svmqp.duality.cones import Cone
from svmqp.duality.expressions import ATOMS
from tests.support import ROOT


@pytest.fixture
def table_restored():
    before = dict(ATOMS)
    yield
    ATOMS.clear()
    ATOMS.update(before)


def test_the_record_in_the_manual_is_all_that_a_new_atom_needs(table_restored):
    x = cp.Variable(3, name="x")
    problem = cp.Problem(cp.Maximize(cp.sum(cp.log(x))), [cp.sum(x) == 1, cp.log(x[0]) >= -0.5])
    optimum = pytest.approx(-0.5 + 2 * np.log((1 - np.exp(-0.5)) / 2), rel=1e-5)
    del ATOMS["log"]
    assert "stand for log" in str(svmqp.derive(problem)) and svmqp.check(problem).p == optimum
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    exec(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1], {})

    result, derivation, namespace = svmqp.check(problem), svmqp.derive(problem), {}
    exec(derivation.code(), namespace)
    assert result.ok and result.p == optimum
    assert namespace["dual"](**derivation.data).solve() == optimum
    assert "1ᵀlog(x)" in str(derivation) and r"\log" in derivation.latex()


u, P = np.array([0.3, 2.0]), np.array([[2.0, 0.5], [0.5, 1]])
ARGUMENTS = dict.fromkeys(["log_det", "lambda_max", "normNuc", "sigma_max"], (P,))
ARGUMENTS |= dict.fromkeys(["pnorm", "power", "abs_power", "quad_over_lin", "rel_entr"], (u, 1.5))
ARGUMENTS |= {"root": (u, 0.25), "negative_power": (u, -2), "geo_mean": (u, np.array([0.25, 0.75]))}
ARGUMENTS |= {"quad_form": (u, P), "matrix_frac": (u, P)}


@pytest.mark.parametrize(
    "name", [name for name, a in ATOMS.items() if a.value and (a.conjugate or name in ARGUMENTS)]
)
def test_a_records_own_value_is_cvxpys_inside_its_domain(name):
    atom, arguments = ATOMS[name], [*map(np.asarray, ARGUMENTS.get(name, (u,)))]
    assert atom.value(*arguments) == pytest.approx(atom.build(*arguments).value)


def test_a_point_outside_an_atoms_domain_bounds_nothing():
    w = cp.Variable(name="w")
    assert svmqp.audit(cp.Problem(cp.Minimize(w + cp.inv_pos(w))), w=-1).p == np.inf


@pytest.mark.parametrize(
    ("cone", "dual", "distances"),
    [
        (Cone.ZERO, Cone.FREE, [2, 0, 3]),
        (Cone.NONNEGATIVE, Cone.NONNEGATIVE, [2, 0, 0]),
        (Cone.FREE, Cone.ZERO, [0, 0, 0]),
    ],
)
def test_a_cone_knows_its_dual_and_a_points_distance(cone, dual, distances):
    assert cone.dual is dual and list(cone.distance(np.array([-2, 0, 3]))) == distances
