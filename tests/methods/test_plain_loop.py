from pathlib import Path

import torch
from sklearn.datasets import make_moons
from torch import nn

PAGE = Path(__file__).parents[2] / "docs" / "methods.md"


def test_the_documented_loop_separates_two_moons_from_four_labels_each():
    example = PAGE.read_text().split("## The losses in your own loop")[1].split("```")[1]
    rows, classes = make_moons(500, noise=0.06, random_state=0)
    pool, truth = torch.tensor(rows).float(), torch.tensor(classes)
    known = torch.cat([(truth == label).nonzero()[:4, 0] for label in (0, 1)])
    layers = nn.Linear(2, 100), nn.ReLU(), nn.Linear(100, 100), nn.ReLU(), nn.Linear(100, 2)
    model = nn.Sequential(*layers)
    given = {"model": model, "pool": pool, "labeled": pool[known], "labels": truth[known]}
    exec(example.removeprefix("python"), given)
    assert (model(pool).argmax(1) == truth).float().mean() > 0.98
