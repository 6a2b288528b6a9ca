"""Each engine alone, with no other to take over."""

import inspect
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import svmqp
from svmqp.engines import table
from svmqp.engines.linear import sweeps
from svmqp.engines.options import SolverOptions
from svmqp.engines.table import ENGINES, best_result
from svmqp.kernels import RBF
from tests.hard_cases import planted
from tests.support import ROOT, blobs, presets

BY_NAME = {engine.name: engine for engine in ENGINES}
HINGE = ["c_svm", "nu_svm", "svr", "nu_svr", "one_class"]


def some(names, *size, **options):
    models = presets(*size, **options)
    return [models[name] for name in names]


def wide_and_sparse():
    X = sparse.random_array((700, 3000), density=0.005, rng=0, format="csr")
    y = np.sign(X @ np.random.default_rng(0).normal(size=3000) + 0.1)
    classifiers = [svmqp.c_svm(X, y), svmqp.c_svm(X, y, loss="squared_hinge"), svmqp.nu_svm(X, y)]
    return [*classifiers, svmqp.svr(X, y), svmqp.nu_svr(X, y)]


def on_dask():
    X, y = blobs(3000)
    return [svmqp.c_svm(pytest.importorskip("dask.array").from_array(X, chunks=700), y)]


def in_a_ball(models, radius):
    return [model.subject_to(eta=model.f.norm <= radius) for model in models]


def bounded(models):
    return [model.subject_to(eta=model.w <= 0.3) for model in models]


MODELS = {
    "affine scaling": lambda: [svmqp.one_class(blobs(700, 0.1, 3)[0], nu=0.3)],
    "primal and dual": lambda: [*presets().values()],
    "constant": lambda: [svmqp.svr([0, 1, 2], [0, 0.02, 0.1])],
    "SMO": lambda: some([*HINGE, "hard", "squared_hinge"], 640, kernel=RBF(0.3)),
    "coordinate ascent": wide_and_sparse,
    "polished SMO": lambda: some(HINGE),
    "Newton": lambda: [
        *some(["squared_hinge", "logistic"], 500),
        *some(["squared_hinge", "logistic"], kernel=RBF()),
    ],
    "active set": lambda: [*some(["hard"]), *some(["hard"], kernel=RBF(0.1))],
    "screening": lambda: some(HINGE, 2500),
    "interior point": lambda: [*some(HINGE), *some(HINGE, kernel=RBF(0.5))],
    "Dask screening": on_dask,
    "more rows": lambda: [*bounded(some(HINGE)), *bounded(some(HINGE, 2500))],
    "multiplier search": lambda: in_a_ball(some(HINGE[:4], kernel=RBF()), 0.05),
    "screened derived dual": lambda: in_a_ball(some([*HINGE, "hard"], 3200), 5),
    "derived dual": lambda: [
        *in_a_ball(some(HINGE), 0.3),
        *bounded(some(HINGE)),
        svmqp.solve(presets()["svr"].primal).model,
    ],
}


def alone(name, model):
    options = SolverOptions(model.default_tol, solves_both=name == "primal and dual")
    return best_result(model, options, [BY_NAME[name]])


def by_cvxpy_alone(model):
    if model.dask_data:
        model = svmqp.c_svm(*(array.compute() for array in model.dask_data.arrays))
    return model.primal.solve(solver="CLARABEL")


@pytest.mark.parametrize("name", BY_NAME)
def test_each_engine_alone_reaches_the_optimum(name):
    for model in MODELS[name]():
        result = alone(name, model)
        assert result.ok and result.p == pytest.approx(by_cvxpy_alone(model), rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("name", ["primal and dual", "polished SMO", "screening", "interior point"])
def test_each_linear_engine_alone_finds_a_planted_optimum(name):
    case = planted(2, 400 if name == "screening" else 15, C=2.0**10, scale=2.0**-12, offset=2.0**16)
    result = alone(name, svmqp.c_svm(case.X, case.y, case.C))
    assert result.ok and result.p == pytest.approx(case.optimum, rel=1e-8)


@pytest.mark.parametrize(
    "name", sorted(BY_NAME.keys() - {"primal and dual", "interior point", "more rows"})
)
def test_each_engine_is_the_first_choice_for_its_own_kind_of_problem(name):
    assert svmqp.solve(MODELS[name]()[0]).method == name


@pytest.mark.parametrize("name", sorted(BY_NAME))
def test_each_engine_declines_what_it_cannot_solve(name):
    model = presets()["c_svm"]
    other = model if name.endswith(("derived dual", "more rows", "search")) else bounded([model])[0]
    with pytest.raises(svmqp.InputError, match="No engine accepts"):
        alone(name, other)


def test_an_engine_that_returns_zeros_fails_alone_and_is_replaced_in_the_table(monkeypatch):
    monkeypatch.setattr(sweeps, "coordinate_sweeps", lambda *_: (1, True))
    model = wide_and_sparse()[0]
    assert not alone("coordinate ascent", model).ok
    result = best_result(model, SolverOptions(1e-8))
    assert result.ok and result.solvers == ("coordinate ascent", "screening")


def test_no_engine_follows_a_final_one():
    model, options = presets()["c_svm"], SolverOptions(1e-40)
    first, second = BY_NAME["polished SMO"], BY_NAME["screening"]
    assert len(best_result(model, options, [first, second]).attempts) == 2
    assert len(best_result(model, options, [replace(first, is_final=True), second]).attempts) == 1


def test_each_engine_names_its_method_in_its_module_and_in_the_manual():
    modules = [
        m
        for m in vars(table).values()
        if inspect.ismodule(m) and m.__name__.startswith("svmqp.engines.")
    ]
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    assert len(modules) >= len(ENGINES) - 1 and all("Method: " in m.__doc__ for m in modules)
    assert [name for name in BY_NAME if f"| {name} |" not in page] == []
