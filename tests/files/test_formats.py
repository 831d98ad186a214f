from datetime import date
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from fewlabels.errors import InputError
from fewlabels.files.arrays import read_arrays
from fewlabels.files.options import Layout, Roles

FRAME = pd.DataFrame(
    {
        "size": [1.234, None, 3.0],
        "when": [date(2024, 2, 1), date(2024, 1, 2), None],
        "paid": [True, False, True],
        "zip": ["007", "120", "007"],
        "label": [1.0, None, 2.0],
    }
)


def workbook(**sheets):
    book, file = Workbook(), BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def archive(**arrays):
    np.savez(file := BytesIO(), **arrays)
    return file.getvalue()


FORMATS = {
    "data.csv": lambda: FRAME.to_csv(index=False),
    "data.PARQUET": lambda: FRAME.set_axis([5, 3, 9]).to_parquet(),
    "data.jsonl": lambda: FRAME.to_json(orient="records", lines=True, date_format="iso"),
    "data.json": lambda: FRAME.to_json(orient="records", date_format="iso"),
    "data.xlsx": lambda: workbook(
        Notes=[["Read me"]],
        Data=[["Sales"], [], list(FRAME), *FRAME.replace({np.nan: None}).to_numpy().tolist()],
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_table(read, name):
    data = read(FORMATS[name](), name)
    assert list(data.X) == ["size", "when", "paid", "zip"]
    np.testing.assert_array_equal(data.X["size"], [1.234, np.nan, 3])
    assert data.X["when"].tolist() == [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 1, 2), pd.NaT]
    assert data.X["paid"].tolist() == [1, 0, 1]
    assert data.X["zip"].tolist() == ["007", "120", "007"]
    assert data.y.tolist() == (["1.0", None, "2.0"] if name == "data.csv" else ["1", None, "2"])


def test_parquet_keeps_its_categories_and_time_zones(read):
    moment = pd.Timestamp("2024-01-31 01:00", tz="Europe/Berlin")
    frame = pd.DataFrame({"size": pd.Categorical(["1"]), "when": [moment], "label": ["a"]})
    row = read(frame.to_parquet(), "data.parquet").X.iloc[0]
    assert row.tolist() == ["1", pd.Timestamp(2024, 1, 31)]


def test_sheet_option_picks_a_sheet_or_lists_them(read):
    content = workbook(Old=[["x", "label"], [1, "a"], [2, "b"]], New=[["x", "label"], [3, "c"]])
    assert read(content, "data.xlsx", Layout(sheet="New")).y.tolist() == ["c"]
    with pytest.raises(InputError, match="no sheet 'Nwe', only 'Old', 'New'"):
        read(content, "data.xlsx", Layout(sheet="Nwe"))


def test_json_records_may_omit_the_label(read):
    data = read('{"x": 1}\n\n{"label": "闭榜", "x": 2}\n'.encode("utf-8-sig"), "data.jsonl")
    assert data.y.tolist() == [None, "闭榜"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("data.parquet", FRAME.to_parquet()[:-20], "cannot be read as Parquet"),
        ("data.xlsx", "x,label\n1,a\n", "cannot be read as a workbook"),
        ("data.jsonl", '{"x": 1}\n{"x": 2,}\n', "line 2: this is not valid JSON"),
        ("data.jsonl", '{"x": 1}\n2\n', "line 2: a row must be an object"),
    ],
    ids=["truncated", "renamed", "stray comma", "bare value"],
)
def test_a_damaged_file_gets_a_message(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_keras_archive_trains_on_train_and_scores_on_test(saved):
    content = archive(
        x_train=np.zeros((3, 2)), y_train=[[0], [-1], [1]], x_test=np.ones((1, 2)), y_test=[1]
    )
    path = saved(content, "data.npz")
    assert read_arrays(path, Roles()).y.tolist() == [0, -1, 1]
    assert read_arrays(path, Roles(), prefer_test=True).X.tolist() == [[1, 1]]


@pytest.mark.parametrize(("typed", "marker"), [(None, "auto"), ("", None), ("255", 255)])
def test_unlabeled_option_takes_the_type_of_an_archives_labels(saved, typed, marker):
    path = saved(archive(x=np.zeros((2, 2)), y=[0, 255]), "data.npz")
    assert read_arrays(path, Roles(unlabeled=typed)).unlabeled == marker


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (archive(data=np.zeros((2, 2))), "needs an array named x or x_train, but holds 'data'"),
        (archive(x=np.zeros((2, 2)), y=[0, 1, 1]), "one value for each of the 2 rows"),
        (archive(x=np.zeros((2, 2)), y=np.array(["a", None])), "y holds Python objects"),
        (archive(x=np.zeros((2, 2)))[:100], "cannot be read as an npz archive"),
    ],
    ids=["other names", "other lengths", "pickled", "truncated"],
)
def test_an_unusable_archive_gets_a_message(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_arrays(saved(content, "data.npz"), Roles())


def test_json_with_half_an_emoji_and_boolean_labels_is_read(read):
    data = read('{"text": "cut \\ud83d", "label": true}', "data.jsonl")
    assert (data.X["text"][0], data.y[0]) == ("cut ?", "true")
