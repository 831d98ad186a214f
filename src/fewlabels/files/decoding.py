"""A file's bytes as text."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

from chardet import detect

from fewlabels.errors import InputError

_PIECE_BYTES = 2**16
_PIECES = 32


class TextFile:
    """Text with Unix line ends that can be read many times. `notes` name a guessed encoding."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.notes = path, []
        self._piped = None if path.is_file() else path.read_bytes()  # A pipe gives its bytes once.
        if not encoding:
            sample = self._sample()
            guess = detect(sample, max_bytes=_PIECES * _PIECE_BYTES, prefer_superset=True)
            encoding = guess["encoding"]
            if encoding is None:
                raise InputError(f"{path} is not text. Use CSV, xlsx, JSON Lines, Parquet or npz.")
            if not (sample.isascii() or encoding.lower().startswith("utf")):
                self.notes.append(
                    f"Guessed the encoding {encoding}. If letters look wrong, pass --encoding."
                )
        self.encoding = encoding

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        problem = f"{self.path} is not {self.encoding} text"
        with self._bytes() as raw:
            try:
                file = TextIOWrapper(raw, self.encoding)
            except LookupError as error:
                raise InputError(f"{problem} ({error}). Pass its --encoding.") from error
            try:
                if file.read(1) != "\ufeff":
                    file.seek(0)
                yield file
            except UnicodeError as error:
                reason = getattr(error, "reason", error)  # Its position counts within a buffer.
                raise InputError(f"{problem} ({reason}). Pass its --encoding.") from error

    def _bytes(self) -> BinaryIO:
        return self.path.open("rb") if self._piped is None else BytesIO(self._piped)

    def _sample(self) -> bytes:
        """The start and the pieces with accents, since the first of them may come late."""
        with self._bytes() as file:
            pieces = iter(lambda: file.read(_PIECE_BYTES), b"")
            start = next(pieces, b"")
            return start + b"".join(
                islice((piece for piece in pieces if not piece.isascii()), _PIECES)
            )
