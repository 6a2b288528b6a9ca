"""Saved models. The files in version_1 were written by svmqp, and every release must open them."""

import json
import pickle
import subprocess
import sys
import zipfile
from decimal import Decimal
from io import BytesIO
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import svmqp
from svmqp import gallery, limits
from svmqp.kernels import RBF, Polynomial, Sigmoid
from svmqp.prediction.file import RECORDS
from tests.formulations import Data
from tests.support import ROOT

STORED = Path(__file__).parent / "version_1"
DATA = Data.of(20)
X, y, t, NEW = DATA.X, DATA.y, DATA.t, DATA.new
THREE = np.array(["ä", "b", "=c"])[np.arange(20) % 3]
FRAME = pd.DataFrame(X, columns=[*"abc"])


def with_own_intercept():
    f, rho = svmqp.Function("rbf", intercept=False), cp.Variable()
    return svmqp.minimize(f.norm**2 / 2 - rho + cp.sum(cp.pos(rho - f(X))) / 7)


FITS = {
    "linear": lambda: svmqp.solve(svmqp.c_svm(X + 100, y > 0)),
    "polynomial map": lambda: svmqp.solve(svmqp.nu_svm(X, y, kernel=Polynomial(2))),
    "polynomial kernel": lambda: svmqp.solve(svmqp.svr(X, t, kernel=Polynomial(12, 1, 0.1))),
    "sparse rbf": lambda: svmqp.SVR(gamma=0.3).fit(sparse.eye_array(20, 500, format="csr"), t),
    "sigmoid": lambda: svmqp.check(svmqp.c_svm(X, y, kernel=Sigmoid(0.1), indefinite="clip")),
    "precomputed": lambda: svmqp.solve(svmqp.c_svm(RBF()(X), y, kernel="precomputed")),
    "pairs": lambda: svmqp.solve(svmqp.c_svm(X, THREE.astype(object), kernel="rbf")),
    "probabilities": lambda: svmqp.solve(svmqp.logistic(X, THREE)),
    "one class": lambda: svmqp.solve(svmqp.one_class(X, kernel="rbf")),
    "nu svr": lambda: svmqp.solve(svmqp.nu_svr(X, t, kernel="rbf")),
    "exact": lambda: svmqp.exact(svmqp.c_svm(np.round(X, 1), y)),
    "not certified": lambda: svmqp.audit(gallery.sign(X, y), w=[-1, 1, 1], b=0),
    "variant": lambda: svmqp.solve(gallery.universum(X, y, U=DATA.Z, kernel="rbf")),
    "ranks": lambda: svmqp.solve(gallery.ordinal(X, np.round(X[:, 0] / 2), kernel="rbf")),
    "largest": lambda: svmqp.solve(gallery.crammer_singer(X, THREE)),
    "ball": lambda: svmqp.solve(gallery.enclosing_ball(X, C=0.2)),
    "own intercept": lambda: svmqp.solve(with_own_intercept()),
    "svc": lambda: svmqp.SVC(break_ties=True).fit(X, THREE),
    "nu svc": lambda: svmqp.NuSVC(decision_function_shape="ovo").fit(X, THREE),
    "one class estimator": lambda: svmqp.OneClassSVM().fit(X),
    "classifier": lambda: svmqp.Classifier(gallery.pinball, kernel="rbf").fit(X, THREE),
    "regressor": lambda: svmqp.Regressor(gallery.quantile).fit(X, t),
    "pipeline": lambda: make_pipeline(StandardScaler(), svmqp.SVC()).fit(3 * X + 5, y),
    "search": lambda: GridSearchCV(svmqp.SVC(), {"C": [1, 2]}, cv=2).fit(X, y),
}


def rows_for(width):
    return np.round(2 * np.sin(np.arange(5.0 * width) ** 2).reshape(5, width), 2)


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    return svmqp.save(FITS["pairs"](), tmp_path_factory.mktemp("saved") / "m.svmqp").read_bytes()


