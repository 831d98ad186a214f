"""Accept the forms in which rows come."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from fewlabels.errors import InputError

Rows: TypeAlias = pd.DataFrame | np.ndarray


def as_rows(X: Any) -> Rows:
    """A pandas frame with distinct text names, or a numeric array of two to four dimensions."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        try:
            rows = check_array(X, allow_nd=True, ensure_all_finite=False, input_name="X")
        except ValueError as error:
            raise InputError(f"X must be a frame or an array of numbers. {error}") from error
        if rows.ndim > 4:
            raise InputError(f"X has the shape {rows.shape}; images are (n, h, w) or (n, h, w, c).")
        return rows.astype(float) if rows.dtype == object else rows
    if X.empty:
        raise InputError(f"X has {X.shape[0]} rows and {X.shape[1]} columns; it needs both.")
    frame = X.rename(columns=str)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Two columns are named {twice!r}. Rename one.")
    return frame
