"""Each kind of formula is accepted when it is right, and named and mended when it is not."""

import re
from fractions import Fraction

import numpy as np
import pytest

from tests.derivations import BALL, DIET, HARD, SOFT, changed, judged, lines_with

SLIPS = {
    "L's sign": (r"- \sum_i \alpha_i [", r"+ \sum_i \alpha_i [", 7, "− Σᵢ αᵢ[yᵢ"),
    "L's objective": (r"L = \frac12 \|w\|^2", r"L = \|w\|^2", 7, "L = ½‖w‖²"),
    "L's constraint": (r"- 1 + \xi_i] - \sum", r"- 1] - \sum", 7, "− 1 + ξᵢ]"),
    "L's index": (r"[y_i (w^T x_i + b)", r"[y_j (w^T x_i + b)", 7, "[yᵢ(wᵀxᵢ"),
    "L's lost term": (r" - \sum_i \mu_i \xi_i", "", 7, "− Σᵢ μᵢξᵢ"),
    "L's multiplier": (r"\sum_i \mu_i \xi_i", r"\sum_i \mu_j \xi_i", 7, "μᵢξᵢ"),
    "a derivative's sign": (r"w - \sum_i", r"w + \sum_i", 8, "w − Σᵢ αᵢyᵢxᵢ"),
    "a derivative's factor": (r"-\sum_i \alpha_i y_i = 0", r"-\sum_i \alpha_i = 0", 9, "yᵢαᵢ"),
    "a derivative's term": (r"C - \alpha_i - \mu_i", r"C - \alpha_i", 10, "− μᵢ"),
    "a row's factor": (r"\frac12 w^T w", "w^T w", 12, "½wᵀw"),
    "a row's index": ("y_i y_j x_i^T", "y_i y_i x_i^T", 13, "yⱼ"),
    "a row's lost sum": (r"\sum_i \sum_j", r"\sum_i", 13, "Σⱼ"),
    "the dual's factor": (r"\frac12 \sum_{i,j}", r"\sum_{i,j}", 15, "½ Σᵢⱼ"),
    "the dual's sense": (r"\max_\alpha", r"\min_\alpha", 15, "max[α]"),
    "the dual's variable": (r"\max_\alpha", r"\max_w", 15, "max[α]"),
    "a lost bound": (r"\alpha_i \le C \\", r"\alpha_i \\", 16, "αᵢ ≤ C"),
    "a lost sign": (r"0 \le \alpha_i \le C", r"\alpha_i \le C", 16, "αᵢ ≥ 0"),
    "a loose bound": (r"\le C \\", r"\le 2C \\", 16, "αᵢ ≤ C"),
    "a tight bound": (r"\le C \\", r"\le C/2 \\", 16, "αᵢ ≤ C"),
    "a lost equation": (r"\sum_i y_i \alpha_i = 0", "", 16, "αᵢyᵢ = 0"),
    "a wrong equation": (r"\sum_i y_i \alpha_i = 0", r"\sum_i y_i \alpha_i = 1", 17, "= 0"),
    "slackness": (r"- 1 + \xi_i] = 0", "- 1] = 0", 19, "+ ξᵢ"),
    "a case": (r"+ b) \ge 1$$", r"+ b) \le 1$$", 20, "≥ 1"),
    "the formula for b": ("b = y_k", "b = 1", 22, "b = yₖ"),
}
HARMLESS = {
    "a derivative of 0 is negated": (r"= -\sum_i \alpha_i y_i", r"= \sum_i \alpha_i y_i"),
    "the dual is negated": (
        r"\max_\alpha \sum_i \alpha_i - \frac12",
        r"\min_\alpha -\sum_i \alpha_i + \frac12",
    ),
    "the dual is doubled": (r"_\alpha \sum_i \alpha_i - \frac12", r"_\alpha 2 \sum_i \alpha_i -"),
    "a bound is strict": (r"0 \le \alpha_i \le C \\", r"0 < \alpha_i < C \\"),
    "the prose has the bound": (
        r"\alpha_i \le C \\", r"\alpha_i \\", "At the optimum,", r"and also $\alpha_i \le C$. Then"
    ),
    "a kernel": (r"\langle x_i, x_j \rangle", "K(x_i, x_j)"),
    "b needs a free support vector": (r"0 < \alpha_k < C", r"\alpha_k > 0"),
    "b for one class": ("Any row with", "A positive row with", "b = y_k", "b = 1"),
    "b is a mean": (
        r"b = y_k - \sum_i \alpha_i y_i x_i^T x_k",
        r"b = \frac{1}{|S|} \sum_{k \in S} (y_k - w^T x_k)",
    ),
    "cases in the prose": ("At the optimum,", r"If $\alpha_i = C$ or $\xi_i > 0$, it errs."),
    "a denial": ("Put these", r"That does not mean $\alpha_i y_i = 0$. Put these"),
    "the boundary": ("At the optimum,", r"The boundary is $$\sum_i \alpha_i y_i x_i^T x + b = 0$$"),
    "L's maximum": ("Put these", r"If feasible, $$\max_\alpha L = \frac12 \|w\|^2$$ Put these"),
    "L's minimum": (r"$$L = \sum_i \alpha_i -", r"$$\min_{w, b} L = \sum_i \alpha_i -"),
    "an added constant": ("So the", "Up to a constant, the", r"\max_\alpha", r"\max_\alpha C +"),
    "a result after the dual": (r"At the optimum,", r"$$\alpha_i \mu_i \xi_i = 0$$ Also,"),
    "a chain with no L": (r"$$L = \sum_i \alpha_i -", r"$$= \sum_i \alpha_i -"),
    "L over two displays": (r" - \sum_i \mu_i \xi_i$$", "$$ $$- \\sum_i \\mu_i \\xi_i$$"),
}  # fmt: skip


