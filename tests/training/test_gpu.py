import numpy as np
import pytest
import torch

from fewlabels import SemiSupervisedClassifier, load, suggest
from fewlabels.graph.neighbours import find_neighbours
from fewlabels.methods import METHODS

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU"),
]


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_a_model_from_the_gpu_answers_alike_on_the_cpu(method, three_blobs, tmp_path):
    X, truth, y = three_blobs
    fitted = SemiSupervisedClassifier(method, effort="quick", random_state=0).fit(X, y)
    assert next(fitted.model_.predictor.parameters()).is_cuda
    assert fitted.score(X, truth) > 0.95
    assert len(suggest(X, y, 3, model=fitted)) == 3
    fitted.save(tmp_path / "model.safetensors")
    on_cpu = load(tmp_path / "model.safetensors", device="cpu")
    np.testing.assert_allclose(on_cpu.predict_proba(X), fitted.predict_proba(X), atol=1e-3)


def test_neighbours_are_found_on_the_device():
    pool = torch.randn(30_000, 6, generator=torch.Generator().manual_seed(0))
    found = find_neighbours(pool.cuda()).positions
    exact = torch.cdist(pool[:200], pool).topk(11, largest=False).indices[:, 1:]
    assert found.is_cuda
    assert (found[:200, :, None].cpu() == exact[:, None]).any(2).float().mean() > 0.95
