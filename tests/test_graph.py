import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from fewlabels.graph import neighbours
from fewlabels.graph.affinity import POISSON_DAMPING, Graph
from fewlabels.graph.neighbours import find_neighbours, typical_spacing


@pytest.fixture
def pool():
    torch.manual_seed(0)
    return torch.randn(200, 5)


def test_neighbours_match_a_full_sort(pool):
    distances = cdist(pool, pool)
    found = find_neighbours(pool)
    assert np.array_equal(found.positions, distances.argsort(1)[:, 1:11])
    np.testing.assert_allclose(found.distances, np.sort(distances, 1)[:, 1:11], atol=1e-4)


def test_the_cell_search_finds_nearly_every_neighbour(monkeypatch):
    torch.manual_seed(0)
    pool = torch.randn(3000, 8)
    exact = find_neighbours(pool).positions
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 100)
    found = find_neighbours(pool).positions
    assert (found[:, :, None] == exact[:, None]).any(-1).float().mean() > 0.95


def test_a_duplicate_row_is_not_its_own_neighbour():
    positions = find_neighbours(torch.zeros(30, 2)).positions
    assert positions.shape == (30, 10)
    assert (positions != torch.arange(30)[:, None]).all()


def test_spacing_is_the_distance_to_the_tenth_neighbour_and_skips_duplicates():
    line = torch.arange(100.0)[:, None] - 50
    assert typical_spacing(line) == pytest.approx(5)
    assert typical_spacing(line.repeat(20, 1)) == pytest.approx(1)


def test_weights_follow_the_formula(pool):
    distances = cdist(pool, pool)
    tenth = np.sort(distances, 1)[:, 10:11]
    directed = np.exp(-4 * (distances / tenth) ** 2) * (distances > 0) * (distances <= tenth)
    weights = Graph(find_neighbours(pool)).weights.toarray()
    np.testing.assert_allclose(weights, (directed + directed.T) / 2, atol=1e-5)


def test_poisson_steps_converge_to_the_linear_system(pool):
    graph = Graph(find_neighbours(pool))
    weights = graph.weights.toarray().astype(float)
    sources = torch.zeros(200, 1)
    sources[0], sources[1] = 1, -1
    exact = np.linalg.solve(np.diag(weights.sum(1)) - POISSON_DAMPING * weights, sources.numpy())
    np.testing.assert_allclose(graph.poisson(sources, steps=1500), exact, atol=1e-4)
