"""Keep outputs from replacing a file into which someone has typed labels."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from fewlabels.errors import InputError
from fewlabels.files.dataset import Dataset
from fewlabels.files.formats import read_table
from fewlabels.files.label_files import (
    IMAGE,
    KEY,
    LABEL,
    OWN_COLUMNS,
    PICKED,
    ROW,
    shown_columns,
    texts,
)
from fewlabels.files.options import Layout
from fewlabels.files.predictions import own_columns
from fewlabels.files.table import Table, as_text

LARGEST = 10_000_000  # bytes; a larger file of suggestions was not filled in by hand


def refuse_unless_blank(path: Path, data: Dataset) -> None:
    """`suggest` may replace only its own file, and only if nothing was typed into it."""
    if path.is_file() and path.stat().st_size and not _is_untouched(_peek(path), data):
        raise InputError(f"{path} exists, and may hold labels. Pass another path to -o.")


def refuse_if_filled(path: Path) -> None:
    """Refuse a file from `suggest` that has been filled in."""
    table = _peek(path) if path.is_file() and path.stat().st_size < LARGEST else None
    if table is None or not table.match(LABEL) or not (table.match(KEY) or table.match(PICKED)):
        return
    if any(texts(table, LABEL)):
        raise InputError(f"{path} holds labels that were typed in. Pass another path to -o.")


def refuse_if_relabeled(predictions: Path, written_after: Path, data: Dataset) -> None:
    """Refuse an earlier run's predictions, if labels were typed into them since."""
    if not (predictions.is_file() and written_after.is_file()):
        return
    if predictions.stat().st_mtime <= written_after.stat().st_mtime:
        return
    table, column = _peek(predictions), data.label_column or LABEL
    if table is None or not table.match(column) or not own_columns(table.names):
        return
    known = as_text(data.cells[column]).to_pylist() if column in data.cells.column_names else []
    known += [""] * len(table.lines)
    if any(
        new and new != old.strip() for new, old in zip(texts(table, column), known, strict=False)
    ):
        raise InputError(
            f"{predictions} was edited, and has labels that the data lacks. To use them, move it "
            "elsewhere and pass it as the data. Otherwise delete it, or pass another path to -o."
        )


def _peek(path: Path) -> Table | None:
    with suppress(InputError):
        return read_table(path, OWN_COLUMNS, Layout(), for_labels=True)
    return None


def _is_untouched(table: Table | None, data: Dataset) -> bool:
    if table is None or not all(map(table.match, OWN_COLUMNS)) or any(texts(table, LABEL)):
        return False
    if not all(row.isdecimal() and int(row) < len(data.X) for row in texts(table, ROW)):
        return False
    written = shown_columns(data, np.array(texts(table, ROW), dtype=int))
    return all(
        not typed
        or (name in written and typed.lstrip("'") == written[name][at].strip().lstrip("'"))
        for name in set(table.names) - {*OWN_COLUMNS, *([IMAGE] if data.X.ndim > 2 else [])}
        for at, typed in enumerate(texts(table, name))
    )
