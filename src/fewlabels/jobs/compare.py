"""`fewlabels compare`: hide labels in a labeled file, and tabulate methods."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fewlabels.errors import InputError
from fewlabels.files.options import Layout, Roles
from fewlabels.files.table import listing
from fewlabels.jobs.loading import training_data
from fewlabels.jobs.printing import percent, print_table
from fewlabels.labels import read_labels
from fewlabels.methods import METHODS
from fewlabels.studies.baselines import BASELINES
from fewlabels.studies.comparison import compare


def run_compare(
    data: Path,
    roles: Roles,
    layout: Layout,
    methods: Sequence[str],
    labels_per_class: int,
    **settings: Any,
) -> None:
    """`settings` are further arguments of `compare`."""
    names = list(dict.fromkeys(name.strip() for name in ",".join(methods).split(",")))
    known = ["auto", *METHODS, *BASELINES]
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"There is no method {listing(unknown)}. Choose from {', '.join(known)}.")
    dataset = training_data(data, roles, layout, fully_labeled=True)
    labels = read_labels(dataset.y, None if roles.unlabeled is None else dataset.unlabeled)
    labeled = labels.labeled
    if not len(labeled):
        raise InputError(f"{data} has no labels to hide.")
    if skipped := len(labels.codes) - len(labeled):
        print(f"Skipped the rows without a label: {skipped:,}.")
    X = dataset.X.iloc[labeled] if isinstance(dataset.X, pd.DataFrame) else dataset.X[labeled]
    results = compare(X, labels.classes[labels.codes[labeled]], names, labels_per_class, **settings)

    print(f"{len(labeled):,} rows and {len(labels.classes):,} classes; a quarter is held out.")
    print_table(
        ["method", "accuracy", "spread", "seconds"],
        [
            [row.method, percent(row.accuracy), percent(row.spread), f"{row.seconds:.1f}"]
            for row in results.itertuples()
        ],
    )
