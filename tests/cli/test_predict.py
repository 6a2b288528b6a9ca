import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import svmqp
from tests.support import blobs, run, write_table

X, y = blobs(30, 0.8)
TABLE = pd.DataFrame(
    {
        "id": range(30),
        "height": 170 + 10 * X[:, 0],
        "colour": np.resize(["red", "green", "blue"], 30),
        "weight": X[:, 1] / 1000,
        "kind": np.where(y > 0, "Cat", "=Dog"),
    }
)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("train.csv", index=False)


def predicted(*arguments):
    done = run("predict", *arguments, "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "options", [[], ["--kernel", "rbf", "--standardize"], ["--model", "svr", "--label", "height"]]
)
def test_a_saved_model_writes_the_predictions_that_the_fit_did(options, tmp_path):
    assert (
        run("solve", "train.csv", *options, "--save", "m", "--predictions", "first.csv").exit_code
        == 0
    )
    assert (
        "Its fit was certified"
        in run("predict", "m", "train.csv", "--predictions", "second.csv").stdout
    )
    assert (tmp_path / "first.csv").read_text() == (tmp_path / "second.csv").read_text()


def test_new_rows_are_read_and_scaled_as_the_training_file_was():
    run("solve", "train.csv", "--kernel", "rbf", "--standardize", "--save", "m")
    whole = predicted("m", "train.csv")
    some = TABLE[TABLE.colour == "red"][["weight", "kind", "colour", "height"]].rename(
        columns=str.upper
    )
    some.assign(KIND=some.KIND.str.lower(), COLOUR="RED").to_csv("test.csv", sep=";", index=False)
    some.drop(columns="KIND").to_csv("unlabelled.csv", index=False)
    found, unlabelled = predicted("m", "test.csv"), predicted("m", "unlabelled.csv")
    assert found["predictions"] == unlabelled["predictions"] == whole["predictions"][::3]
    assert found["test"]["accuracy"] == np.mean(found["predictions"] == some.KIND)
    assert "accuracy" not in unlabelled["test"] and found["certificate"]["ok"]
    assert "first 20" in run("predict", "m", "train.csv").stdout


def test_a_row_without_a_label_is_predicted_but_not_scored():
    run("solve", "train.csv", "--save", "m")
    TABLE.assign(kind=TABLE.kind.where(TABLE.id % 7 > 0)).to_csv("gaps.csv", index=False)
    found = predicted("m", "gaps.csv")
    assert found["predictions"] == predicted("m", "train.csv")["predictions"]
    assert found["test"]["rows"] == 25


def test_a_libsvm_file_may_lack_features_or_have_more(tmp_path):
    dump_svmlight_file(X, y, "train.txt", zero_based=False)
    run("solve", "train.txt", "--save", "m")
    (tmp_path / "test.txt").write_text("1 1:5\n-1 2:-5 9:1\n")
    assert predicted("m", "test.txt")["predictions"] == [1, -1]


def test_a_model_from_python_reads_columns_by_name_or_by_position(tmp_path):
    named, bare = (
        svmqp.solve(svmqp.c_svm(rows, y)) for rows in (pd.DataFrame(X, columns=["a", "b"]), X)
    )
    write_table(tmp_path / "t.csv", X[:, ::-1], y, ["b", "a", "truth"])
    found = predicted(svmqp.save(named, "named"), "t.csv", "--label", "truth")
    assert found["predictions"] == named.predict(X).tolist() and found["test"]["accuracy"] > 0.7
    assert (
        predicted(svmqp.save(bare, "bare"), "t.csv")["predictions"]
        == bare.predict(X[:, ::-1]).tolist()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "train.csv", "m"], "train.csv is damaged, or is not a model"),
        (["predict", "absent", "train.csv"], "no file absent"),
        (["predict", "m", "short.csv"], "lacks the training data's column 'weight'"),
        (["predict", "m", "iris"], "not the model's"),
        (["predict", "m", "train.csv", "--predictions", "m"], "would overwrite an input"),
        (["solve", "train.csv", "--save", "train.csv"], "would overwrite an input"),
        (["solve", "train.csv", "--save", "a", "--predictions", "./a"], "the same file"),
        (["solve", "train.csv", "--save", "absent/m"], "folder that exists"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(arguments, message, tmp_path):
    run("solve", "train.csv", "--save", "m")
    TABLE.drop(columns="weight").to_csv("short.csv", index=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run(*arguments)
    assert done.exit_code == 2 and message in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
