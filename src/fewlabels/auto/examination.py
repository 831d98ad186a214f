"""What the held-out labels say of a blend's accuracy on the pool."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from scipy import stats
from torch import Tensor
from torch.nn import functional

from fewlabels.auto.folds import Folds
from fewlabels.auto.shares import is_balanced

OVERCONFIDENCE = 1.2  # a blend tuned on few labels errs this much more often than it expects
# A blend's error rate is about this many times the rate at which its folds contradict it, plus
# the least error. That holds with few labels, so its weight fades from `FEW_LABELS` on.
ERRORS_PER_WAVERING, LEAST_ERROR, FEW_LABELS = 2.3, 0.03, 50
MOST_UNTESTED = 0.2  # share of the pool
FEWEST_RANDOM = 20


@dataclass(frozen=True)
class Examination:
    """The held-out labels, weighted to stand for the pool."""

    folds: Folds
    shares: Tensor

    @cached_property
    def labels(self) -> Tensor:
        return self.folds.labels[self.folds.tested]

    @cached_property
    def counts(self) -> Tensor:
        return self.folds.one_hot[~self.folds.chosen].sum(0)

    @cached_property
    def is_random_sample(self) -> bool:
        """Whether the label counts are as a random draw from the pool would have them."""
        counts = self.counts
        expected = self.shares * counts.sum()
        surprise = float(((counts - expected).square() / expected).sum())
        return not is_balanced(counts) and stats.chi2.sf(surprise, len(counts) - 1) > 0.05

    @cached_property
    def untested_share(self) -> float:
        """The share of the pool that no held-out label stands for."""
        if len(self.labels) and self.is_random_sample:
            return 0.0  # a class with two labels, one held out, stands for those with one
        return max(0.0, 1 - float(self.shares[self.labels.unique()].sum()))

    @cached_property
    def weights(self) -> Tensor:
        counts = self.counts
        # A random sample needs no correction, but each class's first label is there by design.
        sampled = (counts - (counts == self.folds.one_hot.sum(0)).float()) / counts
        by_class = sampled if self.is_random_sample else self.shares / counts
        return by_class[self.labels] / by_class[self.labels].sum()

    @cached_property
    def size(self) -> float:
        """The number of independent, equally weighted rows that would tell as much."""
        return float(1 / self._by_unit(self.weights).square().sum())

    def is_right(self, logits: Tensor) -> Tensor:
        return self.folds.is_right(logits).float()

    def accuracy(self, logits: Tensor) -> float:
        """The last member's accuracy on the pool. A few labels are noisy, so three signs vote."""
        confidence = float(logits[-1].softmax(-1).amax(-1).mean())
        held_out = self.folds.held_out(logits).softmax(-1).amax(-1)
        # The held-out accuracy, moved by how much easier the pool looks than those rows did.
        measured = confidence + float(self.weights @ (self.is_right(logits) - held_out))
        expected = 1 - OVERCONFIDENCE * (1 - confidence)
        answers = logits.argmax(-1)
        wavering = float((answers[:-1] != answers[-1]).float().mean())
        steady = max(1 - LEAST_ERROR - ERRORS_PER_WAVERING * wavering, 1 / logits.shape[-1])
        trust = min(1.0, FEW_LABELS / self.size) ** 1.5 / 2
        estimate = (1 - trust) * (measured + expected) / 2 + trust * steady
        # No number of right answers shows that there are no errors.
        return min(max(estimate, 0.0), 1 - 0.25 / self.size)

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

    def confusions(self, logits: Tensor) -> Counter[tuple[int, int]]:
        """How often a label was taken for another class."""
        answers = self.folds.held_out(logits).argmax(-1).tolist()
        return Counter((a, b) for a, b in zip(self.labels.tolist(), answers, strict=True) if a != b)

    def _by_unit(self, values: Tensor) -> Tensor:
        return self.folds.units[self.folds.tested].bincount(values)


def set_examination(folds: Folds, shares: Tensor) -> tuple[Examination, bool]:
    """The examination, and whether its rows are a fair sample.

    Rows that `suggest` picked take part only if there are too few others.
    """
    if not folds.chosen.any():
        return Examination(folds, shares), True
    fair = Examination(replace(folds, fold=folds.fold.masked_fill(folds.chosen, -1)), shares)
    enough = len(folds.units[fair.folds.tested].unique()) >= FEWEST_RANDOM
    if enough and fair.untested_share <= MOST_UNTESTED:
        return fair, True
    return Examination(replace(folds, chosen=torch.zeros_like(folds.chosen)), shares), False
