"""`fewlabels predict`: apply a saved model to a file."""

from pathlib import Path
from typing import Any

from fewlabels.estimator import load
from fewlabels.files.options import Layout
from fewlabels.files.predictions import check_format, check_output, write_predictions
from fewlabels.jobs.loading import model_data, model_file
from fewlabels.jobs.unreadable import answers


def run_predict(model: Path, data: Path, output: Path, layout: Layout, **settings: Any) -> None:
    """`settings` are further arguments of `load`."""
    check_output(output, [data, model_file(model)])
    check_format(output)
    classifier = load(model_file(model), **settings)
    dataset = model_data(data, classifier, layout)
    predicted, *scores = answers(classifier, dataset.X)
    write_predictions(output, dataset.cells, predicted, *scores)
    print(f"Wrote {len(predicted):,} {'row' if len(predicted) == 1 else 'rows'} to {output}.")
