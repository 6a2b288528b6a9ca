import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmqp
from svmqp.views.homework.words import Equation
from tests.support import run


def value(side, names):
    """One side of a printed equation, in fractions."""
    side = side.replace("−", "-").replace("²", "^")
    side = re.sub(r"\(([^(),]+), ([^(),]+)\)", r"(V[\1, \2])", side)
    side = re.sub(r"(?<=[\d)₁-₈])(?=[(αb])", "*", side)
    side = re.sub(r"\d+", r"F(\g<0>)", side).replace("^", "**2")
    side = re.sub(r"α(.)", lambda m: f"alpha[{ord(m[1]) - ord('₁')}]", side)
    return eval(re.sub(r"V(\[.*?\])", r"np.array(\1)", side), {"F": Fraction, "np": np}, names)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(4, 6), st.booleans())
def test_every_printed_equation_holds_at_the_optimum(seed, points, is_hard):
    problem = svmqp.exercise(seed, points, is_hard)
    proof = svmqp.exact(problem.model)
    names = {"alpha": proof.alpha, "w": np.array(proof.w), "b": proof.b, "P": proof.p, "D": proof.d}
    lines = [block.words for block in problem.solution.blocks if isinstance(block, Equation)]
    equations = re.sub(r"\n(?=[+−] )", " ", "\n".join(lines)).replace(",  ", "\n").split("\n")
    assert len(equations) > points + 6
    for equation in equations:
        first, *others = (value(side, names) for side in equation.split(" = "))
        assert others and all(np.all(first == other) for other in others), equation
    assert max(number.denominator for number in (*proof.w, proof.b, *proof.alpha)) <= 10
    assert proof.alpha_unique and any(proof.xi) != is_hard


def test_a_seed_fixes_the_problem_and_the_question_hides_the_answer():
    problem = svmqp.exercise("a name")
    assert str(problem) == str(svmqp.exercise("a name").question) != str(svmqp.exercise(7))
    assert "w =" not in str(problem) and "<math" in problem.solution._repr_html_()
    with pytest.raises(svmqp.InputError, match="from 4 to 8"):
        svmqp.exercise(0, 3, hard_margin=False)


def test_the_command_writes_different_sheets_and_overwrites_none(tmp_path):
    assert run("exercises", 12, tmp_path, "--soft").exit_code == 0
    sheets = sorted((tmp_path / "sheets").iterdir())
    assert len({sheet.read_text("utf-8").partition("</h1>")[2] for sheet in sheets}) == 12
    key = (tmp_path / "keys" / "07.html").read_text("utf-8")
    assert svmqp.exercise(7, hard_margin=False).solution._repr_html_().partition(">")[2] in key
    again = run("exercises", 1, tmp_path)
    assert again.exit_code == 2 and "exists" in again.stderr
