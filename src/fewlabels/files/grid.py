"""Find the table among the titles, empty rows and totals that surround it."""

import re
from collections.abc import Collection, Iterable, Sequence
from statistics import mode

import numpy as np
import pyarrow.compute as pc

from fewlabels.files.table import Column, Table, as_text, name_key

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


def is_empty(column: Column) -> bool:
    return all(_equals(part, "").all() for part in (column[:10], column))  # the first fails fast


def _equals(column: Column, value: str) -> np.ndarray:
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(as_text(column)), value))


def rows_equal_to(table: Table, values: Sequence[str]) -> np.ndarray:
    rows = np.arange(len(table.lines))
    for column, value in zip(table.cells.columns, values, strict=True):
        if len(rows):
            rows = rows[_equals(column.take(rows), value)]
    return rows


def ends_with_totals(table: Table, whole: Iterable[Table]) -> bool:
    """`table` is the last chunk. The `whole` is gone through only for a row like totals."""
    last = {name: as_text(table.cells[name][-1:])[0].as_py().strip() for name in table.names}
    (name, word), *others = [(name, cell) for name, cell in last.items() if cell]
    return (
        _TOTAL.fullmatch(word.casefold()) is not None
        and bool(others)
        and all(_FIGURE.fullmatch(cell) for _, cell in others)
        # Else it is an ordinary category.
        and sum(_equals(chunk.cells[name], word).sum() for chunk in whole) == 1
    )
