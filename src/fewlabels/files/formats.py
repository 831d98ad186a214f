"""Choose the reader for a table by its file name."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from fewlabels.errors import InputError
from fewlabels.files import grid
from fewlabels.files.delimited import read_delimited
from fewlabels.files.folders import read_folder
from fewlabels.files.options import Layout
from fewlabels.files.records import read_records
from fewlabels.files.table import Table
from fewlabels.files.workbook import read_workbook


def read_table(path: Path, expected: Collection[str], layout: Layout, *, for_labels: bool) -> Table:
    """Read the cells. `expected` column names help to tell the header from titles above it."""
    if path.is_dir():
        return read_folder(path, for_labels=for_labels)
    match path.suffix.lower():
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            table = read_workbook(path, expected, layout.sheet)
        case ".jsonl" | ".ndjson" | ".json":
            table = read_records(path, layout.encoding)
        case ".parquet" | ".pq":
            table = _read_parquet(path)
        case _:
            table = read_delimited(path, expected, layout.encoding)
    grid.drop_non_data(table)
    if not len(table.lines):
        raise InputError(f"{path} has no rows of data.")
    return table


def _read_parquet(path: Path) -> Table:
    with path.open("rb") as file:
        try:
            stored = parquet.ParquetFile(file).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from error
    cells = grid.named_columns(path, stored.column_names, stored.columns)
    return Table(path, cells, np.arange(stored.num_rows) + 1, "row")
