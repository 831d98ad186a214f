"""A user's own torch module as a predictor."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from fewlabels.errors import InputError
from fewlabels.networks.base import Predictor
from fewlabels.networks.images import as_images


class Custom(Predictor, kind="custom"):
    """Trains a copy of `module`, and hands it images as (n, channels, height, width)."""

    def __init__(self, module: nn.Module, image_shape: Sequence[int] | None) -> None:
        super().__init__(image_shape=image_shape)
        self.module = deepcopy(module)
        self.image_shape = image_shape

    def forward(self, rows: Tensor) -> Tensor:
        if self.image_shape is not None:
            rows = as_images(rows, self.image_shape).contiguous()
        return self.module(rows)

    def features(self, rows: Tensor) -> Tensor:
        return self.features_and_logits(rows)[0]

    def features_and_logits(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The features are the input of the last `nn.Linear` that runs, or else the logits."""
        seen: list[Tensor] = []
        hooks = [
            layer.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
            for layer in self.module.modules()
            if isinstance(layer, nn.Linear)
        ]
        try:
            logits = self(rows)
        finally:
            for hook in hooks:
                hook.remove()
        return (seen[-1] if seen else logits).reshape(len(rows), -1), logits

    def check(self, width: int, n_classes: int) -> None:
        """Refuse a module that cannot learn, or does not map such rows to such logits."""
        if not any(parameter.requires_grad for parameter in self.parameters()):
            raise InputError("The network has no parameters to train.")
        rows = torch.zeros(2, width, device=next(self.parameters()).device)
        shape = rows.shape if self.image_shape is None else as_images(rows, self.image_shape).shape
        needs = f"The network must map a batch of shape {tuple(shape)} to (2, {n_classes}) logits"
        try:
            with torch.no_grad():
                logits = self.eval()(rows)
        except (RuntimeError, ValueError, TypeError) as error:
            raise InputError(f"{needs}, but failed: {error}") from error
        if not isinstance(logits, Tensor):
            raise InputError(f"{needs}, but gave a {type(logits).__name__}.")
        if logits.shape != (2, n_classes):
            raise InputError(f"{needs}, but gave {tuple(logits.shape)}.")
