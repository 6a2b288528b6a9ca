import gzip

import numpy as np
import pandas as pd
import pytest

import svmqp

HEADER = ["größe", "mass", "class"]
ROWS = [[f"{i / 4:.2f}", f"{(i * 7) % 11 - 3.5}", "yes" if i % 3 else "no"] for i in range(14)]
X, LABELS = [[float(c) for c in row[:2]] for row in ROWS], [row[2] for row in ROWS]


def text(rows=(HEADER, *ROWS), separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def loaded(folder, content, name="data.csv", **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return svmqp.load(path, **options)


SAVED_FORMS = {
    "clean": text(),
    "byte-order mark": text().encode("utf-8-sig"),
    "CRLF": text().replace("\n", "\r\n"),
    "UTF-16": text(separator="\t").encode("utf-16"),
    "Windows": text().encode("cp1252"),
    "Chinese": text().replace("größe", "花萼长度").replace("mass", "花瓣宽度").encode("gbk"),
    "decimal commas": text(separator=";").replace(".", ","),
    "quoted decimal commas": text([[f'"{c}"' for c in row] for row in ROWS]).replace(".", ","),
    "aligned": text([[c.rjust(8) for c in row] for row in [HEADER, *ROWS]], ""),
    "spaces and decimal commas": text(separator=" ").replace(".", ","),
    "padded": text(separator=" , "),
    "no header": text(ROWS),
    "numbers as names": text([["0", "1", "class"], *ROWS]),
    "title": "Trial 3, second batch\n\n" + text(),
    "title in a sheet": "Trial 3,,\n,,\n" + text(),
    "empty rows": text().replace("no\n", "no\n\n,,\n"),
    "trailing separators": text().replace("\n", ",\n"),
    "pandas index": pd.DataFrame(ROWS, columns=HEADER).to_csv(),
    "R's row names": text([HEADER, *([str(i), *row] for i, row in enumerate(ROWS))]),
    "label case": text().replace("yes", " YES ", 2),
    "label forms": text().replace("yes", "ｙｅｓ", 1).replace("no", "no.", 1),
    "unicode minus": text().replace("-", "−"),
    "identifier": text(
        [["patient_id", *HEADER], *([str(900 + 3 * i), *r] for i, r in enumerate(ROWS))]
    ),
    "names": text([["who", *HEADER], *([f"p{i}", *r] for i, r in enumerate(ROWS))]),
    "dates": text(
        [["seen", *HEADER], *([f"2020-01-0{i % 3 + 1}", *r] for i, r in enumerate(ROWS))]
    ),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_saved_form_reads_as_the_clean_file(tmp_path, form):
    data = loaded(tmp_path, SAVED_FORMS[form])
    assert data.X.tolist() == X and data.y.tolist() == LABELS
    assert ("Left out" in str(data)) == (
        form in ("pandas index", "R's row names", "identifier", "names", "dates")
    )


def test_packed_files_and_workbooks_read_as_the_clean_file(tmp_path):
    pd.DataFrame(X, columns=HEADER[:2]).assign(y=LABELS).to_excel(tmp_path / "a.xlsx", startrow=2)
    for data in (
        svmqp.load(tmp_path / "a.xlsx"),
        loaded(tmp_path, gzip.compress(text().encode()), "a.gz"),
    ):
        assert data.X.tolist() == X and data.y.tolist() == LABELS and data.features == HEADER[:2]


def test_missing_rows_are_left_out_and_words_become_indicators(tmp_path):
    data = loaded(tmp_path, "a,colour,y\n1,red,0\nNA,red,1\n3,blue,1\n4,,0\n5,Red,1\n")
    assert data.X.tolist() == [[1, 0, 1], [3, 1, 0], [5, 0, 1]]
    assert data.features == ["a", "colour=blue", "colour=red"]
    assert (
        "2 rows with missing values (lines 3, 5)" in data.notes[1] and "indicators" in data.notes[2]
    )


def test_homework_sized_files_keep_their_rows_and_lose_their_row_names(tmp_path):
    rows = "1,A,3,3,1,check,\n2,B,4,3,1,,use C=1\n3,C,1,1,-1,,\n4,D,0,1,-1,,\n"
    data = loaded(tmp_path, "Point,name,x1,x2,y,comment,\n" + rows, label="y")
    assert data.X.tolist() == [[3, 3], [4, 3], [1, 1], [0, 1]] and len(data.notes) == 5


def test_the_label_is_chosen_by_name_or_position(tmp_path):
    for label in ("Y", "1"):
        assert loaded(tmp_path, "y,a\nu,1\nv,2\n", label=label).y.tolist() == ["u", "v"]
    with pytest.raises(svmqp.InputError, match="columns are y, a"):
        loaded(tmp_path, "y,a\nu,1\nv,2\n", label="z")


@pytest.mark.parametrize(
    "content",
    ["+1 1:2 3:4\n-1\n", "# note\n1 0:2 2:4 # row\r\n\r\n-1 \r\n", "1.0\t1:2\t2:0\t3:4e0\n-1"],
)
def test_libsvm_text_needs_no_suffix(tmp_path, content):
    data = loaded(tmp_path, content, "data")
    assert data.X.toarray().tolist() == [[2, 0, 4], [0, 0, 0]] and data.y.tolist() == [1, -1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b,y\n", "no rows"),
        (text().replace("0.75", "oops"), "Line 5, column 'größe': 'oops' is not a number"),
        (text(ROWS).replace("0.00", "oops"), "Line 1, column 'x1': 'oops' is not a number"),
        (text().replace("0.75", "inf"), "Line 5, column 'größe': 'inf' is infinite"),
        (text().replace("0.75,", ""), "Line 5 has 2 fields"),
        (text().replace("0.75,", "1,2,"), "Line 5 has 4 fields"),
        (text().replace("0.00,", "1,2,"), "Line 2 has 4 fields"),
        ('a,y\n"1,234",0\n"2,500",1\n', "decimal comma or a thousands mark"),
        ("1 1:2\n-1 1:x\n", "Line 2"),
        ("1 1:2\n-1 1:inf\n", "Line 2 holds an infinity"),
        ("1 1:2\n-1 1000000000000:1\n", "Line 2 has the index 1,000,000,000,000"),
        (bytes(range(256)), "not a text file"),
    ],
)
def test_a_bad_file_names_its_cause_and_place(tmp_path, content, message):
    with pytest.raises(svmqp.InputError, match=message):
        loaded(tmp_path, content)


def test_a_test_file_follows_the_training_file(tmp_path):
    train = loaded(tmp_path, "a,colour,y\n1,red,u\n3,blue,v\n")
    for content in ("Y,colour,A\nU,RED,7\n", "colour,a\nred,7\n", "7,red,u\n"):
        test = loaded(tmp_path, content, like=train)
        assert test.X.tolist() == [[7, 0, 1]] and (test.y is None or test.y.tolist() == ["u"])
    with pytest.raises(svmqp.InputError, match="lacks the training data's column 'a'"):
        loaded(tmp_path, "colour,y\nred,u\n", like=train)
    train = loaded(tmp_path, "1 0:1 3:1\n-1 1:1\n")
    assert np.array_equal(loaded(tmp_path, "1 1:5\n", like=train).X.toarray(), [[0, 5, 0, 0]])


def test_every_digit_of_a_number_is_kept(tmp_path):
    values = np.random.default_rng(0).normal(size=2000).tolist()
    data = loaded(tmp_path, "a,y\n" + "".join(f"{value!r},1\n" for value in values))
    assert data.X[:, 0].tolist() == values
