import string

import numpy as np
import pytest
import torch
from PIL import Image

from fewlabels.features.inputs import as_rows
from fewlabels.features.pipeline import fit_features
from fewlabels.runtime.seeding import seeded

TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWLABELS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def fit():
    """Fit features on X, whose first ten rows count as labeled, and give them with the pool."""

    def fit(X, **options):
        rows = as_rows(X)
        with seeded(0, torch.device("cpu")):
            return fit_features(rows, np.arange(len(rows)) < 10, **options)

    return fit


@pytest.fixture
def reviews():
    """Sixty different texts. Those at even positions are about food, the others about trains."""
    rng = np.random.default_rng(0)
    food = ["pizza", "pasta", "cheese", "tomato", "basil", "oven", "crust", "sauce"]
    trains = ["train", "ticket", "platform", "delay", "station", "seat", "rail", "express"]
    return [" ".join(rng.permutation((food, trains)[at % 2])[: 4 + at % 3]) for at in range(60)]


@pytest.fixture
def photos(tmp_path):
    """Twelve colour files of different sizes: red at even positions, blue at the others."""
    rng, paths = np.random.default_rng(0), []
    for at in range(12):
        pixels = rng.integers(0, 60, (30 + at, 40, 3), dtype=np.uint8)
        pixels[..., 2 * (at % 2)] += 180
        paths.append(str(tmp_path / f"{at}.png"))
        Image.fromarray(pixels).save(paths[-1])
    return paths


@pytest.fixture(scope="session")
def text_model(tmp_path_factory):
    """The folder of an untrained model that reads letter by letter."""
    from transformers import BertConfig, BertModel, BertTokenizer

    folder, letters = tmp_path_factory.mktemp("text-model"), string.ascii_lowercase
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{x}" for x in letters)]
    BertTokenizer(vocab={token: at for at, token in enumerate(tokens)}).save_pretrained(folder)
    with seeded(0, torch.device("cpu")):
        model = BertModel(BertConfig(vocab_size=len(tokens), intermediate_size=32, **TINY))
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def image_model(tmp_path_factory):
    from transformers import Dinov2Config, Dinov2Model

    folder = tmp_path_factory.mktemp("image-model")
    with seeded(0, torch.device("cpu")):
        Dinov2Model(Dinov2Config(image_size=28, patch_size=14, **TINY)).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "BitImageProcessor", "size": 32, "crop_size": 28}'
    )
    return folder
