"""Diagnose the labels at a scale found from the data."""

from collections import Counter

import numpy as np
import torch

from fewlabels.advice.findings import Diagnosis, Doubt, Group
from fewlabels.advice.groups import Grouping
from fewlabels.advice.opinions import without_own_label
from fewlabels.advice.survey import Survey

TYPICAL = 8


def examine(grouping: Grouping) -> Diagnosis:
    survey, labels = grouping.survey, grouping.survey.labels

    def describe(members: np.ndarray, alarming: bool = False) -> Group:
        rows = survey.rows_of(members)
        codes = labels.codes[rows]
        counts = Counter(labels.classes[codes[codes >= 0]].tolist())
        typical = survey.sample.numpy()[grouping.typical(members, TYPICAL)]
        return Group(rows, typical, dict(counts.most_common()), bool(alarming))

    unlabeled = [describe(group.members, group.alarming) for group in grouping.unlabeled()]
    return Diagnosis(unlabeled, list(map(describe, grouping.mixed())), find_doubts(survey))


def find_doubts(survey: Survey) -> list[Doubt]:
    """The labels for which the others favour another class, by the size of its lead."""
    classes, given = survey.labels.classes.tolist(), survey.labeled_codes
    if len(given.unique()) < 2:
        return []
    scores = without_own_label(survey)
    best, likelier = scores.max(1)
    lead = best - scores[torch.arange(len(given)), given]
    lead[given.bincount()[given] == 1] = 0  # a class's only label has none to support it
    return [
        Doubt(int(survey.labeled[at]), classes[given[at]], classes[likelier[at]], float(lead[at]))
        for at in lead.argsort(descending=True)[: int((lead > 0).sum())]
    ]
