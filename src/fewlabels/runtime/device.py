"""Where to compute, and in which precision."""

import torch

from fewlabels.errors import InputError

CPU = torch.device("cpu")


def find_device(name: str | torch.device = "auto") -> torch.device:
    """The named device; for "auto", a CUDA GPU if there is one and else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError) as error:
        raise InputError(f"The device {name!r} is not available; try 'auto' or 'cpu'.") from error


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def fast_precision(device: torch.device) -> torch.autocast:
    """A context in which matrix products use bfloat16 where the hardware has it."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device))


def full_precision(device: torch.device) -> torch.autocast:
    """A context that suspends `fast_precision`."""
    return torch.autocast(device.type, enabled=False)
