"""The studies by name."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from fewlabels.papers.bad_samples import bad_samples
from fewlabels.papers.generator_gap import generator_gap
from fewlabels.papers.image_sets import image_study
from fewlabels.papers.study import Findings, Setup
from fewlabels.papers.three_discs import three_discs
from fewlabels.papers.two_clusters import two_clusters


class Study(NamedTuple):
    run: Callable[[Setup], Findings]
    options: Collection[str] = ()  # the fields of `Setup` that it reads, beside those of all


_IMAGE_OPTIONS = ("data", "methods", "schedule")

STUDIES = {
    "generator-gap": Study(generator_gap),
    "three-discs": Study(three_discs),
    "bad-samples": Study(bad_samples, ["data"]),
    "two-clusters": Study(two_clusters, ["methods"]),
    "mnist": Study(partial(image_study, "mnist"), _IMAGE_OPTIONS),
    "svhn": Study(partial(image_study, "svhn"), _IMAGE_OPTIONS),
    "cifar10": Study(partial(image_study, "cifar10"), _IMAGE_OPTIONS),
}
