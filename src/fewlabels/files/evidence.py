"""What a whole column shows, gathered chunk by chunk in memory that does not grow with the file."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Generic, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fewlabels.errors import InputError
from fewlabels.files import grid, numbers
from fewlabels.files.source import changed
from fewlabels.files.spellings import respell
from fewlabels.files.table import Table, distinct, tidied

Way = TypeVar("Way")
Passes: TypeAlias = Callable[[], Iterable[Table]]  # each call goes through the table from the top

GAP = r"(?i)|-+|[?.\x{2013}\x{2014}]|n/?a|n\.a\.|nan|nat|null|none|missing|#[A-Z/0]+[!?]?"
SAMPLE_ROWS = 1000


class Witness:
    """Looks at one column of each chunk, until it `has_enough`."""

    def __init__(self, name: str) -> None:
        self.name, self.has_enough = name, False

    def see(self, table: Table) -> None:
        raise NotImplementedError


def survey(passes: Passes, witnesses: Collection[Witness]) -> None:
    """One pass serves all the witnesses, and ends when the last has enough."""
    for table in passes() if witnesses else ():
        for witness in witnesses:
            if not witness.has_enough:
                witness.see(table)
        if all(witness.has_enough for witness in witnesses):
            return


class Emptiness(Witness):
    """It counts the rows too, so a survey with it reaches the end of the file."""

    n_rows, holds = 0, True

    def see(self, table: Table) -> None:
        self.n_rows += len(table.lines)
        self.holds = self.holds and grid.is_empty(table.cells[self.name])


class FirstValues(Witness):
    """The first different values in which `pattern` occurs."""

    def __init__(self, name: str, pattern: str) -> None:
        super().__init__(name)
        self.pattern = pattern
        self.values: list[str] = []

    def see(self, table: Table) -> None:
        step = 16 * SAMPLE_ROWS  # A table that is read whole is one long chunk.
        for start in range(0, len(table.lines), step):
            values, _ = distinct(table.rows(slice(start, start + step)).text(self.name))
            found = values[tidied(values).str.contains(self.pattern)].head(SAMPLE_ROWS)
            self.values = list(dict.fromkeys([*self.values, *found.tolist()]))[:SAMPLE_ROWS]
            if len(self.values) == SAMPLE_ROWS:
                self.has_enough = True
                return


class UnknownValues(Witness):
    """How many cells are none of a model's categories, and the first few of them."""

    def __init__(self, name: str, categories: Collection[str], most: int) -> None:
        super().__init__(name)
        self.categories, self.most, self.count = categories, most, 0
        self.first: list[str] = []

    def see(self, table: Table) -> None:
        values, codes = distinct(table.text(self.name))
        spelled = [value.strip() for value in respell(values.tolist(), self.categories)]
        unknown = np.array([value != "" and value not in self.categories for value in spelled])
        self.count += unknown[codes].sum()
        found = [spelled[at] for at in np.flatnonzero(unknown)]
        self.first = list(dict.fromkeys(self.first + found))[: self.most]


class PlainNumbers(Witness):
    """Whether the numbers are all stored as such, or written as programs write them."""

    def __init__(self, name: str, trusts_points: Callable[[], bool]) -> None:
        super().__init__(name)
        self.trusts_points, self.holds = trusts_points, True
        self.first_infinite: str | None = None
        self._last: tuple[Table, np.ndarray | None] | None = None

    def see(self, table: Table) -> None:
        values = self._values(table)
        if values is None or self._has_doubtful_point(table):
            self.holds, self.has_enough = False, True
        elif self.first_infinite is None and (infinite := np.isinf(values)).any():
            self.first_infinite = table.cell(self.name, infinite.argmax())

    def read(self, table: Table) -> np.ndarray:
        if (values := self._values(table)) is None:
            raise changed(table.path)
        return values

    def _values(self, table: Table) -> np.ndarray | None:
        if self._last is None or self._last[0] is not table:  # A whole table is not read twice.
            self._last = table, numbers.read_plain(table.cells[self.name])
        return self._last[1]

    def _has_doubtful_point(self, table: Table) -> bool:
        if numbers.are_stored(table.cells[self.name]) or self.trusts_points():
            return False
        return pc.any(pc.match_substring(table.text(self.name), ".")).as_py()


class TwoWays(Witness, Generic[Way]):
    """How two ways to read a column fit its cells, and whether the pattern `hint` occurs in one."""

    def __init__(
        self, name: str, read_both_ways: Callable[[pd.Series], dict[Way, np.ndarray]], hint: str
    ) -> None:
        super().__init__(name)
        self.read_both_ways, self.hint, self.has_hint = read_both_ways, hint, False
        self.misfits: Counter[Way] = Counter()
        self.first_misfit: dict[Way, str] = {}
        self.first_difference: str | None = None
        self._last: tuple[Table, pd.Series, np.ndarray, dict[Way, np.ndarray]] | None = None

    def see(self, table: Table) -> None:
        values, codes, ways = self._readings(table)
        self.has_hint = self.has_hint or values.str.contains(self.hint).any()
        filled = ~values.str.fullmatch(GAP).to_numpy(bool)
        for way, reading in ways.items():
            misfits = (~np.isfinite(reading) & filled)[codes]
            self.misfits[way] += misfits.sum()
            if way not in self.first_misfit and misfits.any():
                self.first_misfit[way] = table.cell(self.name, misfits.argmax())
        differs = (np.not_equal(*ways.values()) & filled)[codes]
        if self.first_difference is None and differs.any():
            self.first_difference = table.cell(self.name, differs.argmax())

    def choose(self, usual: Way | None, problem: str, doubt: str) -> Way:
        """The way that fits every cell; if both do, the usual one."""
        best, other = sorted(self.misfits, key=lambda way: (self.misfits[way], way != usual))
        if self.misfits[best]:
            raise InputError(f"{self.first_misfit[best]} {problem}")
        if usual is None and not self.misfits[other] and self.first_difference:
            raise InputError(f"{self.first_difference} {doubt}")
        return best

    def read(self, way: Way, table: Table) -> np.ndarray:
        _, codes, ways = self._readings(table)
        return ways[way][codes]

    def _readings(self, table: Table) -> tuple[pd.Series, np.ndarray, dict[Way, np.ndarray]]:
        if self._last is None or self._last[0] is not table:
            values, codes = distinct(table.text(self.name))
            values = tidied(values)
            self._last = table, values, codes, self.read_both_ways(values)
        return self._last[1:]
