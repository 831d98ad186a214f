"""JPEG CIFAR-10 from its class folders, through the pretrained encoder."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from text import measure, parser_for, read_task

IMAGES_PER_CLASS = {"train": 1000, "test": 200}


@contextmanager
def unpacked(data: Path) -> Iterator[Path]:
    """A temporary folder with the first images of each class."""
    with TemporaryDirectory() as folder:
        with tarfile.open(data / "cifar10-jpeg.tar.xz", "r|xz") as archive:
            for member in archive:
                path = Path(member.name)
                if member.isfile() and int(path.stem) < IMAGES_PER_CLASS[path.parts[0]]:
                    archive.extract(member, folder, filter="data")
        yield Path(folder)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--labels", nargs="+", type=int, default=[4000, 40])
    options = parser.parse_args()
    with unpacked(options.data) as folder:
        task = read_task(folder / "train", folder / "test")
        for labels in options.labels:
            measure(f"JPEG CIFAR-10, {labels} labels", task, labels // 10, options)


if __name__ == "__main__":
    main()
