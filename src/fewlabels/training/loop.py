"""Run a method's stages."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fewlabels.errors import TrainingError
from fewlabels.methods.base import Stage, Terms
from fewlabels.networks.normalization import settle_statistics
from fewlabels.runtime.device import fast_precision
from fewlabels.runtime.progress import progress
from fewlabels.training.data import TrainingData

WARM_UP = 0.05  # share of a stage's steps
RECORD_EVERY = 50

History = dict[str, list[float]]


def train(stages: Sequence[Stage], data: TrainingData) -> History:
    """Train in place, and return each loss term at every `RECORD_EVERY`-th step."""
    history: History = {}
    with torch.enable_grad():
        for stage in stages:
            _run_stage(stage, data, history)
    return history


def _run_stage(stage: Stage, data: TrainingData, history: History) -> None:
    device = data.pool.device
    for update in stage.updates:
        update.network.to(device).train()
    for prepare in stage.prepare:
        prepare(data.pool)
    optimizers = [
        torch.optim.AdamW(
            _trainable(update.network),
            betas=update.betas,
            weight_decay=update.weight_decay,
            fused=True,
        )
        for update in stage.updates
    ]
    batches = data.batches(stage)
    for step in progress(range(stage.steps), f"Training: {stage.name}"):
        for update, optimizer in zip(stage.updates, optimizers, strict=True):
            group = optimizer.param_groups[0]
            group["lr"] = update.learning_rate * rate_factor(step, stage)
            with fast_precision(device):
                terms = update.objective(next(batches))
            # `inputs` spares the gradients of the other player's weights, and of the rows.
            torch.autograd.backward(list(terms.values()), inputs=group["params"])
            optimizer.step()
            for parameter in group["params"]:
                parameter.grad = None
            if step % RECORD_EVERY == 0 or step == stage.steps - 1:
                _record(terms, history, stage)
    for update in stage.updates:
        settle_statistics(update.network.eval(), data.pool)


def rate_factor(step: int, stage: Stage) -> float:
    """The learning rate as a share of its peak: linear warm-up, plateau, linear decay."""
    rising = (step + 1) / (WARM_UP * stage.steps)
    falling = (1 - step / stage.steps) / (1 - stage.decay_from)
    return min(rising, 1.0, falling)


def _trainable(network: nn.Module) -> list[Tensor]:
    return [parameter for parameter in network.parameters() if parameter.requires_grad]


def _record(terms: Terms, history: History, stage: Stage) -> None:
    for name, term in terms.items():
        if not term.isfinite():
            raise TrainingError(
                f"Training diverged: the {name!r} loss of {stage.name} became {term.item()}. "
                "Try a lower learning_rate."
            )
        history.setdefault(f"{stage.name}: {name}", []).append(term.item())
