import shutil

import numpy as np
import pytest

import svmqp
from svmqp import gallery
from svmqp.kernels import RBF
from tests.support import blobs, presets, run, write_table

X, y = blobs(60)
NASTY = "</script><b>$x^_2$"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no browser")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


def test_the_slider_shows_what_solve_gives_on_a_phone_and_by_keyboard(browser, tmp_path):
    labels = np.where(y > 0, NASTY, "!")
    table = write_table(tmp_path / "t.csv", X, labels, [NASTY, "<i>", "label"])
    result = run("check", table, "--html", tmp_path / "r.html")
    assert result.exit_code == 0 and NASTY in result.stdout
    assert "<b>" not in (tmp_path / "r.html").read_text("utf-8")
    page, problems = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
    page.goto((tmp_path / "r.html").as_uri())
    page.focus("#slider")
    pictures = set()
    for key, C in (
        ("Home", 1e-3),
        ("End", 1000),
        ("ArrowLeft", 562),
        ("Home", 1e-3),
        ("PageUp", None),
    ):
        page.keyboard.press(key)
        shown = {
            name: float(page.inner_text(f"#{name}")) for name in ("setting", "p", "d", "support")
        }
        s = svmqp.solve(svmqp.c_svm(X, y, C or shown["setting"]))
        wanted = [s.model.C, s.certificate.p, s.certificate.d, len(s.support)]
        assert list(shown.values()) == pytest.approx(wanted, rel=1e-8)
        pictures.add(page.inner_html("svg"))
    assert len(pictures) >= 3 and not problems and page.locator("math").count() > 10
    assert NASTY in page.inner_text("#points thead") and NASTY in page.inner_text(".key")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


IRIS = svmqp.load("iris")
RESULTS = {
    "hard": lambda: svmqp.check(presets()["hard"]),
    "nu": lambda: svmqp.check(presets()["nu_svm"]),
    "kernel svr": lambda: svmqp.solve(presets(kernel=RBF())["svr"]),
    "variant": lambda: svmqp.check(gallery.sign(*blobs(300, d=3))),
    "several": lambda: svmqp.check(svmqp.c_svm(IRIS.X, IRIS.y)),
    "exact": lambda: svmqp.exact(svmqp.c_svm([0, 1, 2, 5], [0, 0, 1, 1])),
    "large": lambda: svmqp.solve(svmqp.c_svm(*blobs(20_000, d=5))),
    "plain": lambda: svmqp.check(gallery.l1_norm(X, y).primal),
    "formulation": lambda: svmqp.solve(gallery.pinball(X, y, kernel=RBF())),
    "formulation of ranks": lambda: svmqp.check(gallery.ordinal(IRIS.X, IRIS.y)),
    "formulation of scores": lambda: svmqp.solve(gallery.ranking(X[::3], y[::3])),
    "audit": lambda: svmqp.audit(svmqp.c_svm(X, y), alpha=svmqp.solve(svmqp.c_svm(X, y)).alpha),
}


@pytest.mark.parametrize("name", RESULTS)
def test_each_kind_of_result_gets_a_small_page(name, tmp_path):
    page = svmqp.report(RESULTS[name](), tmp_path / "r.html").read_text("utf-8")
    assert ('type="range"' in page) == (name.split()[0] not in ("plain", "audit", "formulation"))
    assert "<math" in page and len(page) < 1.5e6 and ("<img" in page) == (name != "plain")


def test_a_failed_audit_points_at_the_fault(tmp_path):
    model = svmqp.c_svm(X, y)
    alpha = svmqp.solve(model).alpha + 1.5 * (np.arange(60) == 17)
    page = svmqp.report(svmqp.audit(model, alpha=alpha), tmp_path / "r.html").read_text("utf-8")
    first_row = page.split('id="points"')[1].split("<tbody>")[1].split("</tr>")[0]
    assert "NOT CERTIFIED" in page and ">17<" in first_row and "dual feasibility: mu" in first_row


def test_the_report_never_replaces_the_data(tmp_path):
    table = write_table(tmp_path / "t.csv", X, y)
    assert "would overwrite" in run("check", table, "--html", table).stderr
