"""Read-only installs, legacy code pages, and errors from the libraries."""

import io
import os
import subprocess
import sys
import tempfile
import warnings

import numba
import pytest

import svmqp
from svmqp import jit
from tests.support import ROOT, blobs, run


@pytest.mark.parametrize("mode", [0o700, 0o777])
def test_without_a_writable_cache_only_a_private_folder_is_used(tmp_path, monkeypatch, mode):
    (tmp_path / "loops.py").write_text("def twice(x):\n    return 2 * x\n")
    (tmp_path / "__pycache__").touch()  # a file in the place of a folder stops even root
    for name in ("XDG_CACHE_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    os.chmod(jit._private_folder(), mode)
    source, found = tmp_path / "loops.py", {"__name__": __name__}
    exec(compile(source.read_text(), source, "exec"), found)
    assert jit.compiled(found["twice"])(4) == 8 and numba.config.CACHE_DIR == ""
    assert any(tmp_path.rglob("*.nbc")) == (mode == 0o700)


def test_the_help_reaches_a_pipe_with_a_legacy_code_page():
    command, environment = [sys.executable, "-m", "svmqp", "--help"], {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, capture_output=True, cwd=ROOT, env=os.environ | environment)
    assert done.returncode == 0 and "ε-SVR" in done.stdout.decode()


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_print_spells_out_what_the_output_lacks(monkeypatch, encoding):
    X, y = blobs()
    model = svmqp.c_svm(X, ["猫" if label > 0 else "dog" for label in y])
    with pytest.raises(svmqp.NotSeparableError) as refusal:
        svmqp.solve(svmqp.c_svm([0, 1, 2], [0, 1, 0], float("inf")))
    result = svmqp.check(model)
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    print(result, result.kkt, result.solution, svmqp.derive(model), refusal.value, flush=True)
    text = stream.buffer.getvalue().decode(encoding)
    assert "xi_i" in text and "\\u732b" in text and text.count("\\u") == text.count("\\u732b")


def test_the_command_shows_no_warning_or_traceback_of_a_library(monkeypatch, recwarn):
    def fails(*arguments, **options):
        warnings.warn("raw", stacklevel=1)
        raise KeyError("lost")

    monkeypatch.setattr(svmqp, "load", fails)
    done = run("check", "iris")
    assert done.exit_code == 2 and "unexpected KeyError: 'lost'" in done.stderr and not recwarn
