import numpy as np
import pytest

from fewlabels.errors import InputError
from fewlabels.files.options import Layout
from fewlabels.files.tables import read_for_model


def table(*cells, separator="\t"):
    return f"x{separator}label\n" + "".join(f"{cell}{separator}a\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1\N{NO-BREAK SPACE}234,5", "0,125"], [1234.5, 0.125]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["(12.5)", "3-", "\N{MINUS SIGN}4", "+1e3"], [-12.5, -3, -4, 1000]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["12 kg", "3.5kg"], [12, 3.5]),
        (["40%", "2.5 %"], [0.4, 0.025]),
        (["TRUE", "false"], [1, 0]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["7", "", "n/a", "?", "#DIV/0!", "NaN"], [7, *[np.nan] * 5]),
    ],
)
def test_numbers_are_read_as_people_write_them(read, cells, numbers):
    np.testing.assert_allclose(read(table(*cells)).X["x"], numbers)


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_a_mark_that_may_separate_thousands_is_not_guessed(read, cell, point, comma):
    content = table("5", cell, separator=";")
    with pytest.raises(InputError, match=f"line 3, column 'x': '{cell}' .* --decimal"):
        read(content)
    assert read(content, layout=Layout(decimal=".")).X["x"][1] == point
    assert read(content, layout=Layout(decimal=",")).X["x"][1] == comma


def test_another_column_settles_the_decimal_mark(read):
    assert read("x\ty\tlabel\n1.234\t2,5 €\ta\n").X.iloc[0].tolist() == [1234, 2.5]


@pytest.mark.parametrize("odd", ["5k", "about 3", "2,5", "inf", "12%", "٣"])
def test_one_odd_cell_does_not_turn_numbers_into_categories(read, odd):
    with pytest.raises(InputError, match=f"line 11, column 'x': '{odd}'"):
        read(table(*["1.5"] * 9, odd))


def test_categories_option_lets_numbers_and_words_mix(read):
    data = read(table(*"012012012", "3+"), categories=["x"])
    assert data.X["x"].tolist() == [*"012012012", "3+"]


@pytest.mark.parametrize(
    "cells", [["007", "120"], ["None", "NA", "some"], ["a", "A"], ["1.2.10", "1.3.11"], ["?", "-"]]
)
def test_codes_and_words_stay_as_typed(read, cells):
    assert read(table(*cells)).X["x"].tolist() == cells


def test_spellings_of_a_category_are_merged_and_reported(read):
    data = read(table("Paris", "PARIS ", "Paris", "Rome"))
    assert data.X["x"].tolist() == ["Paris", "Paris", "Paris", "Rome"]
    assert data.notes == ["In the column 'x', merged 'PARIS ' into 'Paris'."]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-01"),
        ("2024/1/31", "2024/2/1"),
        ("31/01/2024", "01/02/2024"),
        ("1/31/24", "2/1/24"),
        ("31.01.2024", "01.02.2024"),
        ("01.31.2024", "02.01.2024"),
        ("31 Jan 2024", "February 1, 2024"),
        ("1/31/2024 12:00 AM", "2/1/2024 00:00:00"),
        ("2024-01-31T01:00:00+01:00", "2024-02-01T00:00:00Z"),
    ],
)
def test_dates_are_read_as_people_write_them(read, cells):
    dates = read(table(*cells, "")).X["x"].to_numpy()
    np.testing.assert_array_equal(dates, np.array(["2024-01-31", "2024-02-01", "NaT"], "M8[us]"))


def test_a_date_that_may_have_day_or_month_first_is_not_guessed(read):
    content = table("01/01/2024", "01/02/2024")
    with pytest.raises(InputError, match=r"line 3, column 'x': '01/02/2024' .* --dates"):
        read(content)
    assert read(content, layout=Layout(day_first=True)).X["x"][1].month == 2
    assert read(content, layout=Layout(day_first=False)).X["x"][1].month == 1


def test_an_impossible_date_is_named(read):
    with pytest.raises(InputError, match="line 11, column 'x': '2024-02-30' is not a date"):
        read(table(*["2024-01-31"] * 9, "2024-02-30"))


def test_prediction_types_columns_as_training_did(saved):
    path = saved("Zip,size,when,city,extra\n1200,007,,PARIS,?\n1200.0,8,,Oslo,?\n")
    kinds = {"size": "number", "zip": "category", "when": "date", "city": "category"}
    data = read_for_model(path, Layout(), kinds, {"zip": ["0100", "1200"], "city": ["Paris"]})
    assert data.X["zip"].tolist() == ["1200", "1200"]
    assert data.X["size"].tolist() == [7, 8]
    assert data.X["when"].dtype.kind == "M"
    assert data.X["city"].tolist() == ["Paris", "Oslo"]
    assert data.notes == ["The model does not know the value of 'city' in 1 of 2 rows: 'Oslo'."]


def test_only_a_serial_number_passes_where_training_had_dates(saved):
    data = read_for_model(saved("when\n45417\n"), Layout(), {"when": "date"}, {})
    assert data.X["when"][0] == np.datetime64("2024-05-05")
    with pytest.raises(InputError, match="line 2, column 'when': '2024' is not a date"):
        read_for_model(saved("when\n2024\n"), Layout(), {"when": "date"}, {})


def test_ignore_and_columns_choose_the_features(read):
    content = 'a,b,"c,d",label\n1,2,3,x\n'
    assert list(read(content, ignore=["a,B"]).X) == ["c,d"]
    assert list(read(content, columns=["c,d", "a"]).X) == ["c,d", "a"]
    with pytest.raises(InputError, match="only one role"):
        read(content, columns=["a,label"])


def test_rows_without_a_group_do_not_form_one(read):
    data = read("x,who,label\n1,ann,a\n2,,b\n3,ann ,\n4,,\n", group="who")
    assert list(data.X) == ["x"]
    assert data.groups[0] == data.groups[2]
    assert len(set(data.groups)) == 3


def test_a_spreadsheets_serial_numbers_are_dates_where_the_name_says_so(read):
    data = read("order_date,updates,label\n45326,45326,a\n45327.5,45327,b\n")
    assert data.X["order_date"].astype(str).tolist() == [
        "2024-02-04 00:00:00",
        "2024-02-05 12:00:00",
    ]
    assert data.X["updates"].tolist() == [45326, 45327]
