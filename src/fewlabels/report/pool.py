"""The rows of a fit, which a report shows and a model file does not hold."""

from typing import NamedTuple

from torch import Tensor

from fewlabels.features.inputs import Rows
from fewlabels.labels import Labels


class Pool(NamedTuple):
    rows: Rows
    labels: Labels
    features: Tensor
