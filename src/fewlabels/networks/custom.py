"""A user's own torch module as a predictor."""

from collections.abc import Sequence
from copy import deepcopy

from torch import Tensor, nn

from fewlabels.networks.base import Predictor


class Custom(Predictor, kind="custom"):
    """Trains a copy of `module`, and hands it images as (n, channels, height, width)."""

    def __init__(self, module: nn.Module, image_shape: Sequence[int] | None) -> None:
        super().__init__(image_shape=image_shape)
        self.module = deepcopy(module)
        self.image_shape = image_shape

    def forward(self, rows: Tensor) -> Tensor:
        if self.image_shape is not None:
            rows = rows.unflatten(1, self.image_shape).permute(0, 3, 1, 2).contiguous()
        return self.module(rows)
