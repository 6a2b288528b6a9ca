import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import svmqp
from svmqp.data import scaling
from svmqp.data.scaling import Scaling
from svmqp.kernels import RBF
from tests.support import blobs, run, write_table

X, y = blobs(60)
FRAME = pd.DataFrame(X, columns=["a", "b"])


@pytest.mark.parametrize("kernel", [None, RBF(0.1)])
def test_a_predictor_holds_no_row_but_the_support_vectors(kernel):
    X, y = blobs(5000, 2, 10)
    s = svmqp.solve(svmqp.c_svm(X, y, kernel=kernel))
    stored = pickle.dumps(s.predictor)
    assert len(stored) < 2000 + 8 * 11 * len(s.support) * (kernel is not None) < X.nbytes / 2
    assert pickle.loads(stored).decision_function(X) == pytest.approx(s.fitted)


@pytest.mark.parametrize("labels", [np.where(y > 0, "yes", "no"), np.arange(60) % 3])
@pytest.mark.parametrize("method", ["decision_function", "predict", "predict_proba"])
def test_dask_rows_get_the_answers_and_the_checks_of_rows_in_memory(labels, method):
    dd = pytest.importorskip("dask.dataframe")
    predict = getattr(svmqp.solve(svmqp.logistic(FRAME, labels)), method)
    reordered = dd.from_pandas(FRAME[["b", "a"]], npartitions=3)
    assert np.array_equal(predict(reordered).compute(), predict(X))
    with pytest.raises(svmqp.InputError, match=r"In block .* NaN in row"):
        predict(dd.from_pandas(FRAME.mask(FRAME > 2), npartitions=3)).compute()


def test_dask_rows_may_be_flat_and_a_wrong_width_is_refused_at_once():
    da = pytest.importorskip("dask.array")
    s, rows = svmqp.solve(svmqp.c_svm([0, 2], [-1, 1])), np.array([0, 3, 4, np.nan])
    assert s.decision_function(da.from_array(rows[:3], chunks=2)).compute().tolist() == [-1, 2, 3]
    with pytest.raises(svmqp.InputError, match="block 1 of the rows, X has NaN in row 1"):
        s.predict(da.from_array(rows, chunks=2)).compute()
    with pytest.raises(svmqp.InputError, match="the rows have 2"):
        s.predict(da.from_array(X))


def test_a_fit_on_a_dask_frame_knows_its_columns():
    dd = pytest.importorskip("dask.dataframe")
    frame = dd.from_pandas(FRAME.assign(label=y), npartitions=3)
    s = svmqp.solve(svmqp.c_svm(frame[["a", "b"]], frame["label"]))
    assert s.decision_function(FRAME[["b", "a"]]) == pytest.approx(X @ s.w + s.b)


def test_the_command_scales_a_test_file_as_it_scaled_the_training_file(tmp_path):
    train = write_table(tmp_path / "train.csv", X * 100 + 5000, y)
    test = write_table(tmp_path / "test.csv", X[:30] * 100 + 5000, y[:30])
    found = json.loads(run("solve", train, "--standardize", "--test", test, "--json").stdout)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    wanted = svmqp.solve(svmqp.c_svm(standard, y)).predict(standard[:30])
    assert found["test"]["correct"] == (wanted == 1).sum() > 20
    assert found["test"]["notes"][-1] == "Standardised each feature."


@pytest.mark.parametrize("form", ["dense", "sparse", "large sparse", "Dask"])
def test_scaling_gives_variance_1_and_leaves_a_constant_column_alone(form, monkeypatch):
    rows = np.column_stack([X * [1e-6, 1e6] + [0, 1e9], np.full(60, 0.1)])
    if form == "Dask":
        given = pytest.importorskip("dask.array").from_array(rows, chunks=(7, 3))
    else:
        given = rows if form == "dense" else sparse.csr_array(rows)
    monkeypatch.setattr(scaling, "DENSE_WHEN_CENTRED", 0 if form == "large sparse" else 1000)
    found = Scaling.of(given)
    assert found.scale == pytest.approx([*rows.std(axis=0)[:2], 1])
    assert sparse.issparse(found(given)) == (form == "large sparse") == (found.mean is None)
