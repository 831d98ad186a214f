import pytest

from fewlabels.errors import InputError
from fewlabels.files.options import Layout

CLEAN = "size,city,label\n1.5,Köln,spam\n20,Zürich,\n-3,Köln,ham\n"

SAVED_OTHERWISE = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "space after separator": CLEAN.replace(",", ", ").replace("Köln", '"Köln"'),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "title": "Sales, north,\n,,\n" + CLEAN,
    "export details": "# Source: shop\nsep=,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("spam\n", "spam\n\n  \n") + ",,\n,,\n",
    "separator ends each line": CLEAN.replace("\n", ",\n"),
    "empty label has no separator": CLEAN.replace("Zürich,", "Zürich"),
    "totals": CLEAN.replace("size,city", "city,size").splitlines()[0]
    + "\nKöln,1.5,spam\nZürich,20,\nKöln,-3,ham\nTotal,18.5,\n",
    "two files joined": CLEAN.replace("spam\n", "spam\nsize,city,label\n"),
    "spaces and capitals in the header": CLEAN.replace("size,city,label", "size ,city , Label"),
    "pandas index": ",size,city,label\n0,1.5,Köln,spam\n1,20,Zürich,\n2,-3,Köln,ham\n",
    "note beside the table": CLEAN.replace("\n", ",\n").replace("spam,", "spam,not sure"),
}


@pytest.mark.parametrize("content", SAVED_OTHERWISE.values(), ids=SAVED_OTHERWISE)
def test_a_file_saved_another_way_gives_the_same_table(read, content):
    data = read(content)
    assert data.X.to_dict("list") == {"size": [1.5, 20, -3], "city": ["Köln", "Zürich", "Köln"]}
    assert data.y.tolist() == ["spam", None, "ham"]


def test_a_guessed_encoding_is_named_and_can_be_overruled(read):
    content = CLEAN.encode("cp1252")
    assert "Guessed the encoding" in read(content).notes[0]
    data = read(content, layout=Layout(encoding="cp1252"))
    assert data.X["city"].tolist() == ["Köln", "Zürich", "Köln"]
    assert data.notes == []


def test_a_message_counts_lines_past_titles_gaps_and_line_breaks_in_cells(read):
    content = 'Title\nx,note,label\n1,"two\nlines",a\n\n' + "2,,b\n" * 8 + "3 or so,,\n"
    with pytest.raises(InputError, match="line 14, column 'x': '3 or so' is not a number"):
        read(content)


def test_a_cell_may_hold_a_long_document(read):
    document = "word\n" * 40_000 + "end"
    assert read(f'text,label\n"{document}",a\nb,\n').X["text"].tolist() == [document, "b"]


def test_a_last_row_of_the_category_total_is_kept(read):
    assert read("kind,x,label\ntotal,1,a\npart,2,b\ntotal,3,\n").X["x"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x,label\n", "no rows of data"),
        ("x,x,label\n1,2,a\n", "more than one column named 'x'"),
        ("text,label\nhello,a\nhi, you,b\n", "line 3: there are 3 cells but 2 column names"),
        ('text,label\nhello,a\n"unclosed,b\nmore,a\n', "line 3: a cell opens with a quotation"),
        ("label\na\nb\n", "no column to learn from"),
        ("x,lable\n1,a\n", "no column 'label' for --label. Did you mean 'lable'?"),
        ("1,2\n3,4\n", "no column 'label' for --label. Its columns are '1', '2'"),
    ],
)
def test_a_broken_file_gets_a_message_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_an_accent_late_in_a_long_file_is_not_garbled(read):
    assert read("x,label\n" + "1,a\n" * 60_000 + "2,é\n").y[-1] == "é"


def test_a_code_fence_is_not_a_row(read):
    assert read("```csv\nx,label\n1,a\n2,b\n```\n").X["x"].tolist() == [1, 2]


def test_quotation_marks_in_an_unquoted_tsv_file_swallow_no_rows(read):
    data = read('text\tlabel\n"So it begins\ta\nand so it ends"\tb\n', "data.tsv")
    assert data.X["text"].tolist() == ['"So it begins', 'and so it ends"']


def test_the_end_of_an_unquoted_text_does_not_become_a_label(read):
    with pytest.raises(InputError, match="line 3: there are 3 cells"):
        read("text,label\nNo thanks,a\nYes, please,\n")


def test_a_title_with_more_commas_than_the_table_is_skipped(read):
    assert read("Survey, May 5, 2024\nx,label\n1,a\n2,b\n").X["x"].tolist() == [1, 2]
