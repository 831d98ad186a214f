"""What a method is told about the pool."""

from torch import nn

from fewlabels.graph.neighbours import typical_spacing
from fewlabels.methods.base import Effort, Problem
from fewlabels.training.data import TrainingData


def describe_problem(
    data: TrainingData,
    effort: Effort,
    image_shape: tuple[int, int, int] | None = None,
    network: nn.Module | None = None,
) -> Problem:
    """Gather what a method may know of the data."""
    low, high = data.pool.aminmax()
    return Problem(
        width=data.pool.shape[1],
        n_classes=int(data.labels.max()) + 1,
        n_rows=len(data.pool),
        n_labeled=len(data.labeled),
        spacing=typical_spacing(data.pool),
        effort=effort,
        image_shape=image_shape,
        network=network,
        # Intensities are scaled by the brightest in a sample, so a few may pass 1.
        bounded=bool(low >= 0 and high <= 1.05),
    )
