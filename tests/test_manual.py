import re
import shlex
import subprocess
import sys

import matplotlib
import pytest

from svmqp import limits
from tests.support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, tmp_path, monkeypatch, capsys):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    printed = capsys.readouterr().out
    assert all(output in printed for output in blocks(page, "text"))
    for line in "".join(blocks(page, "console")).splitlines():
        assert run(*shlex.split(line)[1:]).exit_code == 0, line
    for link in re.findall(r"\]\(([\w./]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists(), link


def test_every_limit_is_stated():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    assert [
        name for name, n in vars(limits).items() if name.isupper() and f"{n:,}" not in page
    ] == []


@pytest.mark.parametrize(
    "options",
    [
        ["--table", "shapes", "--only", "200 × 10"],
        ["--table", "linear", "--only", "10,000 × 20"],
        ["--table", "variants", "--only", "no intercept, linear"],
        ["--table", "sweep", "--seed", "3", "--cells", "1"],
    ],
)
def test_a_benchmark_runs_without_any_files(options):
    command = [sys.executable, "-X", "utf8", "-m", "benchmarks.run", *options]
    table = subprocess.run(command, capture_output=True, cwd=ROOT, check=True).stdout.decode(
        errors="replace"
    )
    assert re.search(r"\| [\d.]+x\b", table)