@pytest.mark.parametrize("text", [SOFT, HARD, DIET, BALL], ids=["soft", "hard", "LP", "ball"])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_right_derivation_holds_in_any_letters(text, seed, tmp_path):
    verdict = judged(tmp_path, text, seed=seed)
    assert (verdict.status, verdict.line) == ("holds", None)
    assert {step.status for step in verdict.steps} == {"right"}
    assert "not a proof" in verdict.reason


def test_every_formula_is_a_step(tmp_path):
    lines = [7, 8, 9, 10, 12, 13, 15, 16, 17, 19, 20, 22]
    assert lines_with(judged(tmp_path, SOFT), "right") == lines


@pytest.mark.parametrize(("old", "new", "line", "mend"), SLIPS.values(), ids=SLIPS)
def test_one_slip_is_named_and_mended(old, new, line, mend, tmp_path):
    verdict = judged(tmp_path, changed(SOFT, old, new))
    assert (verdict.status, verdict.line, lines_with(verdict, "wrong")) == ("fails", line, [line])
    assert mend in verdict.first_wrong.mended
    assert verdict.first_wrong.mended != verdict.first_wrong.formula


@pytest.mark.parametrize("pairs", HARMLESS.values(), ids=HARMLESS)
def test_a_usual_liberty_is_no_mistake(pairs, tmp_path):
    assert judged(tmp_path, changed(SOFT, *pairs)).status == "holds"


@pytest.mark.parametrize(
    ("text", "pairs", "line"),
    [
        (DIET, (r"M^T \pi \ge p", r"M^T \pi \le p"), 4),
        (DIET, (r"u = r^T \pi", r"u = -r^T \pi"), 3),
        (BALL, (r"\sum_n \beta_n = 1, \qquad", r"\sum_n \beta_n = 0, \qquad"), 4),
        (BALL, (r"\beta_n \in [0, D]", r"\beta_n \ge 0"), 6),
    ],
)
def test_slips_are_found_in_problems_that_are_no_svm(text, pairs, line, tmp_path):
    assert judged(tmp_path, changed(text, *pairs)).line == line


def numbers_in(reason):
    pairs = re.findall(r"(\w) = (\([^=]*\)|[−\d/]+)(?=, )", reason)
    entries = {name: re.findall(r"[-\d/]+", text.replace("−", "-")) for name, text in pairs}
    return {name: np.array([float(Fraction(e)) for e in each]) for name, each in entries.items()}


def test_a_counterexample_has_small_whole_numbers_and_is_true(tmp_path):
    reason = judged(tmp_path, changed(SOFT, r"\frac12 w^T w", "w^T w")).first_wrong.reason
    v = numbers_in(reason)
    assert all(np.all(a == np.round(a)) and np.abs(a).max() <= 5 for a in v.values())
    C, y, x, w, b, xi, alpha, mu = (v[name] for name in "Cyxwbξαμ")
    assert (alpha * y) @ x == w and alpha @ y == 0 and np.all(alpha + mu == C)
    L = w @ w / 2 + C * xi.sum() - alpha @ (y * (w * x + b) - 1 + xi) - mu @ xi
    said = re.search(r"L is (\S+) and this row is (\S+?)\.", reason.replace("−", "-"))
    assert [float(Fraction(n)) for n in said.groups()] == [L[0], alpha.sum() - w @ w]


