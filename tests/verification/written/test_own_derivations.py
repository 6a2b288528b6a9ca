"""`derive` and `verify` share no mathematics, so each tests the other."""

import re
from functools import cache

import pytest

from svmqp.gallery import VARIANTS
from tests.derivations import judged
from tests.support import PRESETS, run

CONIC = {"group_lasso", "norm_ball", "robust", "distance_weighted", "enclosing_ball"}
NAMES = ["hard_margin" if name == "hard" else name for name in PRESETS]
NAMES += [name for name in VARIANTS if name not in CONIC]
SLIPS = {
    "sign": (r" - (?=\\frac\{1\}\{2\})", " + "),
    "factor": (r"(?<=- )\\frac\{1\}\{2\}", ""),
    "index": (r"(?<=\\alpha)_i(?= y_i x_i)", "_j"),
}


@cache
def latex(name, notation):
    return run("derive", name, "--latex", *["--sums"] * (notation == "sums")).stdout


@pytest.mark.parametrize("notation", ["matrix", "sums"])
@pytest.mark.parametrize("name", NAMES)
def test_our_own_derivation_holds(name, notation, tmp_path):
    verdict = judged(tmp_path, latex(name, notation), "own.tex")
    assert verdict.status == "holds" and len(verdict.steps) > 8


@pytest.mark.parametrize("name", ["c_svm", "squared_hinge", "elastic_net", "pinball", "sign"])
@pytest.mark.parametrize(("old", "new"), SLIPS.values(), ids=SLIPS)
def test_a_slip_in_any_of_its_lines_is_named(name, old, new, tmp_path):
    text = latex(name, "sums")
    slips = list(re.finditer(old, text))
    assert slips
    for slip in slips[:: len(slips) // 3 + 1]:
        verdict = judged(tmp_path, text[: slip.start()] + new + text[slip.end() :], "own.tex")
        assert verdict.line == text.count("\n", 0, slip.start()) + 1


@pytest.mark.parametrize("name", sorted(CONIC))
def test_a_derivation_with_cones_is_never_accused(name, tmp_path):
    assert judged(tmp_path, latex(name, "matrix"), "own.tex").status != "fails"
