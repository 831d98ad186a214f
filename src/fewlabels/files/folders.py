"""A folder of images as a table of paths, in which each sub-folder's name is a label."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from fewlabels.errors import InputError
from fewlabels.files.images import SUFFIXES
from fewlabels.files.options import Roles
from fewlabels.files.source import Block, Source
from fewlabels.files.table import cell_text, listing

PATH_COLUMN = "path"
_POOLS = {"unlabeled", "unlabelled"}
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}


def open_folder(folder: Path, *, for_labels: bool) -> Source:
    """Loose files, and those under `unlabeled`, have no label."""
    files = sorted(_files(folder))
    images = [file for file in files if file.suffix.lower() in SUFFIXES]
    if not images:
        raise InputError(f"{folder} is a folder without images. Name a table, or a folder of them.")
    places = [image.relative_to(folder).parts[:-1] for image in images]
    if for_labels:
        _refuse_splits(folder, places)
    labels = [place[0] if place and place[0].casefold() not in _POOLS else "" for place in places]
    paths = [image.as_posix() for image in images]
    columns = [pa.array(map(cell_text, values), pa.string()) for values in (paths, labels)]
    block = Block(columns, np.arange(len(images)) + 1)
    others = [file.name for file in files if file.suffix.lower() not in SUFFIXES]
    notes = [f"Skipped what is not an image: {listing(others, most=3)}."] if others else []
    return Source(folder, [PATH_COLUMN, Roles.label], lambda _: [block], "image", notes=notes)


def _files(folder: Path) -> Iterator[Path]:
    for entry in filter(_is_visible, folder.iterdir()):
        if not entry.is_dir():
            yield entry
            continue
        # A class may be a link. Deeper links to folders are not followed, since they can loop.
        for parent, folders, names in os.walk(entry, onerror=_raise):
            folders[:] = [name for name in folders if _is_visible(Path(name))]
            yield from filter(_is_visible, (Path(parent, name) for name in names))


def _is_visible(path: Path) -> bool:
    return not path.name.startswith(".") and path.name.casefold() not in _CLUTTER


def _raise(error: OSError) -> None:
    raise error


def _refuse_splits(folder: Path, places: list[tuple[str, ...]]) -> None:
    """A class `train` has images in it, while the training part of a data set has folders."""
    tops = {place[0].casefold() for place in places if place}
    nested = sorted(
        {place[0] for place in places if len(place) > 1 and place[0].casefold() in _SPLITS}
    )
    if nested and tops <= _SPLITS | _POOLS:
        raise InputError(
            f"{folder} holds parts of a data set, not classes. Name the folder whose sub-folders "
            f"are the classes, such as {folder / nested[-1]}."
        )
