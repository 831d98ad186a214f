"""The rows that training draws on."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from fewlabels.methods.base import Batch, Stage


@dataclass(frozen=True)
class TrainingData:
    """The pool, on the device where it stays, and the labels of some of its rows.

    With a leading dimension on `labeled` and `labels`, each member of a stacked network gets
    labeled rows of its own, and all share the unlabeled ones.
    """

    pool: Tensor
    labeled: Tensor  # positions in the pool
    labels: Tensor  # class indices

    def batches(self, stage: Stage) -> Iterator[Batch]:
        """One batch for each update of each step."""
        device = self.pool.device
        labeled = _shuffled(self.labeled.shape[-1], stage.labeled_batch, device)
        unlabeled = _shuffled(len(self.pool), stage.unlabeled_batch, device)
        for step in range(stage.steps):
            for _ in stage.updates:
                chosen, positions = next(labeled), next(unlabeled)
                yield Batch(
                    labeled=self.pool[self.labeled[..., chosen]],
                    labels=self.labels[..., chosen],
                    unlabeled=self.pool.index_select(0, positions),
                    positions=positions,
                    progress=step / stage.steps,
                )


def _shuffled(count: int, batch_size: int, device: torch.device) -> Iterator[Tensor]:
    """Endless batches of positions below `count`, each of which comes once in every pass."""
    waiting = torch.empty(0, dtype=torch.long, device=device)
    while True:
        while len(waiting) < batch_size:
            waiting = torch.cat([waiting, torch.randperm(count, device=device)])
        yield waiting[:batch_size]
        waiting = waiting[batch_size:]
