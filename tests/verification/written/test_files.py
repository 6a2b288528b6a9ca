"""Files as they are saved, and files that must be refused."""

import json

import pytest

import svmqp
from svmqp import limits
from tests.derivations import HARD, PRIMAL, SOFT, WORK, changed, judged

WRONG = changed(SOFT, r"\frac12 w^T w", "w^T w")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_has_the_same_lines(encoding, tmp_path):
    text = WRONG.replace("Put these into it", "Voilà, déjà inséré").replace("\n", "\r\n")
    (tmp_path / "NOTES.MD").write_bytes(text.encode(encoding))
    assert svmqp.verify(str(tmp_path / "NOTES.MD")).line == 12


def test_a_notebook_is_named_by_cell_and_line_and_is_not_run(tmp_path):
    code = {"cell_type": "code", "source": [f"open({str(tmp_path / 'ran')!r}, 'w') # $a = 1$"]}
    parts = (PRIMAL, WRONG.removeprefix(PRIMAL))
    cells = [code, *({"cell_type": "markdown", "source": p.splitlines(True)} for p in parts)]
    verdict = judged(tmp_path, json.dumps({"cells": cells}), "a.ipynb")
    assert (verdict.cell, verdict.line) == (3, 7) and not (tmp_path / "ran").exists()


def test_a_given_problem_is_read_first_with_its_macros(tmp_path):
    (tmp_path / "task.tex").write_text(
        r"\newcommand{\half}{\tfrac12}" + PRIMAL[PRIMAL.index("$") :]
    )
    given = {"given": tmp_path / "task.tex"}
    assert judged(tmp_path, WORK.replace(r"\frac12", r"\half"), **given).status == "holds"
    verdict = judged(tmp_path, WRONG.removeprefix(PRIMAL), **given)
    assert (verdict.line, verdict.first_wrong.file) == (7, "notes.md")
    assert "line 2 of task.tex" in repr(verdict)


def test_a_file_that_solves_another_problem_than_the_given_one_does_not_hold(tmp_path):
    (task := tmp_path / "task.md").write_text(PRIMAL)
    assert judged(tmp_path, SOFT, given=task).status == "holds"
    verdict = judged(tmp_path, HARD, given=task)
    assert verdict.status == "inconclusive" and "not the one in task.md" in verdict.reason


def test_input_is_followed_inside_the_folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "work.tex").write_text(WRONG.removeprefix(PRIMAL))
    verdict = judged(tmp_path, PRIMAL + r"\input{parts/work}", "main.tex")
    assert (verdict.first_wrong.file, verdict.line) == ("parts/work.tex", 7)


@pytest.mark.parametrize("name", ["../secret", "OUTSIDE", "link"])
def test_input_is_not_followed_out_of_the_folder(name, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (outside := tmp_path / "secret.tex").write_text(SOFT)
    if name == "link":
        (folder / "link.tex").symlink_to(outside)
    verdict = judged(folder, rf"\input{{{name.replace('OUTSIDE', outside.as_posix())}}}", "a.tex")
    assert verdict.status == "inconclusive" and not verdict.steps
    assert "was not read" in verdict.notes[0]


DOUBLING = "".join(rf"\def\m{'a' * k}{{\m{'a' * (k + 1)}\m{'a' * (k + 1)}}}" for k in range(60))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r"\def\a{\a} $\a$", "expands without end"),
        (r"\newcommand{\a}[1]{\a{#1#1}} $\a{x}$", "expands without end"),
        (DOUBLING + r"$\m$", "expands without end"),
        (r"\input{a}", "include itself"),
        ("x" * (limits.NOTES_CHARACTERS + 1), "characters"),
        (HARD * (limits.DERIVATIONS + 1), "41 derivations"),
    ],
    ids=["loop", "growth", "doubling", "input", "size", "derivations"],
)
def test_a_file_past_a_limit_is_refused(text, words, tmp_path):
    with pytest.raises(svmqp.LimitError, match=words):
        judged(tmp_path, text, "a.tex")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", b"%PDF", "a.pdf: A derivation must be in a .md"),
        ("a.md", b"\0\1\2" * 50, "a.md: This is not a text file"),
        ("a.ipynb", b"[1, 2", "a.ipynb: This is not a notebook"),
        ("a.ipynb", b'{"cells": [3]}', "a.ipynb: This is not a notebook"),
    ],
)
def test_a_file_of_another_kind_gets_a_clear_error(name, content, words, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(svmqp.InputError, match=words):
        svmqp.verify(tmp_path / name)


def test_options_for_functions_and_for_files_do_not_mix(tmp_path):
    with pytest.raises(svmqp.InputError, match="trials is for functions"):
        judged(tmp_path, SOFT, trials=3)
    with pytest.raises(svmqp.InputError, match="given= is for a file"):
        svmqp.verify(svmqp.c_svm, given="task.tex")
    with pytest.raises(svmqp.InputError, match=r"none\.md: There is no such file"):
        svmqp.verify(tmp_path / "none.md")
