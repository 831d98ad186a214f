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
    if problem.network is not None:
        network = Custom(problem.network, problem.image_shape)
        network.check(problem.width, problem.n_classes)
        lesson = course.lesson(towards_the_boundary(problem.spacing))
        return network, _run(lesson, network, data, problem, OWN_NETWORK_RATE)
    shape = problem.image_shape
    if shape is not None and min(shape[:2]) >= SMALLEST_SIDE:
        return _teach_convolutional(course, data, problem, shape)
    return _teach_dense(course, data, problem)


def _teach_convolutional(
    course: Course, data: TrainingData, problem: Problem, shape: tuple[int, int, int]
) -> tuple[Predictor, History]:
    network = SmallConvNet(shape, CHANNELS, problem.n_classes)
    lesson = course.lesson(lambda rows, *_: distort(rows.detach(), shape))
    lesson = replace(lesson, anchor=max(lesson.anchor, IMAGE_ANCHOR), sharpness=IMAGE_SHARPNESS)
    return network, _run(lesson, network, data, problem, IMAGE_RATE, IMAGE_BATCH, IMAGE_STRETCH)


def _teach_dense(course: Course, data: TrainingData, problem: Problem) -> tuple[Predictor, History]:
    budget, centre = BUDGETS[problem.effort], data.pool.mean(0)
    scale = course.emphasis * INPUT_LENGTH / (course.emphasis * data.pool.std(0)).norm()
    data = replace(data, pool=(data.pool - centre).mul_(scale))
    spacing = typical_spacing(data.pool)
    network = MLP(
        [problem.width, *wide_enough(budget.student_hidden, problem.n_classes), problem.n_classes]
    )
    perturb = along_the_data(data.pool, spacing) if course.signal else towards_the_boundary(spacing)
    history = _run(course.lesson(perturb), network, data, problem, budget.student_rate)
    with torch.no_grad():  # the first layer takes over the centring and scaling
        weight, bias = network.layers[0].parameters()
        bias.sub_(weight.mul_(scale) @ centre)
    return network, history


def _run(
    lesson: Lesson,
    network: Predictor,
    data: TrainingData,
    problem: Problem,
    rate: float,
    batch: int = BATCH,
    stretch: float = 1,
) -> History:
    steps = scaled(BUDGETS[problem.effort].student_steps, problem.n_rows, large=50_000)
    # Many labels deserve as large a part of each batch as the pool.
    batches = min(max(batch // 12, problem.n_labeled // 20), batch), batch
    return train([lesson.stage("student", network, rate, round(stretch * steps), batches)], data)
