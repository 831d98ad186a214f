"""Where a pretrained model's files are, and which version of them."""

import sys
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from fewlabels.errors import InputError

# Neither pickles nor code, and no second copy of the weights.
WANTED = ["*.json", "*.txt", "*.model", "*.jinja", "*.safetensors"]
UNWANTED = ["onnx/*", "openvino/*"]
FOLDER_PREFIX = "sha256:"
WITHOUT_DOWNLOAD = (
    "Check the name and the connection, or set the encoder (--encoder) to a local folder, or to "
    "'tfidf' for text or 'pixels' for images, which need no download."
)


@dataclass(frozen=True)
class Checkpoint:
    """A name on the hub with a commit, or a local folder with a digest of its files."""

    name: str
    revision: str
    folder: Path

    @property
    def is_for_images(self) -> bool:
        return (self.folder / "preprocessor_config.json").is_file()


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """The model that `name` stands for. With a `revision`, exactly that version of it."""
    folder = Path(name).expanduser()
    is_local = folder.is_dir() if revision is None else revision.startswith(FOLDER_PREFIX)
    checkpoint = _from_folder(folder.resolve(), revision) if is_local else _from_hub(name, revision)
    safe, pickled = (
        {file.parent for file in checkpoint.folder.rglob(pattern)}
        for pattern in ("model*.safetensors", "pytorch_model*.bin")
    )
    if not safe or pickled - safe:  # sentence-transformers would unpickle a later layer's weights
        raise InputError(
            f"The encoder {name!r} lacks weights in the safetensors format. Others are not loaded, "
            "since they can run code."
        )
    return checkpoint


def _from_folder(folder: Path, expected: str | None) -> Checkpoint:
    whole = sha256()
    for path in sorted(path for pattern in WANTED for path in folder.rglob(pattern)):
        if path.is_file():
            with path.open("rb") as file:
                whole.update(file_digest(file, "sha256").digest())
    revision = FOLDER_PREFIX + whole.hexdigest()
    if expected not in (None, revision):
        raise InputError(
            f"The folder {folder} does not hold the encoder that the model was trained with. If "
            "that has moved, name its new place with --encoder or load(encoder=...)."
        )
    return Checkpoint(str(folder), revision, folder)


def _from_hub(name: str, revision: str | None) -> Checkpoint:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if "/" not in name:  # as that library completes its own models' names
        name = f"sentence-transformers/{name}"

    def fetch(**how: Any) -> Checkpoint:
        folder = snapshot_download(
            name, revision=revision, allow_patterns=WANTED, ignore_patterns=UNWANTED, **how
        )
        return Checkpoint(name, Path(folder).name, Path(folder))

    # A copy on disk goes first: it needs no network, and an update would void the cache.
    with suppress(OSError, ValueError):
        return fetch(local_files_only=True)
    try:
        with nullcontext() if sys.stderr and sys.stderr.isatty() else disable_progress_bars():
            return fetch()
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        cause = str(error).strip().partition("\n")[0]
        advice = WITHOUT_DOWNLOAD if revision is None else "The model cannot predict without it."
        message = f"The encoder {name!r} is no folder, and downloading it failed. {advice}"
        raise InputError(f"{message} ({cause})") from error
