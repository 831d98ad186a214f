"""JSON Lines, or one JSON array of objects."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import InputError
from fewlabels.files.decoding import TextFile
from fewlabels.files.source import Block, Source, in_blocks
from fewlabels.files.table import column_of

Batch = tuple[list[int], list[Any]]  # where the records stand, and the records


def open_records(path: Path, encoding: str | None) -> Source:
    text = TextFile(path, encoding)
    with text.open() as file:
        start = next(filter(str.strip, file), "")
    batches: Callable[[], Iterable[Batch]]
    if start.lstrip().startswith("["):
        with text.open() as file:
            records = _parse(path, file.read(), 1)
        word, batches = "record", lambda: [(list(range(1, len(records) + 1)), records)]
    else:
        word, batches = "line", partial(_lines, text, width=start.count(":"))
    types = _column_types(_objects(path, word, *batch) for batch in batches())

    def blocks(notes: list[str]) -> Iterator[Block]:
        for lines, objects in batches():
            columns = [column_of([o.get(name) for o in objects], types[name]) for name in types]
            yield Block(columns, np.array(lines, int))

    return Source(path, list(types), blocks, word, notes=text.notes)


def _lines(text: TextFile, width: int) -> Iterator[Batch]:
    first = 1
    with text.open() as file:
        for block in in_blocks(file, width):
            places = [at for at, line in enumerate(block, first) if not line.isspace()]
            lines = [block[at - first] for at in places]
            first += len(block)
            records = None
            with suppress(json.JSONDecodeError):  # One call is twice as fast as one a line.
                records = json.loads(f"[{','.join(lines)}]")
            if records is None or len(records) != len(lines):
                pairs = zip(lines, places, strict=True)
                records = [_parse(text.path, line.rstrip("\n"), at) for line, at in pairs]
            yield places, records


def _objects(path: Path, word: str, places: list[int], records: list[Any]) -> list[dict[str, Any]]:
    for at, record in zip(places, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(f'{path}, {word} {at}: a row must be an object, like {{"age": 31}}.')
    return records


def _column_types(batches: Iterable[list[dict[str, Any]]]) -> dict[str, pa.DataType]:
    """Every key, with the type that all its values fit. The last line can still change both."""
    extremes: dict[str, list[Any]] = {}  # a few values that stand for all of a key's
    for objects in batches:
        for name in dict.fromkeys(chain.from_iterable(objects)):
            values = [record.get(name) for record in objects]
            if (column := column_of(values)).type != pa.string():
                values = list(pc.min_max(column).as_py().values())
            else:
                values = ["text"] if any(value not in (None, "") for value in values) else []
            extremes.setdefault(name, []).extend(values)
    return {name: column_of(values).type for name, values in extremes.items()}


def _parse(path: Path, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {first_line + error.lineno - 1}: this is not valid JSON ({error.msg}, "
            f"at character {error.colno}). Each line must hold one whole object."
        ) from error
