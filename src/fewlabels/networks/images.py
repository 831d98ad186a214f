"""Between flat rows and the images that convolutions take."""

from collections.abc import Sequence

from torch import Tensor


def as_images(rows: Tensor, image_shape: Sequence[int]) -> Tensor:
    """(n, height x width x channels) to (n, channels, height, width), channels last in memory."""
    return rows.unflatten(1, tuple(image_shape)).permute(0, 3, 1, 2)


def as_rows(images: Tensor) -> Tensor:
    return images.permute(0, 2, 3, 1).flatten(1)
