"""Files that a fitted model is asked about."""

import numpy as np
import pytest

from fewlabels.errors import InputError
from fewlabels.files.options import Layout
from fewlabels.files.tables import read_for_model


@pytest.fixture
def after(read, saved):
    """Read one cell of the column x for a model that was trained on the given cells."""

    def after(training, cell, kind="number", trained_with=None):
        rows = "".join(f"{value}\ta\n" for value in training)
        habits = read(f"x\tlabel\n{rows}", layout=trained_with).habits
        path = saved(f"x\ty\n{cell}\t1\n", "new.csv")
        return read_for_model(path, Layout(), {"x": kind}, {}, habits=habits)

    return after


def test_a_point_is_in_doubt_after_training_with_decimal_commas(after):
    assert after(["2.5"], "1.234").X["x"][0] == 1.234
    assert after(["2,5"], "1.25").X["x"][0] == 1.25
    for training, layout in [(["2,5"], None), (["1.234"], Layout(decimal=","))]:
        with pytest.raises(InputError, match="--decimal"):
            after(training, "1.234", trained_with=layout)


def test_a_dotted_date_is_in_doubt_after_training_with_the_month_first(after):
    assert after(["2024-01-31"], "01.02.2024", "date").X["x"][0] == np.datetime64("2024-02-01")
    with pytest.raises(InputError, match="--dates"):
        after(["01.02.2024"], "01.02.2024", "date", Layout(day_first=False))


def test_a_change_of_unit_does_not_pass_in_silence(after):
    assert after(["3 kg"], "5 KG").X["x"][0] == 5
    with pytest.raises(InputError, match="'x' is in lb, but was in kg"):
        after(["3 kg"], "5 lb")
    assert "percent signs in training only" in after(["30%"], "40").notes[0]
    assert "percent signs here only" in after(["30"], "40%").notes[0]


def test_a_single_column_of_text_is_not_cut_at_its_punctuation(saved):
    path = saved('text\nLate; again\n"Yes, ""soon"""\nWell, no | maybe\n')
    data = read_for_model(path, Layout(), {"text": "text"}, {})
    assert data.X["text"].tolist() == ["Late; again", 'Yes, "soon"', "Well, no | maybe"]
    assert data.notes == []


def test_texts_are_not_merged_as_categories_are(read):
    data = read("review,label\nNot good at all.,a\nNOT GOOD AT ALL,b\n")
    assert data.X["review"].tolist() == ["Not good at all.", "NOT GOOD AT ALL"]
    assert data.notes == []


def test_a_column_that_the_export_left_empty_is_named(saved):
    data = read_for_model(saved("x,y\n" + ",1\n" * 10), Layout(), {"x": "number"}, {})
    assert data.notes == ["The column 'x' is empty in every row."]
