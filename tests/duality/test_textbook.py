"""What a derivation says, beyond its formulas being true."""

import cvxpy as cp
import numpy as np
import pytest

import svmqp
from svmqp.gallery import VARIANTS
from tests.convex import WITH_RECORDS, least, named
from tests.support import blobs, run

X, y = blobs(20, 0.6, 3)
w, b = cp.Variable(3, name="w"), cp.Variable(name="b")


def text(model, notation="matrix"):
    return " ".join(str(svmqp.derive(model, notation)).split())


def hinge(scores, labels=y):
    return cp.sum(cp.pos(1 - cp.multiply(labels, scores)))


def solved(problem):
    return problem.solve(solver="CLARABEL")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("QP", ["x = −P⁻¹(9c + Aᵀλ)", "(9c + Aᵀλ)ᵀP⁻¹(9c + Aᵀλ)"]),
        ("QCQP", ["(P + λ₁Q + λ₂I)⁻¹"]),
        ("product", ["t² − 6t + 8 ≤ 0", "1 + 8λ − 9λ²/(1 + λ)"]),
        ("game", ["maximise over λ: min(Aᵀλ)"]),
        ("ellipsoid", ["log det(Xᵀ diag(λ)X)"]),
        ("SDP", ["diag(ν) ⪰ 0"]),
        ("loop", ["Y(Xx + t) ≥ 1 − ξ (α)", "0 ≤ α ≤ 1/n", "dual kernelises"]),
        ("costs by class", ["α[I] ≤ 3", "I = {i : yᵢ = 1}"]),
        ("representer", ["1ᵀα − ½αᵀYKYα"]),
        ("one number", ["No multiplier is left to choose", "d* = 6"]),
    ],
)
def test_a_convex_problem_reads_as_in_a_book(name, expected):
    found = text(WITH_RECORDS[name])
    assert [part for part in expected if part not in found] == []


def test_the_svm_in_sums_has_each_step_that_a_book_takes():
    found = text(svmqp.c_svm(X, y), "sums")
    expected = [
        "∂L/∂w = w − Σᵢ αᵢyᵢxᵢ = 0",
        "if αᵢ + μᵢ = C for all i and Σᵢ αᵢyᵢ = 0 and otherwise g = −∞",
        "Σᵢ αᵢ − ½ΣᵢΣⱼ αᵢαⱼyᵢyⱼ xᵢ·xⱼ",
        "0 < αⱼ < C, complementary slackness gives b = yⱼ − Σᵢ αᵢyᵢ xᵢ·xⱼ",
        "If there is no such row",
    ]
    assert [part for part in expected if part not in found] == []
    assert "yᵢyⱼ k(xᵢ, xⱼ)" in text(svmqp.c_svm(X, y, kernel="rbf"), "sums")
    assert "Σᵢ αᵢyᵢ = 0" in run("derive", "c_svm", "--sums").stdout
    with pytest.raises(svmqp.InputError, match="sums"):
        svmqp.derive(svmqp.c_svm(X, y), notation="indices")


with_b, other = cp.Variable(4, name="w"), cp.Variable(2, name="v")
Z, half = blobs(20, 0.6, 2, seed=5)[0], cp.sum_squares(w) / 2
KERNELISES = {
    "entry by entry": (least(w[0] ** 2 + w[1] ** 2 + w[2] ** 2 + hinge(X @ w + b)), True),
    "b inside w": (least(cp.sum_squares(with_b[:3]) + hinge(np.c_[X, np.ones(20)] @ with_b)), True),
    "a loop of losses": (
        least(half + sum(cp.pos(1 - y[i] * (X[i] @ w + b)) for i in range(20))),
        True,
    ),
    "a prior": (least(cp.sum_squares(w - X[0]) + hinge(X @ w + b)), True),
    "uneven squares": (least(half + w[0] ** 2 + hinge(X @ w + b)), False),
    "a far kink": (least(half + cp.pos(w[1] - 100) + hinge(X @ w + b)), False),
    "mixed features": (least(half + hinge(named("X", X) @ named("S", np.tri(3)) @ w)), False),
    "LP": (WITH_RECORDS["LP"], None),
    "game": (WITH_RECORDS["game"], None),
    "QP": (WITH_RECORDS["QP"], None),
}


