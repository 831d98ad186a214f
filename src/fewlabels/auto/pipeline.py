"""The default method, from the pool's features to a student and its verdict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits
from torch import Tensor

from fewlabels.auto.assessment import judge
from fewlabels.auto.budget import BUDGETS
from fewlabels.auto.course import Course, plan_course
from fewlabels.auto.folds import Sampling
from fewlabels.auto.slips import measure_slips
from fewlabels.auto.strokes import clearest_view
from fewlabels.auto.student import teach
from fewlabels.auto.study import Study, consult_teachers
from fewlabels.auto.verdict import Verdict
from fewlabels.features.fitted import Features
from fewlabels.methods.base import Problem
from fewlabels.networks.base import Predictor
from fewlabels.networks.inference import infer
from fewlabels.runtime import team
from fewlabels.runtime.device import CPU
from fewlabels.training.data import TrainingData
from fewlabels.training.loop import History

COMPONENTS = 128  # of wide data in one unit, such as pixels and embeddings
SIGNAL_WIDTH = 50


def fit_auto(
    data: TrainingData,
    problem: Problem,
    classes: Sequence[Any],
    sampling: Sampling,
    shares: Tensor | None,
    features: Features,
) -> tuple[Predictor, History, Verdict]:
    """`shares` are the user's class shares, or None to estimate them."""

    def prepare() -> tuple[Study, Course]:
        seen = replace(data, pool=clearest_view(data, features.image_shape))
        pixels = None if seen.pool is data.pool else data.pool
        # NumPy's idle threads spin against torch's, and its work here is too small to share out.
        with threadpool_limits(1, user_api="blas"):
            study = consult_teachers(seen, BUDGETS[problem.effort], sampling, shares, pixels)
        return study, plan_course(study, seen, _is_signal(data.pool, features)).to(CPU)

    study, course = team.by_first(prepare)
    course = course.to(data.pool.device)
    student, history = teach(course, data, problem)
    answers = infer(student, data.pool[study.folds.positions]).cpu()
    slips = measure_slips(study, course, answers, data, problem)
    all_labeled = problem.n_labeled == problem.n_rows
    return student, history, judge(study, answers, slips, course.freedom, classes, all_labeled)


def _is_signal(pool: Tensor, features: Features) -> bool:
    """Whether the rows are pixels, an embedding or the like, and not a table or one-hot flags."""
    graded = features.image_shape is not None or len(pool[:100].unique()) > 2
    return features.shared_unit and graded and pool.shape[1] >= SIGNAL_WIDTH
