"""Run a trained network over many rows."""

import torch
from torch import Tensor, nn

ROWS_AT_ONCE = 1024


def infer(network: nn.Module, rows: Tensor) -> Tensor:
    """The network's float32 outputs, with the rows along the last dimension but one."""
    with torch.no_grad():
        return torch.cat([network(chunk).float() for chunk in rows.split(ROWS_AT_ONCE)], dim=-2)