@pytest.mark.parametrize("name", KERNELISES)
def test_kernelising_does_not_depend_on_the_spelling(name):
    problem, expected = KERNELISES[name]
    assert svmqp.derive(problem).kernelises is expected
    assert ("kernelise" in text(problem)) is (expected is not None)


def test_every_gram_matrix_is_named():
    blocks = least(half + cp.sum_squares(other) + hinge(X @ w + named("Z", Z) @ other + b))
    assert "K = XXᵀ and K₂ = ZZᵀ" in text(blocks)
    ones, others = named("A", X[y > 0]), named("B", X[y < 0])
    classes = least(half + cp.sum(cp.pos(1 - ones @ w - b)) + cp.sum(cp.pos(1 + others @ w + b)))
    assert "K = AAᵀ, K₁₂ = ABᵀ and K₂ = BBᵀ" in text(classes)


def test_the_users_own_symbols_survive():
    K, d, L = named("K", X), cp.Variable(3, name="d"), cp.Parameter(name="L", pos=True, value=2)
    weight = cp.Parameter(name="lam", pos=True, value=0.1)
    bound = (cp.Variable(name="θ") <= 1).set_label("Omega")
    problem = least(weight * cp.sum_squares(d) + L * hinge(K @ d + b), bound, b <= 5)
    found = text(problem)
    assert all(part in found for part in ("λ‖d‖²", "Kd + b", "θ ≤ 1 (Ω)", "b ≤ 5 (λ₂)", "Λ = "))
    assert "XSw" in text(KERNELISES["mixed features"][0])


@pytest.mark.parametrize(
    "build",
    [
        lambda X, y: least(half + hinge(X @ w + b, y) / len(y)),
        lambda X, y: least(half + 6 / len(y) * hinge(X @ w + b, y)),
        lambda X, y: least(half + cp.mean(cp.pos(1 - cp.multiply(y, X @ w + b))[y > 0]) + b**2),
        lambda X, y: svmqp.nu_svm(X, y, 0.8).primal,
        lambda X, y: VARIANTS["group_lasso"](X, y, 2.5).primal,
    ],
)
def test_the_source_is_right_on_other_data(build):
    namespace, other = {}, build(*blobs(14, 0.3, 3, seed=2))
    exec(svmqp.derive(build(X, y)).code(), namespace)
    found = solved(namespace["dual"](**svmqp.derive(other).data))
    assert found == pytest.approx(solved(other), rel=1e-6)


def test_a_division_by_n_stays_one():
    derivation = svmqp.derive(least(half + hinge(X @ w + b) / 20))
    assert "0 ≤ α ≤ 1/n" in str(derivation) and "def dual(X, y):" in derivation.code()


def test_the_dual_function_has_its_value_and_its_domain():
    g = svmqp.derive(WITH_RECORDS["product"]).dual_function
    assert [g(lambda_=value) for value in (0, 2, 3)] == pytest.approx([1, 5, 4.75])
    assert g(λ=-0.5) == -np.inf and g() == pytest.approx(5)
    with pytest.raises(svmqp.InputError, match="This problem has lambda"):
        g(eta=1)
    g = svmqp.derive(svmqp.c_svm([0, 2], [-1, 1])).dual_function
    assert g(alpha=0.25, mu=0.75) == g(alpha=0.25) == 0.375 and g(alpha=0.25, mu=0) == -np.inf
    assert svmqp.derive(WITH_RECORDS["water"]).dual_function(nu=-1) == np.inf


def test_the_dual_function_keeps_the_constraints_whose_multipliers_are_left_out():
    svm = svmqp.c_svm(X, y)
    g = svmqp.derive(svm.subject_to(eta=cp.sum_squares(svm.w) <= 0.1)).dual_function
    relaxed = svmqp.solve(svm.penalize(2 * cp.sum_squares(svm.w))).certificate.p - 2 * 0.1
    assert g(eta=2) == pytest.approx(relaxed)


def test_a_part_is_a_fragment_with_its_own_definitions():
    derivation = svmqp.derive(svmqp.c_svm(X, y))
    dual, kkt = (derivation.latex(part=part) for part in ("dual", "kkt"))
    assert dual.startswith(r"\begin{align*}") and r"\max_{\alpha}" in dual and "K = X" in dual
    assert kkt.count(r"\partial L") == 3 and "section" not in kkt
    with pytest.raises(svmqp.InputError, match="lagrangian"):
        derivation.latex(part="proof")
