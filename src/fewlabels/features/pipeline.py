"""Columns, scaling and projection as one fitted step."""

from collections.abc import Sequence
from dataclasses import asdict
from math import prod
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from fewlabels.errors import InputError
from fewlabels.features.columns import (
    Column,
    Kind,
    choose_columns,
    encode_columns,
    refuse_infinite,
)
from fewlabels.features.inputs import Rows
from fewlabels.features.projection import Projection, fit_projection
from fewlabels.features.scaling import Scaling, fit_scaling, shares_one_unit

CELLS_IN_SAMPLE = 8_000_000  # the statistics come from at most this many cells
CELLS_AT_ONCE = 500_000
WIDE_TABLE = 1024  # narrower tables keep their own columns, which trees need


class Features(nn.Module):
    """The fitted way from rows to the tensor that networks see.

    Attributes
    ----------
    kinds : the columns in use, each with its kind. Empty after a fit on an array.
    left_out : the other columns, each with the reason.
    """

    def __init__(
        self,
        shape: Sequence[int],
        columns: Sequence[Column] = (),
        left_out: dict[str, str] | None = None,
    ) -> None:
        super().__init__()
        self.shape = tuple(shape)  # of one row as the user gives it
        self.columns = list(columns)
        self.left_out = left_out or {}
        self.shared_unit = False
        self.scaling = Scaling(0)
        self.projection: Projection | None = None

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.name: column.kind for column in self.columns}

    @property
    def image_shape(self) -> tuple[int, int, int] | None:
        """Height, width and channels, if each output row is an image flattened in that order."""
        if len(self.shape) == 1 or self.projection is not None:
            return None
        return self.shape[0], self.shape[1], prod(self.shape[2:])

    def transform(self, rows: Rows) -> Tensor:
        return self.combine(*self.encode(rows))

    def invert(self, features: Tensor) -> np.ndarray:
        """The rows that would give these features, for data that holds only numbers."""
        if any(column.kind != "number" for column in self.columns):
            raise InputError("Rows can be generated only for data that holds nothing but numbers.")
        if self.projection is not None:
            features = self.projection.invert(features)
        numbers = self.scaling.invert(features[:, : len(self.scaling.fill)]).numpy()
        return numbers if self.columns else numbers.reshape(-1, *self.shape)

    def encode(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The measurements and the indicators of the rows."""
        if isinstance(rows, pd.DataFrame):
            if self.columns:
                return encode_columns(rows, self.columns)
            rows = _as_numbers(rows)
        if rows.shape[1:] != self.shape:
            got, expected = (" x ".join(map(str, shape)) for shape in (rows.shape[1:], self.shape))
            raise InputError(
                f"X has {got} features, but SemiSupervisedClassifier is expecting {expected} "
                "features as input."
            )
        if self.columns:
            raise InputError("The model was fitted on a frame, so it needs one with named columns.")
        numbers = rows.reshape(len(rows), -1)
        refuse_infinite(numbers, range(numbers.shape[1]))
        return numbers, np.empty((len(rows), 0), dtype=bool)

    def combine(self, numbers: np.ndarray, indicators: np.ndarray) -> Tensor:
        parts = []
        step = max(1, CELLS_AT_ONCE // (numbers.shape[1] + indicators.shape[1]))
        for start in range(0, len(numbers), step):
            chunk = slice(start, start + step)
            scaled = self.scaling(_as_tensor(numbers[chunk]))
            part = torch.cat([scaled, torch.from_numpy(indicators[chunk])], 1)
            parts.append(part if self.projection is None else self.projection(part))
        return torch.cat(parts)

    def describe(self) -> dict[str, Any]:
        """Everything but the tensors, as JSON values."""
        return {
            "shape": self.shape,
            "columns": [asdict(column) for column in self.columns],
            "left_out": self.left_out,
            "shared_unit": self.shared_unit,
        }

    @classmethod
    def rebuild(cls, description: dict[str, Any], tensors: dict[str, Tensor]) -> "Features":
        columns = [Column(**column) for column in description["columns"]]
        features = cls(description["shape"], columns, description["left_out"])
        features.shared_unit = description["shared_unit"]
        features.scaling = Scaling(len(tensors["scaling.fill"]))
        if "projection.axes" in tensors:
            features.projection = Projection(*tensors["projection.axes"].shape)
        features.load_state_dict(tensors)
        return features


def fit_features(
    rows: Rows,
    is_labeled: np.ndarray,
    *,
    columns: Sequence[str] | None = None,
    components: int | None = None,
) -> tuple[Features, Tensor]:
    """Learn the features from the pool, and return the pool's with them.

    Columns in one unit are reduced to `components` principal components if there are more than
    twice as many; other tables only if they are very wide.
    """
    if isinstance(rows, pd.DataFrame):
        features = Features(rows.shape[1:], *choose_columns(rows, is_labeled, columns))
    elif columns is not None:
        raise InputError("The parameter `columns` needs X to be a frame with named columns.")
    else:
        features = Features(rows.shape[1:])
    numbers, indicators = features.encode(rows)
    width = numbers.shape[1] + indicators.shape[1]
    chosen = torch.randperm(len(rows))[: max(2000, CELLS_IN_SAMPLE // width)].numpy()
    sample = _as_tensor(numbers[chosen])
    features.shared_unit = not indicators.size and (rows.ndim > 2 or shares_one_unit(sample))
    features.scaling = fit_scaling(sample, features.shared_unit)
    if components is not None and width > (2 * components if features.shared_unit else WIDE_TABLE):
        scaled = features.combine(numbers[chosen], indicators[chosen])
        features.projection = fit_projection(scaled, components)
    pool = features.combine(numbers, indicators)
    if not (pool.amax(0) > pool.amin(0)).any():
        raise InputError("Every column is constant, so nothing tells the classes apart.")
    return features, pool


def _as_tensor(numbers: np.ndarray) -> Tensor:
    # A copy, since torch takes no read-only or reversed arrays.
    return torch.from_numpy(np.array(numbers, dtype=np.float64, order="C"))


def _as_numbers(frame: pd.DataFrame) -> np.ndarray:
    try:
        return frame.to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise InputError(f"The model was fitted on an array of numbers: {error}") from error
