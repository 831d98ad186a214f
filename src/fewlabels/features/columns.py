"""The columns of a frame as numbers and one-hot indicators."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api import types

from fewlabels.errors import InputError

Kind = Literal["number", "date", "category"]

MAX_CATEGORIES = 100  # the rarer ones are all treated like a category never seen
MIN_ROWS_TO_JUDGE = 30  # in a shorter table, ids and notes cannot be told from data
EPOCH = pd.Timestamp(0, tz="UTC")


@dataclass(frozen=True)
class Column:
    """How one column is encoded."""

    name: str
    kind: Kind
    categories: list[str] = field(default_factory=list)
    flag_missing: bool = False

    def numbers(self, cells: pd.Series) -> list[np.ndarray]:
        """The column's measurements, with NaN where one is missing."""
        if self.kind == "category":
            return []
        try:
            if self.kind == "number":
                return [pd.to_numeric(cells).to_numpy(float, na_value=np.nan)]
            moments = pd.to_datetime(cells, utc=True, format="ISO8601")
        except (ValueError, TypeError) as error:
            message = f"The column {self.name!r} held {self.kind}s in training, but now: {error}"
            raise InputError(message) from error
        days = ((moments - EPOCH) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
        phases = [2 * np.pi * (days % period) / period for period in (1, 7, 365.2425)]
        return [days, *(wave(phase) for phase in phases for wave in (np.sin, np.cos))]

    def indicators(self, cells: pd.Series) -> np.ndarray:
        """One boolean column a category, and one for missing cells where training had them."""
        flags = np.empty((len(cells), 0), dtype=bool)
        if self.categories:
            codes, names = _spell(cells)
            known = np.append(pd.Index(self.categories).get_indexer(names), -1)
            flags = known[codes, None] == np.arange(len(self.categories))
        return np.column_stack([flags, _is_missing(cells)]) if self.flag_missing else flags


def choose_columns(
    frame: pd.DataFrame, is_labeled: np.ndarray, wanted: Sequence[str] | None
) -> tuple[list[Column], dict[str, str]]:
    """The columns to use, and for each of the others the reason why it would mislead."""
    if wanted is not None:
        names = [str(name) for name in wanted]
        require_columns(frame, names)
        return [_describe(name, frame[name]) for name in names], {}
    left_out = {name: why for name in frame if (why := _objection(frame[name], is_labeled))}
    columns = [_describe(name, frame[name]) for name in frame if name not in left_out]
    if not columns:
        reasons = "; ".join(f"{name!r} {why}" for name, why in list(left_out.items())[:5])
        raise InputError(f"No column is of use for learning: {reasons}.")
    return columns, left_out


def encode_columns(frame: pd.DataFrame, columns: Sequence[Column]) -> tuple[np.ndarray, np.ndarray]:
    """The frame's measurements and its indicators, as two matrices."""
    require_columns(frame, [column.name for column in columns])
    numbers, indicators = [], []
    for column in columns:
        cells = frame[column.name]
        for values in column.numbers(cells):
            refuse_infinite(values[:, None], [column.name])
            numbers.append(values)
        indicators.append(column.indicators(cells))
    return np.array(numbers).reshape(len(numbers), len(frame)).T, np.hstack(indicators)


def require_columns(frame: pd.DataFrame, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in frame]:
        shown = ", ".join(map(repr, missing[:10])) + (" and more" if len(missing) > 10 else "")
        raise InputError(f"The data lacks columns that the model needs: {shown}.")


def refuse_infinite(numbers: np.ndarray, names: Sequence[object]) -> None:
    if numbers.dtype.kind == "f" and (infinite := np.isinf(numbers)).any():
        row, column = np.argwhere(infinite)[0]
        raise InputError(
            f"The column {names[column]!r} holds an infinite value in row {row} (counting from 0). "
            "Replace it with a number, or leave it empty."
        )


def _kind(cells: pd.Series) -> Kind:
    content = types.infer_dtype(cells)
    if content in ("datetime64", "datetime", "date"):
        return "date"
    numeric = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "timedelta64")
    return "number" if content in numeric else "category"


def _describe(name: str, cells: pd.Series) -> Column:
    kind, has_gaps = _kind(cells), bool(_is_missing(cells).any())
    if kind != "category":
        return Column(name, kind, flag_missing=has_gaps)
    codes, names = _spell(cells)
    counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(names))).groupby(names).sum()
    common = counts.drop("", errors="ignore").nlargest(MAX_CATEGORIES)
    return Column(name, kind, sorted(common.index), has_gaps)


def _objection(cells: pd.Series, is_labeled: np.ndarray) -> str | None:
    filled = ~_is_missing(cells)
    distinct = cells[filled].nunique()
    if distinct == 0 or (distinct == 1 and filled.all()):
        return "is constant"
    if len(cells) < MIN_ROWS_TO_JUDGE:
        return None
    if (~is_labeled).sum() >= MIN_ROWS_TO_JUDGE and not filled[~is_labeled].any():
        return "is filled only on labeled rows"
    kind = _kind(cells)
    if kind == "category" and distinct > max(0.9 * filled.sum(), MIN_ROWS_TO_JUDGE - 1):
        return "has a different value in nearly every row"
    if kind == "number" and distinct == len(cells) and _counts_rows(cells.to_numpy(float)):
        return "looks like a row id"
    return None


def _counts_rows(values: np.ndarray) -> bool:
    """Whether distinct numbers are whole, and either ascend or are too dense to differ by luck."""
    if not np.isfinite(values).all() or (values % 1).any():
        return False
    expected_repeats = len(values) ** 2 / (2 * np.ptp(values))
    return bool((np.diff(values) > 0).all() or expected_repeats > 10)


def _is_missing(cells: pd.Series) -> np.ndarray:
    missing = cells.isna() if types.is_numeric_dtype(cells) else cells.isna() | cells.isin([""])
    return missing.to_numpy(bool)


def _spell(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's index into the distinct values, and those as text. Missing cells get -1."""
    codes, values = pd.factorize(cells)
    # One gap turns a column of whole numbers into floats, and 7.0 must still be the category 7.
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    return codes, np.array([str(value).strip() for value in whole], dtype=object)
