import subprocess
import sys

import pytest

from tests.support import ROOT, SOLVERS

# Ctrl-C comes from another process, since a solver may hold the interpreter's lock. It is sent
# once the solver has been called, and the solver is set to go on for as long as it can.
SCRIPT = """
import os, subprocess, sys
import svmqp
from svmqp.conic import solvers
from tests.support import blobs

solver = sys.argv[1]
solvers.TIGHT["osqp"] = {"eps_abs": 1e-300, "eps_rel": 1e-300, "max_iter": 2**30}
solvers.TIGHT["ecos"] = {"abstol": 1e-300, "reltol": 1e-300}
solvers.TIGHT["clarabel"] = {"max_step_fraction": 1e-3, "max_iter": 2**30}
name = "by_clarabel" if solver == "clarabel" else "_solve"
run = getattr(solvers, name)

def interrupted(*arguments):
    subprocess.Popen(["sh", "-c", f"sleep 0.4; kill -INT {os.getpid()}"])
    setattr(solvers, name, run)
    return run(*arguments)

setattr(solvers, name, interrupted)
model = svmqp.c_svm(*blobs(2500, 0.1, 120))
try:
    svmqp.check(model.subject_to(eta=model.w >= 0), solver=solver)
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals")
@pytest.mark.parametrize("solver", SOLVERS)
def test_ctrl_c_stops_each_solver(solver):
    command = [sys.executable, "-c", SCRIPT, solver]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.stdout.split() == ["stopped"], done.stderr[-500:]
