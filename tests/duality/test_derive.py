import shutil
import subprocess

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse

import svmqp
from svmqp.duality.expressions.evaluate import evaluate
from svmqp.duality.printers.notation import Notation
from svmqp.duality.printers.writing import Piece
from svmqp.duality.trees import value_at
from svmqp.gallery import VARIANTS
from svmqp.models.plain import as_model
from tests.compositions import MATRICES, OF_MATRICES, OF_VECTORS, VECTORS, composition
from tests.convex import GAPS, IN_CONES, WITH_RECORDS
from tests.support import PRESETS, blobs, presets, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X, y = blobs(24, 0.6, 4)
X = X * [1, -1, 1, 1] + 0.5


def built(name):
    return presets()[name] if name in PRESETS else VARIANTS[name](X, y, 2.5)


def solved(problem):
    return problem.solve(solver="CLARABEL")


def dual_text(model):
    return str(next(step for step in svmqp.derive(model).steps if step.title == "The dual"))


def assert_derivation_is_right(problem):
    derivation, namespace = svmqp.derive(problem), {}
    optimum = pytest.approx(solved(problem), rel=1e-6, abs=1e-6)
    exec(derivation.code(), namespace)
    assert solved(derivation.dual) == optimum
    assert solved(namespace["dual"](**derivation.data)) == optimum
    result = svmqp.check(problem)
    assert result.ok and result.p == optimum
    d, values = result.solution.model.dualised, result.solution.values
    by_id = {v.id: np.zeros(v.shape) for v in problem.variables()}
    by_id |= {x.value.id: values[d.label(x)] for x in d.variables if d.label(x) in values}
    assert value_at(problem.objective.expr, by_id) == optimum
    assert "var" not in " ".join(
        f.text for s in derivation.steps for x in s.lines for f in x.formulas
    )
    assert "<math" in derivation._repr_html_()
    return result


@pytest.mark.parametrize("name", [*PRESETS, *VARIANTS])
def test_each_dual_reaches_the_optimum_and_recovers_the_primal(name):
    assert not assert_derivation_is_right(as_model(built(name)).primal).notes


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("weights", [None, 1 + np.arange(40) % 3])
def test_a_presets_derived_dual_is_its_written_one(name, weights):
    model = presets(weights=weights)[name]
    derived = svmqp.derive(model).dual
    assert derived.var_dict.keys() == model.dual.var_dict.keys()
    assert len(derived.constraints) == len(model.dual.constraints)
    point = {key: np.random.default_rng(len(key)).uniform(0, 0.5, 40) for key in derived.var_dict}
    values = [
        value_at(problem.objective.expr, {v.id: point[v.name()] for v in problem.variables()})
        for problem in (derived, model.dual)
    ]
    assert values[0] == pytest.approx(values[1])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("c_svm", ["over α:  1ᵀα − ½αᵀYKYα", "yᵀα = 0", "0 ≤ α ≤ C", "dual kernelises"]),
        ("squared_hinge", ["over α:  1ᵀα − ½αᵀYKYα − ‖α‖²/(4C)"]),
        ("svr", ["tᵀ(α − α*) − ε·1ᵀ(α + α*) − ½(α − α*)ᵀK(α − α*)"]),
        ("l1_norm", ["‖XᵀYα‖∞ ≤ 1", "does not kernelise"]),
        ("sign", ["over α:  1ᵀα − ½‖(XᵀYα)₊‖²", "does not kernelise"]),
        ("monotone", ["does not kernelise"]),
        ("pinball", ["−Cτ ≤ α ≤ C"]),
        ("robust", ["½(‖XᵀYα‖ − r·1ᵀα)₊²", "dual kernelises"]),
        ("enclosing_ball", ["over α:", "1ᵀα = 1", "dual kernelises"]),
    ],
)
def test_the_dual_reads_as_in_a_textbook(name, expected):
    text = dual_text(built(name))
    assert [part for part in expected if part not in text] == []


