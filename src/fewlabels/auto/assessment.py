"""From the teachers' examination to a verdict on the student."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from fewlabels.auto.examination import MOST_UNTESTED, set_examination
from fewlabels.auto.study import Study
from fewlabels.auto.verdict import Outcome, Verdict

# 1.645 gives 90% for a fixed model; the rest allows for the members not being the student.
Z_INTERVAL = 1.85
WORTHWHILE = 0.02  # the smallest gain in accuracy that counts
# How much further an estimate from suggested rows may be off. Each such label stands for a region
# of its own, so hiding it hurts more than hiding a random one, and the estimate runs low.
CHOSEN_BELOW, CHOSEN_ABOVE = 0.02, 0.06
CHECK_ROWS = 30

TOO_FEW = (
    "There are too few labels to test the model on; duplicate rows, and rows of one group, count "
    "as one. Label more rows that differ, at least three of each class and 30 in all."
)
NEEDS_CHECK = (
    f" Suggested rows are no random sample, so for a fair check label {CHECK_ROWS} rows from "
    "`suggest --random`."
)


def judge(
    study: Study,
    student: Tensor,
    slips: float,
    freedom: float,
    classes: Sequence[Any],
    all_labeled: bool,
) -> Verdict:
    """The verdict, from the teachers' findings and the student's logits on their sample.

    An imitator loses `slips` of its teachers' accuracy. `freedom`, from 0 to 1, is how far the
    student was let loose from them; then most of its departures are corrections.
    """
    exam, is_fair = set_examination(study.folds, study.shares)
    is_fair |= all_labeled
    unknown = dict.fromkeys(classes)
    shares = dict(zip(classes, study.shares.tolist(), strict=True))
    request = "" if is_fair else NEEDS_CHECK
    blank = Verdict(
        "cannot tell",
        TOO_FEW + request,
        shares,
        precision=unknown,
        recall=unknown,
        teachers=study.weights,
        needs_random_labels=not is_fair,
    )
    if exam.untested_share > MOST_UNTESTED:
        return blank

    taught = exam.accuracy(study.blended)
    departures = freedom * min(_differing(student, study.blended[-1]), 1 - taught)
    taught -= (1 - freedom) * slips
    credit = study.mending * departures
    # The credit is not measured on labels, so the ends allow for half of it and for the most.
    low = wilson(taught + min(credit, credit / 2), exam.size, Z_INTERVAL)[0]
    high = wilson(taught + departures, exam.size, Z_INTERVAL)[1]
    low *= 1 - exam.untested_share / 2
    if not is_fair:
        low, high = max(0.0, low - CHOSEN_BELOW), min(1.0, high + CHOSEN_ABOVE)
    fresh = np.array([taught + credit, low, high, exam.accuracy(study.labels_only)])
    accuracy, low, high, supervised = _with_repeats(fresh, study).tolist()

    error = exam.standard_error(exam.is_right(study.blended) - exam.is_right(study.labels_only))
    outcome, reason = _decide(
        accuracy - supervised, error, _differing(student, study.labels_only[-1])
    )
    if all_labeled:
        outcome, reason = "no gain", "Every row has a label, so there are no others to learn from."
    precision, recall = (
        {name: None if x.isnan() else float(x) for name, x in zip(classes, values, strict=True)}
        for values in exam.by_class(study.blended)
    )
    mistakes = exam.confusions(study.blended).most_common()
    return replace(
        blank,
        outcome=outcome,
        reason=reason + request,
        accuracy=accuracy,
        interval=(low, high),
        supervised_accuracy=supervised,
        precision=precision,
        recall=recall,
        confusions={(classes[a], classes[b]): count for (a, b), count in mistakes},
    )


def wilson(share: float, size: float, z: float) -> tuple[float, float]:
    """Wilson's score interval for a share seen among `size` rows."""
    share, pull = min(max(share, 0.0), 1.0), z**2 / size
    centre = share + pull / 2
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return max(0.0, (centre - reach) / (1 + pull)), min(1.0, (centre + reach) / (1 + pull))


def _with_repeats(fresh: np.ndarray, study: Study) -> np.ndarray:
    """Mix figures for unseen rows with those for rows that repeat a labeled one.

    `fresh` is the accuracy, the ends of its interval, and the accuracy of the labels alone.
    """
    share, agreeing, compared = study.folds.repeats
    if compared == 0:
        return fresh
    accuracy = (agreeing + 2 * fresh[0]) / (compared + 2)
    repeated = np.array([accuracy, *wilson(accuracy, compared, Z_INTERVAL), accuracy])
    return (1 - share) * fresh + share * repeated


def _differing(student: Tensor, other: Tensor) -> float:
    return float((student[: len(other)].argmax(-1) != other.argmax(-1)).float().mean())


def _decide(gain: float, error: float, differing: float) -> tuple[Outcome, str]:
    if gain > max(WORTHWHILE, error):
        return "helped", "The lead is larger than its standard error, so the unlabeled rows helped."
    if gain < -max(WORTHWHILE, 2 * error):
        return "no gain", "The model seems worse than that, so check the data for faults."
    if differing < WORTHWHILE:
        return "no gain", "Both models classify almost every row alike."
    if gain + 1.28 * error < WORTHWHILE:
        return "no gain", "The unlabeled rows did not make the model better on held-out labels."
    return "cannot tell", "With this many labels the difference could be chance; more would tell."
