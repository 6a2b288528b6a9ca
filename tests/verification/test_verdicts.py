"""A verdict is about the mathematics: not the units, the spelling, or which optimum was found."""

from functools import partial

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmqp
from svmqp import c_svm, verify
from svmqp.verification import duals
from tests.claimed_duals import MUTATIONS, SPELLINGS, claimed, in_random_units, overlapping, typed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PRIMALS = {"preset": c_svm, "primal": lambda *a: c_svm(*a).primal, "typed": typed}


def is_free(s, C):
    return (s.alpha > 0) & (s.alpha < C)


def stationary_w(X, y, C, s):
    return X.T @ (s.alpha * y)


def b_ends(X, y, C, s):
    """The lowest and the highest optimal b, from the roles that α gives the rows."""
    on_margin, rises = y - X @ s.w, (s.alpha < C) == (y > 0)
    rises, falls = rises | is_free(s, C), ~rises | is_free(s, C)
    return on_margin[rises].max(), on_margin[falls].min()


def slacks(X, y, s, b):
    return np.maximum(0, 1 - y * (X @ s.w + b))


WRONG = {
    "mean b": {"b": lambda X, y, C, s: np.mean((y - X @ s.w)[is_free(s, C)])},
    "first free b": {"b": lambda X, y, C, s: (y - X @ s.w)[is_free(s, C)][0]},
    "b only if free": {"b": lambda X, y, C, s: s.b if is_free(s, C).any() else None},
    "w is never 0": {"claim": lambda X, y, C, s: s.w.any()},
    "a free row exists": {"claim": lambda X, y, C, s: is_free(s, C).any()},
    "few rows are free": {"claim": lambda X, y, C, s: is_free(s, C).sum() <= X.shape[1] + 1},
    "two ends": {
        "b": lambda *a: b_ends(*a)[0],
        "xi": lambda X, y, C, s: slacks(X, y, s, b_ends(X, y, C, s)[1]),
    },
}
RIGHT = {
    "w": stationary_w,
    "b": lambda *a: b_ends(*a)[1],
    "xi": lambda X, y, C, s: slacks(X, y, s, b_ends(X, y, C, s)[1]),
    "claim": lambda X, y, C, s: (s.alpha[s.xi > 0] == C) & (s.alpha.min() >= 0),
}


@pytest.mark.parametrize("primal", PRIMALS)
@pytest.mark.parametrize("name", WRONG)
def test_a_mistake_fails_however_the_primal_is_given(name, primal):
    assert verify(PRIMALS[primal], **WRONG[name]).status == "fails"


@pytest.mark.parametrize("primal", PRIMALS)
def test_formulas_for_one_end_of_the_interval_hold_together(primal):
    assert verify(PRIMALS[primal], **RIGHT, trials=45).status == "holds"


def test_formulas_that_each_fit_another_optimum_are_said_to():
    assert "not the same one" in verify(c_svm, **WRONG["two ends"]).reason


@pytest.mark.parametrize("primal", ["preset", "typed"])
@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_a_formula_is_judged_in_the_datas_units(primal, scale):
    judged = partial(verify, PRIMALS[primal], generator=partial(overlapping, scale), trials=20)
    assert judged(w=lambda X, y, C, s: 0 * X[0]).status == "fails"
    assert judged(w=lambda *a: 1.001 * stationary_w(*a)).status == "fails"
    assert judged(w=stationary_w).status == "holds"


@pytest.mark.parametrize("C", [np.inf, None])
@pytest.mark.parametrize("scale", [1e-9, 1e4, 1e9])
def test_a_dual_without_its_half_fails_in_any_units(scale, C):
    def judged(mutation):
        return verify(
            lambda X, y, own: c_svm(X, y, C or own),
            lambda X, y, own: claimed(X, y, C or own, mutation=mutation),
            generator=partial(overlapping, scale, apart=5 if C else 0.3),
            trials=15,
        )

    assert judged("no half").status == "fails" and judged(None).status == "holds"


