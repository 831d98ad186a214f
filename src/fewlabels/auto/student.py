"""The one network that ships."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from fewlabels.auto.budget import Budget, scaled
from fewlabels.auto.lesson import EPSILON, Lesson
from fewlabels.auto.refiners import INPUT_LENGTH
from fewlabels.methods.base import Problem
from fewlabels.networks.base import Predictor
from fewlabels.networks.custom import Custom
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

    targets: Tensor  # class probabilities for every row of the pool
    shares: Tensor
    self_training: bool
    freedom: float  # from 0, held close to the targets, to 1, on its own virtual labels

    def lesson(self, spacing: float) -> Lesson:
        return Lesson(
            self.targets,
            least_shares=self.shares * (1 - SHARE_SLACK * self.freedom),
            epsilon=EPSILON * spacing if self.self_training else 0.0,
            anchor=MAX_ANCHOR * (1 - self.freedom),
        )


def teach(
    course: Course, data: TrainingData, problem: Problem, budget: Budget
) -> tuple[Predictor, History]:
    """Train the student on the course, over the whole pool."""
    steps = scaled(budget.student_steps, problem.n_rows, large=50_000)
    # Many labels deserve as large a part of each batch as the pool.
    batches = min(max(32, problem.n_labeled // 20), BATCH), BATCH
    if problem.network is not None:
        own = Custom(problem.network, problem.image_shape)
        own.check(problem.width, problem.n_classes)
        lesson = course.lesson(problem.spacing)
        return own, train([lesson.stage("student", own, OWN_NETWORK_RATE, steps, batches)], data)
    centre = data.pool.mean(0)
    scale = INPUT_LENGTH / float(data.pool.var(0).sum().sqrt())
    network = MLP([problem.width, *budget.student_hidden, problem.n_classes])
    lesson = course.lesson(scale * problem.spacing)
    data = replace(data, pool=(data.pool - centre).mul_(scale))
    history = train([lesson.stage("student", network, LEARNING_RATE, steps, batches)], data)
    with torch.no_grad():  # the first layer takes over the centring and scaling
        first = network.layers[0]
        first.weight *= scale
        first.bias -= first.weight @ centre
    return network, history
