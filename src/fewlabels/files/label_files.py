"""The file of rows to label that `suggest` writes, and its way back once it is filled in."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import InputError
from fewlabels.files.dataset import Dataset
from fewlabels.files.formats import read_table
from fewlabels.files.options import Layout
from fewlabels.files.predictions import write_cells
from fewlabels.files.spellings import spelling_key
from fewlabels.files.table import Table, as_text

ROW, LABEL, PICKED, KEY = OWN_COLUMNS = ("row", "label", "picked", "row_key")
SUGGESTED, RANDOM = "suggested", "random"
COLUMNS_SHOWN, CHARACTERS_SHOWN = 60, 2000
LARGEST = 10_000_000  # bytes; a larger file was not filled in by hand


@dataclass(frozen=True)
class Entry:
    """A label as it was typed, for a row of the data."""

    row: int
    label: str
    chosen: bool
    place: str  # where it stands, for messages


def write_rows(path: Path, source: Path, data: Dataset, rows: np.ndarray, at_random: bool) -> None:
    shown = list(_shown_cells(data, rows).items())[:COLUMNS_SHOWN]
    columns = {
        ROW: rows,
        LABEL: [""] * len(rows),
        **{
            f"{name} (data)"
            if spelling_key(name) in OWN_COLUMNS
            else name: pc.utf8_slice_codeunits(cells, 0, CHARACTERS_SHOWN)
            for name, cells in shown
        },
        PICKED: [RANDOM if at_random else SUGGESTED] * len(rows),
        KEY: _keys(source, data, rows),
    }
    refuse_unless_blank(path)
    write_cells(path, pa.table(columns))


def refuse_unless_blank(path: Path) -> None:
    """Only an earlier file of rows to label, with no label typed into it, may be replaced."""
    if not path.is_file() or not path.stat().st_size:
        return
    with suppress(InputError):
        if not any(_texts(_read(path), LABEL)):
            return
    raise InputError(f"{path} exists, and may hold labels. Pass another path to -o.")


def refuse_if_filled(path: Path) -> None:
    """No other output may take the place of a file with labels typed into it."""
    try:
        is_filled = (
            path.is_file() and path.stat().st_size < LARGEST and any(_texts(_read(path), LABEL))
        )
    except InputError:
        return
    if is_filled:
        raise InputError(f"{path} holds labels that were typed in. Pass another path to -o.")


def read_entries(path: Path, source: Path, data: Dataset) -> list[Entry]:
    """The file's labels, after checking that each of its rows is still that row of the data."""
    table = _read(path)
    columns = zip(table.lines, *(_texts(table, name) for name in OWN_COLUMNS), strict=True)
    entries, keys = [], []
    for line, row, label, picked, key in columns:
        place = f"{path}, {table.line_word} {line}"
        if not label:
            continue
        if spelling_key(picked) not in (SUGGESTED, RANDOM) or not spelling_key(row).isdecimal():
            raise InputError(f"{place}: change only the column {LABEL!r}, and add no rows.")
        entries.append(Entry(int(spelling_key(row)), label, spelling_key(picked) != RANDOM, place))
        keys.append(key.casefold())
    rows = np.array([min(entry.row, len(data.X) - 1) for entry in entries], dtype=int)
    for entry, key, expected in zip(entries, keys, _keys(source, data, rows), strict=True):
        if key != expected or entry.row >= len(data.X):
            raise InputError(
                f"{entry.place} no longer fits {source}: row {entry.row} (counting from 0) has "
                "changed or moved since `suggest` read it. Pass the data as it was then, with the "
                "same --label, or copy these labels into the data's label column."
            )
    return entries


def _read(path: Path) -> Table:
    if path.is_dir():
        raise InputError(f"--labels takes a file from `fewlabels suggest`, but {path} is a folder.")
    table = read_table(path, OWN_COLUMNS, Layout(), for_labels=True)
    if missing := [name for name in OWN_COLUMNS if table.match(name) is None]:
        raise InputError(
            f"{path} has no column {missing[0]!r}. --labels takes a file that `fewlabels suggest` "
            "wrote, with its columns; --label names a column of the data."
        )
    return table


def _texts(table: Table, name: str) -> list[str]:
    return [cell.strip() for cell in table.text(table.find(name, "--labels")).to_pylist()]


def _shown_cells(data: Dataset, rows: np.ndarray) -> dict[str, pa.Array]:
    if isinstance(data.X, pd.DataFrame):
        cells = data.cells.take(rows)
        return {
            name: as_text(cells[name]) for name in cells.column_names if name != data.label_column
        }
    if data.X.ndim > 2 or data.X.shape[1] > COLUMNS_SHOWN:
        return {}
    return {f"x{at}": as_text(pa.array(values)) for at, values in enumerate(data.X[rows].T)}


def _keys(source: Path, data: Dataset, rows: np.ndarray) -> list[str]:
    """A short digest of each row. The letter in front keeps a spreadsheet from reading a number."""
    contents: Sequence[bytes]
    if not isinstance(data.X, pd.DataFrame):
        contents = [data.X[row].astype(float).tobytes() for row in rows]
    elif source.is_dir():  # A path depends on where the command was run.
        contents = [_image_content(Path(path)) for path in data.X.iloc[rows, 0]]
    else:
        records = pa.table(_shown_cells(data, rows)).to_pylist()
        contents = [
            repr(
                sorted((name, _value(cell)) for name, cell in record.items() if cell.strip())
            ).encode()
            for record in records
        ]
    return [f"k{sha256(content).hexdigest()[:12]}" for content in contents]


def _image_content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else path.name.encode(errors="replace")


def _value(cell: str) -> str:
    """The same for a number however a spreadsheet spells it on saving."""
    with suppress(ValueError):
        return f"{float(cell.replace(',', '.')):.14g}"
    return " ".join(cell.split())
