"""The networks, batches and schedules with which the methods were published."""

from typing import Any

from fewlabels.errors import InputError
from fewlabels.methods import METHODS, Method

Settings = dict[str, Any]

_PERTURBATION: Settings = {"epsilon_start": 1.0}
_VAT_MNIST: Settings = _PERTURBATION | {
    "hidden": (1200, 600, 300, 150),
    "noise": 0.5,
    "epsilon": 5.0,
    "learning_rate": 2e-3,
    "batch_sizes": (64, 256),
    "steps": 100_000,
}
_VAT_COLOUR = _PERTURBATION | {"channels": 128, "learning_rate": 1e-3, "batch_sizes": (32, 128)}
_VAT = {
    "mnist": _VAT_MNIST,
    "svhn": _VAT_COLOUR | {"epsilon": 2.5, "steps": 48_000},
    # The published epsilon is a length among whitened pixels, so it does not carry over.
    "cifar10": _VAT_COLOUR | {"steps": 200_000},
}

_GAME: Settings = {"latents": 100, "unlabeled_weight": 0.5, "batch_sizes": (100, 100)}
_GAME_MNIST = _GAME | {
    "hidden": (1000, 500, 250, 250, 250),
    "generator_hidden": (500, 500),
    "input_noise": 0.3,
    "noise": 0.5,
    "learning_rate": 3e-3,
}
_GAME_COLOUR = _GAME | {"learning_rate": 3e-4, "generator_rate": 3e-4}
_NO_TERMS: Settings = {"pull_away": 0.0, "variational": 0.0, "low_density": 0.0, "entropy": 0.0}
_BAD_GAME = _NO_TERMS | {"adam_epsilon": 1e-8}

RECIPES: dict[str, dict[str, Settings]] = {
    "vat": _VAT,
    "improved-vat": _VAT,  # its authors give no settings
    "gan": {
        "mnist": _GAME_MNIST | {"generator_rate": 3e-3, "steps": 180_000},
        "svhn": _GAME_COLOUR | {"channels": 64, "steps": 659_000},
        "cifar10": _GAME_COLOUR | {"channels": 96, "steps": 600_000},
    },
    "bad-gan": {
        # The published 1e-4 falls on one step in ten.
        "mnist": _GAME_MNIST
        | _BAD_GAME
        | {"low_density": 1e-5, "generator_rate": 1e-3, "steps": 1_200_000},
        "svhn": _GAME
        | _BAD_GAME
        | {"channels": 64, "pull_away": 0.8, "entropy": 0.1, "batch_sizes": (64, 64)}
        | {"learning_rate": 1e-3, "generator_rate": 1e-3, "steps": 1_030_000},
        "cifar10": _GAME_COLOUR
        | _BAD_GAME
        | {"channels": 96, "variational": 0.01, "learning_rate": 6e-4, "steps": 600_000},
    },
    "ladder": {
        "mnist": {
            "hidden": (1000, 500, 250, 250, 250),
            "learning_rate": 2e-3,
            "batch_sizes": (100, 100),
            "steps": 90_000,
        },
        "cifar10": {
            "channels": 96,
            "layer_weights": (4.0,),
            "learning_rate": 2e-3,
            "batch_sizes": (100, 100),
            "steps": 35_000,
        },
    },
    "dgn": {
        "mnist": {
            "autoencoder_hidden": (500, 500),
            "latents": 50,
            "hidden": (300,),
            "styles": 50,
            "labeled_weight": 0.1,
            "labeled_share": None,
            "learning_rate": 3e-4,
            "batch_sizes": (2, 500),
            "steps": 300_000,
        },
    },
}


def recipe(method: str, data: str, **changes: Any) -> Method:
    """The named method as it was published for "mnist", "svhn" or "cifar10", with `changes`.

    >>> recipe("gan", "cifar10", steps=5000).channels
    96
    """
    if data not in RECIPES.get(method, {}):
        known = ", ".join(f"{name} on {'/'.join(sets)}" for name, sets in RECIPES.items())
        raise InputError(f"There is no recipe for {method!r} on {data!r}, only for {known}.")
    return METHODS[method](**(RECIPES[method][data] | changes))
