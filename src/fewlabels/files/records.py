"""JSON Lines, or one JSON array of objects."""

import json
from collections.abc import Callable, Iterable, Iterator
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

Numbered = Iterable[tuple[int, Any]]


def open_records(path: Path, encoding: str | None) -> Source:
    text = TextFile(path, encoding)
    with text.open() as file:
        is_array = next(filter(str.strip, file), "").lstrip().startswith("[")
    records: Callable[[], Numbered]
    if is_array:
        with text.open() as file:
            word, records = "record", partial(enumerate, _parse(path, file.read(), 1), start=1)
    else:
        word, records = "line", partial(_lines, text)

    def batches() -> Iterator[tuple[Any, ...]]:
        _, first = next(iter(_objects(path, word, records())), (0, {}))
        for batch in in_blocks(_objects(path, word, records()), len(first)):
            yield tuple(zip(*batch, strict=True))

    types = _column_types(objects for _, objects in batches())

    def blocks(notes: list[str]) -> Iterator[Block]:
        for lines, objects in batches():
            columns = [column_of([o.get(name) for o in objects], types[name]) for name in types]
            yield Block(columns, np.array(lines))

    return Source(path, list(types), blocks, word, notes=text.notes)


def _lines(text: TextFile) -> Numbered:
    with text.open() as file:
        for at, line in enumerate(file, start=1):
            if not line.isspace():
                yield at, _parse(text.path, line.removesuffix("\n"), at)


def _objects(path: Path, word: str, records: Numbered) -> Numbered:
    for at, record in records:
        if not isinstance(record, dict):
            raise InputError(f'{path}, {word} {at}: a row must be an object, like {{"age": 31}}.')
        yield at, record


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
