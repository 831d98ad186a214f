"""The accuracy that a student gives away in copying its teachers."""

from dataclasses import replace

import torch
from torch import Tensor

from fewlabels.auto.course import SMALL_POOL, Course
from fewlabels.auto.student import teach
from fewlabels.auto.study import Study
from fewlabels.methods.base import Problem
from fewlabels.networks.inference import infer
from fewlabels.training.data import TrainingData

REHEARSAL_STRIDE = 5


def measure_slips(
    study: Study, course: Course, answers: Tensor, data: TrainingData, problem: Problem
) -> float:
    """`answers` are the student's logits on the teachers' sample."""
    if problem.n_rows < SMALL_POOL and len(study.folds.tested) and course.freedom < 1:
        return _rehearse(study, course, data, problem)
    return _slips(study.blended[-1], answers)


def _rehearse(study: Study, course: Course, data: TrainingData, problem: Problem) -> float:
    """The slips of a second student, on rows kept from it. A small pool is learned by heart."""
    positions = study.folds.positions.to(data.pool.device)
    unseen = torch.arange(len(positions)) % REHEARSAL_STRIDE == REHEARSAL_STRIDE - 1
    seen, labels = positions[~unseen], study.folds.labels[~unseen[: len(study.folds.labels)]]
    rows = TrainingData(data.pool[seen], torch.arange(len(labels)).to(seen), labels.to(seen))
    understudy, _ = teach(replace(course, targets=course.targets[seen]), rows, problem)
    answers = infer(understudy, data.pool[positions[unseen]]).cpu()
    return _slips(study.blended[-1][unseen], answers)


def _slips(blended: Tensor, student: Tensor) -> float:
    """The accuracy that the student gives away, by the blend's own probabilities."""
    beliefs = blended.softmax(-1)
    return float((beliefs.amax(-1) - beliefs[range(len(beliefs)), student.argmax(-1)]).mean())
