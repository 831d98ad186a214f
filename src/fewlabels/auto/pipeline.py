"""The default method, from the pool's features to a student and its verdict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional

from fewlabels.auto.assessment import judge
from fewlabels.auto.budget import BUDGETS
from fewlabels.auto.lesson import sharpened
from fewlabels.auto.refiners import relay
from fewlabels.auto.student import Course, teach
from fewlabels.auto.study import Study, consult_teachers, doubt
from fewlabels.auto.verdict import Verdict
from fewlabels.methods.base import Problem
from fewlabels.networks.base import Predictor
from fewlabels.networks.inference import infer
from fewlabels.training.data import TrainingData
from fewlabels.training.loop import History

COMPONENTS = 128  # of wide data in one unit, such as pixels and embeddings
SIGNAL_WIDTH = 50
SMALL_POOL = 1500
REHEARSAL_STRIDE = 5
ENOUGH_SUPPORT = 0.3
ENOUGH_MENDING = 0.3
CLEAR_CUT, MURKY = 0.07, 0.25  # expected error rates between which the student's freedom fades


def fit_auto(
    data: TrainingData,
    problem: Problem,
    classes: Sequence[Any],
    groups: np.ndarray,
    shares: Tensor | None,
    shared_unit: bool,
) -> tuple[Predictor, History, Verdict]:
    """`shares` are the user's class shares, or None to estimate them."""
    # NumPy's idle threads spin against torch's, and its work here is too small to share out.
    with threadpool_limits(1, user_api="blas"):
        study = consult_teachers(data, BUDGETS[problem.effort], groups, shares)
    signal = shared_unit and _is_signal(data.pool, problem)
    course = plan_course(study, data, signal)
    student, history = teach(course, data, problem, signal)
    answers = infer(student, data.pool[study.folds.positions]).cpu()
    if problem.n_rows < SMALL_POOL and len(study.folds.tested) and course.freedom < 1:
        slips = _rehearse(study, course, data, problem, signal)
    else:
        slips = _slips(study.blended[-1], answers)
    return student, history, judge(study, answers, slips, course.freedom, classes)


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
            freedom *= float(np.interp(doubt(answers), (CLEAR_CUT, MURKY), (1, 0)))
    targets = relay(sharpened(answers).to(device), study.views, study.folds, data.pool)
    targets[data.labeled] = functional.one_hot(data.labels, len(study.shares)).float()
    emphasis = torch.ones(()) if signal else _emphasis(study, data.pool.shape[1])
    return Course(targets, study.shares.to(device), self_training, freedom, emphasis.to(device))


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


def _rehearse(
    study: Study, course: Course, data: TrainingData, problem: Problem, signal: bool
) -> float:
    """The slips of a second student, on rows kept from it. A small pool is learned by heart."""
    positions = study.folds.positions.to(data.pool.device)
    unseen = torch.arange(len(positions)) % REHEARSAL_STRIDE == REHEARSAL_STRIDE - 1
    seen, labels = positions[~unseen], study.folds.labels[~unseen[: len(study.folds.labels)]]
    rows = TrainingData(data.pool[seen], torch.arange(len(labels)).to(seen), labels.to(seen))
    understudy, _ = teach(replace(course, targets=course.targets[seen]), rows, problem, signal)
    answers = infer(understudy, data.pool[positions[unseen]]).cpu()
    return _slips(study.blended[-1][unseen], answers)


def _slips(blended: Tensor, student: Tensor) -> float:
    """The accuracy that the student gives away, by the blend's own probabilities."""
    beliefs = blended.softmax(-1)
    return float((beliefs.amax(-1) - beliefs[range(len(beliefs)), student.argmax(-1)]).mean())


def _is_signal(pool: Tensor, problem: Problem) -> bool:
    """Whether columns in one unit are pixels, an embedding or the like, and not one-hot flags."""
    graded = problem.image_shape is not None or len(pool[:100].unique()) > 2
    return graded and problem.width >= SIGNAL_WIDTH
