"""The default method, from the pool's features to a student and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional

from fewlabels.auto import refiners
from fewlabels.auto.assessment import Examination, judge
from fewlabels.auto.blend import PROBE_ROWS, blend
from fewlabels.auto.budget import BUDGETS, scaled
from fewlabels.auto.folds import Folds, make_folds
from fewlabels.auto.lesson import sharpened
from fewlabels.auto.shares import estimate_shares, match_shares
from fewlabels.auto.student import Course, teach
from fewlabels.auto.teachers import LABELS_ONLY, first_round, fixed
from fewlabels.auto.verdict import Verdict
from fewlabels.auto.views import Views
from fewlabels.methods.base import Problem
from fewlabels.networks.base import Predictor
from fewlabels.networks.inference import infer
from fewlabels.runtime.progress import working
from fewlabels.training.data import TrainingData
from fewlabels.training.loop import History

COMPONENTS = 128  # of wide data in one unit, such as pixels and embeddings
FIRST_PRIORS: dict[str, float] = {}
SECOND_PRIORS = {"first blend": 2.0, "network": 3.0}
CLEAR_CUT, MURKY = 0.07, 0.25  # expected error rates between which the student's freedom fades


@dataclass(frozen=True)
class Study:
    """What the teachers found, as logits of every member on the sample."""

    folds: Folds
    views: Views
    shares: Tensor
    blended: Tensor
    labels_only: Tensor
    weights: dict[str, float]
    self_training: bool


def fit_auto(
    data: TrainingData,
    problem: Problem,
    classes: Sequence[Any],
    groups: np.ndarray,
    shares: Tensor | None,
) -> tuple[Predictor, History, Verdict]:
    """`shares` are the user's class shares, or None to estimate them."""
    # NumPy's idle threads spin against torch's, and its work here is too small to share out.
    with threadpool_limits(1, user_api="blas"):
        study = consult_teachers(data, problem, groups, shares)
    course = plan_course(study, data)
    student, history = teach(course, data, problem, BUDGETS[problem.effort])
    verdict = judge(
        Examination(study.folds, study.shares),
        study.blended,
        study.labels_only,
        infer(student, data.pool[study.folds.positions]).cpu(),
        course.freedom,
        classes,
        study.weights,
    )
    return student, history, verdict


def consult_teachers(
    data: TrainingData, problem: Problem, groups: np.ndarray, shares: Tensor | None
) -> Study:
    """Run both rounds of teachers on a sample of the pool."""
    budget = BUDGETS[problem.effort]
    folds = make_folds(data, groups, budget.sample)
    count = len(folds.positions)
    views = Views(data.pool[folds.positions].cpu(), folds.n_classes)
    with working("Consulting the teachers"):
        teachers = first_round(views, folds, budget.trees)
        standard = {name: teachers[name] for name in LABELS_ONLY}
        labels_only = blend(standard, folds, len(folds.labels) + PROBE_ROWS)
        first = blend(teachers, folds, count, FIRST_PRIORS)
        if shares is None:
            shares = estimate_shares(first.logits, folds.one_hot.sum(0))
        start = match_shares(first.logits, shares)
        refined = {
            "first blend": start,
            "graph": refiners.settle_on_graph(start, views.graph, folds, shares),
            "slow graph": refiners.settle_on_graph(start, views.slow[1], folds, shares),
            "gaussians": refiners.fit_gaussians(start, views, shares),
        }
    steps = scaled(budget.fold_steps, count, large=10_000)
    refined["network"] = refiners.self_train(start, views, folds, shares, steps, data.pool.device)
    harmful = {name for name, logits in refined.items() if _derails(logits, start, folds)}
    kept = {name: fixed(logits) for name, logits in refined.items() if name not in harmful}
    second = blend(kept, folds, count, SECOND_PRIORS)
    return Study(
        folds, views, shares, second.logits, labels_only.logits, first.weights, "network" in kept
    )


def plan_course(study: Study, data: TrainingData) -> Course:
    """Let the student loose as far as the classes are clear-cut.

    Where they overlap, the gaps that self-training seeks are not the class boundaries.
    """
    answers = study.blended[-1]
    freedom = float(np.interp(_doubt(answers), (CLEAR_CUT, MURKY), (1.0, 0.0)))
    device = data.pool.device
    targets = refiners.relay(sharpened(answers).to(device), study.views, study.folds, data.pool)
    targets[data.labeled] = functional.one_hot(data.labels, len(study.shares)).float()
    return Course(
        targets, study.shares.to(device), study.self_training, freedom * study.self_training
    )


def _derails(refined: Tensor, start: Tensor, folds: Folds) -> bool:
    """Whether a refiner loses a sign test, or changes far more answers than could be wrong."""
    changed = float((refined[-1].argmax(-1) != start[-1].argmax(-1)).float().mean())
    before, after = (
        folds.held_out(logits).argmax(-1) == folds.labels[folds.tested]
        for logits in (start, refined)
    )
    lost, won = int(torch.sum(before & ~after)), int(torch.sum(after & ~before))
    return lost - won > 2 * (lost + won) ** 0.5 or changed > 2 * _doubt(start[-1]) + 0.1


def _doubt(logits: Tensor) -> float:
    """The error rate that the logits themselves expect."""
    return 1 - float(logits.softmax(-1).amax(-1).mean())
