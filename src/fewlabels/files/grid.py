"""Find the table among the titles, empty rows and totals that surround it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import mode
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import InputError
from fewlabels.files.table import Column, Table, as_text, listing, name_key

HEAD_ROWS = 50
UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__")  # as pandas names them
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal|合计|合計):?")
_FIGURE = re.compile(r"[\W\d]*\d[\W\d]*")


def count_expected(row: Sequence[str], expected: Collection[str]) -> int:
    return len(set(map(name_key, row)) & set(map(name_key, expected)))


def find_header(head: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """The position of the column names among a file's first rows.

    Titles fill fewer cells than the header. So may the header itself, where a column has no name,
    which is why a row with `expected` names goes before a fuller one.
    """
    # An index column has no name, so the first cell counts as filled.
    filled = [sum(bool(cell.strip()) for cell in row[1:]) + any(row) for row in head]
    widths = list(map(len, head))  # A title with commas in it may be wider than the table.
    candidates = range(max(filled.index(max(filled)), widths.index(mode(widths))) + 1)
    return max(candidates, key=lambda at: (count_expected(head[at], expected), filled[at]))


def title_notes(above: Sequence[Sequence[str]], line_word: str, header_line: int) -> list[str]:
    if not any(cell.strip() for row in above for cell in row):
        return []
    return [f"Took the column names from {line_word} {header_line}, and skipped what is above it."]


def named_columns(path: Path, header: Sequence[str], columns: Sequence[Column]) -> pa.Table:
    """Columns under tidy names, without those that have neither a name nor a value."""
    named = []
    for position, (cell, column) in enumerate(zip(header, columns, strict=True)):
        name = normalize("NFC", cell).strip()
        if name or not is_empty(column):
            named.append((name or f"Unnamed: {position}", column))
    repeated = [name for name, count in Counter(name for name, _ in named).items() if count > 1]
    if repeated:
        raise InputError(
            f"{path} has more than one column named {listing(repeated)}. "
            "Its first row must give each column a name of its own."
        )
    return pa.table(dict(named))


def drop_non_data(table: Table) -> None:
    """Remove empty rows, repeats of the header, and a last row of totals."""
    table.drop_rows(_rows_equal_to(table, [""] * len(table.names)))
    repeats = _rows_equal_to(table, table.names)
    if len(repeats) and len(table.names) > 1:
        lines = ", ".join(map(str, table.lines[repeats[:8]]))
        table.notes.append(f"Skipped the column names repeated on {table.line_word} {lines}.")
        table.drop_rows(repeats)
    if len(table.lines) > 1 and _ends_with_totals(table):
        table.notes.append(f"Skipped the totals on {table.line_word} {table.lines[-1]}.")
        table.drop_rows(np.array([-1]))


def is_empty(column: Column) -> bool:
    return all(_equals(part, "").all() for part in (column[:10], column))  # the first fails fast


def _equals(column: Column, value: str) -> np.ndarray:
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(as_text(column)), value))


def _rows_equal_to(table: Table, values: Sequence[str]) -> np.ndarray:
    rows = np.arange(len(table.lines))
    for column, value in zip(table.cells.columns, values, strict=True):
        if len(rows):
            rows = rows[_equals(column.take(rows), value)]
    return rows


def _ends_with_totals(table: Table) -> bool:
    last = {name: as_text(table.cells[name][-1:])[0].as_py().strip() for name in table.names}
    (name, word), *others = [(name, cell) for name, cell in last.items() if cell]
    return (
        _TOTAL.fullmatch(word.casefold()) is not None
        and bool(others)
        and all(_FIGURE.fullmatch(cell) for _, cell in others)
        and _equals(table.cells[name], word).sum() == 1  # else it is an ordinary category
    )
