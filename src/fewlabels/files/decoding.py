"""A file's bytes as text."""

from pathlib import Path

from chardet import detect

from fewlabels.errors import InputError


def read_text(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    """The text with Unix line ends, and a note if its encoding is a guess."""
    data = path.read_bytes()
    # All of the file counts, since its first accent may come late.
    name = encoding or detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    if name is None:
        raise InputError(f"{path} is not text. Use CSV, xlsx, JSON Lines, Parquet or npz.")
    try:
        text = data.decode(name)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path} is not {name} text ({error}). Pass its --encoding.") from error
    notes = []
    if not (encoding or data.isascii() or name.lower().startswith("utf")):
        notes.append(f"Guessed the encoding {name}. If letters look wrong, pass --encoding.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), notes
