"""The one network that ships."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from fewlabels.auto.budget import Budget, scaled
from fewlabels.auto.lesson import EPSILON, Lesson
from fewlabels.auto.refiners import INPUT_LENGTH
from fewlabels.methods.base import Problem, Stage, Update
from fewlabels.networks.base import Predictor
from fewlabels.networks.custom import Custom
from fewlabels.networks.inference import infer
from fewlabels.networks.mlp import MLP
from fewlabels.training.data import TrainingData
from fewlabels.training.loop import History, train

MAX_ANCHOR = 0.6
SHARE_SLACK = 0.3  # how far a free student may shrink a class, since its share is an estimate
BATCH = 384
LEARNING_RATE = 8e-3
OWN_NETWORK_RATE = 2e-3  # a rate that most architectures bear


@dataclass(frozen=True)
class Course:
    """What the teachers hand to the student."""

    positions: Tensor  # of the rows that they studied
    targets: Tensor
    shares: Tensor
    self_training: bool
    freedom: float  # from 0, held close to the targets, to 1, on its own virtual labels


def teach(
    course: Course, data: TrainingData, problem: Problem, budget: Budget
) -> tuple[Predictor, History]:
    """Train the student on the course, over the whole pool."""
    if problem.network is not None:
        own = Custom(problem.network, problem.image_shape)
        own.check(problem.width, problem.n_classes)
        return own, _train(own, course, data, problem.spacing, budget, OWN_NETWORK_RATE)
    centre = data.pool.mean(0)
    scale = INPUT_LENGTH / float(data.pool.var(0).sum().sqrt())
    network = MLP([problem.width, *budget.student_hidden, problem.n_classes])
    data = replace(data, pool=(data.pool - centre).mul_(scale))
    history = _train(network, course, data, scale * problem.spacing, budget, LEARNING_RATE)
    with torch.no_grad():  # the first layer takes over the centring and scaling
        first = network.layers[0]
        first.weight *= scale
        first.bias -= first.weight @ centre
    return network, history


def _train(
    network: Predictor,
    course: Course,
    data: TrainingData,
    spacing: float,
    budget: Budget,
    rate: float,
) -> History:
    def run(name: str, lesson: Lesson, rows: TrainingData, steps: int) -> History:
        update = Update(network, lesson.objective(network), rate, betas=(0.9, 0.98))
        # Many labels deserve as large a part of each batch as the pool.
        labeled = min(max(32, len(rows.labeled) // 20), BATCH)
        return train([Stage(name, steps, [update], labeled, BATCH)], rows)

    device, n_rows = data.pool.device, len(data.pool)
    positions, shares = course.positions.to(device), course.shares.to(device)
    steps = scaled(budget.student_steps, n_rows, large=50_000)
    history: History = {}
    targets = torch.empty(n_rows, len(shares), device=device)
    if len(positions) < n_rows:
        # The teachers saw only a sample, so the student itself carries their answers to the rest.
        sample_lesson = Lesson(course.targets.to(device), shares)
        studied = torch.isin(positions, data.labeled).nonzero()[:, 0]
        sample = TrainingData(data.pool[positions], studied, _labels_of(positions[studied], data))
        history = run("imitation", sample_lesson, sample, min(steps // 8, 1000))
        targets = infer(network, data.pool).softmax(-1)
    targets[positions] = course.targets.to(device)
    targets[data.labeled] = functional.one_hot(data.labels, len(shares)).float()
    epsilon = EPSILON * spacing if course.self_training else 0.0
    least_shares = shares * (1 - SHARE_SLACK * course.freedom)
    lesson = Lesson(targets, least_shares, epsilon, anchor=MAX_ANCHOR * (1 - course.freedom))
    return history | run("student", lesson, data, steps)


def _labels_of(positions: Tensor, data: TrainingData) -> Tensor:
    return data.labels[torch.searchsorted(data.labeled, positions)]
