import json

import pytest

import svmqp
from tests.support import REFERENCE, needs_reference

FOLDER = REFERENCE / "cases" / "written"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8")) if FOLDER.exists() else {}


@needs_reference
@pytest.mark.parametrize("name", EXPECTED)
def test_a_reference_derivation_gets_its_verdict_and_its_line(name):
    verdict = svmqp.verify(FOLDER / name)
    assert verdict.status == EXPECTED[name]["status"]
    assert verdict.line in EXPECTED[name].get("lines", [None])