@pytest.mark.parametrize("offset", [0, 1e6, 1e10])
@pytest.mark.parametrize("primal", [svmqp.svr, lambda *a: svmqp.svr(*a).primal])
def test_an_offset_in_the_targets_excuses_no_error_in_b(primal, offset):
    def generator(random):
        X = random.normal(size=(7, 2))
        return X, X.sum(axis=1) + random.normal(size=7) + offset

    assert (
        verify(primal, b=lambda X, t, C, s: s.b + 0.2, generator=generator, trials=15).status
        != "holds"
    )


def test_a_claim_may_have_several_parts():
    claim = partial(verify, c_svm, trials=10)
    assert claim(claim=lambda X, y, C, s: (s.alpha <= C, s.b < 1e9)).status == "holds"
    assert claim(claim=lambda X, y, C, s: (s.alpha < C, s.b < 1e9)).status == "fails"


def test_a_term_that_the_generator_never_lets_matter_leaves_the_verdict_open():
    def generator(random):
        return *overlapping(1e-9, random), 1.0

    verdict = verify(c_svm, partial(claimed, mutation="no half"), generator=generator, trials=12)
    assert verdict.status == "inconclusive" and "square term" in verdict.reason


@settings(max_examples=12)
@given(st.sampled_from(SPELLINGS), st.sampled_from([None, *MUTATIONS]), st.integers(0, 999))
def test_a_dual_holds_if_and_only_if_it_is_right(spelling, mutation, seed):
    verdict = verify(*in_random_units(spelling, mutation, seed), trials=12, seed=seed)
    assert verdict.status == ("fails" if mutation else "holds")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_holds_and_fails_with_the_wrong_sign(spelling):
    small = {"generator": partial(overlapping, 1), "trials": 12}
    assert verify(c_svm, partial(claimed, spelling=spelling), **small).status == "holds"
    wrong = verify(c_svm, partial(claimed, spelling=spelling, mutation="plus"), **small)
    assert wrong.kind == "too high"


def test_a_dual_that_is_concave_only_where_its_equation_holds_is_judged():
    def by_distances(X, y, C):
        alpha, K = cp.Variable(len(y)), -np.sum((X[:, None] - X) ** 2, axis=2) / 2
        value = cp.sum(alpha) - cp.quad_form(alpha, np.outer(y, y) * K) / 2
        return cp.Problem(cp.Maximize(value), [y @ alpha == 0, alpha >= 0, alpha <= C])

    assert verify(c_svm, by_distances, trials=15).status == "holds"


def test_a_double_loop_may_stand_beside_an_entropy():
    def entropic(X, y, C, share=1.0):
        a, rows = cp.Variable(len(y)), range(len(y))
        square = sum(a[i] * a[j] * y[i] * y[j] * (X[i] @ X[j]) for i in rows for j in rows)
        entropy = C * cp.sum(cp.entr(a / C) + share * cp.entr(1 - a / C))
        return cp.Problem(cp.Maximize(entropy - square / 2), [y @ a == 0])

    judged = partial(verify, svmqp.logistic, generator=partial(overlapping, 1), trials=12)
    assert judged(entropic).status == "holds"
    assert judged(partial(entropic, share=0.9)).status == "fails"


def test_a_dual_with_a_semidefinite_constraint_is_judged():
    def by_schur_complement(X, y, C, half=0.5):
        alpha, t = cp.Variable(len(y), nonneg=True), cp.Variable((1, 1))
        w = cp.reshape(X.T @ cp.multiply(y, alpha), (-1, 1), "F")
        block = cp.bmat([[np.eye(X.shape[1]), w], [w.T, t]]) >> 0
        value = cp.sum(alpha) - half * cp.sum(t)
        return cp.Problem(cp.Maximize(value), [y @ alpha == 0, alpha <= C, block])

    assert verify(c_svm, by_schur_complement, trials=12).status == "holds"
    assert verify(c_svm, partial(by_schur_complement, half=1), trials=12).status == "fails"


