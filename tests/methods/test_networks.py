from itertools import pairwise, product

import pytest
import torch
from scipy import stats
from torch import nn
from torch.distributions import Categorical, Independent, MixtureSameFamily, Normal

from fewlabels.methods.base import Problem
from fewlabels.methods.recipes import RECIPES, recipe
from fewlabels.networks.classifiers import ConvDiscriminator, Discriminator
from fewlabels.networks.custom import Custom
from fewlabels.networks.density import GaussianMixture, PixelCNN
from fewlabels.networks.ladder import Combinator, DenseEncoder
from fewlabels.networks.minibatch import MinibatchDiscrimination
from fewlabels.networks.noise import gaussian_like
from fewlabels.networks.normalization import initialize_from_data


def test_banked_noise_is_standard_normal_and_new_each_time():
    first, second = (gaussian_like(torch.empty(100, 100)).flatten() for _ in range(2))
    assert stats.kstest(first, "norm").pvalue > 0.01
    assert abs(stats.pearsonr(first, second).statistic) < 0.04


@pytest.mark.parametrize("shape", [(3, 3, 1), (2, 2, 3)])
def test_pixel_cnn_sums_to_one_over_all_binary_images(shape):
    images = torch.tensor(list(product([0.0, 1.0], repeat=torch.Size(shape).numel())))
    model = PixelCNN(shape, channels=6, levels=2)
    for parameter in model.parameters():  # strong enough that a leak through the mask would show
        nn.init.normal_(parameter, std=0.3)
    assert model(images).exp().sum().item() == pytest.approx(1, abs=1e-4)


def test_pixel_cnn_sums_to_one_over_grey_levels():
    images = torch.cartesian_prod(*[torch.linspace(0, 1, 7)] * 2)
    assert PixelCNN((1, 2, 1), levels=7)(images).exp().sum().item() == pytest.approx(1, abs=1e-4)


def test_mixture_matches_torch_distributions_and_a_tenth_of_the_pool_is_rare():
    pool, model = torch.randn(500, 3), GaussianMixture(3, components=4)
    model.initialize(pool)
    nn.init.normal_(model.shares)
    parts = Independent(Normal(model.means, (model.log_variances.exp() + model.floor).sqrt()), 1)
    expected = MixtureSameFamily(Categorical(logits=model.shares), parts).log_prob(pool)
    torch.testing.assert_close(model(pool), expected, atol=1e-4, rtol=1e-4)
    model.set_threshold(pool)
    assert (expected < model.threshold).sum() == 50


@pytest.mark.parametrize(
    "build",
    [lambda: Discriminator([48, 9, 7, 3], 0, 0), lambda: ConvDiscriminator((4, 4, 3), 4, 3)],
)
def test_data_initialization_standardizes_the_logits_and_hidden_gains_are_frozen(build):
    network, pool = build().eval(), torch.rand(200, 48)
    initialize_from_data(network, pool)
    deviation, mean = torch.std_mean(network(pool), 0)
    torch.testing.assert_close(mean, torch.zeros(3), atol=1e-3, rtol=0)
    torch.testing.assert_close(deviation, torch.ones(3), atol=1e-3, rtol=0)
    *hidden, last = (p.requires_grad for name, p in network.named_parameters() if "gain" in name)
    assert last
    assert not any(hidden)


def test_minibatch_crowding_against_a_loop():
    layer, features = MinibatchDiscrimination(4, kernels=3, kernel_width=2), torch.randn(5, 4)
    points = layer.projection(features).view(5, 3, 2)
    expected = [
        sum((points[j] - points[i]).abs().sum(1).neg().exp() for j in range(5) if j != i) / 4
        for i in range(5)
    ]
    torch.testing.assert_close(layer.crowding(features), torch.stack(expected))


def test_combinator_is_the_papers_formula():
    combinator, (noisy, u) = Combinator(3), torch.randn(2, 5, 3)
    a = nn.init.normal_(combinator.coefficients).transpose(0, 1).flatten(0, 1)
    mu = a[0] * (a[1] * u + a[2]).sigmoid() + a[3] * u + a[4]
    v = a[5] * (a[6] * u + a[7]).sigmoid() + a[8] * u + a[9]
    torch.testing.assert_close(combinator(noisy, u), (noisy - mu) * v + mu)


def test_ladder_passes_that_climb_together_do_not_affect_each_other():
    encoder, rows = DenseEncoder([4, 8, 3]), torch.randn(10, 4)
    noisy, clean = encoder.climb((5 + rows, 1.0), (rows, 0.0))
    torch.testing.assert_close(clean.logits, encoder(rows))
    assert noisy.normalized[1].std().item() == pytest.approx(2**0.5, abs=0.3)


def test_the_features_of_a_users_module_are_what_its_last_linear_layer_gets():
    module, rows = nn.Sequential(nn.Linear(4, 7), nn.Tanh(), nn.Linear(7, 2)), torch.randn(3, 4)
    torch.testing.assert_close(Custom(module, None).features(rows), module[:2](rows))


@pytest.mark.parametrize(
    ("method", "data"), [(method, data) for method in RECIPES for data in RECIPES[method]]
)
def test_each_recipe_builds_a_network_of_the_published_size(method, data):
    def dense(*widths):
        return sum(a * b for a, b in pairwise(widths))

    def convolutional(wide, narrow):
        return 9 * dense(*wide) + dense(wide[-1], *narrow)

    c = {"svhn": 64, "cifar10": 96}.get(data, 0)
    if data != "mnist" and "vat" in method:
        expected = convolutional([3, 128, 128, 128, 256, 256, 256, 512], [256, 128, 10])
    elif data != "mnist":
        last = [2 * c, 10] if method == "ladder" else [2 * c, 2 * c, 10]
        expected = convolutional([3, c, c, c, 2 * c, 2 * c, 2 * c, 2 * c], last)
    elif method == "dgn":
        expected = dense(784, 500, 500, 100) + dense(50, 300, 10)
    else:
        hidden = (1200, 600, 300, 150) if "vat" in method else (1000, 500, 250, 250, 250)
        expected = dense(784, *hidden, 10)
    shape = (28, 28, 1) if data == "mnist" else (32, 32, 3)
    problem = Problem(torch.Size(shape).numel(), 10, 1000, 100, 1.0, image_shape=shape)
    predictor = recipe(method, data).plan(problem).predictor.eval()
    assert sum(p.numel() for p in predictor.parameters() if p.ndim > 1) == expected
    assert predictor(torch.rand(2, problem.width)).shape == (2, 10)
