import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from fewlabels import SemiSupervisedClassifier, load


@pytest.fixture(scope="module")
def without_sixes(digits):
    X, truth, y = digits
    seen = (truth != 6) & ((np.arange(len(X)) % 4 > 0) | (y >= 0))
    model = SemiSupervisedClassifier("supervised", random_state=0).fit(X[seen], y[seen])
    return model, X[~seen], truth[~seen] == 6


def test_an_absent_class_scores_high_and_new_familiar_rows_spread_evenly(without_sixes):
    model, rows, is_absent = without_sixes
    scores = model.unfamiliarity(rows)
    assert roc_auc_score(is_absent, scores) > 0.93
    np.testing.assert_allclose(
        np.quantile(scores[~is_absent], [0.2, 0.5, 0.8]), [0.2, 0.5, 0.8], atol=0.1
    )


def test_the_score_keeps_rising_far_out_but_stays_below_one(without_sixes):
    model, rows, _ = without_sixes
    scores = model.unfamiliarity(rows[0] * np.array([[3], [6], [30]]))
    assert 0.99 < scores[0] < scores[1] < scores[2] <= 1


def test_a_model_file_keeps_the_score_but_no_row(without_sixes, tmp_path):
    model, rows, _ = without_sixes
    model.save(tmp_path / "model.safetensors")
    loaded = load(tmp_path / "model.safetensors")
    np.testing.assert_array_equal(loaded.unfamiliarity(rows), model.unfamiliarity(rows))
    assert torch.cdist(loaded.model_.familiarity.landmarks, model.pool_.features).min() > 0.1


def test_a_small_wide_pool_does_not_take_foreign_rows_for_central_ones():
    random = np.random.default_rng(0)
    centres, truth = random.normal(size=(3, 300)), np.arange(400) % 3
    X = centres[truth] + random.normal(size=(400, 300))
    seen = (np.arange(400) < 150) & (truth < 2)
    y = np.where(np.arange(400) < 30, truth, -1)
    model = SemiSupervisedClassifier(effort="quick", random_state=0).fit(X[seen], y[seen])
    scores = model.unfamiliarity(X[150:])
    assert scores[truth[150:] < 2].mean() < 0.6
    assert scores[truth[150:] == 2].mean() > 0.95
