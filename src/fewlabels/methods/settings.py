"""Refuse settings that no method could train with, before any work is done."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from fewlabels.errors import InputError
from fewlabels.methods.base import Method

NEVER_ZERO = {
    "adam_epsilon",
    "components",
    "density_steps",
    "epsilon",
    "iterations",
    "latents",
    "learning_rate",
    "steps",
}


def check_settings(method: Method) -> None:
    """Hold each setting to its annotation. No number in a setting is ever negative."""
    hints = get_type_hints(type(method))
    for name, value in method.get_params(deep=False).items():
        if wanted := _unmet(hints.get(name), value, positive=name in NEVER_ZERO):
            raise InputError(f"{type(method).__name__}'s {name} must be {wanted}, not {value!r}.")
    if len(method.batch_sizes) != 2 or min(method.batch_sizes) < 2:
        raise InputError("batch_sizes must be two sizes, labeled and unlabeled, of 2 or more.")


def _unmet(hint: Any, value: Any, positive: bool) -> str | None:
    """What the value should have been, if it is not."""
    options = get_args(hint)
    if get_origin(hint) is Literal:
        return None if value in options else f"one of {list(options)}"
    if type(None) in options:
        return None if value is None else _unmet(options[0], value, positive)
    if get_origin(hint) is Sequence:
        if not isinstance(value, list | tuple | np.ndarray) or len(value) == 0:
            return "a list of one or more numbers"
        faults = [_unmet(options[0], item, positive=options[0] is int) for item in value]
        return next((f"a list, each {fault}" for fault in faults if fault), None)
    if hint not in (int, float):
        return None
    kind, noun = (Integral, "a whole number") if hint is int else (Real, "a number")
    if isinstance(value, kind) and 0 <= float(value) < math.inf and (value or not positive):
        return None
    return f"{noun} above zero" if positive else f"{noun}, zero or more"
