"""Any text ends in a verdict that can be shown, or in one of our errors."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmqp
from svmqp.views.marking.page import write_marking
from tests.derivations import BALL, DIET, HARD, SOFT, changed, judged

TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\s+|.")
PIECES = sorted(
    {*TOKEN.findall(SOFT + DIET + BALL), *[r"\begin{cases}", r"\end{cases}", r"\left", r"\def"]}
)
PIECES += [
    "&",
    "'",
    "|",
    "#1",
    "∞",
    "α",
    "²",
    "的",
    r"\text{if}",
    r"\sqrt",
    r"\hat",
    r"\log",
    r"\max",
]


def ends_well(folder, text, name="notes.md"):
    try:
        verdict = judged(folder, text, name)
    except svmqp.InputError as error:
        return bool(str(error))
    write_marking({name: verdict}, folder / "page.html")
    return verdict.status.upper() in repr(verdict)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=40), st.sampled_from(["a.md", "a.tex"]))
def test_any_tokens_after_a_lagrangian(tmp_path_factory, tokens, name):
    start = HARD[: HARD.index("It is")]
    assert ends_well(
        tmp_path_factory.getbasetemp(), f"{start}$$\\alpha_i {' '.join(tokens)}$$", name
    )


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.sampled_from([SOFT, HARD, DIET]), st.data())
def test_a_derivation_with_some_tokens_replaced(tmp_path_factory, text, data):
    tokens = TOKEN.findall(text)
    for at in data.draw(st.lists(st.integers(0, len(tokens) - 1), min_size=1, max_size=4)):
        tokens[at] = data.draw(st.sampled_from(["", *PIECES])) + " "
    assert ends_well(tmp_path_factory.getbasetemp(), "".join(tokens))


@pytest.mark.parametrize(
    "row",
    [
        "(" * 900 + r"\alpha_i" + ")" * 900,
        "{" * 3000 + r"\alpha_i" + "}" * 3000,
        r"\frac{1}{" * 300 + r"\alpha_i" + "}" * 300,
        r"\alpha_i" + "^2" * 1500,
        r"\alpha_i" + "/2" * 1500,
        r"\alpha_i" + r" \circ y" * 1500,
        r"\alpha_i" + " + y_i" * 1200,
        r"\alpha_i" + " y_i" * 1200,
        r"\alpha_i" + " = y_i" * 1200,
        "".join(rf"\sum_{i} \alpha_{i}" for i in "ijklmnpqrstuv"),
        "".join(rf"\sum_{i} " for i in "ijklmnpqrstuv")
        + "".join(rf"\alpha_{i}" for i in "ijklmnpqrstuv"),
        r"\sum_i \alpha_i " + "9" * 5000,
        r"\sum_i \alpha_i 9^{9^{9^{9^9}}} / 0",
        r"\sum_i \alpha_i \|w\|_" + "{" + "9" * 400 + "}",
    ],
    ids=range(14),
)
def test_a_monstrous_row_is_never_right(row, tmp_path):
    text = changed(SOFT, r"\sum_i \alpha_i - \frac12 w^T w", row)
    assert ends_well(tmp_path, text) and judged(tmp_path, text).status != "holds"