def test_a_problem_that_cannot_be_settled_is_not_skipped(monkeypatch):
    calls, rounds = iter(range(99)), duals.rounds
    monkeypatch.setattr(duals, "rounds", lambda p: rounds(p) if next(calls) != 3 else [])
    verdict = verify(c_svm, claimed, trials=20)
    assert verdict.status == "inconclusive" and "Could not settle 1," in verdict.tried


def test_a_dual_that_cannot_always_be_built_is_inconclusive():
    def fussy(X, y, C):
        return claimed(X, y, C) if len(y) < 30 else 1 / 0

    verdict = verify(c_svm, fussy, trials=20)
    assert verdict.status == "inconclusive" and "ZeroDivisionError" in verdict.reason


def test_a_claim_with_nothing_to_test_is_inconclusive():
    verdict = verify(c_svm, claim=lambda X, y, C, s: s.alpha[s.alpha < 0] > 5, trials=15)
    assert verdict.status == "inconclusive" and "nothing to test" in verdict.reason


def without_return(X, y, C, s):
    X.T @ (s.alpha * y)


def column_dual(X, y, C):
    alpha = cp.Variable((len(y), 1))
    value = cp.sum(alpha) - cp.sum_squares(X.T @ cp.multiply(y, alpha)) / 2
    return cp.Problem(cp.Maximize(value), [y @ alpha == 0, alpha >= 0, alpha <= C])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"w": lambda X, y, C, s: X @ (s.alpha * y)}, "formula for w.*ValueError"),
        ({"w": lambda X, y, C, s: X[s.support] @ s.beta[s.support]}, "formula for w.*matmul"),
        ({"b": lambda X, y, C, s: s.b if len(s.free) else eval("bias")}, "NameError"),
        ({"w": without_return}, "formula for w.*returns nothing"),
        ({"w": lambda X, y, C, s: s.alpha * y}, "formula for w.*shape"),
        ({"b": lambda X, y, C, s: (y - X @ s.w)[s.alpha > 0]}, "formula for b.*shape"),
        ({"b": lambda X, y, C, s: "b"}, "must give numbers"),
        ({"b": lambda X, y, C: 0}, "TypeError"),
        ({"claim": lambda X, y, C, s: s.alfa > 0}, "claim.*alfa"),
        ({"dual": column_dual}, "dual.*broadcast"),
        ({"dual": lambda X, y, C: cp.Problem(cp.Maximize(cp.Variable(2)))}, "dual.*scalar"),
        ({"dual": claimed, "primal": lambda X, y, C: c_svm(X, y[1:], C)}, "primal.*rows"),
        ({"dual": claimed, "generator": lambda random: random.nothing}, "generator"),
    ],
)
def test_a_slip_in_the_code_is_an_error_with_its_place(slip, words, seed):
    with pytest.raises(svmqp.InputError, match=words) as caught:
        verify(**{"primal": c_svm} | slip, seed=seed, trials=12)
    assert "test_verdicts.py, line " in str(caught.value)


def test_a_missing_transpose_is_a_slip_even_if_the_first_x_is_square():
    sizes = iter([2, *[5] * 99])

    def generator(random):
        return random.normal(size=(n := next(sizes), 2)), np.resize([1.0, -1], n)

    with pytest.raises(svmqp.InputError, match="slip"):
        verify(c_svm, w=lambda X, y, C, s: X @ (s.alpha * y), generator=generator, trials=5)


@pytest.mark.parametrize("labels", [np.arange(3), np.array(["a", "b", "c"])])
def test_a_generators_labels_are_passed_on_as_given(labels):
    def generator(random):
        return random.normal(size=(9, 2)), np.tile(labels, 3)

    def claim(X, y, C, s):
        assert y.dtype == labels.dtype
        return s.predict(X) == y

    example = verify(c_svm, claim=claim, generator=generator).counterexample
    assert set(example.y) == set(labels) and str(labels[2]) in str(example)


def test_constraints_from_a_loop_over_the_rows_count_as_one():
    def looped(X, y, C):
        w, b, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y))
        margins = [y[i] * (X[i] @ w + b) >= 1 - xi[i] for i in range(len(y))]
        return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(xi)), [*margins, xi >= 0])

    assert verify(looped, claimed, trials=10).status == "holds"
