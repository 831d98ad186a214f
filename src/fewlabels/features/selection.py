"""Which columns of a frame to learn from, and as what."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api import types

from fewlabels.errors import InputError
from fewlabels.features.columns import Column, Kind, is_missing, require_columns, spell
from fewlabels.features.inputs import is_image
from fewlabels.files import contents
from fewlabels.files.contents import MAX_CATEGORIES

MIN_ROWS_TO_JUDGE = 30  # in a shorter table, ids and notes cannot be told from data
NEARLY_UNIQUE = "has a different value in nearly every row"

_DATES = ("datetime64", "datetime", "date")
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "timedelta64")


def choose_columns(
    frame: pd.DataFrame, is_labeled: np.ndarray, wanted: Sequence[str] | None
) -> tuple[list[Column], dict[str, str]]:
    """The columns to use, and for each of the others the reason why it would mislead."""
    if wanted is not None:
        names = list(dict.fromkeys(map(str, [wanted] if isinstance(wanted, str) else wanted)))
        if not names:
            raise InputError("The parameter `columns` names no column.")
        require_columns(frame, names)
        chosen = [Candidate(name, frame[name]) for name in names]
        return [c.as_text() if c.may_be_text and c.is_unique else c.column() for c in chosen], {}

    candidates = [Candidate(name, frame[name]) for name in frame]
    left_out = {c.name: why for c in candidates if (why := c.objection(is_labeled))}
    used = [c for c in candidates if c.name not in left_out]
    # Titles or queries of a word or two are text where there is nothing else to learn from.
    rest = used or [c for c in candidates if left_out[c.name] == NEARLY_UNIQUE]
    if len(used) <= 1 and (phrases := [c for c in rest if c.may_be_text]):
        wordiest = max(phrases, key=lambda c: contents.mean_words(c.strings))
        left_out.pop(wordiest.name, None)
        return [wordiest.as_text()], left_out
    if not used:
        reasons = "; ".join(f"{name!r} {why}" for name, why in list(left_out.items())[:5])
        raise InputError(f"No column is of use for learning: {reasons}.")
    return [c.column() for c in used], left_out


class Candidate:
    """One column of the pool, and what its cells show."""

    def __init__(self, name: str, cells: pd.Series) -> None:
        self.name, self.cells = name, cells
        self.filled = ~is_missing(cells)
        self.holds_images = cells.dtype == object and any(map(is_image, cells[self.filled][:10]))

    @cached_property
    def distinct(self) -> Sequence[object]:
        try:
            return self.cells[self.filled].unique()
        except TypeError as error:
            raise InputError(
                f"The column {self.name!r} holds lists or other collections. Give each of their "
                "values a column of its own, or leave it out."
            ) from error

    @cached_property
    def strings(self) -> list[str]:
        """The distinct strings, unless the column's type declares them to be categories."""
        if self.cells.dtype.kind not in "OU" or isinstance(self.cells.dtype, pd.CategoricalDtype):
            return []
        return [value for value in self.distinct if isinstance(value, str)]

    @cached_property
    def kind(self) -> Kind:
        if self.holds_images:
            return "image"
        content = types.infer_dtype(self.cells)
        if content in (*_DATES, *_NUMBERS):
            return "date" if content in _DATES else "number"
        if contents.names_images(self.strings):
            return "image" if contents.count_files(self.strings) else "category"
        is_prose = self.strings and contents.is_prose(self.name, self.strings, self.filled.sum())
        return "text" if is_prose else "category"

    @property
    def is_unique(self) -> bool:
        return len(self.distinct) > max(0.9 * self.filled.sum(), MIN_ROWS_TO_JUDGE - 1)

    @property
    def may_be_text(self) -> bool:
        """Whether it has words, and too many values to serve as categories."""
        if self.kind != "category" or contents.names_images(self.strings):
            return False
        too_many = self.is_unique or len(self.distinct) > MAX_CATEGORIES
        return too_many and contents.mean_words(self.strings) > 0.5

    def as_text(self) -> Column:
        return Column(self.name, "text")

    def column(self) -> Column:
        if self.kind in ("text", "image"):
            return Column(self.name, self.kind)
        has_gaps = not self.filled.all()
        if self.kind != "category":
            return Column(self.name, self.kind, flag_missing=has_gaps)
        codes, names = spell(self.cells)
        counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(names)))
        by_name = counts.groupby(names).sum().drop("", errors="ignore")
        # The rarer ones are all treated like a category never seen.
        return Column(
            self.name, self.kind, sorted(by_name.nlargest(MAX_CATEGORIES).index), has_gaps
        )

    def objection(self, is_labeled: np.ndarray) -> str | None:
        filled = self.filled
        if not self.holds_images and len(self.distinct) <= filled.all():
            return "is constant" if filled.any() else "is empty"
        lost = self.kind == "category" and contents.names_images(self.strings)
        if lost and len(self.distinct) > filled.sum() / 2:
            return f"names images that cannot be found, such as {self.strings[0]}"
        if len(filled) < MIN_ROWS_TO_JUDGE:
            return None
        if (~is_labeled).sum() >= MIN_ROWS_TO_JUDGE and not filled[~is_labeled].any():
            return "is filled only on labeled rows"
        if self.kind == "category" and self.is_unique:
            return NEARLY_UNIQUE
        if self.kind == "number" and len(self.distinct) == len(filled) and self._counts_rows():
            return "looks like a row id"
        return None

    def _counts_rows(self) -> bool:
        """Whether distinct numbers are whole, and evenly stepped or too dense to differ by luck."""
        (values,) = self.column().numbers(self.cells)
        if not np.isfinite(values).all() or (values % 1).any():
            return False
        expected_repeats = len(values) ** 2 / (2 * np.ptp(values))
        return bool(np.ptp(np.diff(values)) == 0 or expected_repeats > 10)
