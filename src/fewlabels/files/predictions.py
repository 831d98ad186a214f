"""The predictions file: the input's cells with our columns added."""

import errno
import os
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from fewlabels.errors import InputError
from fewlabels.files.table import Column, as_text
from fewlabels.runtime.atomic import replacing

_ADDED = ("predicted", "confidence", "unfamiliarity")
_PREFIX = "fewlabels_"  # for an input that has its own column of such a name
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = r"[\t\r]|[=+\-@](?s:.)"
_NUMBER = r"^[+-][$€£]?[.,]?\d[\d.,' \x{a0}\x{202f}]*(?:[eE][+-]?\d+)?[%$€£]?$"
_CELLS_AT_ONCE = 4_000_000


def own_columns(names: Collection[str]) -> list[str]:
    """The columns that an earlier run added. One of the names alone is the user's own."""
    for prefix in (_PREFIX, ""):
        added = [prefix + name for name in _ADDED]
        if all(name in names for name in added[:2]):  # people delete a column that they don't need
            return [name for name in added if name in names]
    return []


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a file that cannot be written, or whose writing would destroy an input."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"Writing {path} would overwrite an input. Pass another path to -o.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is a file, not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))


def check_format(path: Path) -> None:
    if path.suffix.lower() not in (*_SEPARATORS, ".parquet"):
        raise InputError(f"Cannot write {path}: the name must end in .csv, .tsv or .parquet.")


def write_predictions(
    path: Path,
    cells: pa.Table,
    predicted: np.ndarray,
    confidence: np.ndarray,
    unfamiliarity: np.ndarray,
) -> None:
    """A row whose confidence is NaN gets no prediction."""
    prefix = ""
    while any(prefix + name in cells.column_names for name in _ADDED):
        prefix += _PREFIX
    scores = (score.astype(float).round(4) for score in (confidence, unfamiliarity))
    added = (list(map(str, predicted)), *scores)
    for name, values in zip(_ADDED, added, strict=True):
        cells = cells.append_column(prefix + name, pa.array(values, mask=np.isnan(confidence)))
    write_cells(path, cells)


def write_cells(path: Path, cells: pa.Table) -> None:
    """Write a table in the format that its name ends in, whole or not at all."""
    check_format(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        if path.suffix.lower() == ".parquet":
            parquet.write_table(cells, scratch)
        else:
            _write_delimited(scratch, cells, _SEPARATORS[path.suffix.lower()])


def unguard_formulas(cells: pa.Table) -> pa.Table:
    """Take off the apostrophes that `write_predictions` put on, when its file comes back."""

    def unguard(column: Column) -> Column:
        if column.type != pa.string() or not pc.any(pc.starts_with(column, "'")).as_py():
            return column
        return pc.replace_substring_regex(column, f"^'({_FORMULA})", r"\1")

    names = unguard(pa.array(cells.column_names)).to_pylist()
    return pa.table([unguard(column) for column in cells.columns], names)


def _write_delimited(path: Path, cells: pa.Table, separator: str) -> None:
    # Arrow's writer quotes every text cell, and here numbers are text too.
    header = _field(pa.array(cells.column_names), separator).to_pylist()
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(separator.join(header) + "\n")
        for batch in cells.to_batches(_CELLS_AT_ONCE // cells.num_columns + 1):
            fields = [_field(as_text(column), separator) for column in batch.columns]
            lines = pc.binary_join_element_wise(*fields, separator).to_pylist()
            file.writelines(f"{line}\n" for line in lines)


def _field(text: Column, separator: str) -> Column:
    """Quoted where needed, with an apostrophe before what a spreadsheet would run as a formula."""
    needs_quotes = rf'["\r\n{separator}]'
    if not pc.any(pc.match_substring_regex(text, f"^(?:{_FORMULA})|{needs_quotes}")).as_py():
        return text
    is_formula = pc.and_not(
        pc.match_substring_regex(text, f"^(?:{_FORMULA})"), pc.match_substring_regex(text, _NUMBER)
    )
    text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, needs_quotes), quoted, text)
