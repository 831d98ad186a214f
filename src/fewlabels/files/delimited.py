"""CSV and its relatives, with every cell as text."""

import csv
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from fewlabels.errors import InputError
from fewlabels.files import grid
from fewlabels.files.decoding import read_text
from fewlabels.files.table import Column, Table

_SEPARATORS = "\t;|,"  # In a tie the comma loses, since it also stands in numbers and prose.
_NO_SEPARATOR = "\x1f"
_FENCE = "```"  # around a table copied from Markdown
_HEAD_CHARACTERS = 2**20

Head = list[tuple[list[str], int]]


def read_delimited(path: Path, expected: Collection[str], encoding: str | None) -> Table:
    text, notes = read_text(path, encoding)
    if not text.strip():
        raise InputError(f"{path} is empty.")
    csv.field_size_limit(2**31 - 1)  # A cell may hold a whole document.
    heads = {separator: _head(text, separator) for separator in _SEPARATORS}
    separator = max(heads, key=lambda mark: _fit_of([row for row, _ in heads[mark]], expected))
    if _has_one_column(heads, expected):
        separator = _NO_SEPARATOR
        heads[separator] = _head(text, separator)
    head, ends = zip(*heads[separator], strict=True)
    at = grid.find_header(head, expected)
    notes += grid.title_notes(head[:at], "line", ends[at])

    *top, body = f"{text}\n".split("\n", ends[at])
    body = body.rstrip("\n")
    if text.startswith(_FENCE):
        body = body.removesuffix(f"\n{_FENCE}")
    spaced = top[-1].count(separator) == top[-1].count(f"{separator} ") > 0
    width, first_line = len(head[at]), ends[at] + 1
    columns = None if spaced else _split_regular(body, separator, width)
    if columns is None and separator == "\t":
        # Many TSV files quote nothing. There a text's own quotation mark would swallow rows.
        columns = _split_regular(body, separator, width, quote=False)
    if columns is not None:
        lines = first_line + np.arange(len(columns[0]))
    else:
        records = _records(path, body, separator, spaced, first_line)
        columns, lines = _split_irregular(path, records, width, notes)
    return Table(path, grid.named_columns(path, head[at], columns), lines, "line", separator, notes)


def _head(text: str, separator: str) -> Head:
    """The first rows, each with the line on which it ends."""
    source = StringIO(text[:_HEAD_CHARACTERS])
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    return [(row, reader.line_num) for row in islice(filter(None, reader), grid.HEAD_ROWS)]


def _fit_of(head: list[list[str]], expected: Collection[str]) -> tuple[int, int, bool]:
    """How well a separator fits: it reveals the expected names, and gives rows of one width."""
    widths = Counter(len(row) for row in head if len(row) > 1)
    names = max(grid.count_expected(row, expected) for row in head)
    return names, max(widths.values(), default=0), bool(widths)


def _has_one_column(heads: dict[str, Head], expected: Collection[str]) -> bool:
    """Whether an expected name stands alone on its line. Commas below it are then prose."""
    rows = (row for head in heads.values() for row, _ in head)
    return {len(row) for row in rows if grid.count_expected(row, expected)} == {1}


def _split_regular(
    body: str, separator: str, width: int, quote: str | bool = '"'
) -> list[Column] | None:
    """The fast way, for one full row on every line. `None` for any other file."""
    names = [str(position) for position in range(width)]
    with suppress(pa.ArrowInvalid):
        cells = arrow_csv.read_csv(
            pa.py_buffer(f"{body}\n".encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=2**24),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char=quote,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        if cells.num_rows == body.count("\n") + 1:
            return cells.columns
    return None


def _records(
    path: Path, body: str, separator: str, spaced: bool, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it starts."""
    reader = csv.reader(StringIO(body), delimiter=separator, skipinitialspace=spaced, strict=True)
    line = first_line
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a cell opens with a quotation mark but does not end with one. "
            'Close it, and write "" for a quotation mark inside a cell.'
        ) from error


def _split_irregular(
    path: Path, records: Iterator[tuple[int, list[str]]], width: int, notes: list[str]
) -> tuple[list[Column], np.ndarray]:
    cells: list[str] = []
    lines, short_lines = [], []
    for line, row in records:
        # An unlabeled row ends in an empty cell, so "Yes, please," has no surplus that is filled.
        cut_at_comma = len(row) > width and row[width - 1].startswith(" ")
        if cut_at_comma or any(map(str.strip, row[width:])):
            raise InputError(
                f"{path}, line {line}: there are {len(row)} cells but {width} column names. "
                "Put quotation marks around a cell that holds the separator."
            )
        if len(row) < width:
            short_lines.append(line)
        cells += row[:width] + [""] * (width - len(row))
        lines.append(line)
    if short_lines:
        notes.append(
            f"Took the missing cells as empty in rows that end early: {len(short_lines):,} "
            f"in all, the first on line {short_lines[0]}."
        )
    return [pa.array(cells[at::width], pa.string()) for at in range(width)], np.array(lines, int)
