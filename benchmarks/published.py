"""The papers' methods on flat MNIST with 100 labels, beside their published accuracies.

    python benchmarks/published.py DATA_FOLDER results.jsonl [--methods vat gan] [--draws 0 1]

Each run appends one line to the results as it ends. The test images are scored once, with the
last weights.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch

from fewlabels import SemiSupervisedClassifier
from fewlabels.methods import DGN, GAN, VAT, BadGAN, ImprovedVAT, Ladder, Method
from fewlabels.methods.recipes import recipe
from fewlabels.studies.draws import hide_labels

PUBLISHED = {
    "vat": 98.64,
    "improved-vat": 98.74,
    "gan": 99.07,
    "bad-gan": 99.20,
    "ladder": 98.94,
    "dgn": 96.67,
}

# Minutes on one core, where the published schedules take hours. Chosen on draws 2 and 3, by the
# pool's hidden labels.
PERTURBATION = {"hidden": (512, 256, 128), "epsilon": 1.6, "batch_sizes": (32, 256)}
GAME = {
    "components": 48,
    "unlabeled_weight": 8.0,
    "input_noise": 0.3,
    "noise": 0.3,
    "batch_sizes": (20, 128),
}
SHORT: dict[str, Method] = {
    "vat": VAT(**PERTURBATION, steps=7000),
    "improved-vat": ImprovedVAT(**PERTURBATION, steps=6000),
    "gan": GAN(**GAME, steps=50_000),
    "bad-gan": BadGAN(**GAME, entropy=1.5, pull_away=1.0, variational=0.0, steps=40_000),
    "ladder": Ladder(steps=30_000, learning_rate=4e-3),
    "dgn": DGN(
        autoencoder_steps=24_000,
        steps=12_000,
        batch_sizes=(20, 128),
        learning_rate=2e-3,
        labeled_weight=0.1,
        labeled_share=None,
    ),
}


def run(name: str, method: Method, draw: int, mnist: dict[str, np.ndarray]) -> dict:
    pool, test = (mnist[part].reshape(-1, 784) for part in ("x_train", "x_test"))
    labels = hide_labels(mnist["y_train"].astype(int), 10, "balanced", draw)
    started, processor_started = time.perf_counter(), time.process_time()
    classifier = SemiSupervisedClassifier(method, random_state=draw).fit(pool, labels)
    return {
        "method": name,
        "draw": draw,
        "seconds": round(time.perf_counter() - started),
        "processor_seconds": round(time.process_time() - processor_started),
        "threads": torch.get_num_threads(),
        "accuracy": round(100 * classifier.score(test, mnist["y_test"]), 2),
        "pool_accuracy": round(100 * np.mean(classifier.transduction_ == mnist["y_train"]), 2),
        "published": PUBLISHED[name],
        "settings": method.get_params(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds mnist.npz")
    parser.add_argument("results", type=Path, help="the JSON Lines file to append to")
    parser.add_argument("--methods", nargs="+", choices=list(SHORT), default=list(SHORT))
    parser.add_argument("--draws", nargs="+", type=int, default=[0, 1])
    parser.add_argument("--full", action="store_true", help="use the published schedules")
    parser.add_argument("--steps", type=int, help="in place of the schedule's own number")
    arguments = parser.parse_args()
    mnist = dict(np.load(arguments.data / "mnist.npz"))
    for name in arguments.methods:
        for draw in arguments.draws:
            method = recipe(name, "mnist") if arguments.full else SHORT[name]
            method.steps = arguments.steps or method.steps
            result = run(name, method, draw, mnist)
            with arguments.results.open("a") as file:
                print(json.dumps(result), file=file)
            summary = "{method}, draw {draw}: {accuracy}% in {processor_seconds} processor seconds"
            print(summary.format(**result), flush=True)


if __name__ == "__main__":
    main()