def test_a_missing_constraint_comes_with_a_point_that_breaks_weak_duality(tmp_path):
    verdict = judged(tmp_path, changed(SOFT, r"\alpha_i \le C \\", r"\alpha_i \\"))
    reason = verdict.first_wrong.reason.replace(" meets", ", meets")
    C, y, x, alpha = (numbers_in(reason)[name] for name in "Cyxα")
    reached, allowed = map(Fraction, re.search(r"is (\S+), .* most (\S+)\.", reason).groups())
    assert alpha @ y == 0 and alpha.min() >= 0 and alpha.max() > C
    assert alpha.sum() - ((alpha * y) @ x) ** 2 / 2 == reached > allowed


@pytest.mark.parametrize(
    ("pairs", "wrong", "carried"),
    [
        (("y_i y_j x_i^T", "y_i y_i x_i^T", r"y_i y_j \alpha_i", r"y_i y_i \alpha_i"), [13], [15]),
        (
            (
                r"-\sum_i \alpha_i y_i = 0",
                r"-\sum_i \alpha_i = 0",
                r"y_i \alpha_i = 0",
                r"\alpha_i = 0",
            ),
            [9],
            [17],
        ),
        (
            (r"- \sum_i \mu_i \xi_i", r"+ \sum_i \mu_i \xi_i", r"- \mu_i = 0", r"+ \mu_i = 0"),
            [7],
            [10],
        ),
        ((r" - \sum_i \mu_i \xi_i", "", r" - \mu_i = 0", " = 0"), [7], [10]),
        ((r"w - \sum_i", r"w + \sum_i", r"\frac12 \sum_{i,j}", r"\sum_{i,j}"), [8, 15], []),
    ],
    ids=["a row", "a derivative", "L", "a constraint left out of L", "two slips of their own"],
)
def test_a_line_that_follows_from_a_slip_is_carried(pairs, wrong, carried, tmp_path):
    verdict = judged(tmp_path, changed(SOFT, *pairs))
    assert (lines_with(verdict, "wrong"), lines_with(verdict, "carried")) == (wrong, carried)


def test_a_term_that_vanishes_later_must_be_right_when_l_is_only_regrouped(tmp_path):
    regrouped = (
        r"+ b))$$ $$= \frac12 w^T w - w^T \sum_i \alpha_i y_i x_i {} b \sum_i \alpha_i y_i"
        r" + \sum_i \alpha_i$$"
    )
    statuses = (
        judged(tmp_path, changed(HARD, "+ b))$$", regrouped.replace("{}", s))) for s in "-+"
    )
    assert [verdict.status for verdict in statuses] == ["holds", "fails"]


def test_multipliers_may_be_declared_negative(tmp_path):
    pairs = (
        r"$$L = \frac12 \|w\|^2 + \sum", r"With $\alpha_i \le 0$, $$L = \frac12 \|w\|^2 - \sum",
        r"$w = \sum", r"$w = -\sum",
        r"\alpha \ge 0} \sum", r"\alpha \le 0} -\sum",
    )  # fmt: skip
    assert judged(tmp_path, changed(HARD, *pairs)).status == "holds"
    assert judged(tmp_path, changed(HARD, *pairs[2:], "^2 + ", "^2 - ")).status == "holds"


def test_each_derivation_of_a_file_is_judged_against_its_own_primal(tmp_path):
    both = judged(tmp_path, HARD + SOFT)
    assert both.status == "holds" and [f.primal.place.line for f in both.findings] == [2, 8]
    as_if_hard = changed(SOFT, r"- 1 + \xi_i] = 0", "- 1] = 0")
    assert judged(tmp_path, HARD + as_if_hard).line == 5 + 19


def test_a_hat_that_names_a_multiplier_is_not_taken_for_an_optimum(tmp_path):
    text = SOFT.replace(r"\mu_i \xi_i", r"\hat a_i \xi_i").replace(r"\mu", r"\hat\alpha")
    assert judged(tmp_path, text).status == "holds"


def test_a_constraint_may_be_for_one_class(tmp_path):
    text = SOFT[: SOFT.index("At the")].replace(
        r"C \sum_i \xi_i", r"C_+ \sum_{i \in I_+} \xi_i + C_- \sum_{i: y_i = -1} \xi_i"
    )
    pairs = (
        r"\frac{\partial L}{\partial \xi_i} = C - \alpha_i - \mu_i = 0",
        r"\alpha_i + \mu_i = C_+, i \in I_+",
    )
    box = r"\le C_+ \quad (y_i = 1) \\ 0 \le \alpha_i \le {}, \quad i \in I_- \\"
    right, wrong = (
        changed(text, *pairs, r"\le C \\", box.replace("{}", C)) for C in ("C_-", "C_+")
    )
    assert judged(tmp_path, right).status == "holds" and judged(tmp_path, wrong).line == 16


