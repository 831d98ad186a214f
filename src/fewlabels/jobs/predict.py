"""`fewlabels predict`: apply a saved model to a file."""

from pathlib import Path

from fewlabels.estimator import load
from fewlabels.files.options import Layout
from fewlabels.files.predictions import check_format, check_output, write_predictions
from fewlabels.jobs.loading import model_data, model_file


def run_predict(model: Path, data: Path, output: Path, layout: Layout, device: str) -> None:
    check_output(output, [data, model_file(model)])
    check_format(output)
    classifier = load(model_file(model), device=device)
    dataset = model_data(data, classifier, layout)
    probabilities = classifier.predict_proba(dataset.X)
    predicted = classifier.classes_[probabilities.argmax(axis=1)]
    write_predictions(output, dataset.cells, predicted, probabilities.max(axis=1))
    print(f"Wrote {len(predicted):,} {'row' if len(predicted) == 1 else 'rows'} to {output}.")