@pytest.mark.parametrize(
    "squared",
    [
        cp.sum_squares,
        lambda w: cp.norm(w) ** 2,
        lambda w: cp.sum(w**2),
        lambda w: cp.quad_form(w, np.eye(4)),
        lambda w: cp.quad_over_lin(w, 1),
    ],
)
@pytest.mark.parametrize("rows", [X, sparse.csr_array(X)])
def test_every_spelling_without_names_gives_the_same_dual(squared, rows):
    w, b, xi = cp.Variable(4), cp.Variable(), cp.Variable(24, nonneg=True)
    margins = cp.multiply(y, rows @ w + b)
    for problem in (
        cp.Problem(cp.Minimize(0.5 * squared(w) + 3 * cp.sum(xi)), [margins >= 1 - xi]),
        cp.Problem(cp.Minimize(squared(w) / 2 + 3 * cp.sum(cp.pos(1 - margins)))),
    ):
        assert dual_text(problem) == dual_text(svmqp.c_svm(X, y)).replace("≤ C", "≤ 3")


convex = st.one_of(
    st.tuples(st.sampled_from(OF_VECTORS), st.sampled_from(VECTORS)),
    st.tuples(st.sampled_from(OF_MATRICES), st.sampled_from(MATRICES)),
)


@settings(max_examples=120)
@given(st.lists(convex, max_size=3), st.lists(convex, max_size=2), st.integers(0, 999))
def test_random_objectives_and_constraints_have_the_right_dual(costs, limits, seed):
    problem = composition(costs, limits, seed)
    solved(problem)
    assume(problem.status == "optimal")
    assert_derivation_is_right(problem)


def test_the_dual_follows_the_primals_parameters():
    C, ridge = cp.Parameter(nonneg=True, value=1), cp.Parameter(nonneg=True, value=0.1)
    floor, P = cp.Parameter(4, value=np.zeros(4)), cp.Parameter((4, 4), PSD=True, value=np.eye(4))
    w = cp.Variable(4)
    loss = cp.sum_squares(cp.pos(1 - cp.multiply(y, X @ w)))
    objective = (
        cp.sum_squares(w) / 2 + ridge * cp.sum_squares(w) + C / 3 * loss + cp.quad_form(w, P)
    )
    primal = cp.Problem(cp.Minimize(objective), [w >= 2 * floor])
    dual = svmqp.derive(primal).dual
    before = solved(dual)
    C.value, ridge.value, floor.value, P.value = 7, 2, np.full(4, 0.1), np.eye(4) + 1
    assert solved(dual) == pytest.approx(solved(primal), rel=1e-6) != before


def test_the_source_reads_each_length_from_the_data_that_has_it():
    def universum(rows, points):
        X, y = blobs(rows, 0.6, 3)
        return VARIANTS["universum"](X, y, 2.5, U=blobs(points, 0, 3, seed=1)[0])

    namespace, other = {}, universum(30, 5)
    exec(svmqp.derive(universum(24, 3)).code(), namespace)  # as many points as features
    assert solved(namespace["dual"](**svmqp.derive(other).data)) == pytest.approx(
        solved(other.primal)
    )


def test_only_an_axis_that_the_rows_are_paired_with_is_called_n():
    w, v, c = cp.Variable(4, name="w"), cp.Variable(24, name="v"), cp.Variable(name="c")
    of_rows, of_others = cp.sum(cp.Constant(X, name="X") @ w + c), 2 * cp.sum(v + c)
    problem = cp.Problem(cp.Minimize(of_rows + of_others), [cp.abs(w) <= 1, v >= 0, c >= 0])
    text = " ".join(str(svmqp.derive(problem)).split())
    assert "∂L/∂c = n + 2m − " in text and "m is the number of entries of v" in text


def test_nothing_that_is_printed_is_run(monkeypatch):
    monkeypatch.setattr(Notation, "form", lambda self, *_, **__: Piece("?", 0, self))
    result = svmqp.check(built("robust"))
    assert result.ok and solved(svmqp.derive(built("robust")).dual) == pytest.approx(result.p)


def test_a_step_holds_the_expression_that_it_prints():
    derivation = svmqp.derive(svmqp.c_svm(X, y))
    (alpha,), objective = derivation.steps[5].lines[0].formulas[0].parts
    point = np.linspace(0, 1, 24)
    wanted = point.sum() - np.sum((X.T @ (point * y)) ** 2) / 2
    assert evaluate(objective, {alpha: point}) == pytest.approx(wanted)