def altered(content, path, change):
    """A sound archive, whose members `change` has edited."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.loads(members["model.json"])
    change(members, members["model.json"])
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, json.dumps(member) if isinstance(member, dict) else member)
    return path


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_model_decides_and_predicts_as_the_original(name, tmp_path):
    fitted = FITS[name]()
    loaded = svmqp.load_model(svmqp.save(fitted, tmp_path / "m.svmqp"))
    original, rows = getattr(fitted, "solution", fitted), rows_for(loaded.width)
    for method in ("predict", "decision_function", *["predict_proba"] * (name == "probabilities")):
        if hasattr(original, method):
            wanted = getattr(original, method)(rows).tolist()
            found = getattr(loaded, method)(rows)
            assert found.tolist() == wanted or np.allclose(found, wanted, rtol=0, atol=1e-14)
    assert loaded.certificate.ok == (name != "not certified") and loaded.description
    if isinstance(original, svmqp.Solution):
        assert str(loaded.certificate) == str(original.certificate)
    assert (
        svmqp.save(loaded, tmp_path / "again").read_bytes() == (tmp_path / "m.svmqp").read_bytes()
    )


@pytest.mark.parametrize("path", sorted(STORED.glob("*.svmqp")), ids=lambda path: path.stem)
def test_a_file_of_version_1_still_opens_whole(path):
    wanted, loaded = (
        json.loads((STORED / "expected.json").read_text("utf-8"))[path.stem],
        svmqp.load_model(path),
    )
    rows = (
        svmqp.load(STORED / wanted["file"], like=loaded).X
        if "file" in wanted
        else rows_for(loaded.width)
    )
    assert loaded.decision_function(rows) == pytest.approx(np.array(wanted["decisions"]), abs=1e-9)
    if loaded.task != "regression":
        assert loaded.predict(rows).tolist() == wanted["predictions"]
    assert [loaded.certificate.ok, loaded.certificate.d, len(loaded.certificate.kkt)] == wanted[
        "certificate"
    ]


def test_the_stored_files_and_the_manual_have_every_kind_of_record():
    documents = "".join(
        zipfile.ZipFile(p).read("model.json").decode() for p in STORED.glob("*.svmqp")
    )
    page = (ROOT / "docs" / "saving.md").read_text("utf-8")
    for kind in [*RECORDS, "array", "csr", "mapping", "float"]:
        assert f'"type": "{kind}"' in documents and f"`{kind}`" in page
    assert all(f"`{field}`" in page for _, fields in RECORDS.values() for field in fields.split())


def test_a_loaded_model_finds_a_data_frames_columns_by_name(tmp_path):
    for fitted in (
        svmqp.solve(svmqp.c_svm(FRAME, y)),
        make_pipeline(StandardScaler(), svmqp.SVC()).fit(FRAME, y),
    ):
        loaded = svmqp.load_model(svmqp.save(fitted, tmp_path / "m"))
        assert loaded.decision_function(FRAME[[*"cab"]]) == pytest.approx(
            fitted.decision_function(FRAME)
        )


def test_a_saved_model_opens_without_cvxpy():
    code = "import sys, svmqp; svmqp.load_model(sys.argv[1]); print('cvxpy' in sys.modules)"
    command = [sys.executable, "-c", code, STORED / "variant.svmqp"]
    assert subprocess.run(command, capture_output=True, cwd=ROOT).stdout.strip() == b"False"


@given(st.data())
def test_a_damaged_file_is_refused_or_unchanged(content, tmp_path_factory, data):
    path, place = (
        tmp_path_factory.mktemp("damaged") / "m",
        data.draw(st.integers(0, len(content) - 1)),
    )
    path.write_bytes(content[:place])
    with pytest.raises(svmqp.InputError, match="m is damaged"):
        svmqp.load_model(path)
    flipped = bytes([content[place] ^ data.draw(st.integers(1, 255))])
    path.write_bytes(content[:place] + flipped + content[place + 1 :])
    try:
        assert svmqp.save(svmqp.load_model(path), path).read_bytes() == content
    except svmqp.InputError as error:
        assert str(error).startswith("m")


def as_pickle(members, _):
    np.save(stream := BytesIO(), np.array([Decimal(1)]), allow_pickle=True)
    members["0.npy"] = stream.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, document: document.update(version=2), "version 2, which is newer .* Upgrade"),
        (lambda _, document: document.update(format="other"), "not a model"),
        (lambda _, document: document["predictor"].update(type="os.system"), "damaged"),
        (lambda _, document: document["predictor"].update(width=7), "damaged"),
        (lambda _, document: document["predictor"].pop("classes"), "damaged"),
        (lambda members, _: members.pop("1.npy"), "damaged"),
        (as_pickle, "damaged.*pickle"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(content, tmp_path, change, message):
    with pytest.raises(svmqp.InputError, match=message):
        svmqp.load_model(altered(content, tmp_path / "m", change))


def test_a_pickle_and_a_missing_file_are_refused(tmp_path):
    with pytest.raises(svmqp.InputError, match="no file"):
        svmqp.load_model(tmp_path / "m")
    (tmp_path / "m").write_bytes(pickle.dumps(FITS["linear"]()))
    with pytest.raises(svmqp.InputError, match="not a model that svmqp saved"):
        svmqp.load_model(tmp_path / "m")


def test_the_size_is_limited_both_ways(content, tmp_path, monkeypatch):
    (tmp_path / "m").write_bytes(content)
    monkeypatch.setattr(limits, "MODEL_BYTES", 1000)
    with pytest.raises(svmqp.LimitError):
        svmqp.load_model(tmp_path / "m")
    with pytest.raises(svmqp.LimitError):
        svmqp.save(FITS["pairs"](), tmp_path / "other")


class Wider(RBF):
    def block(self, A, B):
        return super().block(A / 2, B / 2)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: svmqp.solve(svmqp.c_svm(X, y, kernel=lambda A, B: A @ B.T)), "holds no code"),
        (lambda: svmqp.solve(svmqp.c_svm(X, y, kernel=Wider())), "holds no code"),
        (lambda: svmqp.solve(svmqp.c_svm(X, [*map(Decimal, y)])), "type Decimal"),
        (lambda: svmqp.solve(svmqp.c_svm(X, y).primal), "no decision function"),
        (lambda: svmqp.c_svm(X, y), "needs a solution"),
        (svmqp.SVC, "not fitted"),
        (lambda: make_pipeline(PCA(2), svmqp.SVC()).fit(X, y), "step pca"),
    ],
)
def test_what_cannot_be_saved_is_refused_and_leaves_the_old_file(fit, message, tmp_path):
    (path := tmp_path / "m").write_text("old")
    with pytest.raises(svmqp.InputError, match=message):
        svmqp.save(fit(), path)
    assert [*tmp_path.iterdir()] == [path] and path.read_text() == "old"
