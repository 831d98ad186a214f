"""NumPy's npz archives: `x` and `y`, or Keras's `x_train`, `y_train`, `x_test` and `y_test`."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from numpy.lib.npyio import NpzFile

from fewlabels.errors import InputError
from fewlabels.files.dataset import Dataset
from fewlabels.files.options import Roles
from fewlabels.files.table import listing


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def read_arrays(path: Path, roles: Roles, *, prefer_test: bool = False) -> Dataset:
    """Read the rows, and their labels if there are any. `roles.group` names a further array."""
    if roles.columns or roles.ignore or roles.categories:
        raise InputError(f"{path} has no named columns for --columns, --ignore or --categories.")
    with path.open("rb") as file:
        try:
            with NpzFile(file, allow_pickle=False) as archive:
                return _read(path, archive, roles, prefer_test)
        except (BadZipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path} cannot be read as an npz archive: {error}") from error


def _read(path: Path, archive: NpzFile, roles: Roles, prefer_test: bool) -> Dataset:
    keys = {key.lower(): key for key in archive}
    parts = ("", "_test", "_train") if prefer_test else ("", "_train", "_test")
    present = [part for part in parts if f"x{part}" in keys]
    if not present:
        raise InputError(f"{path} needs an array named x or x_train, but holds {listing(archive)}.")
    x_key, y_key = keys[f"x{present[0]}"], keys.get(f"y{present[0]}")
    X = _array(path, archive, x_key)
    if X.ndim < 2 or not X.size:
        raise InputError(f"{path}: {x_key} has the shape {X.shape}, but needs rows and columns.")
    if roles.label != Roles.label:
        y_key = roles.label
    y = None if y_key is None else _per_row(path, archive, y_key, len(X))
    groups = None if roles.group is None else _per_row(path, archive, roles.group, len(X))
    cells = {"row": np.arange(len(X))} | ({} if y is None else {"label": y.tolist()})
    notes = [f"Read {x_key} from {path}."] if len(present) > 1 else []
    return Dataset(X, y, pa.table(cells), notes, groups, _marker(roles.unlabeled, y))


def _array(path: Path, archive: NpzFile, key: str) -> np.ndarray:
    if key not in archive:
        raise InputError(f"{path} has no array {key!r}, only {listing(archive)}.")
    try:
        return archive[key]
    except ValueError as error:
        raise InputError(
            f"{path}: {key} holds Python objects, which are not safe to load. Save it as numbers "
            "or strings, with -1 or '' where there is no label."
        ) from error


def _per_row(path: Path, archive: NpzFile, key: str, n_rows: int) -> np.ndarray:
    values = _array(path, archive, key)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{path}: {key} has the shape {values.shape}, but needs one value for each of the "
            f"{n_rows:,} rows."
        )
    values = values.reshape(n_rows)
    return np.strings.decode(values, "utf-8") if values.dtype.kind == "S" else values


def _marker(typed: str | None, y: np.ndarray | None) -> Any:
    """The value of --unlabeled in the type of the labels."""
    if not typed:
        return "auto" if typed is None else None
    if y is None or y.dtype.kind not in "iuf":
        return typed
    try:
        number = float(typed)
    except ValueError as error:
        raise InputError(f"The labels are numbers, so --unlabeled cannot be {typed!r}.") from error
    return int(number) if number.is_integer() else number
