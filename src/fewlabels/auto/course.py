"""What the student is to learn, and how far it may depart from its teachers."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fewlabels.auto.budget import wide_enough
from fewlabels.auto.folds import Folds
from fewlabels.auto.lesson import Lesson, sharpened
from fewlabels.auto.perturbation import Perturbation
from fewlabels.auto.refiners import FOLD_HIDDEN, FOLD_RATE, INPUT_LENGTH
from fewlabels.auto.study import Study, doubt
from fewlabels.auto.views import Views
from fewlabels.networks.inference import infer
from fewlabels.networks.mlp import MLP
from fewlabels.training.data import TrainingData
from fewlabels.training.loop import train

SMALL_POOL = 1500
ENOUGH_SUPPORT = 0.3
ENOUGH_MENDING = 0.3
CLEAR_CUT, MURKY = 0.07, 0.25  # expected error rates between which the student's freedom fades
# The teachers see only a sample. In a far denser pool, much of what they doubt is clear.
DENSE_POOL, DOUBT_DECAY = 60_000, 0.25
CHOSEN_DOUBT = 0.06  # suggested rows are hard ones, so a blend tuned on them doubts too much
MAX_ANCHOR = 0.6
SHARE_SLACK = 0.3  # how far a free student may shrink a class, since its share is an estimate
RELAY_STEPS = 300


@dataclass(frozen=True)
class Course:
    """What the teachers hand to the student."""

    targets: Tensor  # class probabilities for every row of the pool
    shares: Tensor
    self_training: bool
    freedom: float  # from 0, held close to the targets, to 1, on its own virtual labels
    emphasis: Tensor  # a factor for each column, or one for all
    signal: bool  # whether the rows are wide data in one unit, such as pixels

    def to(self, device: torch.device) -> "Course":
        names = "targets", "shares", "emphasis"
        return replace(self, **{name: getattr(self, name).to(device) for name in names})

    def lesson(self, perturb: Perturbation) -> Lesson:
        return Lesson(
            self.targets,
            least_shares=self.shares * (1 - SHARE_SLACK * self.freedom),
            perturb=perturb if self.self_training else None,
            anchor=MAX_ANCHOR * (1 - self.freedom),
        )


def plan_course(study: Study, data: TrainingData, signal: bool) -> Course:
    """Decide how far the student may depart from its teachers.

    In pixels and embeddings, long self-training finds better gaps than any teacher, unless the
    classes overlap. On tables it does not, so there the student stays close.
    """
    answers, device = study.blended[-1], data.pool.device
    supported = study.support > ENOUGH_SUPPORT and len(data.pool) >= SMALL_POOL
    self_training = study.support > 0 if signal else supported
    freedom = 0.0
    if signal and self_training:
        freedom = float(np.clip(study.mending / ENOUGH_MENDING, 0, 1))
        if len(study.folds.tested):  # or else the teachers' doubt is only a guess
            murk = doubt(answers) * min(1.0, DENSE_POOL / len(data.pool)) ** DOUBT_DECAY
            murk -= CHOSEN_DOUBT * float(study.folds.chosen.float().mean())
            freedom *= float(np.interp(murk, (CLEAR_CUT, MURKY), (1, 0)))
    targets = _relay(sharpened(answers).to(device), study.views, study.folds, data.pool)
    targets[data.labeled] = functional.one_hot(data.labels, len(study.shares)).float()
    emphasis = torch.ones(()) if signal else _emphasis(study, data.pool.shape[1])
    return Course(targets, study.shares, self_training, freedom, emphasis, signal)


def _emphasis(study: Study, width: int) -> Tensor:
    """Stress the relevant columns as far as the teachers that pick columns were right.

    A dense network needs many rows to learn by itself which columns to ignore.
    """
    if len(study.stretch) != width or not study.stretch.any():
        return torch.ones(())
    spread = study.views.rows.std(0)
    relevant = study.stretch * spread.norm() / (study.stretch * spread).norm()
    picking = study.weights["forest"] + study.weights["relevant columns"]
    return torch.lerp(torch.ones(width), relevant, min(picking, 0.95))


def _relay(targets: Tensor, views: Views, folds: Folds, pool: Tensor) -> Tensor:
    """Carry the sample's targets to the rest of the pool, through a small network."""
    if len(targets) == len(pool):
        return targets[folds.positions.argsort().to(pool.device)]
    rows = (INPUT_LENGTH * views.rows).to(pool.device)
    labeled = torch.arange(len(folds.labels), device=pool.device)
    network = MLP([rows.shape[1], *wide_enough(FOLD_HIDDEN, folds.n_classes), folds.n_classes])
    lesson = Lesson(targets, targets.mean(0))
    data = TrainingData(rows, labeled, folds.labels.to(pool.device))
    train([lesson.stage("relay", network, FOLD_RATE, RELAY_STEPS, (32, 512))], data)
    chunks = (INPUT_LENGTH * views.place(chunk.cpu()) for chunk in pool.split(10_000))
    carried = torch.cat([infer(network, chunk.to(pool.device)).softmax(-1) for chunk in chunks])
    return carried.index_copy_(0, folds.positions.to(pool.device), targets)
