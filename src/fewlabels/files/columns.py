"""Turn a table's cells into numbers, dates and categories."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.files import dates, numbers
from fewlabels.files.options import Layout
from fewlabels.files.spellings import merge_spellings, respell
from fewlabels.files.table import Column, Table, distinct, listing, tidied

Way = TypeVar("Way")

SAMPLE_ROWS = 1000
TYPICAL_SHARE = 0.8  # Where this many cells are numbers or dates, the rest are mistakes.
_GAP = r"(?i)|-+|[?.\x{2013}\x{2014}]|n/?a|n\.a\.|nan|nat|null|none|missing|#[A-Z/0]+[!?]?"
_CODE = r"^\s*0\d+\s*$"


class ColumnReader:
    """Reads the `names` of one table, which share a decimal mark."""

    def __init__(self, table: Table, names: Sequence[str], layout: Layout) -> None:
        self.table, self.names, self.layout = table, names, layout

    def guess(self, name: str) -> np.ndarray:
        """The column as what most of its cells are."""
        kind = self._guess_kind(name)
        if kind == "category":
            return self.categories(name)
        advice = f"Correct it, empty it, or pass --categories {name!r} or --ignore {name!r}."
        return self._measurements(name, kind, f"like the rest of the column. {advice}")

    def as_trained(self, name: str, kind: str, categories: Collection[str]) -> np.ndarray:
        """The column as what it was in training, whatever these few rows look like."""
        if kind != "category":
            return self._measurements(name, kind, "as in training. Correct it or empty it.")
        values, codes = distinct(self.table.text(name))
        spelled = _expand(respell(values, categories), codes)
        unknown = [value for value in spelled if value is not None and value not in categories]
        if unknown:
            self.table.notes.append(
                f"The model does not know the value of {name!r} in {len(unknown):,} of "
                f"{len(spelled):,} rows: {listing(dict.fromkeys(unknown), most=3)}."
            )
        return spelled

    def categories(self, name: str) -> np.ndarray:
        values, codes = distinct(self.table.text(name))
        spelled, merges = merge_spellings(values.tolist(), np.bincount(codes))
        if merges:
            self.table.notes.append(f"In the column {name!r}, merged {merges}.")
        return _expand(spelled, codes)

    def _guess_kind(self, name: str) -> str:
        stored = self.table.cells[name].type
        if _is_numeric(stored) or pa.types.is_dictionary(stored):
            return "number" if _is_numeric(stored) else "category"
        sample = _sample(self.table.text(name))
        if pc.any(pc.match_substring_regex(sample, _CODE)).as_py():
            return "category"
        if numbers.read_plain(sample) is not None:
            return "number"
        values = tidied(pd.Series(pd.arrays.ArrowStringArray(sample)))
        values = values[~values.str.fullmatch(_GAP)]
        if values.empty:
            return "category"
        for kind, ways in (
            ("number", numbers.read_both_ways(values)[0].values()),
            ("date", dates.read_both_ways(values).values()),
        ):
            if np.any(pd.notna(np.array(list(ways))), axis=0).mean() >= TYPICAL_SHARE:
                return kind
        return "category"

    def _measurements(self, name: str, kind: str, advice: str) -> np.ndarray:
        problem = f"is not a {kind} {advice}"
        if kind == "date":
            return self._dates(name, problem)
        values = self._numbers(name, problem)
        if (infinite := np.isinf(values)).any():
            raise self.table.fault(name, infinite.argmax(), "is infinite. Correct it or empty it.")
        return values

    def _numbers(self, name: str, problem: str) -> np.ndarray:
        column = self.table.cells[name]
        if _is_numeric(column.type):
            return column.cast(pa.float64(), safe=False).to_numpy()
        text = self.table.text(name)
        plain = numbers.read_plain(text)
        if plain is not None and (self._trusts_points or not _has_point(text)):
            return plain
        values, codes = distinct(text)
        values = tidied(values)
        ways, unit = numbers.read_both_ways(values)
        if unit not in ("", "%"):
            self.table.notes.append(f"Read the column {name!r} without its unit {unit!r}.")
        usual = self._decimal_mark
        if usual is None and self._trusts_points and not values.str.contains(",").any():
            usual = "."
        doubt = (
            "may have a decimal mark or a thousands mark. Pass --decimal point or --decimal comma."
        )
        return self._choose(name, values, codes, ways, usual, problem, doubt)

    def _dates(self, name: str, problem: str) -> np.ndarray:
        values, codes = distinct(self.table.text(name))
        values = tidied(values)
        given = self.layout.day_first
        usual = dates.usual_order(values) if given is None else given
        doubt = "may have the day or the month first. Pass --dates day-first or month-first."
        return self._choose(
            name, values, codes, dates.read_both_ways(values), usual, problem, doubt
        )

    def _choose(
        self,
        name: str,
        values: pd.Series,
        codes: np.ndarray,
        ways: dict[Way, np.ndarray],
        usual: Way | None,
        problem: str,
        doubt: str,
    ) -> np.ndarray:
        """Of two ways to read a column, the one that fits every cell; if both do, the usual one."""
        filled = ~values.str.fullmatch(_GAP).to_numpy(bool)
        misfits = {way: (pd.isna(read) & filled)[codes] for way, read in ways.items()}
        best, other = sorted(ways, key=lambda way: (misfits[way].sum(), way != usual))
        if misfits[best].any():
            raise self.table.fault(name, misfits[best].argmax(), problem)
        if usual is None and not misfits[other].any():
            differs = ((ways[best] != ways[other]) & filled)[codes]
            if differs.any():
                raise self.table.fault(name, differs.argmax(), doubt)
        return ways[best][codes]

    @cached_property
    def _proven_marks(self) -> set[str]:
        """The decimal marks that the first rows show beyond doubt."""
        if self.layout.decimal is not None:
            return {self.layout.decimal}
        head = self.table.cells.select(self.names).slice(0, SAMPLE_ROWS)
        chunks = [part for text in head.columns if text.type == pa.string() for part in text.chunks]
        values = tidied(distinct(pa.chunked_array(chunks, pa.string()))[0])
        return numbers.proven_marks(values.str.replace(r"^[$€£]|\s*[$€£%]$", "", regex=True))

    @property
    def _decimal_mark(self) -> str | None:
        return next(iter(self._proven_marks)) if len(self._proven_marks) == 1 else None

    @property
    def _trusts_points(self) -> bool:
        """Whether 1.234 is just over one. Semicolons are a sign of a decimal-comma country."""
        marks = self._proven_marks
        return marks == {"."} or (not marks and self.table.separator != ";")


def _is_numeric(stored: pa.DataType) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(is_kind(stored) for is_kind in kinds)


def _has_point(text: Column) -> bool:
    return pc.any(pc.match_substring(text, ".")).as_py()


def _sample(text: Column) -> Column:
    """Filled cells from all over the column."""
    filled = np.flatnonzero(np.asarray(pc.binary_length(text)))
    return text.take(filled[:: len(filled) // SAMPLE_ROWS + 1])


def _expand(spelled: Sequence[str], codes: np.ndarray) -> np.ndarray:
    return np.array([value.strip() or None for value in spelled], dtype=object)[codes]
