import random

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info

from fewlabels import InputError, LabeledKFold, SemiSupervisedClassifier
from fewlabels.methods import VAT


def quick(**parameters):
    return SemiSupervisedClassifier(**{"effort": "quick", "random_state": 0} | parameters)


@parametrize_with_checks(
    [quick()],
    expected_failed_checks=lambda _: {"check_classifiers_classes": "-1 marks an unlabeled row"},
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_grid_search_reaches_a_method_inside_a_pipeline(three_blobs):
    X, truth, y = three_blobs
    pipeline = make_pipeline(StandardScaler(), quick(method=VAT(steps=60, hidden=(32,))))
    grid = {"semisupervisedclassifier__method__learning_rate": [1e-9, 1e-2]}
    search = GridSearchCV(pipeline, grid, cv=LabeledKFold(3)).fit(X, y)
    assert list(search.best_params_.values()) == [1e-2]
    assert search.score(X, truth) > 0.95


def test_a_grid_search_on_the_default_method_scores_only_labels(three_blobs):
    X, _, y = three_blobs
    assert GridSearchCV(quick(), {}, cv=LabeledKFold(2), refit=False).fit(X, y).best_score_ == 1


def test_score_keeps_the_marker_that_fit_settled_on(three_blobs):
    X, truth, y = three_blobs
    classifier = quick(method="supervised").fit(X, np.where(y < 0, np.nan, y - 1))
    assert classifier.unlabeled_ is None
    assert classifier.score(X, truth - 1) == 1
    assert classifier.score(X, np.full(len(X), -1)) == pytest.approx(1 / 3)


def test_the_seed_alone_decides_the_model(three_blobs):
    X, _, y = three_blobs
    first, again, other = (quick(random_state=s).fit(X, y).predict_proba(X) for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("seed", [0, None])
def test_a_fit_is_silent_and_leaves_global_state_alone(three_blobs, capfd, recwarn, seed):
    def state():
        threads = [pool["num_threads"] for pool in threadpool_info()], torch.get_num_threads()
        numpy_state = np.random.get_state()[1].tolist(), np.random.get_state()[2]
        return threads, numpy_state, random.getstate(), torch.get_rng_state().tolist()

    X, _, y = three_blobs
    before, rows = state(), X.copy()
    quick(random_state=seed).fit(X, y)
    assert state() == before
    assert np.array_equal(X, rows)
    assert capfd.readouterr() == ("", "")
    assert not recwarn.list


def test_verbose_shows_progress(three_blobs, capsys):
    X, _, y = three_blobs
    quick(verbose=True).fit(X, y)
    assert "student" in capsys.readouterr().err


def test_given_labels_stay_as_given_even_when_wrong(three_blobs):
    X, truth, y = three_blobs
    y, row = y.copy(), np.flatnonzero(y == 0)[0]
    y[row] = 1
    transduction = quick().fit(X, y).transduction_
    assert transduction[row] == 1
    assert np.mean(transduction == truth) > 0.9


def test_the_default_method_trains_a_copy_of_the_users_network(three_blobs):
    X, truth, y = three_blobs
    network = torch.nn.Sequential(torch.nn.Linear(2, 64), torch.nn.ReLU(), torch.nn.Linear(64, 3))
    weights = network[0].weight.clone()
    assert quick(network=network).fit(X, y).score(X, truth) > 0.95
    assert torch.equal(network[0].weight, weights)


def test_a_named_method_has_no_verdict(three_blobs):
    X, _, y = three_blobs
    classifier = quick(method="supervised").fit(pd.DataFrame(X, columns=["a", "b"]), y)
    assert list(classifier.features_.kinds) == ["a", "b"]
    assert classifier.verdict_ is None


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"method": "vta"}, "method must be one of"),
        ({"effort": "fast"}, "effort must be one of"),
        ({"device": "abacus"}, "device 'abacus'"),
        ({"class_shares": {0: 0.5, 1: 0.5}}, r"each of the classes \[0, 1, 2\]"),
        ({"class_shares": {0: 1, 1: 0, 2: 0}}, "above zero"),
        ({"class_shares": {0: 1, 1: 1, 2: 1}, "method": "vat"}, "belongs to the method 'auto'"),
    ],
)
def test_a_wrong_parameter_is_named(three_blobs, parameters, cause):
    X, _, y = three_blobs
    with pytest.raises(InputError, match=cause):
        quick(**parameters).fit(X, y)
