"""One sheet of an Excel or OpenDocument workbook."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fewlabels.errors import InputError
from fewlabels.files import grid
from fewlabels.files.source import Block, Source
from fewlabels.files.table import cell_text, column_of, listing

Rows = list[list[Any]]


def open_workbook(path: Path, expected: Collection[str], sheet: str | None) -> Source:
    sheets = {name: rows for name, rows in _read_sheets(path, sheet).items() if rows}
    if not sheets:
        raise InputError(f"{path} is empty.")

    def promise(name: str) -> tuple[int, int]:
        names = max(grid.count_expected(row, expected) for row in _head(sheets[name]))
        return names, len(sheets[name]) * len(sheets[name][0])

    chosen = max(sheets, key=promise)
    rows, head = sheets[chosen], _head(sheets[chosen])
    at = grid.find_header(head, expected)
    notes = grid.title_notes(head[:at], "row", at + 1)
    if len(sheets) > 1:
        notes.insert(0, f"Read the sheet {chosen!r} of {listing(sheets)}; --sheet picks another.")
    columns = [column_of(values[1:]) for values in zip(*rows[at:], strict=True)]
    block = Block(columns, np.arange(at + 1, len(rows)) + 1)
    return Source(path, head[at], lambda _: [block], "row", notes=notes)


def _read_sheets(path: Path, wanted: str | None) -> dict[str, Rows]:
    """The wanted sheet, or else every visible one."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and sheet.visible == SheetVisibleEnum.Visible
            ]
            if wanted is not None and wanted not in book.sheet_names:
                raise InputError(f"{path} has no sheet {wanted!r}, only {listing(names)}.")
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False)
                for name in (names if wanted is None else [wanted])
            ]
            return {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in sheets}
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from error


def _head(rows: Rows) -> list[list[str]]:
    return [[cell_text(value) for value in row] for row in rows[: grid.HEAD_ROWS]]
