"""A file's cells, with what is needed to point at one of them in a message."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import InputError

Column: TypeAlias = pa.Array | pa.ChunkedArray


@dataclass
class Table:
    """Columns are text, unless the format itself stores numbers or dates."""

    path: Path
    cells: pa.Table
    lines: np.ndarray  # where each row stands in the file, counted from 1
    line_word: str = "line"
    separator: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return self.cells.column_names

    def text(self, name: str) -> Column:
        return as_text(self.cells[name])

    def match(self, name: str) -> str | None:
        """The column of this name, or else the only one that differs just in case or spaces."""
        if self.cells.schema.get_field_index(name) >= 0:
            return name
        alike = [other for other in self.names if name_key(other) == name_key(name)]
        return alike[0] if len(alike) == 1 else None

    def find(self, name: str, wanted_by: str) -> str:
        """Like `match`, but a missing column is an error that offers the nearest name."""
        if (found := self.match(name)) is not None:
            return found
        by_key = {name_key(other): other for other in self.names}
        nearest = get_close_matches(name_key(name), by_key, n=1)
        hint = f"Its columns are {listing(self.names)}."
        if nearest:
            hint = f"Did you mean {by_key[nearest[0]]!r}?"
        raise InputError(f"{self.path} has no column {name!r} for {wanted_by}. {hint}")

    def fault(self, name: str, row: int, problem: str) -> InputError:
        """An error about one cell; `problem` continues a sentence that its value begins."""
        value = self.text(name)[int(row)].as_py()
        place = f"{self.path}, {self.line_word} {self.lines[row]}, column {name!r}"
        return InputError(f"{place}: {value[:60]!r} {problem}")

    def drop_rows(self, rows: np.ndarray) -> None:
        if len(rows):
            kept = np.delete(np.arange(len(self.lines)), rows)
            self.cells, self.lines = self.cells.take(kept), self.lines[kept]


def name_key(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().split())


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quoted values for a message, cut short where there are many."""
    quoted = [repr(str(value)) for value in values]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def as_text(column: Column) -> Column:
    """Every cell as text, with "" for a missing one."""
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
        with suppress(pa.ArrowInvalid):  # Arrow would write a long whole number with an exponent.
            column = column.cast(pa.int64())
    try:
        column = column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        column = pa.array(map(cell_text, column.to_pylist()), pa.string())
    return column.fill_null("") if column.null_count else column


def cell_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value).encode(errors="replace").decode()  # JSON may hold half an emoji.


def column_of(values: Sequence[Any]) -> Column:
    """Stored numbers stay numbers, since their decimal mark is not in doubt. The rest is text."""
    present = [None if value == "" else value for value in values]
    if set(map(type, present)) - {type(None)} in ({int}, {float}, {int, float}):
        with suppress(OverflowError, pa.ArrowInvalid):
            return pa.array(present)
    return pa.array(map(cell_text, values), pa.string())


def distinct(text: Column) -> tuple[pd.Series, np.ndarray]:
    """The different values in order of appearance, and each row's position among them."""
    codes, values = pd.arrays.ArrowStringArray(text).factorize()
    return pd.Series(values), codes


def tidied(values: pd.Series) -> pd.Series:
    """Without outer spaces, and with full-width digits and no-break spaces made plain."""
    unusual = values.str.contains(r"[^\x00-\x7f]")
    if unusual.any():
        values = values.mask(unusual, values[unusual].str.normalize("NFKC"))
    return values.str.strip()
