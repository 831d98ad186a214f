"""A quick second opinion on rows and labels, from kernel ridge regression and any fitted model."""

import torch
from torch import Tensor
from torch.nn import functional

from fewlabels.advice.survey import Survey, side_by_side

RIDGE = 0.1
LABELS_AT_ONCE = 2000  # more are judged in separate, random blocks


def margins(survey: Survey) -> Tensor:
    """For each row of the sample, the likeliest class's lead over the next, from 0 to about 1."""
    opinions = [] if survey.beliefs is None else [_among_neighbours(survey)]
    if len(survey.labeled_codes.unique()) > 1:
        places, block = _places(survey), _blocks(survey)[0]
        known = places[survey.labeled_homes[block]]
        weights = torch.linalg.solve(_gram(known), _targets(survey, block))
        opinions.append(_kernel(places, known) @ weights.float())
    if not opinions:
        return torch.zeros(len(survey.sample))
    first, second = torch.stack(opinions).mean(0).topk(2).values.unbind(1)
    return first - second


def without_own_label(survey: Survey) -> Tensor:
    """Class scores for each labeled row, from all labels but its own."""
    scores = torch.zeros(len(survey.labeled), len(survey.labels.classes))
    places = _places(survey)
    for block in _blocks(survey):
        inverse, targets = (
            _gram(places[survey.labeled_homes[block]]).inverse(),
            _targets(survey, block),
        )
        # Ridge regression's leave-one-out residuals have this closed form.
        scores[block] = (targets - inverse @ targets / inverse.diagonal()[:, None]).float()
    if survey.beliefs is None:
        return scores
    return (scores + _among_neighbours(survey)[survey.labeled_homes]) / 2


def _among_neighbours(survey: Survey) -> Tensor:
    """A model repeats the labels that it was given, so it is asked about the rows nearby."""
    assert survey.beliefs is not None
    return survey.graph.diffuse(survey.beliefs[survey.sample])


def _places(survey: Survey) -> Tensor:
    views = survey.views
    return side_by_side(views.rows, views.smoothed, views.slow[0], survey.reach)


def _blocks(survey: Survey) -> tuple[Tensor, ...]:
    count = len(survey.labeled)
    return torch.randperm(count).tensor_split((count - 1) // LABELS_AT_ONCE + 1)


def _targets(survey: Survey, block: Tensor) -> Tensor:
    n_classes = len(survey.labels.classes)
    return functional.one_hot(survey.labeled_codes[block], n_classes).double() - 1 / n_classes


def _kernel(rows: Tensor, others: Tensor) -> Tensor:
    return torch.cdist(rows, others).neg_().exp_()


def _gram(rows: Tensor) -> Tensor:
    return _kernel(rows.double(), rows.double()) + RIDGE * torch.eye(len(rows))
