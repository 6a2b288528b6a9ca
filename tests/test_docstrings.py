import doctest
import importlib
import inspect
from typing import Any

import matplotlib
import pytest
from matplotlib import pyplot

import svmqp
from tests.support import ROOT

MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted((ROOT / "svmqp").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]
# These are for the package's own layers. Their docstrings are a sentence.
INTERNAL = {
    "rebuilt",
    "centred",
    "require_predictor",
    "labels",
    "tally",
    "embedded",
    "named",
    "block",
    "diagonal",
    "expanded",
}


def public():
    """Every function and class that users import, and each method that our own code gives one."""
    found = {name: getattr(svmqp, name) for name in svmqp.__all__}
    for module in (svmqp.kernels, svmqp.plot):
        found |= {name: value for name, value in vars(module).items() if name[0] != "_"}
    found = {name: v for name, v in (found | svmqp.gallery.VARIANTS).items() if callable(v)}
    for name, owner in list(found.items()):
        for key, method in inspect.getmembers(owner, inspect.isfunction):
            if key[0] != "_" and key not in INTERNAL and method.__module__.startswith("svmqp"):
                found[f"{name}.{key}"] = method
    return found


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_in_docstrings_run(name, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(importlib.import_module(name), optionflags=doctest.ELLIPSIS)
    pyplot.close("all")
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("name", public())
def test_a_public_name_has_an_example_and_says_what_it_takes_and_gives(name):
    thing = public()[name]
    text = inspect.getdoc(thing)
    assert "Examples\n--------\n>>> " in text
    if inspect.isfunction(thing):
        signature = inspect.signature(thing)
        listed = text.partition("Parameters\n----------\n")[2].partition("\n\n")[0]
        assert [p for p in signature.parameters if p != "self" and p not in listed] == []
        assert "Returns\n-------\n" in text and signature.return_annotation is not Any
