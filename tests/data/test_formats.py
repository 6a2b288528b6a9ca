"""Files that are not delimited text, and the encodings of those that are."""

import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io, sparse

import svmqp
from svmqp.data.text import read_text
from tests.support import blobs, run

X, y = blobs(20, 1, 3)
ARFF = """% a note, with a comma
@RELATION days
@attribute 'wind speed'\tinteger
@attribute seen date "yyyy-MM-dd"
@attribute sky {1, 'light rain'}
@attribute class {+1,-1}
@data
2.5,2020-01-01,1,+1
% another
?,2020-01-02,1,+1
{0 3, 1 2020-01-03, 2 'light rain', 3 -1}
"""


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=12))
def test_valid_utf_8_is_read_as_utf_8(tmp_path_factory, word):
    path = tmp_path_factory.mktemp("text") / "a"
    for content in (f"1,{word}\n2,a\n", "1,a\n" * 60_000 + f"2,{word}é\n"):
        path.write_text(content, "utf-8")
        assert read_text(path, "")[0] == content


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_few_words_among_many_numbers_show_the_encoding(tmp_path, encoding):
    rows = "".join(f"{a:.3f},{b:.3f},{'良性' if c > 0 else '恶性'}\n" for a, b, c in X)
    (path := tmp_path / "a.csv").write_text("x,z,class\n" + rows, encoding)
    assert {*svmqp.load(path).y} == {"良性", "恶性"}


def test_another_encoding_is_named_or_given(tmp_path):
    (path := tmp_path / "a.csv").write_text("größe,y\n1,café\n2,thé\n", "cp1252")
    assert "cp1252" in svmqp.load(path).notes[0]
    path.write_text("x,y\n1,да\n2,нет\n", "cp1251")
    assert svmqp.load(path, encoding="cp1251").y.tolist() == ["да", "нет"]
    with pytest.raises(svmqp.InputError, match=r"in utf-8 \(line 2"):
        svmqp.load(path, encoding="utf-8")


def test_arff_keeps_its_types_and_lines(tmp_path):
    (path := tmp_path / "days").write_text(ARFF)
    data = svmqp.load(path)
    assert data.features == ["wind speed", "sky=1", "sky=light rain"] and data.y.tolist() == [1, -1]
    assert data.X.tolist() == [[2.5, 1, 0], [3, 0, 1]] and data.lines.tolist() == [8, 11]
    path.write_text(ARFF.replace("01,1,", "01,fog,"))
    with pytest.raises(svmqp.InputError, match=r"fog.*line 8"):
        svmqp.load(path)


def saved(folder, suffix, arrays):
    path = folder / f"data.{suffix}"
    io.savemat(path, arrays) if suffix == "mat" else np.savez(path, **arrays)
    return path


@pytest.mark.parametrize("suffix", ["mat", "npz"])
@pytest.mark.parametrize(
    "arrays",
    [
        {"b": y[:, None], "a": X, "C": 1.0},
        {"inputs": X.T, "truth": y},
        {"Xval": -X, "yval": -y, "X": X, "y": y},
        {"X": -X, "Xval": X, "yval": y},
        {"both": np.column_stack([X, y])},
    ],
)
def test_arrays_are_told_apart_by_their_shapes(tmp_path, suffix, arrays):
    data = svmqp.load(path := saved(tmp_path, suffix, arrays))
    assert np.array_equal(data.X, X) and np.array_equal(data.y, y)
    assert np.array_equal(svmqp.load(path, like=data).X, X)


def test_matlab_has_sparse_matrices_and_cells_of_words(tmp_path):
    words = np.where(y > 0, "yes", "no").astype(object)
    data = svmqp.load(saved(tmp_path, "mat", {"m": sparse.csc_array(X), "kind": words}))
    assert np.array_equal(data.X.toarray(), X) and data.y.tolist() == words.tolist()


def test_a_lone_X_has_no_labels(tmp_path):
    data = svmqp.load(saved(tmp_path, "mat", {"X": X}))
    assert data.y is None and np.array_equal(data.X, X)


def test_two_pairs_of_arrays_need_an_option(tmp_path):
    path = saved(tmp_path, "npz", {"a": X, "b": y, "c": X[:8], "d": y[:8]})
    with pytest.raises(svmqp.InputError, match=r"a \(20 × 3\).*--label"):
        svmqp.load(path)
    assert len(svmqp.load(path, "d").X) == 8 and len(svmqp.load(path, drop="c,d").X) == 20


def test_no_pickle_is_opened(tmp_path):
    with pytest.raises(svmqp.InputError, match="cannot be read"):
        svmqp.load(saved(tmp_path, "npz", {"X": X, "y": y.astype(object)}))


@pytest.mark.parametrize("suffix", ["mat", "npz", "xlsx", "parquet"])
@pytest.mark.parametrize("content", [b"", b"a,y\n1,2\n" * 40, b"\xd0\xcf\x11\xe0" + bytes(600)])
def test_a_damaged_file_gets_a_message(tmp_path, suffix, content):
    (path := tmp_path / f"data.{suffix}").write_bytes(content)
    with pytest.raises(svmqp.InputError, match="cannot be read"):
        svmqp.load(path)


def test_a_hidden_sheet_is_passed_over_and_a_broken_one_refused(tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, 2), (hidden := book.create_sheet(), 9)):
        for row in range(rows):
            sheet.append([row + 0.5, row % 2])
    hidden.sheet_state = "hidden"
    book.save(path := tmp_path / "a.xlsx")
    assert len(svmqp.load(path).y) == 2
    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as broken:
        for name in whole.namelist():
            broken.writestr(name, whole.read(name)[: -30 if "sheet1" in name else None])
    with pytest.raises(svmqp.InputError, match="workbook cannot be read"):
        svmqp.load(tmp_path / "b.xlsx")


def test_a_precomputed_kernel_is_read_in_the_order_of_its_numbers(tmp_path):
    (train := tmp_path / "train").write_text("-1 0:2 1:-1 2:1\n+1 0:1 1:1 2:-1\n")
    (test := tmp_path / "test").write_text("+1 0:? 1:3 2:-3\n")
    data = svmqp.load(train)
    assert data.X.tolist() == [[1, -1], [-1, 1]] and data.lines.tolist() == [2, 1]
    found = json.loads(run("solve", train, "--test", test, "--json").stdout)
    assert found["p"] == pytest.approx(0.5) and found["test"]["accuracy"] == 1
    train.write_text("-1 0:2 1:5 2:1\n+1 0:1 1:1 2:-1\n")
    assert svmqp.load(train).X.shape == (2, 3)  # no Gram matrix, so indices from 0


def test_a_partition_is_not_taken_for_the_labels(tmp_path):
    frame = pd.DataFrame({"a": X[:, 0], "year": [2020, 2021] * 10, "sick": y})
    frame.to_parquet(tmp_path / "folder", partition_cols=["year"])
    data = svmqp.load(tmp_path / "folder")
    assert data.label == "sick" and data.features == ["a", "year"]
    assert sorted(data.X[:, 1].compute()) == sorted(frame.year)
    assert svmqp.load(tmp_path / "folder", drop="year").features == ["a"]
