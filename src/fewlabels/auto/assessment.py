"""From held-out predictions to a verdict on the student."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from scipy import stats
from torch import Tensor
from torch.nn import functional

from fewlabels.auto.folds import Folds
from fewlabels.auto.shares import is_balanced
from fewlabels.auto.study import Study
from fewlabels.auto.verdict import Outcome, Verdict

# 1.645 gives 90% for a fixed model; the rest allows for the members not being the student.
Z_INTERVAL = 1.85
OVERCONFIDENCE = 1.2  # a blend tuned on few labels errs this much more often than it expects
WORTHWHILE = 0.02  # the smallest gain in accuracy that counts


@dataclass(frozen=True)
class Examination:
    """The held-out labels, weighted to stand for the pool."""

    folds: Folds
    shares: Tensor

    @cached_property
    def labels(self) -> Tensor:
        return self.folds.labels[self.folds.tested]

    @cached_property
    def weights(self) -> Tensor:
        counts = self.folds.one_hot.sum(0)
        expected = self.shares * counts.sum()
        surprise = float(((counts - expected).square() / expected).sum())
        if is_balanced(counts) or stats.chi2.sf(surprise, len(counts) - 1) < 0.05:
            by_class = self.shares / counts
        else:
            # A random sample needs no correction, but each class's first label is there by design.
            by_class = (counts - 1) / counts
        return by_class[self.labels] / by_class[self.labels].sum()

    @cached_property
    def size(self) -> float:
        """The number of independent, equally weighted rows that would tell as much."""
        return float(1 / self._by_unit(self.weights).square().sum())

    def is_right(self, logits: Tensor) -> Tensor:
        return self.folds.is_right(logits).float()

    def accuracy(self, logits: Tensor) -> float:
        """The last member's accuracy on the pool: the mean of two estimates.

        One is the held-out accuracy, moved by how much easier the pool looks to the last member
        than the held-out rows did to theirs. The other is the member's own confidence.
        """
        confidence = float(logits[-1].softmax(-1).amax(-1).mean())
        held_out = self.folds.held_out(logits).softmax(-1).amax(-1)
        measured = confidence + float(self.weights @ (self.is_right(logits) - held_out))
        return self.possible((measured + 1 - OVERCONFIDENCE * (1 - confidence)) / 2)

    def possible(self, accuracy: float) -> float:
        """No number of right answers shows that there are no errors."""
        return min(max(accuracy, 0.0), 1 - 0.25 / self.size)

    def standard_error(self, differences: Tensor) -> float:
        """Of a weighted mean, with one more disagreement than was seen, since none may be."""
        deviations = self.weights * (differences - self.weights @ differences)
        return float(self._by_unit(deviations).square().sum() + self.size**-2) ** 0.5

    def by_class(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Precision and recall, NaN where no held-out row bears on them."""
        n_classes = self.folds.n_classes
        predicted = functional.one_hot(self.folds.held_out(logits).argmax(-1), n_classes)
        truth = self.folds.one_hot[self.folds.tested]
        hits = self.weights @ (predicted * truth)
        precision = (hits / (self.weights @ predicted.float())).where(truth.any(0), torch.nan)
        return precision, hits / (self.weights @ truth)

    def _by_unit(self, values: Tensor) -> Tensor:
        return self.folds.units[self.folds.tested].bincount(values)


def judge(study: Study, student: Tensor, freedom: float, classes: Sequence[Any]) -> Verdict:
    """The verdict, from the teachers' findings and the student's logits on their sample.

    `freedom`, from 0 to 1, is how far the student was let loose from its teachers.
    """
    exam = Examination(study.folds, study.shares)
    blended, labels_only, teachers = study.blended, study.labels_only, study.weights
    shares = dict(zip(classes, exam.shares.tolist(), strict=True))
    if len(exam.labels) == 0:
        reason = (
            "There are too few labels to test the model on, so it follows a general-purpose "
            "recipe. Label more rows, at least three of each class and 30 in all."
        )
        unknown = dict.fromkeys(classes)
        return Verdict("cannot tell", reason, shares, None, None, None, unknown, unknown, teachers)

    taught = exam.accuracy(blended)
    shift = _student_shift(study, student, freedom, errors=1 - taught)
    accuracy, supervised = taught + shift, exam.accuracy(labels_only)
    # The shift is not measured on labels, so the lower end counts on only half of a gain.
    low = wilson(taught + min(shift, shift / 2), exam.size, Z_INTERVAL)[0]
    high = wilson(accuracy, exam.size, Z_INTERVAL)[1]
    error = exam.standard_error(exam.is_right(blended) - exam.is_right(labels_only))
    differing = student[: labels_only.shape[1]].argmax(-1) != labels_only[-1].argmax(-1)
    outcome, reason = _decide(accuracy - supervised, error, float(differing.float().mean()))
    precision, recall = (
        {name: None if x.isnan() else float(x) for name, x in zip(classes, values, strict=True)}
        for values in exam.by_class(blended)
    )
    return Verdict(
        outcome, reason, shares, accuracy, (low, high), supervised, precision, recall, teachers
    )


def wilson(share: float, size: float, z: float) -> tuple[float, float]:
    """Wilson's score interval for a share seen among `size` rows."""
    share, pull = min(max(share, 0.0), 1.0), z**2 / size
    centre = share + pull / 2
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return max(0.0, (centre - reach) / (1 + pull)), min(1.0, (centre + reach) / (1 + pull))


def _student_shift(study: Study, student: Tensor, freedom: float, errors: float) -> float:
    """How much more accurate the student is than its teachers, from the rows where they differ.

    An imitator's departures are slips, which the blend's own probabilities price. A self-trained
    student's are mostly corrections.
    """
    beliefs, answers = study.blended[-1].softmax(-1), student.argmax(-1, keepdim=True)
    slips = float((beliefs.amax(-1, keepdim=True) - beliefs.gather(-1, answers)).mean())
    departures = float((answers[:, 0] != beliefs.argmax(-1)).float().mean())
    return freedom * study.mending * min(departures, errors) - (1 - freedom) * slips


def _decide(gain: float, error: float, differing: float) -> tuple[Outcome, str]:
    if gain > max(WORTHWHILE, error):
        return "helped", "The lead is larger than its standard error, so the unlabeled rows helped."
    if differing < WORTHWHILE:
        return "no gain", "Both models classify almost every row alike."
    if gain + 1.28 * error < WORTHWHILE:
        return "no gain", "The unlabeled rows did not make the model better on held-out labels."
    return "cannot tell", "With this many labels the difference could be chance; more would tell."
