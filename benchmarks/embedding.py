"""The speed of embedding beside the encoder libraries' default calls, and how far they agree."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
import torch
from photos import unpacked
from PIL import Image
from sentence_transformers import SentenceTransformer
from transformers import AutoImageProcessor, AutoModel

from fewlabels.features.encoders import photos, sentences
from fewlabels.features.encoders.base import Encoder
from fewlabels.features.encoders.checkpoints import find_checkpoint
from fewlabels.runtime.cache import VARIABLE

CPU = torch.device("cpu")
WARM_UP = 2  # items that load the models, and are not timed

Embed = Callable[[list], np.ndarray]


def timed(embed: Embed, items: list) -> tuple[np.ndarray, float]:
    start = perf_counter()
    return embed(items), perf_counter() - start


def race(name: str, items: list, encoder: Encoder, theirs: Embed) -> None:
    def ours(items: list) -> np.ndarray:
        return encoder(items, CPU)

    for embed in (theirs, ours):
        embed(items[:WARM_UP])
    items = items[WARM_UP:]
    (expected, slow), (found, fast), (_, again) = (timed(f, items) for f in (theirs, ours, ours))
    cosines = torch.cosine_similarity(torch.tensor(expected), torch.tensor(found))
    print(
        f"{name}: {len(items) / fast:.1f} a second against {len(items) / slow:.1f}, "
        f"{slow / fast:.2f} times as fast; from the cache {again / fast:.2%} of the time; "
        f"cosine {cosines.mean():.4f}, at least {cosines.min():.4f}",
        flush=True,
    )


def default_vision_call(folder: Path) -> Embed:
    """The model as transformers loads it, on the same uncropped input as ours."""
    processor, model = AutoImageProcessor.from_pretrained(folder), AutoModel.from_pretrained(folder)

    @torch.inference_mode()
    def embed(paths: list) -> np.ndarray:
        vectors = []
        for start in range(0, len(paths), 8):
            images = [Image.open(path) for path in paths[start : start + 8]]
            batch = processor(images, size=dict(processor.crop_size), return_tensors="pt")
            tokens = model(**batch).last_hidden_state
            parts = torch.stack([tokens[:, 0], tokens[:, 1:].mean(1)], 1)
            vectors.append(torch.nn.functional.normalize(parts, dim=2).flatten(1))
        return torch.cat(vectors).numpy()

    return embed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, default=256)
    parser.add_argument("--images", type=int, default=64)
    options = parser.parse_args()
    with TemporaryDirectory() as cache, unpacked(options.data) as folder:
        os.environ[VARIABLE] = cache
        checkpoint = find_checkpoint(sentences.DEFAULT_MODEL)
        theirs = SentenceTransformer(str(checkpoint.folder), device="cpu").encode
        for name in ("banking77", "ag_news"):
            texts = pd.read_csv(options.data / name / "pool.csv", nrows=options.texts + WARM_UP)
            race(name, texts["text"].tolist(), sentences.SentenceEncoder.of(checkpoint), theirs)
        checkpoint = find_checkpoint(photos.DEFAULT_MODEL)
        paths = sorted(folder.glob("train/*/*"), key=lambda path: (path.name, path))
        encoder, theirs = photos.PhotoEncoder.of(checkpoint), default_vision_call(checkpoint.folder)
        race("JPEG CIFAR-10", paths[: options.images + WARM_UP], encoder, theirs)


if __name__ == "__main__":
    main()