def test_a_dual_is_judged_without_its_lagrangian(tmp_path):
    text = SOFT[: SOFT.index("With")] + SOFT[SOFT.index("So the dual") :]
    assert judged(tmp_path, text).status == "holds"
    assert judged(tmp_path, changed(text, r"\frac12 \sum_{i,j}", r"\sum_{i,j}")).line == 7


def test_the_primal_is_shown_first_with_each_symbols_role(tmp_path):
    shown = " ".join(repr(judged(tmp_path, SOFT)).split())
    assert shown.startswith(
        "The primal, as read from line 3: min[w, b, ξ] ½‖w‖² + C Σᵢ ξᵢ "
        "s.t. yᵢ(wᵀxᵢ + b) ≥ 1 − ξᵢ (α) s.t. ξᵢ ≥ 0 (μ) "
        "Variables: w (vector), b (number), ξ (vector). "
        "Data: C (positive number), y (labels ±1), x (matrix). Multipliers: α (vector), μ (vector)."
    )


DOUBTS = {
    "no primal": (SOFT[SOFT.index("With") :], "--given"),
    "no dual": (SOFT[: SOFT.index("So the dual")], "no dual problem"),
    "only a primal": (SOFT[: SOFT.index("With")], "no Lagrangian"),
    "no formulas": ("Nothing here.", "no primal problem"),
    "an unread objective": (changed(SOFT, r"\xi} \frac12", r"\xi} \oint \frac12"), ""),
    "an unread constraint": (changed(SOFT, r"\quad \xi_i \ge 0", r"\quad \xi_i \ge \oint"), "line"),
    "an unread row": (changed(SOFT, r"\frac12 w^T w", r"\oint w"), r"\oint"),
    "an undefined symbol": (changed(SOFT, r"\frac12 w^T w", r"\frac12 V"), "V is not a symbol"),
    "an unread bound": (changed(SOFT, r"\le C \\", r"\le \oint \\"), r"\oint"),
    "an unstated sign": (changed(SOFT, r", \quad \xi_i \ge 0", ""), "does not state ξᵢ ≥ 0"),
    "a comparison": (SOFT + r"Compare the hard margin: $$\|w\|^2 = \sum_i \alpha_i$$", "line 23"),
    "another problem's L": (changed(SOFT, r"\ge 1 - \xi_i,", r"\ge m_i - \kappa \xi_i,"), "fit"),
}


@pytest.mark.parametrize(("text", "words"), DOUBTS.values(), ids=DOUBTS)
def test_an_incomplete_reading_neither_holds_nor_accuses(text, words, tmp_path):
    verdict = judged(tmp_path, text)
    assert (verdict.status, verdict.line) == ("inconclusive", None) and words in verdict.reason


def test_what_is_unread_after_the_dual_is_counted_in_the_verdict(tmp_path):
    verdict = judged(tmp_path, changed(SOFT, "b = y_k", r"b = \oint y_k"))
    assert verdict.status == "holds" and lines_with(verdict, "not checked") == [22]
    assert "1 could not be checked" in verdict.reason


@pytest.mark.parametrize(("sign", "status"), [("-", "holds"), ("", "fails")])
def test_the_value_that_a_dual_is_said_to_have_is_judged(tmp_path, sign, status):
    objective = r"\frac12 \|\sum_i \alpha_i y_i x_i\|^2 - \sum_i \alpha_i"
    text = HARD + rf"Hence $\min_\alpha {objective} = {sign}\frac12 \|w^*\|^2$."
    verdict = judged(tmp_path, text)
    assert verdict.status == status
    step = verdict.steps[-1]
    assert (step.mended or step.formula) == "min[α] ½‖Σᵢ αᵢyᵢxᵢ‖² − Σᵢ αᵢ = −½‖w*‖²"


def test_a_function_of_a_point_is_not_read_as_a_product(tmp_path):
    text = SOFT.replace("y_", "t_").replace("(w^T x_i + b)", "y(x_i)")
    assert judged(tmp_path, text).status == "holds"
    assert judged(tmp_path, text.replace(r"_{w, b, \xi}", r"_{w, \xi}")).status == "inconclusive"


def test_general_theory_before_a_derivation_is_set_aside(tmp_path):
    theory = r"""$$\min_x f_0(x) \quad \text{s.t.} \quad f_i(x) \le 0$$
    $$L(x, \lambda) = f_0(x) + \sum_i \lambda_i f_i(x)$$
    $$\max_\lambda g(\lambda) \quad \text{s.t.} \quad \lambda_i \ge 0$$
    """
    assert judged(tmp_path, theory + SOFT).status == "holds"
