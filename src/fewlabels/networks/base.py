"""What the networks in a model file have in common: they can be rebuilt from plain data."""

from typing import Any, ClassVar

from torch import Tensor, nn


class Network(nn.Module):
    """A network that a model file can describe without pickle.

    A subclass names its `kind`, which files record and so never changes, and hands its
    constructor's arguments up as JSON values.
    """

    kinds: ClassVar[dict[str, type["Network"]]] = {}
    kind: ClassVar[str]

    def __init_subclass__(cls, *, kind: str | None = None) -> None:
        super().__init_subclass__()
        if kind is not None:
            cls.kind = kind
            Network.kinds[kind] = cls

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = settings


class Predictor(Network):
    """A network from flat rows to K logits."""

    def features(self, rows: Tensor) -> Tensor:
        """The last hidden layer."""
        raise NotImplementedError

    def features_and_logits(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Both at once. A network with noise must take them from the same pass."""
        return self.features(rows), self(rows)
