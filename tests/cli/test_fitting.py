import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file, load_iris

from svmqp.cli.options import MODELS
from tests.support import DATA, ROOT, blobs, needs_reference, run, slope, write_table

X, y = blobs()
needs_libsvm = pytest.mark.skipif(
    not shutil.which("svm-train"), reason="svm-train is not installed"
)


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "blobs.csv", X, y)


def test_the_main_job_fits_on_one_screen():
    done = subprocess.run([sys.executable, "-m", "svmqp", "check"], capture_output=True, cwd=ROOT)
    lines = done.stdout.decode().splitlines()
    assert done.returncode == 0 and lines[2].startswith("CERTIFIED") and "48.8757257145" in lines[4]
    assert len(lines) <= 30 and max(map(len, lines)) <= 100


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "svmqp", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert "check" in done.stdout and "click" in done.stderr and "numpy" not in done.stderr


@pytest.mark.parametrize("verb", ["check", "solve"])
def test_json_is_one_object(table, verb):
    found = json.loads(run(verb, table, "--json").stdout)
    assert found["ok"] and found["p"] == pytest.approx(17.83942920693)
    assert (
        found["w"] == pytest.approx([1.430235, 1.210158])
        and {"d", "gap", "kkt", "b"} <= found.keys()
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kernel", ["linear", "RBF", "poly"])
def test_every_model_and_kernel_is_certified(table, model, kernel):
    result = run("check", table, "--model", model, "--kernel", kernel, "--standardize")
    assert result.exit_code == 0 and "\nCERTIFIED" in result.stdout


@pytest.mark.parametrize("verb", ["check", "solve"])
def test_a_claim_that_does_not_hold_exits_with_1(table, verb):
    result = run(verb, table, "--tol", "1e-40")
    assert result.exit_code == 1 and "NOT CERTIFIED" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-C", "0"], "C must be a number above 0"),
        (["-C", "inf"], "convex hull of both (line"),
        (["--gamma", "2"], "--gamma does not apply to --kernel linear"),
        (["--model", "logistic", "--solver", "osqp"], "only quadratic programs"),
        (["--kernel", "sigmoid"], "indefinite"),
        (["--label", "nope"], "names no column"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(table, options, message):
    result = run("check", table, *options)
    assert result.exit_code == 2 and message in result.stderr and result.stderr.count("\n") == 1


def test_predictions_stay_text_and_never_replace_an_input(tmp_path):
    train = write_table(tmp_path / "train.csv", X, np.where(y > 0, "=1+1", "\x1b[31mred"))
    test = write_table(tmp_path / "test.csv", np.array([[5, 5], [-5, -5]]), ["=1+1"] * 2)
    result = run(
        "solve", train, "--standardize", "--test", test, "--predictions", tmp_path / "p.csv"
    )
    assert "accuracy 0.5" in result.stdout and "\x1b" not in result.stdout
    assert (tmp_path / "p.csv").read_text().splitlines()[:2] == ["line,prediction", "2,'=1+1"]
    before = test.read_text()
    assert run("solve", train, "--test", test, "--predictions", test).exit_code == 2
    assert test.read_text() == before


@needs_libsvm
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (blobs(), "-t 0 -c 2"),
        ((X[::-1], 3 + y[::-1]), "-t 2 -g 0.5"),
        (blobs(sep=4), "-t 1 -d 2 -r 1"),
        (load_iris(return_X_y=True), "-t 2 -c 10"),
        (blobs(), "-t 0 -w1 3"),
        (load_iris(return_X_y=True), "-t 2 -c 0.5 -w0 0.2 -w2 7.5"),
        (slope(60), "-s 3 -t 0 -p 0.1234"),
        ((np.round(slope(60)[0]), slope(60)[1]), "-s 3 -t 2 -c 2 -p 0.25"),
    ],
)
def test_a_tight_svm_train_model_passes_and_a_loose_one_fails(tmp_path, data, options):
    rows, model = tmp_path / "rows", tmp_path / "model"
    dump_svmlight_file(*data, str(rows), zero_based=False)
    for tolerance, status in (("1e-9", 0), ("0.5", 1)):
        subprocess.run(
            ["svm-train", "-q", "-e", tolerance, *options.split(), rows, model], check=True
        )
        assert run("audit", rows, model, "--tol", "1e-5").exit_code == status
    dump_svmlight_file(data[0] + 0.5, data[1], str(rows), zero_based=False)
    assert "is not a row of" in run("audit", rows, model).stderr
    model.write_text("\n".join(model.read_text().splitlines()[:-1]))
    assert "support vectors, but" in run("audit", rows, model).stderr


@needs_libsvm
@pytest.mark.parametrize("options", ["-c 2", "-w-1 0.3", "-s 3"])
def test_an_svm_train_model_with_a_precomputed_kernel_is_judged(tmp_path, options):
    rows, model, K = tmp_path / "rows", tmp_path / "model", (X @ X.T + 1) ** 2 / 20
    table = np.column_stack([np.arange(1, len(y) + 1), K])
    dump_svmlight_file(table[::-1], y[::-1], str(rows))
    for tolerance, status in (("1e-9", 0), ("0.5", 1)):
        command = ["svm-train", "-q", "-t", "4", "-e", tolerance, *options.split(), rows, model]
        subprocess.run(command, check=True)
        assert run("audit", rows, model, "--tol", "1e-5").exit_code == status


@needs_libsvm
def test_given_class_weights_are_not_second_guessed(tmp_path):
    rows, model = tmp_path / "rows", tmp_path / "model"
    dump_svmlight_file(X, y, str(rows), zero_based=False)
    subprocess.run(["svm-train", "-q", "-e", "1e-9", "-w1", "3", rows, model], check=True)
    for weight, status in ((3, 0), (4, 1)):
        assert run("audit", rows, model, "-C", 1, "--weight", 1, weight).exit_code == status


@needs_reference
@pytest.mark.parametrize(
    "name", ["heart_scale", "german_numer", "sonar", "pima", "wdbc", "svmguide1", "penguins"]
)
def test_real_files_are_certified_unscaled(name):
    found = json.loads(run("check", next(DATA.glob(f"{name}.*")), "--json").stdout)
    assert found["ok"] and "osqp" in found["solvers"]


def test_an_exact_audit_writes_its_bounds_as_fractions(tmp_path):
    rows, model = tmp_path / "rows", tmp_path / "model"
    rows.write_text("1 1:1\n-1 1:-1\n")
    header = "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 1 -1\n"
    model.write_text(header + "nr_sv 1 1\nSV\n0.5 1:1\n-0.5 1:-1\n")
    found = json.loads(run("audit", rows, model, "-C", "1", "--tol", "0", "--json").stdout)
    assert found["ok"] and found["p"] == found["d"] == "1/2"
