"""Settle how a table writes its numbers and dates: the decimal mark, the unit, the date order."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels.errors import InputError
from fewlabels.files import dates, numbers
from fewlabels.files.evidence import (
    SAMPLE_ROWS,
    FirstValues,
    Passes,
    PlainNumbers,
    TwoWays,
    Witness,
    survey,
)
from fewlabels.files.options import Habits, Layout
from fewlabels.files.table import Table, distinct, name_key, tidied

Reading: TypeAlias = Callable[[Table], np.ndarray]  # from any chunk to one column's values


class Measurements:
    """The numbers and dates among the `names` of one table, which share a decimal mark.

    `head` is the table's first rows, and takes the notes. `habits` gathers the table's spellings.
    Those of a model's training file, `trained`, never settle a doubt, since files come from
    different places. They raise one where an assumption would go against them.
    """

    def __init__(
        self, head: Table, passes: Passes, names: Sequence[str], layout: Layout, trained: Habits
    ) -> None:
        self.head, self.passes, self.names, self.layout = head, passes, names, layout
        self.trained, self.habits = trained, Habits()

    def settle(
        self, kinds: Mapping[str, str], advice: str, others: Collection[Witness] = ()
    ) -> dict[str, Reading]:
        """Check every cell of these columns. The `others` get to see the first pass too."""
        plain = {
            name: PlainNumbers(name, lambda: self._trusts_points)
            for name, kind in kinds.items()
            if kind == "number"
        }
        dated = {
            name: TwoWays(name, dates.read_both_ways, hint=dates.DAY_FIRST_HINT)
            for name, kind in kinds.items()
            if kind == "date"
        }
        survey(self.passes, [*plain.values(), *dated.values(), *others])
        units = self._units([name for name in plain if not plain[name].holds])
        written = {
            name: TwoWays(name, partial(numbers.read_both_ways, unit=unit), hint=",")
            for name, unit in units.items()
        }
        survey(self.passes, written.values())

        readings = {}
        for name, kind in kinds.items():
            problem = f"is not a {kind} {advice}"
            if name in dated:
                readings[name] = self._dates(dated[name], problem)
            elif name in written:
                readings[name] = self._written_numbers(written[name], units[name], problem)
            elif cell := plain[name].first_infinite:
                raise InputError(f"{cell} is infinite. Correct it or empty it.")
            else:
                readings[name] = plain[name].read
        return readings

    def compare_units(self, name: str) -> None:
        """Say so if a settled column has another unit than in training."""
        before, now = self.trained.units.get(name_key(name)), self.habits.units.get(name_key(name))
        if before and now and before.casefold() != now.casefold():
            raise InputError(
                f"{self.head.path}: the column {name!r} is in {now}, but was in {before} in "
                "training. Convert it."
            )
        if [before, now].count("%") == 1:
            self.head.notes.append(
                f"The column {name!r} has percent signs {'here' if now else 'in training'} only. "
                "40% is read as 0.4, so a plain 40 means a hundred times as much."
            )

    def _units(self, names: Sequence[str]) -> dict[str, str]:
        samples = [FirstValues(name, r"\d") for name in names]
        survey(self.passes, samples)
        return {
            s.name: numbers.common_unit(tidied(pd.Series(s.values, dtype=str))) for s in samples
        }

    def _written_numbers(self, column: TwoWays[str], unit: str, problem: str) -> Reading:
        if unit:
            self.habits.units[name_key(column.name)] = unit
        if unit not in ("", "%"):
            self.head.notes.append(f"Read the column {column.name!r} without its unit {unit!r}.")
        usual = self._decimal_mark
        if usual is None and self._trusts_points and not column.has_hint:
            usual = "."
        doubt = (
            "may have a decimal mark or a thousands mark. Pass --decimal point or --decimal comma."
        )
        mark = column.choose(usual, problem, doubt)
        self.habits.decimal_comma |= mark == "," and column.first_difference is not None
        return partial(column.read, mark)

    def _dates(self, column: TwoWays[bool], problem: str) -> Reading:
        usual = self.layout.day_first
        if usual is None and column.has_hint and not self.trained.month_first:
            usual = True
        doubt = "may have the day or the month first. Pass --dates day-first or month-first."
        day_first = column.choose(usual, problem, doubt)
        self.habits.month_first |= not day_first and column.first_difference is not None
        return partial(column.read, day_first)

    @cached_property
    def _proven_marks(self) -> set[str]:
        """The decimal marks that the first rows show beyond doubt."""
        if self.layout.decimal is not None:
            return {self.layout.decimal}
        head = self.head.cells.select(self.names).slice(0, SAMPLE_ROWS)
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
        hints_at_comma = self.head.separator == ";" or self.trained.decimal_comma
        return marks == {"."} or (not marks and not hints_at_comma)
