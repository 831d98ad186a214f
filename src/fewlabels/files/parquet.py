"""Parquet files, whose columns keep their stored types."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from fewlabels.errors import InputError
from fewlabels.files.source import Block, Source, block_rows

_BUFFER_BYTES = 2**16  # Without one, Arrow loads a row group whole, and a file may be one group.


def open_parquet(path: Path) -> Source:
    with _opened(path) as stored:
        header = stored.schema_arrow.names

    def blocks(notes: list[str]) -> Iterator[Block]:
        first = 1
        with _opened(path) as stored:
            for batch in stored.iter_batches(block_rows(len(header)), use_threads=False):
                yield Block(batch.columns, first + np.arange(batch.num_rows))
                first += batch.num_rows

    return Source(path, header, blocks, "row")


@contextmanager
def _opened(path: Path) -> Iterator[ParquetFile]:
    with path.open("rb") as file:
        try:
            yield ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from error
