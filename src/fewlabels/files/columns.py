"""Turn a table's cells into numbers, dates, categories, texts and paths."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import InputError
from fewlabels.files import contents, dates, grid, numbers
from fewlabels.files.options import Habits, Layout
from fewlabels.files.spellings import merge_spellings, respell
from fewlabels.files.table import Column, Table, distinct, listing, name_key, tidied

Way = TypeVar("Way")

SAMPLE_ROWS = 1000
MANY_ROWS = 10  # Fewer may all lack a value by chance.
TYPICAL_SHARE = 0.8  # Where this many cells are numbers or dates, the rest are mistakes.
_GAP = r"(?i)|-+|[?.\x{2013}\x{2014}]|n/?a|n\.a\.|nan|nat|null|none|missing|#[A-Z/0]+[!?]?"
_CODE = r"^\s*0\d+\s*$"


class ColumnReader:
    """Reads the `names` of one table, which share a decimal mark.

    `habits` gathers this table's spellings. Those of a model's training file, `trained`, never
    settle a doubt, since files come from different places. They raise one where an assumption
    would go against them.
    """

    def __init__(
        self, table: Table, names: Sequence[str], layout: Layout, trained: Habits | None = None
    ) -> None:
        self.table, self.names, self.layout = table, names, layout
        self.trained, self.habits = trained or Habits(), Habits()

    def guess(self, name: str) -> np.ndarray:
        """The column as what most of its cells are."""
        kind = self._guess_kind(name)
        if kind == "number" and dates.are_serials(name, self.table):
            self.table.notes.append(f"Read the numbers in {name!r} as a spreadsheet's dates.")
            kind = "date"
        if kind == "category":
            values, codes = distinct(self.table.text(name))
            strings = values[values != ""].tolist()
            if contents.names_images(strings):
                return self._paths(name)
            if contents.is_prose(name, strings, (values != "").to_numpy(bool)[codes].sum()):
                return _expand(values, codes)
            return self.categories(name)
        advice = f"Correct it, empty it, or pass --categories {name!r} or --ignore {name!r}."
        return self._measurements(name, kind, f"like the rest of the column. {advice}")

    def as_trained(self, name: str, kind: str, categories: Collection[str]) -> np.ndarray:
        """The column as what it was in training, whatever these few rows look like."""
        if len(self.table.lines) >= MANY_ROWS and grid.is_empty(self.table.cells[name]):
            self.table.notes.append(f"The column {name!r} is empty in every row.")
        if kind == "image":
            return self._paths(name)
        if kind in ("number", "date"):
            read = self._measurements(name, kind, "as in training. Correct it or empty it.")
            self._compare_units(name)
            return read
        values, codes = distinct(self.table.text(name))
        if kind == "text":
            return _expand(values, codes)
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

    def _paths(self, name: str) -> np.ndarray:
        """Paths start from the table's folder, unless more of them do from the current one."""
        values, codes = distinct(self.table.text(name))
        if self.table.path.is_dir():
            return values.to_numpy(object)[codes]
        typed = values.str.strip().str.replace("\\", "/").tolist()
        starts = [self.layout.images] if self.layout.images else [self.table.path.parent, Path()]
        start = max(starts, key=lambda folder: contents.count_files(typed, folder))
        return _expand([path and str(start / path) for path in typed], codes)

    def _compare_units(self, name: str) -> None:
        before, now = self.trained.units.get(name_key(name)), self.habits.units.get(name_key(name))
        if before and now and before.casefold() != now.casefold():
            raise InputError(
                f"{self.table.path}: the column {name!r} is in {now}, but was in {before} in "
                "training. Convert it."
            )
        if [before, now].count("%") == 1:
            self.table.notes.append(
                f"The column {name!r} has percent signs {'here' if now else 'in training'} only. "
                "40% is read as 0.4, so a plain 40 means a hundred times as much."
            )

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
        if unit:
            self.habits.units[name_key(name)] = unit
        if unit not in ("", "%"):
            self.table.notes.append(f"Read the column {name!r} without its unit {unit!r}.")
        usual = self._decimal_mark
        if usual is None and self._trusts_points and not values.str.contains(",").any():
            usual = "."
        doubt = (
            "may have a decimal mark or a thousands mark. Pass --decimal point or --decimal comma."
        )
        mark = self._choose(name, values, codes, ways, usual, problem, doubt)
        self.habits.decimal_comma |= mark == "," and _differ(*ways.values())
        return ways[mark][codes]

    def _dates(self, name: str, problem: str) -> np.ndarray:
        values, codes = distinct(self.table.text(name))
        values = tidied(values)
        usual = self.layout.day_first
        if usual is None and not self.trained.month_first:
            usual = dates.usual_order(values)
        doubt = "may have the day or the month first. Pass --dates day-first or month-first."
        ways = dates.read_both_ways(values)
        day_first = self._choose(name, values, codes, ways, usual, problem, doubt)
        self.habits.month_first |= not day_first and _differ(*ways.values())
        return ways[day_first][codes]

    def _choose(
        self,
        name: str,
        values: pd.Series,
        codes: np.ndarray,
        ways: dict[Way, np.ndarray],
        usual: Way | None,
        problem: str,
        doubt: str,
    ) -> Way:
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
        return best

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
        hints_at_comma = self.table.separator == ";" or self.trained.decimal_comma
        return marks == {"."} or (not marks and not hints_at_comma)


def _is_numeric(stored: pa.DataType) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(is_kind(stored) for is_kind in kinds)


def _differ(one: np.ndarray, other: np.ndarray) -> bool:
    return not np.array_equal(one, other, equal_nan=True)


def _has_point(text: Column) -> bool:
    return pc.any(pc.match_substring(text, ".")).as_py()


def _sample(text: Column) -> Column:
    """Filled cells from all over the column."""
    filled = np.flatnonzero(np.asarray(pc.binary_length(text)))
    return text.take(filled[:: len(filled) // SAMPLE_ROWS + 1])


def _expand(spelled: Sequence[str], codes: np.ndarray) -> np.ndarray:
    return np.array([value.strip() or None for value in spelled], dtype=object)[codes]