def test_two_constants_with_one_name_stay_apart():
    w = cp.Variable(4, name="X")
    first, second = cp.Constant(X, name="X"), cp.Constant(X[::-1] * 2, name="X")
    assert_derivation_is_right(
        cp.Problem(cp.Minimize(cp.norm1(first @ w - y) + cp.norm2(second @ w - 1)))
    )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda w: cp.Problem(cp.Minimize(w[0] * w[1])), "not convex"),
        (lambda w: cp.Problem(cp.Minimize(cp.abs(cp.Variable(complex=True)))), "complex"),
        (lambda w: cp.Problem(cp.Minimize(-cp.norm2(w))), "not convex"),
        (lambda w: cp.Problem(cp.Minimize(cp.sum(cp.Variable(2, integer=True)))), "integer"),
        (
            lambda w: cp.Problem(cp.Minimize(0), [cp.multiply(y[:, None], X @ w) >= 1]),
            r"\(24, 24\)",
        ),
        (lambda w: cp.Problem(cp.Minimize(0), [X @ w >= y[:, None]]), r"\(24, 24\)"),
    ],
)
def test_anything_else_is_refused_by_name(build, message):
    with pytest.raises(svmqp.InputError, match=message):
        svmqp.derive(build(cp.Variable(4, name="w")))


def test_strong_duality_is_claimed_only_with_a_reason():
    model = svmqp.c_svm(X, y)
    ball = [
        svmqp.derive(model.subject_to(eta=cp.norm2(model.w) <= r)).strong_duality
        for r in (1, 0, -1)
    ]
    assert "by Slater" in ball[0] and "not guaranteed" in ball[1] and "infeasible" in ball[2]
    assert "affine" in svmqp.derive(model).strong_duality


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles_whatever_the_names(tmp_path):
    model = svmqp.c_svm(X, y)
    odd = model.subject_to(**{r"$x^_2\input{a}%": model.w >= 0, "my_own_2_star": model.b <= 1e-7})
    derivations = [svmqp.derive(m) for m in [odd, *map(built, [*PRESETS, *VARIANTS])]]
    bodies = "".join(derivation.latex(document=False) for derivation in derivations)
    (tmp_path / "all.tex").write_text(
        derivations[0].latex().replace(r"\end{document}", bodies + r"\end{document}")
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-500:]


def test_the_command_derives_built_in_models_and_users_functions(tmp_path):
    assert "0 ≤ α ≤ C" in run("derive", "c_svm").stdout
    assert run("derive", "robust", "--latex").stdout.startswith(r"\documentclass")
    file = tmp_path / "mine.py"
    file.write_text("from svmqp.gallery import sign\ndef broken(X, y, C):\n    return nothing\n")
    assert "cp.pos(" in run("derive", f"{file}:sign", "--code").stdout
    assert "mine.py, line 3: NameError" in run("derive", f"{file}:broken").stderr
    file.write_text("from tests.convex import WITH_RECORDS\nplain = lambda: WITH_RECORDS['QP']\n")
    assert "P⁻¹" in run("derive", f"{file}:plain").stdout
    assert run("derive", "nope").exit_code == 2


@pytest.mark.parametrize("function", [cp.norm1, cp.sum, cp.sum_squares])
def test_a_sum_over_an_empty_slice_is_0(function):
    z = cp.Variable(1)
    problem = cp.Problem(cp.Minimize(cp.sum_squares(z - 1) + 2 + function(z[1:] - z[:-1] + 1)))
    result = svmqp.check(problem)
    assert result.ok and result.d == pytest.approx(2)


@pytest.mark.parametrize("name", WITH_RECORDS | IN_CONES)
def test_each_convex_problem_is_certified_and_has_its_dual(name):
    problem = (WITH_RECORDS | IN_CONES)[name]
    derivation, result, namespace = svmqp.derive(problem), svmqp.check(problem), {}
    optimum = pytest.approx(solved(problem) if problem.is_dcp() else result.p, rel=1e-5, abs=1e-6)
    exec(derivation.code(), namespace)
    assert result.ok and result.p == optimum
    assert solved(derivation.dual) == optimum == solved(namespace["dual"](**derivation.data))
    assert "p* = d* is guaranteed" in derivation.strong_duality
    assert name in IN_CONES or "New variables" not in str(derivation)
    assert len(result.solution.values) == len(problem.variables())


@pytest.mark.parametrize("name", GAPS)
def test_a_gap_is_told_from_a_missing_multiplier(name):
    problem, words = GAPS[name]
    assert words in svmqp.derive(problem).strong_duality and not svmqp.check(problem).ok
