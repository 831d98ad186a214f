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
SIGNAL_WIDTH = 50  # this many columns in one unit are pixels, an embedding or the like
UNTESTED_PRIORS = {"graph": 4.0, "slow graph": 4.0, "smoothed rows": 2.0, "slow axes": 2.0}
SECOND_PRIORS = {"first blend": 2.0, "network": 3.0}
ENOUGH_SUPPORT = 0.3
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
    support: float  # the self-trained network's weight in the second blend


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
        study = consult_teachers(data, problem, groups, shares)
    signal = shared_unit and problem.width >= SIGNAL_WIDTH
    course = plan_course(study, data, signal)
    student, history = teach(course, data, problem, signal)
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
        first = blend(teachers, folds, count, None if len(folds.tested) else UNTESTED_PRIORS)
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
    support = second.weights.get("network", 0.0)
    return Study(folds, views, shares, second.logits, labels_only.logits, first.weights, support)


def plan_course(study: Study, data: TrainingData, signal: bool) -> Course:
    """Decide how far the student may depart from its teachers.

    In pixels and embeddings, long self-training finds better gaps than any teacher, unless the
    classes overlap. On tables it does not, so there the student stays close.
    """
    answers, device = study.blended[-1], data.pool.device
    self_training = study.support > (0 if signal else ENOUGH_SUPPORT)
    freedom = 0.0
    if signal and self_training:
        tested = len(study.folds.tested) > 0  # or else the teachers' doubt is only a guess
        freedom = float(np.interp(_doubt(answers), (CLEAR_CUT, MURKY), (1, 0))) if tested else 1.0
    targets = refiners.relay(sharpened(answers).to(device), study.views, study.folds, data.pool)
    targets[data.labeled] = functional.one_hot(data.labels, len(study.shares)).float()
    return Course(targets, study.shares.to(device), self_training, freedom)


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
