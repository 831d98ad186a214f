"""The columns of a frame as numbers, one-hot indicators, texts and images."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy import sparse

from fewlabels.errors import InputError
from fewlabels.files.positions import row_name
from fewlabels.files.spellings import TYPOGRAPHY

Kind = Literal["number", "date", "category", "text", "image"]

EPOCH = pd.Timestamp(0, tz="UTC")
PERIODS = (1, 7, 365.2425)  # in days
MANY_COLUMNS = 20  # From here on, pandas is quicker to hand them over at once than one by one.


@dataclass(frozen=True)
class Column:
    """How one column is encoded."""

    name: str
    kind: Kind
    categories: list[str] = field(default_factory=list)
    flag_missing: bool = False

    @property
    def is_embedded(self) -> bool:
        return self.kind in ("text", "image")

    def items(self, cells: pd.Series) -> list[Any]:
        """What an encoder gets: texts without differences that no reader sees, or images."""
        items = [None if gap else cell for cell, gap in zip(cells, is_missing(cells), strict=True)]
        if self.kind == "image":
            return items
        return ["" if item is None else _tidy(str(item)) for item in items]

    def numbers(self, cells: pd.Series) -> list[np.ndarray]:
        """The column's measurements, with NaN where one is missing."""
        if self.kind not in ("number", "date"):
            return []
        try:
            if self.kind == "number":
                if cells.dtype.kind == "m":  # The stored unit differs from frame to frame.
                    cells = cells.dt.total_seconds()
                elif cells.dtype.kind == "M":
                    raise TypeError("it holds dates.")
                return [pd.to_numeric(cells).to_numpy(float, na_value=np.nan)]
            moments = pd.to_datetime(cells, utc=True, format="ISO8601")
        except (ValueError, TypeError) as error:
            message = f"The column {self.name!r} held {self.kind}s in training, but now: {error}"
            raise InputError(message) from error
        days = (moments.array - EPOCH) / pd.Timedelta(days=1)
        phases = [2 * np.pi * (days % period) / period for period in PERIODS]
        return [days, *(wave(phase) for phase in phases for wave in (np.sin, np.cos))]

    def category_indices(self, cells: pd.Series) -> np.ndarray:
        """Each cell's place among the categories, or -1."""
        codes, names = spell(cells)
        return np.array([*(self._indices.get(name, -1) for name in names), -1])[codes]

    def indicators(self, cells: pd.Series) -> np.ndarray:
        """One boolean column a category, and one for missing cells where training had them."""
        flags = np.empty((len(cells), 0), dtype=bool)
        if self.categories:
            flags = self.category_indices(cells)[:, None] == np.arange(len(self.categories))
        return np.column_stack([flags, is_missing(cells)]) if self.flag_missing else flags

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.categories)}


def encode_columns(frame: pd.DataFrame, columns: Sequence[Column]) -> tuple[np.ndarray, np.ndarray]:
    """The frame's measurements and its indicators, as two matrices."""
    stored = _stored_numbers(frame, columns)
    numbers: list[np.ndarray] = []
    names, indicators = [], [np.empty((len(frame), 0), dtype=bool)]
    for column in columns:
        if column.name in stored:
            values = [stored[column.name]]
            if column.flag_missing:
                indicators.append(np.isnan(values[0])[:, None])
        else:
            cells = frame[column.name]
            values = column.numbers(cells)
            indicators.append(column.indicators(cells))
        numbers += values
        names += [column.name] * len(values)
    matrix = np.array(numbers).reshape(len(numbers), len(frame)).T
    refuse_infinite(matrix, names)
    return matrix, np.hstack(indicators)


def _stored_numbers(frame: pd.DataFrame, columns: Sequence[Column]) -> dict[str, np.ndarray]:
    """The columns that need no parsing."""
    types = zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
    wanted = {column.name for column in columns if column.kind == "number"}
    places = {
        name: at
        for at, (name, dtype) in enumerate(types)
        if name in wanted and isinstance(dtype, np.dtype) and dtype.kind in "biuf"
    }
    if len(places) < MANY_COLUMNS:
        return {name: frame[name].to_numpy(float) for name in places}
    if len(places) < frame.shape[1]:
        frame = frame.take(list(places.values()), axis=1)
    return dict(zip(places, frame.to_numpy(float).T, strict=True))


def require_columns(frame: pd.DataFrame, names: Sequence[str]) -> None:
    present = set(frame.columns.tolist())
    if missing := [name for name in names if name not in present]:
        shown = ", ".join(map(repr, missing[:10])) + (" and more" if len(missing) > 10 else "")
        raise InputError(f"The data lacks columns that the model needs: {shown}.")


def refuse_infinite(numbers: np.ndarray | sparse.csr_array, names: Sequence[object]) -> None:
    is_sparse = sparse.issparse(numbers)
    if numbers.dtype.kind == "f" and np.isinf(numbers.data if is_sparse else numbers).any():
        row, column = (places[0] for places in (abs(numbers) == np.inf).nonzero())
        raise InputError(
            f"The column {names[column]!r} holds an infinite value in {row_name(row)}. "
            "Replace it with a number, or leave it empty."
        )


def is_missing(cells: pd.Series) -> np.ndarray:
    missing = cells.isna().to_numpy(bool)
    if cells.dtype.kind in "biufmM":
        return missing
    if cells.dtype == object:  # Cells may be arrays, which do not compare.
        return missing | [isinstance(cell, str) and not cell for cell in cells.tolist()]
    return missing | cells.isin([""]).to_numpy(bool)


def spell(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's index into the distinct values, and those as text. Missing cells get -1."""
    codes, values = pd.factorize(cells)
    # One gap turns a column of whole numbers into floats, and 7.0 must still be the category 7.
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    return codes, np.array([str(value).strip() for value in whole], dtype=object)


def _tidy(text: str) -> str:
    whole = text.encode(errors="replace").decode()  # Half an emoji would stop a tokenizer.
    return " ".join(normalize("NFC", whole).translate(TYPOGRAPHY).split())
