"""The predictions file: the input's cells with our columns added."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels.files.writing import write_cells

_ADDED = ("predicted", "confidence", "unfamiliarity")
_PREFIX = "fewlabels_"  # for an input that has its own column of such a name


def own_columns(names: Collection[str]) -> list[str]:
    """The columns that an earlier run added. One of the names alone is the user's own."""
    for prefix in (_PREFIX, ""):
        added = [prefix + name for name in _ADDED]
        if all(name in names for name in added[:2]):  # people delete a column that they don't need
            return [name for name in added if name in names]
    return []


def write_predictions(
    path: Path,
    cells: pa.Table,
    predicted: np.ndarray,
    confidence: np.ndarray,
    unfamiliarity: np.ndarray,
) -> None:
    write_cells(path, with_predictions(cells, predicted, confidence, unfamiliarity))


def with_predictions(
    cells: pa.Table, predicted: np.ndarray, confidence: np.ndarray, unfamiliarity: np.ndarray
) -> pa.Table:
    """A row whose confidence is NaN gets no prediction."""
    prefix = ""
    while any(prefix + name in cells.column_names for name in _ADDED):
        prefix += _PREFIX
    codes, classes = pd.factorize(predicted)
    names = pa.array(map(str, classes), pa.string())
    absent = np.isnan(confidence)
    scores = (pa.array(s.astype(float).round(4), mask=absent) for s in (confidence, unfamiliarity))
    added = (names.take(pa.array(codes, mask=absent)), *scores)
    for name, column in zip(_ADDED, added, strict=True):
        cells = cells.append_column(prefix + name, column)
    return cells
