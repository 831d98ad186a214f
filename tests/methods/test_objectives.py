"""Whole objectives against the papers' equations, on a linear model where all is closed-form."""

import pytest
import torch
from torch import nn
from torch.nn import functional

from fewlabels.methods import AT, GAN, VAT, ImprovedVAT
from fewlabels.methods.base import Batch, Problem


@pytest.fixture
def linear():
    return nn.Linear(4, 2)


@pytest.fixture
def batch():
    return Batch(torch.randn(6, 4), torch.arange(6) % 2, torch.randn(9, 4), torch.arange(9), 0.25)


def plan(method, network):
    return method.plan(Problem(4, 2, n_rows=9, n_labeled=6, spacing=1.0, network=network))


def terms(method, network, batch):
    (update,) = plan(method, network).stages[0].updates
    update.network.train()
    return {name: term.item() for name, term in update.objective(batch).items()}


def moved(linear, rows, classes, length):
    """The logits after a move straight away from each row's class."""
    normal = functional.normalize(linear.weight[1 - classes] - linear.weight[classes])
    return linear(rows + length * normal)


def test_the_literal_objective_is_equation_4(linear, batch):
    virtual = linear(batch.unlabeled).argmax(1)
    near, far = (moved(linear, batch.unlabeled, virtual, length) for length in (0.5, 1.5))
    expected = {
        "labeled": functional.cross_entropy(linear(batch.labeled), batch.labels).item(),
        "virtual label": functional.cross_entropy(near, virtual).item(),
        "fake": -(1 / (1 + far.exp().sum(1))).log().mean().item(),
    }
    method = ImprovedVAT.literal(epsilon=0.5, bad_distance=3.0)
    assert terms(method, linear, batch) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("method", "escapes"), [(ImprovedVAT.literal(), True), (ImprovedVAT(), False)]
)
def test_lowering_every_logit_pays_only_without_the_real_term(method, escapes, linear, batch):
    before = sum(terms(method, linear, batch).values())
    linear.bias.data -= 20
    assert (sum(terms(method, linear, batch).values()) < before) == escapes


def test_vat_is_the_kl_divergence_at_the_grown_epsilon(linear, batch):
    clean = linear(batch.unlabeled)
    perturbed = moved(linear, batch.unlabeled, clean.argmax(1), 2 * (0.2 + 0.8 * batch.progress))
    expected = functional.kl_div(perturbed.log_softmax(1), clean.softmax(1), reduction="batchmean")
    actual = terms(VAT(epsilon=2.0, epsilon_start=0.2), linear, batch)["consistency"]
    assert actual == pytest.approx(expected.item(), rel=1e-4)


def test_the_clean_and_the_perturbed_pass_share_their_dropout(linear, batch):
    actual = terms(VAT(epsilon=1e-6), nn.Sequential(nn.Dropout(), linear), batch)["consistency"]
    assert actual == pytest.approx(0, abs=1e-6)


def test_at_is_the_cross_entropy_at_the_worst_point(linear, batch):
    worst = moved(linear, batch.labeled, batch.labels, 0.7)
    actual = terms(AT(epsilon=0.7), linear, batch)["adversarial"]
    assert actual == pytest.approx(functional.cross_entropy(worst, batch.labels).item(), rel=1e-4)


def test_the_minimax_generator_lowers_what_the_discriminator_raises(linear, batch):
    judge, generate = plan(GAN(objective="minimax", unlabeled_weight=1), linear).stages[0].updates
    torch.manual_seed(1)
    fake = judge.objective(batch)["fake"].item()
    torch.manual_seed(1)
    assert generate.objective(batch)["minimax"].item() == pytest.approx(-fake)
