"""Tables with two readings, the options that settle them, and look-alikes that have only one."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import svmqp
from tests.support import DATA, needs_reference, run

A = [1.5, 0.25, 3.75, 2.5, 0.5, 4.25, 1.75, 3.5, 2.25, 0.75, 4.5, 1.25]
Y = [0, 1] * 6
SCATTERED = [53, 11, 78, 24, 96, 37, 62, 15, 89, 41, 70, 28]
CASES = DATA.parent / "cases" / "files"


def table(header=True, separator=",", **columns):
    return pd.DataFrame(columns).to_csv(index=False, header=header, sep=separator)


@pytest.fixture
def load(tmp_path):
    def loaded(content, **options):
        (path := tmp_path / "data.csv").write_text(content, "utf-8")
        return svmqp.load(path, **options)

    return loaded


TWO_READINGS = {
    "label first": (table(Target=Y, a=A, b=Y[::-1]), "'Target'.*--label", {"label": 1}, ["a", "b"]),
    "serial numbers": (
        table(False, s=[1000 * n + 7 for n in SCATTERED], a=A, y=Y),
        "--drop x1 or --numeric x1",
        {"drop": 1},
        ["x2"],
    ),
    "counting from 101": (
        table(patient=range(101, 113), a=A, y=Y),
        "--numeric patient",
        {"numeric": "patient"},
        ["patient", "a"],
    ),
    "case numbers": (table(a=A, case_no=SCATTERED, y=Y), "--drop case_no", {"drop": "2"}, ["a"]),
    "words among numbers": (
        table(doors=["2", "4", "more"] * 4, y=Y),
        "Line 4.*--drop doors or --categorical doors",
        {"categorical": "DOORS"},
        ["doors=2", "doors=4", "doors=more"],
    ),
    "alleles": (
        table(g=["Bb", "bb"] * 6, y=Y),
        "--categorical g",
        {"categorical": ["g"]},
        ["g=Bb", "g=bb"],
    ),
    "a continent": (
        table(where=["NA", "SA"] * 6, y=Y),
        "'where', NA",
        {"categorical": 1},
        ["where=NA", "where=SA"],
    ),
    "many words": (
        table(tag=[f"t{n % 24}" for n in range(36)], a=A * 3, y=Y * 3),
        "--drop tag",
        {"drop": "tag"},
        ["a"],
    ),
    "units": (table(m=[f"{a} kg" for a in A], a=A, y=Y), "'1.5 kg'.*--drop m", {"drop": 1}, ["a"]),
    "brackets": (table(m=["(2.5)", "(1)", "3"] * 4, a=A, y=Y), "not a number", {"drop": 1}, ["a"]),
    "a lost class": (
        table(a=A, b=[1, 2, None] * 4, y=[0, 1, 2] * 4),
        "class 2.*'b'.*--drop",
        {"drop": "b"},
        ["a"],
    ),
    "versions": (table(a=A, v=["2.1", "2.10"] * 6), "2.1 and 2.10", {"categorical": "v"}, ["a"]),
}


@pytest.mark.parametrize("name", TWO_READINGS)
def test_two_readings_stop_and_an_option_settles_them(load, name):
    content, message, options, features = TWO_READINGS[name]
    with pytest.raises(svmqp.InputError, match=message):
        load(content)
    data = load(content, **options)
    assert data.features == features and len(data.y) == len(data.X) >= 12 and len({*data.y}) > 1
    again = load(content, like=data)
    assert np.array_equal(again.X, data.X) and np.array_equal(again.y, data.y)


ONE_READING = {
    "row numbers": (table(nr=range(1, 13), a=A, y=Y), ["a"]),
    "the only feature counts up": (table(t=range(1, 13), y=Y), ["t"]),
    "years": (table(year=range(2001, 2013), a=A, y=Y), ["year", "a"]),
    "a gas": (table(NO=SCATTERED, a=A, y=Y), ["NO", "a"]),
    "salaries": (table(pay=[1000 * n for n in SCATTERED], a=A, y=Y), ["pay", "a"]),
    "coordinates": (table(x=A, y=A[::-1], side=Y), ["x", "y"]),
    "ratios": (table(r=["1:10", "1:20"] * 6, y=Y), ["r=1:10", "r=1:20"]),
    "no months": (table(m=["Mark 1", "Junior 2"] * 6, y=Y), ["m=Junior 2", "m=Mark 1"]),
    "a spreadsheet's days": (table(date=[44_000 + n for n in SCATTERED], a=A, y=Y), ["a"]),
    "times": (table(at=["9:30", "14:05"] * 6, a=A, y=Y), ["a"]),
    "totals": (table(a=A, b=SCATTERED, y=Y) + f"{sum(A)},{sum(SCATTERED)},6\n", ["a", "b"]),
    "named totals": (table(n=range(1, 13), a=A, y=Y) + f"Total,{sum(A)},1\n", ["a"]),
    "labels twice": (table(a=A, y=Y, z=Y).replace("z", "y"), ["a"]),
    "NumPy's header": ("# " + table(True, " ", a=A, b=SCATTERED, y=Y), ["a", "b"]),
}


@pytest.mark.parametrize("name", ONE_READING)
def test_one_reading_needs_no_option(load, name):
    content, features = ONE_READING[name]
    data = load(content)
    assert data.features == features and data.y.tolist() == Y


def test_a_small_table_keeps_a_last_row_that_adds_up_by_chance(load):
    assert len(load("1,1,1\n2,2,-1\n0,0,1\n3,3,1\n").y) == 4


def test_a_small_table_loses_its_counter_only_under_a_counters_name(load):
    rows = "1,3,1\n2,3,1\n3,1,-1\n4,0,-1\n"
    assert load("i,a,y\n" + rows).features == ["a"]
    assert "'t' counts up" in load("t,a,y\n" + rows).notes[0]


def test_a_short_test_file_may_lack_the_labels_or_the_identifier(load):
    train = load(table(id=SCATTERED, a=A, b=A, y=Y))
    with pytest.raises(svmqp.InputError, match="labels, or else column 'id'"):
        load("7,8,1\n", like=train)
    assert load("7,8,1\n", like=train, label=3).X.tolist() == [[7, 8]]
    assert load("7,8,1\n", like=train, label=False).X.tolist() == [[8, 1]]
    assert load("7,8\n", like=train).X.tolist() == [[7, 8]]
    with pytest.raises(svmqp.InputError, match="'a' is a feature"):
        load("7,8\n", like=train, label=1)


def test_a_first_row_is_a_header_only_if_its_numbers_are_unlike_the_rest(load):
    rows = table(False, kind=["p", "q"] * 6, a=A, b=A[::-1])
    assert load("type,550,600\n" + rows, label=1).features == ["550", "600"]
    assert load("rare,2.5,3\n" + rows, label=1).y[0] == "rare"


def test_the_word_for_missing_numbers_is_missing_among_words_too(load):
    data = load(table(a=["NA", *A[1:]], sex=["NA", "m", "f"] * 4, y=Y))
    assert data.features == ["a", "sex=f", "sex=m"] and len(data.y) == 8


@pytest.mark.parametrize(
    ("income", "rate", "value"),
    [("1,400", "2.5", 1400), ("1.400", "2,5", 1400), ("1,400", "2,5", 1.4), ("1.400", "2", 1.4)],
)
def test_the_other_numbers_say_which_mark_is_decimal(load, income, rate, value):
    assert load(f"income;rate;y\n{income};{rate};0\n500;{rate};1\n").X[0, 0] == value


def test_a_test_file_may_write_the_same_things_otherwise(load):
    train = load("a,y\n1.1%,1\n2%,x\n3%,z\n")
    test = load("a,y\n0.011,1\n", like=train)
    assert test.X[0, 0] == train.X[0, 0] == 0.011 and test.y.tolist() == ["1"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": "c"}, "--drop c names no column"),
        ({"numeric": 4}, "--numeric 4 names no column"),
        ({"drop": "a", "categorical": 1}, "in both --drop and --categorical"),
        ({"drop": "y", "label": "y"}, "in both --label and --drop"),
        ({"drop": "a,b"}, "No column is left"),
        ({"encoding": "morse"}, "no encoding 'morse'"),
    ],
)
def test_a_wrong_option_is_named(load, options, message):
    with pytest.raises(svmqp.InputError, match=message):
        load(table(a=A, b=SCATTERED, y=Y), **options)


WORDS = st.text(st.characters(categories=["L", "N", "S"], exclude_characters="|"), min_size=1)


@given(st.lists(WORDS | st.sampled_from(["NA", "1.10", "007", "TRUE"]), min_size=2, unique=True))
def test_a_categorical_column_keeps_any_text_as_typed(tmp_path_factory, words):
    path = tmp_path_factory.mktemp("words") / "data.csv"
    path.write_text(table(a=np.arange(len(words)) + 0.5, y=words), "utf-8")
    data = svmqp.load(path, categorical="y")
    assert data.y.tolist() == words and not data.notes


def test_every_report_names_the_columns(tmp_path):
    (path := tmp_path / "t.csv").write_text(table(id=SCATTERED, a=A, b=A[::-1], c=A, sick=Y))
    options = ["check", path, "--drop", "c", "--html", tmp_path / "r.html"]
    assert "labels are column 'sick'. The features come from 'a', 'b'." in " ".join(
        run(*options).stdout.split()
    )
    assert "The labels are column &#x27;sick" in (tmp_path / "r.html").read_text("utf-8")
    found = json.loads(run(*options, "--json").stdout)
    assert (found["label"], found["columns"]) == ("sick", ["a", "b"])


@pytest.mark.parametrize(("last", "model"), [(A, "c_svm"), ([1] * 12, "c_svm"), ("u", "svr")])
def test_an_error_about_the_labels_names_their_column(tmp_path, last, model):
    (path := tmp_path / "t.csv").write_text(table(kind=Y, size=last))
    done = run("check", path, "--model", model)
    assert done.exit_code == 2 and "'size'" in done.stderr and "--label" in done.stderr


@needs_reference
def test_the_reference_files_read_as_expected():
    for name, wanted in json.loads((CASES / "expected.json").read_text("utf-8")).items():
        if "message" in wanted:
            with pytest.raises(svmqp.InputError) as refusal:
                svmqp.load(CASES / name)
            assert all(word in str(refusal.value) for word in wanted["message"]), name
            wanted = wanted["then"]
        data = svmqp.load(CASES / name, **wanted.get("options", {}))
        labels = np.unique(data.y).tolist()
        found = {"labels": labels, "classes": len(labels), "largest": data.X.max()}
        found |= dict(zip(["rows", "features"], data.X.shape))
        assert all(found[key] == wanted[key] for key in found.keys() & wanted.keys()), name


@needs_reference
def test_real_course_files_keep_their_features():
    melons, points = svmqp.load(DATA / "watermelon.csv"), svmqp.load(DATA / "ex6data1.mat")
    assert melons.features == ["密度", "含糖率"] and svmqp.load(DATA / "glass.data").X.shape[1] == 9
    assert svmqp.check(svmqp.c_svm(points.X, points.y)).p == pytest.approx(7.731465, abs=1e-6)
