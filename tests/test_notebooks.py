import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_lesson_runs_and_its_exercises_accept_their_solutions(path):
    notebook = nbformat.read(path, as_version=4)
    assert any(
        "image/png" in o.get("data", {}) for c in notebook.cells for o in c.get("outputs", [])
    )
    exercises = [cell for cell in notebook.cells if "solution" in cell.metadata]
    for cell in exercises:
        wrong, right = (
            cell.source.replace("None  # your answer", cell.metadata[k])
            for k in ("mistake", "solution")
        )
        cell.source = f"{wrong}\n{right}"
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": path.parent}}).execute()
    assert len(exercises) >= 2
    for cell in exercises:
        assert "".join(output.get("text", "") for output in cell.outputs) == "Not yet.\nRight.\n"
