"""Open the files that a command names, and say what was assumed on the way."""

from pathlib import Path

import numpy as np

from fewlabels.errors import InputError
from fewlabels.estimator import SemiSupervisedClassifier
from fewlabels.features.inputs import IMAGE_COLUMN
from fewlabels.files.arrays import is_archive, read_arrays
from fewlabels.files.dataset import Dataset
from fewlabels.files.options import Habits, Layout, Roles
from fewlabels.files.tables import read_for_model, read_for_training
from fewlabels.jobs.printing import print_lines

MODEL_FILE = "model.safetensors"


def model_file(path: Path) -> Path:
    return path / MODEL_FILE if path.is_dir() else path


def training_data(
    path: Path, roles: Roles, layout: Layout, *, fully_labeled: bool = False
) -> Dataset:
    if is_archive(path):
        dataset = read_arrays(path, roles)
        if dataset.y is None and roles.label_optional:
            dataset.y = np.full(len(dataset.X), None)
        _with_labels(path, dataset)
    else:
        dataset = read_for_training(path, roles, layout, fully_labeled=fully_labeled)
    print_lines(dataset.notes)
    return dataset


def model_data(
    path: Path, classifier: SemiSupervisedClassifier, layout: Layout, roles: Roles | None = None
) -> Dataset:
    """The rows as the classifier needs them and, if there are `roles`, their labels."""
    if is_archive(path):
        dataset = read_arrays(path, roles or Roles(), prefer_test=roles is not None)
        if roles is not None:
            _with_labels(path, dataset)
    else:
        features = classifier.features_
        kinds = features.kinds
        if path.is_dir():
            if not features.takes_only_images:
                raise InputError(f"{path} is a folder, but the model needs a table or an archive.")
            kinds = kinds or {IMAGE_COLUMN: "image"}
        dataset = read_for_model(
            path,
            layout,
            kinds,
            {column.name: column.categories for column in features.columns},
            label=None if roles is None else roles.label,
            classes=list(map(str, classifier.classes_)),
            marker=None if roles is None else roles.unlabeled,
            habits=Habits(**features.file_habits),
        )
    print_lines(dataset.notes)
    return dataset


def _with_labels(path: Path, dataset: Dataset) -> Dataset:
    if dataset.y is None:
        raise InputError(f"{path} has no labels: it needs y beside x, or y_train beside x_train.")
    return dataset
