"""The scikit-learn face."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from torch import nn

from fewlabels.errors import InputError
from fewlabels.features.encoders.choice import EncoderNames
from fewlabels.features.inputs import as_rows
from fewlabels.features.pipeline import fit_features
from fewlabels.labels import check_learnable, read_labels
from fewlabels.methods import METHODS, Method
from fewlabels.methods.base import STEP_FACTORS, Effort
from fewlabels.model import Model
from fewlabels.runtime.device import find_device
from fewlabels.runtime.progress import showing_progress
from fewlabels.runtime.seeding import RandomState, seeded
from fewlabels.storage import read_model, write_model
from fewlabels.training.data import TrainingData
from fewlabels.training.loop import train
from fewlabels.training.problem import describe_problem


class SemiSupervisedClassifier(ClassifierMixin, BaseEstimator):
    """Provisional docstring."""

    def __init__(
        self,
        method: str | Method = "auto",
        *,
        effort: Effort = "normal",
        network: nn.Module | None = None,
        encoder: EncoderNames = "auto",
        columns: Sequence[str] | None = None,
        class_shares: Mapping[Any, float] | None = None,
        unlabeled: Any = "auto",
        device: str = "auto",
        random_state: RandomState = None,
        verbose: bool | Literal["auto"] = "auto",
    ) -> None:
        self.method = method
        self.effort = effort
        self.network = network
        self.encoder = encoder
        self.columns = columns
        self.class_shares = class_shares
        self.unlabeled = unlabeled
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from all rows of `X` and the labels in `y`. Rows of one group share a fold."""
        method = self._method()
        rows, labels = as_rows(X), read_labels(y, self.unlabeled)
        _check_lengths(len(rows), len(labels.codes))
        check_learnable(labels)
        device, labeled = find_device(self.device), labels.labeled
        with seeded(self.random_state, device), showing_progress(self.verbose):
            # A network of the user's own is built for the images, not for their embeddings.
            own_pixels = self.network is not None and self.encoder == "auto"
            features, pool = fit_features(
                rows,
                labels.codes >= 0,
                columns=self.columns,
                components=method.components,
                encoder="pixels" if own_pixels else self.encoder,
                device=device,
            )
            parts = pool, torch.from_numpy(labeled), torch.from_numpy(labels.codes[labeled])
            data = TrainingData(*(part.to(device) for part in parts))
            plan = method.plan(
                describe_problem(data, self.effort, features.image_shape, self.network)
            )
            history = train(plan.stages, data)
        model = Model(labels.classes, labels.marker, features, plan.predictor.eval(), history)
        model.extras = plan.extras
        self._adopt(model)
        self.label_distributions_ = model.probabilities(data.pool)
        self.label_distributions_[labeled] = labels.codes[labeled, None] == range(
            len(model.classes)
        )
        self.transduction_ = self.classes_[self.label_distributions_.argmax(1)]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """One probability for each row and each class in `classes_`."""
        check_is_fitted(self)
        return self.model_.probabilities(self.features_.transform(as_rows(X)))

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label."""
        predicted = self.predict(X)
        labels = read_labels(y, self.unlabeled_)
        _check_lengths(len(predicted), len(labels.codes))
        labeled = labels.labeled
        if len(labeled) == 0:
            raise InputError("There are no labels to score against.")
        truth = labels.classes[labels.codes[labeled]].astype(object)
        weights = None if sample_weight is None else np.asarray(sample_weight)[labeled]
        return float(np.average(predicted[labeled].astype(object) == truth, weights=weights))

    def sample(self, n: int = 1, random_state: RandomState = None) -> np.ndarray:
        """Draw `n` rows from the generator of a method that has one, in the units of `X`."""
        check_is_fitted(self)
        if "generator" not in self.model_.extras:
            raise InputError("This model has no generator. The method 'gan' trains one.")
        generator = self.model_.extras["generator"].eval()
        with seeded(random_state, next(generator.parameters()).device), torch.no_grad():
            return self.features_.invert(generator(n).cpu())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one safetensors file, which `fewlabels.load` opens."""
        check_is_fitted(self)
        write_model(self.model_, self.get_params(deep=False), path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def _method(self) -> Method:
        if self.effort not in STEP_FACTORS:
            raise InputError(f"effort must be one of {list(STEP_FACTORS)}, not {self.effort!r}.")
        if isinstance(self.method, Method):
            return self.method
        if self.method == "auto":
            return METHODS["improved-vat"]()
        if self.method not in METHODS:
            raise InputError(f"method must be one of {['auto', *METHODS]}, not {self.method!r}.")
        return METHODS[self.method]()

    def _adopt(self, model: Model) -> None:
        self.model_ = model
        self.classes_ = model.classes
        self.unlabeled_ = model.marker
        self.features_ = model.features
        self.verdict_ = model.verdict
        self.history_ = model.history
        self.n_features_in_ = model.features.shape[0]


def load(
    path: str | PathLike[str],
    *,
    network: nn.Module | None = None,
    encoder: EncoderNames = None,
    device: str = "auto",
) -> SemiSupervisedClassifier:
    """Open a saved model. One trained with your own `network` needs a module like it again.

    `encoder` says where a local folder that served as the encoder is now.
    """
    model, parameters = read_model(path, network)
    model.features.device = find_device(device)
    model.features.move_encoders(encoder)
    model.predictor.to(model.features.device)
    classifier = SemiSupervisedClassifier(**parameters, device=device)
    classifier._adopt(model)
    return classifier


def _check_lengths(n_rows: int, n_labels: int) -> None:
    if n_rows != n_labels:
        raise InputError(
            f"X has {n_rows} rows but y has {n_labels}. Give y an entry for every row, with None "
            "where there is no label."
        )
