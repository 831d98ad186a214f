import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from fewlabels import InputError, diagnose
from fewlabels.advice import theorem

seeds = settings(max_examples=25, deadline=None, derandomize=True)


def flood(points, rows, epsilon):
    """The epsilon-connected sets among `rows`, straight from the definition."""
    left, groups = set(rows), []
    while left:
        group = [left.pop()]
        for row in group:
            near = {
                other for other in left if np.linalg.norm(points[row] - points[other]) < epsilon
            }
            left -= near
            group += near
        groups.append(frozenset(group))
    return groups


def brute_force(points, y, epsilon):
    """The groups with no label in reach, and those that reach labels of several classes."""
    bare, mixed = set(), set()
    for group in flood(points, np.flatnonzero(y < 0), epsilon):
        touched = set(y[(cdist(points[list(group)], points) < epsilon).any(0) & (y >= 0)])
        if len(touched) != 1:
            (mixed if touched else bare).add(group)
    return bare, mixed


def as_sets(groups):
    return {frozenset(group.rows.tolist()) for group in groups}


def statuses(diagnosis):
    return [condition.status for condition in diagnosis.conditions]


def theorem_data(random, epsilon):
    """Random walks with steps under epsilon, far apart, each with a label near one of its rows."""
    width, points, truth, y = random.integers(1, 5), [], [], []
    for group in range(random.integers(2, 7)):
        steps = random.normal(size=(random.integers(2, 15), width))
        lengths = random.uniform(0.1, 0.99, (len(steps), 1)) * epsilon
        walk = (steps * lengths / np.linalg.norm(steps, axis=1, keepdims=True)).cumsum(0)
        code = random.integers(3)
        points.append(walk + 32 * epsilon * group)
        truth += [code] * len(walk)
        y += [code] + [-1] * (len(walk) - 1)
    return np.concatenate(points), np.array(truth), np.array(y)


@seeds
@given(st.integers(0, 10**6), st.floats(0.01, 100))
def test_where_the_theorem_applies_the_diagnosis_is_clean_and_its_conclusion_true(seed, epsilon):
    random = np.random.default_rng(seed)
    points, truth, y = theorem_data(random, epsilon)
    found = diagnose(points, y, epsilon=epsilon)
    assert (as_sets(found.unlabeled_groups), as_sets(found.conflicts)) == (set(), set())
    assert brute_force(points, y, epsilon) == (set(), set())
    assert statuses(found) == ["cannot be checked", "holds", "cannot be checked", "holds"]

    # Condition 3 leaves a classifier no choice: each ball passes its class on to the rows in it.
    forced, in_ball = y.copy(), cdist(points, points) < epsilon
    for _ in points:
        for row in np.flatnonzero(y < 0):
            classes = set(forced[in_ball[row]]) - {-1}
            assert len(classes) <= 1
            forced[in_ball[row]] = classes.pop() if classes else -1
    assert (forced == truth).all()

    y[random.choice(np.flatnonzero(y >= 0))] = -1
    y = np.where(y < 0, None, y)
    without = diagnose(points, y, epsilon=epsilon)
    codes = np.array([-1 if label is None else label for label in y])
    assert as_sets(without.unlabeled_groups) == brute_force(points, codes, epsilon)[0]
    assert len(without.unlabeled_groups) == 1
    assert statuses(without)[1] == "fails"


@seeds
@given(st.integers(0, 10**6), st.sampled_from([1, 1.5, 2, 3]))
def test_on_any_grid_of_points_the_groups_equal_brute_force(seed, epsilon):
    random = np.random.default_rng(seed)
    points = random.integers(14, size=(50, 2)).astype(float)  # so some are exactly epsilon apart
    y = np.where(random.random(50) < 0.2, random.integers(3, size=50), -1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(theorem, "PAIRS_AT_ONCE", 400)
        found = diagnose(points, y, epsilon=epsilon)
    expected = brute_force(points, y, epsilon)
    assert (as_sets(found.unlabeled_groups), as_sets(found.conflicts)) == expected


def test_classes_closer_than_twice_epsilon_fail_the_separation():
    found = diagnose([[0], [0.5], [2], [2.5]], ["a", None, None, "b"], epsilon=1)
    assert not found.conflicts
    assert statuses(found) == ["fails", "holds", "cannot be checked", "fails"]


def test_epsilon_is_in_the_units_of_a_numeric_frame():
    frame = pd.DataFrame({"metres": [0.5, 100.5, 200.5, 900.5, 950.5]})
    found = diagnose(frame, ["a", None, None, None, None], epsilon=150)
    assert as_sets(found.unlabeled_groups) == {frozenset([3, 4])}


@pytest.mark.parametrize("epsilon", [0, -1, np.nan, "1"])
def test_an_epsilon_that_is_no_distance_is_refused(epsilon):
    with pytest.raises(InputError, match="epsilon must be"):
        diagnose([[0], [1]], ["a", None], epsilon=epsilon)
