"""The one network that ships."""

from dataclasses import replace

import torch

from fewlabels.auto.augmentation import distort
from fewlabels.auto.budget import BUDGETS, scaled, wide_enough
from fewlabels.auto.course import Course
from fewlabels.auto.lesson import Lesson
from fewlabels.auto.perturbation import along_the_data, towards_the_boundary
from fewlabels.auto.refiners import INPUT_LENGTH
from fewlabels.auto.strokes import SMALLEST_SIDE
from fewlabels.graph.neighbours import typical_spacing
from fewlabels.methods.base import Problem
from fewlabels.networks.base import Predictor
from fewlabels.networks.custom import Custom
from fewlabels.networks.mlp import MLP
from fewlabels.networks.small_convnet import SmallConvNet
from fewlabels.training.data import TrainingData
from fewlabels.training.loop import History, train

BATCH = 384
OWN_NETWORK_RATE = 2e-3  # a rate that most architectures bear
CHANNELS = 32
IMAGE_BATCH, IMAGE_STRETCH = 128, 1.75  # smaller batches, and so many times the steps
IMAGE_RATE = 4e-3
# A distorted image can resemble another class. Without a hold on the teachers, and with soft
# virtual labels, a long run lets one class creep into the other.
IMAGE_ANCHOR, IMAGE_SHARPNESS = 0.2, 3.0


def teach(course: Course, data: TrainingData, problem: Problem) -> tuple[Predictor, History]:
    """Train the student over the whole pool."""
    budget = BUDGETS[problem.effort]
    steps = scaled(budget.student_steps, problem.n_rows, large=50_000)

    def run(
        network: Predictor,
        rows: TrainingData,
        lesson: Lesson,
        rate: float,
        batch: int,
        stretch: float = 1,
    ) -> History:
        # Many labels deserve as large a part of each batch as the pool.
        batches = min(max(batch // 12, problem.n_labeled // 20), batch), batch
        return train(
            [lesson.stage("student", network, rate, round(stretch * steps), batches)], rows
        )

    network: Predictor
    if problem.network is not None:
        network = Custom(problem.network, problem.image_shape)
        network.check(problem.width, problem.n_classes)
        lesson = course.lesson(towards_the_boundary(problem.spacing))
        return network, run(network, data, lesson, OWN_NETWORK_RATE, BATCH)
    if (shape := convolvable(problem)) is not None:
        network = SmallConvNet(shape, CHANNELS, problem.n_classes)
        lesson = course.lesson(lambda rows, *_: distort(rows.detach(), shape))
        lesson = replace(lesson, anchor=max(lesson.anchor, IMAGE_ANCHOR), sharpness=IMAGE_SHARPNESS)
        return network, run(network, data, lesson, IMAGE_RATE, IMAGE_BATCH, IMAGE_STRETCH)
    centre = data.pool.mean(0)
    scale = course.emphasis * INPUT_LENGTH / (course.emphasis * data.pool.std(0)).norm()
    data = replace(data, pool=(data.pool - centre).mul_(scale))
    spacing = typical_spacing(data.pool)
    network = MLP(
        [problem.width, *wide_enough(budget.student_hidden, problem.n_classes), problem.n_classes]
    )
    perturb = along_the_data(data.pool, spacing) if course.signal else towards_the_boundary(spacing)
    history = run(network, data, course.lesson(perturb), budget.student_rate, BATCH)
    with torch.no_grad():  # the first layer takes over the centring and scaling
        weight, bias = network.layers[0].parameters()
        bias.sub_(weight.mul_(scale) @ centre)
    return network, history


def convolvable(problem: Problem) -> tuple[int, int, int] | None:
    """The image shape, if the rows are images large enough to distort and convolve."""
    shape = problem.image_shape
    return shape if shape is not None and min(shape[:2]) >= SMALLEST_SIDE else None
