import json
import subprocess
import sys

import pytest

from tests.derivations import PRIMAL, SOFT, WORK, changed
from tests.support import run

FILES = {
    "right.md": SOFT,
    "wrong.md": changed(SOFT, r"\frac12 w^T w", "w^T w"),
    "task.md": PRIMAL,
    "work.md": WORK,
    "script.py": "open('ran', 'w')",
}


@pytest.fixture(autouse=True)
def handed_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("right.md", 0),
        ("wrong.md", 1),
        ("work.md", 1),
        ("work.md --given task.md", 0),
        ("right.md wrong.md", 1),
        ("right.md none.md", 2),
        ("none.md", 2),
        ("work.md --given none.md", 2),
        ("script.py --given task.md", 2),
    ],
)
def test_the_exit_status(arguments, status):
    result = run("verify", *arguments.split())
    assert result.exit_code == status and "Traceback" not in result.output


def test_a_class_ends_with_one_row_for_each_file_and_nothing_is_run(tmp_path):
    result = run("verify", "right.md", "script.py", "wrong.md", "work.md")
    assert [row.split()[:3] for row in result.stdout.splitlines()[-4:]] == [
        ["right.md", "holds", "14"],
        ["script.py", "error", "0"],
        ["wrong.md", "fails", "12"],
        ["work.md", "inconclusive", "0"],
    ]
    assert not (tmp_path / "ran").exists()


def test_json_has_each_step_and_the_primal():
    record = json.loads(run("verify", "wrong.md", "--json").stdout)
    assert (record["ok"], record["status"], record["line"]) == (False, "fails", 12)
    (step,) = (step for step in record["steps"] if step["status"] == "wrong")
    assert step["mended"] == "L = Σᵢ αᵢ − ½wᵀw" and step["file"] == "wrong.md"
    assert record["primals"][0]["symbols"]["y"] == {"role": "data", "kind": "labels ±1"}
    several = json.loads(run("verify", "right.md", "none.md", "--json").stdout)
    assert [file["status"] for file in several["files"]] == ["holds", "error"] and not several["ok"]


def test_the_page_typesets_and_marks_each_line(tmp_path):
    run("verify", "wrong.md", "right.md", "--html", "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count('class="step wrong"') == 1 and page.count('class="step right"') == 27
    assert page.count("Mended:") == 1 and "<mfrac>" in page and "<script" not in page


def test_a_writers_text_stays_text(tmp_path):
    attack = r"\text{<script>alert(1)</script>} \href{javascript:x}{y}" + "\x1b[2J"
    name = "a&b'.md"
    (tmp_path / name).write_text(changed(SOFT, r"\frac12 w^T w", rf"({attack})"))
    result = run("verify", name, "right.md", "--html", "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page and name not in page
    assert 'href="j' not in page and "\x1b" not in page + result.output


@pytest.mark.parametrize("target", ["right.md", "wrong.md"])
def test_the_page_never_replaces_notes(target, tmp_path):
    assert run("verify", "--html", target, "right.md").exit_code == 2
    assert (tmp_path / target).read_text() == FILES[target]


def test_notes_do_not_wait_for_cvxpy():
    code = "import sys, svmqp; print(svmqp.verify('right.md').status, 'cvxpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "holds False\n"
