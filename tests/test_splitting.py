import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels import InputError, LabeledKFold


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-1, 3), max_size=40), st.booleans())
def test_unlabeled_rows_always_train_and_each_label_is_tested_once(y, shuffle):
    y = np.array([*y, 0, 1, 2])
    folds = list(LabeledKFold(3, shuffle=shuffle, random_state=0).split(None, y))
    assert sorted(np.concatenate([test for _, test in folds])) == list(np.flatnonzero(y >= 0))
    for train, test in folds:
        assert len(test) > 0
        assert sorted([*train, *test]) == list(range(len(y)))
    per_class = np.array([np.bincount(y[test], minlength=4) for _, test in folds])
    assert np.ptp(per_class, axis=0).max() <= 1


def test_a_group_is_never_split():
    y, groups = np.arange(24) % 2, np.array(list("abcdef")).repeat(4)
    for train, test in LabeledKFold(3).split(None, y, groups):
        assert len(test) == 8
        assert not set(groups[train]) & set(groups[test])


def test_more_folds_than_labels_are_refused():
    with pytest.raises(InputError, match="2 labeled rows"):
        list(LabeledKFold(5).split(None, [0, 1, -1, -1, -1, -1]))
