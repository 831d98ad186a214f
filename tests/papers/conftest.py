import numpy as np
import pytest
from scipy.io import savemat


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWLABELS_CACHE", str(tmp_path / "cache"))


def _parts(shape):
    random = np.random.default_rng(0)
    return [(random.integers(0, 256, (n, *shape), np.uint8), np.arange(n) % 10) for n in (40, 10)]


@pytest.fixture
def grey():
    """The training and the test part of a tiny MNIST, each as images and classes."""
    return _parts((28, 28))


@pytest.fixture
def colour():
    return _parts((32, 32, 3))


@pytest.fixture
def mnist_file(tmp_path, grey):
    (x_train, y_train), (x_test, y_test) = grey
    np.savez(tmp_path / "mnist.npz", x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)
    return tmp_path / "mnist.npz"


@pytest.fixture
def svhn_folder(tmp_path, colour):
    for split, (images, digits) in zip(("train", "test"), colour, strict=True):
        classes = np.where(digits == 0, 10, digits).astype(np.uint8)[:, None]
        savemat(tmp_path / f"{split}_32x32.mat", {"X": images.transpose(1, 2, 3, 0), "y": classes})
    return tmp_path
