"""The perturbation directions against exact derivatives of a small network."""

import pytest
import torch
from torch import nn
from torch.autograd.functional import hessian, jacobian
from torch.nn import functional

from fewlabels import losses
from fewlabels.networks.mlp import StackedMLP


@pytest.fixture
def network():
    network = nn.Sequential(nn.Linear(6, 16), nn.Tanh(), nn.Linear(16, 4))
    for parameter in network.parameters():
        nn.init.normal_(parameter, std=0.5)
    return network


@pytest.fixture
def rows():
    return torch.randn(12, 6, requires_grad=True)


def kl_hessian(network, row):
    clean = network(row).detach().softmax(0)

    def divergence(step):
        return functional.kl_div(network(row + step).log_softmax(0), clean, reduction="sum")

    return hessian(divergence, torch.zeros_like(row))


def cosines(first, second):
    return functional.cosine_similarity(first, second, dim=-1)


@pytest.mark.parametrize(("bfloat16", "least"), [(False, 0.9999), (True, 0.99)])
def test_power_iteration_finds_the_top_eigenvector_of_the_kl_hessian(
    network, rows, bfloat16, least
):
    top = torch.stack([torch.linalg.eigh(kl_hessian(network, row))[1][:, -1] for row in rows])
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        found = losses.kl_direction(rows, network(rows), iterations=100)
    assert cosines(found, top).abs().min() > least
    torch.testing.assert_close(found.norm(dim=1), torch.ones(len(rows)))


def test_one_iteration_is_one_product_with_the_hessian(network, rows):
    torch.manual_seed(1)
    start = losses.rival_direction(rows, network(rows))
    torch.manual_seed(1)
    found = losses.kl_direction(rows, network(rows))
    products = [kl_hessian(network, row) @ first for row, first in zip(rows, start, strict=True)]
    assert cosines(found, torch.stack(products)).min() > 0.9999


@pytest.mark.parametrize("scale", [1.0, 30.0])
def test_with_two_linear_classes_every_direction_heads_straight_for_the_boundary(rows, scale):
    weights = torch.randn(6, 2)
    logits = rows @ weights
    logits = logits * scale / (logits[:, :1] - logits[:, 1:]).abs().detach()  # margin = scale
    leader = logits.argmax(1)
    normal = weights.T[1 - leader] - weights.T[leader]
    for found in (
        losses.kl_direction(rows, logits),
        losses.rival_direction(rows, logits),
        losses.adversarial_direction(rows, logits, leader),
    ):
        assert cosines(found, normal).min() > 0.9999


def test_adversarial_direction_is_the_gradient_of_the_cross_entropy(network, rows):
    labels = torch.arange(len(rows)) % 4
    exact = jacobian(lambda inputs: functional.cross_entropy(network(inputs), labels), rows)
    found = losses.adversarial_direction(rows, network(rows), labels)
    assert cosines(found, exact).min() > 0.9999


def test_rivals_are_drawn_in_proportion_to_their_probability():
    rows = torch.tensor([0.6, 0.3, 0.1]).log().repeat(4000, 1).requires_grad_()
    rivals = losses.rival_direction(rows, rows * 1).argmax(1)
    assert (rivals == 1).float().mean().item() == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("direction", [losses.kl_direction, losses.rival_direction])
def test_a_search_in_a_stack_gives_unit_rows_and_leaves_no_gradients(direction):
    stack, rows = StackedMLP(3, [6, 32, 4]), torch.randn(3, 5, 6, requires_grad=True)
    found = direction(rows, stack(rows))
    torch.testing.assert_close(found.norm(dim=-1), torch.ones(3, 5))
    assert not found.requires_grad
    assert all(parameter.grad is None for parameter in stack.parameters())


def test_unit_rows_survives_underflow_and_zeros():
    rows = torch.tensor([[3e-28, 4e-28], [0.0, 0.0]])
    torch.testing.assert_close(losses.unit_rows(rows), torch.tensor([[0.6, 0.8], [0.0, 0.0]]))
