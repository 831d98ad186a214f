"""Repeatable randomness that leaves the caller's generators alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

RandomState = int | np.random.RandomState | np.random.Generator | None


@contextmanager
def seeded(random_state: RandomState, device: torch.device) -> Iterator[None]:
    """Seed torch's generators for the block, and put them back afterwards."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    seed = int(np.random.default_rng(random_state).integers(2**63))
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu.index].manual_seed(seed)
        yield


def draw_seed() -> int:
    """A seed for another library, taken from torch's stream so that one seed rules a fit."""
    return int(torch.randint(2**31 - 1, ()))


def generator_state() -> dict[str, Tensor]:
    """The state of the generators that a fit draws on."""
    state = {"cpu": torch.get_rng_state()}
    return state | {"cuda": torch.cuda.get_rng_state()} if torch.cuda.is_initialized() else state


def restore_generators(state: dict[str, Tensor]) -> None:
    torch.set_rng_state(state["cpu"])
    if "cuda" in state:
        torch.cuda.set_rng_state(state["cuda"])
