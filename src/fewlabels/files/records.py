"""JSON Lines, or one JSON array of objects."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.errors import InputError
from fewlabels.files import grid
from fewlabels.files.decoding import read_text
from fewlabels.files.table import Table, column_of


def read_records(path: Path, encoding: str | None) -> Table:
    text, notes = read_text(path, encoding)
    if text.lstrip().startswith("["):
        word, records = "record", dict(enumerate(_parse(path, text, 1), start=1))
    else:
        lines = enumerate(text.split("\n"), start=1)
        word, records = "line", {at: _parse(path, line, at) for at, line in lines if line.strip()}
    for at, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f'{path}, {word} {at}: a row must be an object, like {{"age": 31}}.')
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    columns = [column_of([record.get(name) for record in records.values()]) for name in names]
    cells = grid.named_columns(path, names, columns)
    return Table(path, cells, np.array(list(records), int), word, notes=notes)


def _parse(path: Path, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {first_line + error.lineno - 1}: this is not valid JSON ({error.msg}, "
            f"at character {error.colno}). Each line must hold one whole object."
        ) from error
