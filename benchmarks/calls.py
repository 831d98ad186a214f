"""Processor seconds of every command and public call, on made-up tables of mixed columns."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from fewlabels import SemiSupervisedClassifier, diagnose, load, suggest


def make_table(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    numbers, truth = make_classification(
        n_rows, 20, n_informative=10, n_classes=5, class_sep=2, random_state=0
    )
    random = np.random.default_rng(0)
    frame = pd.DataFrame(numbers.round(3)).add_prefix("x")
    frame["shop"] = [f"shop {at}" for at in random.integers(30, size=n_rows)]
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        random.integers(700, size=n_rows), "D"
    )
    return frame, np.where(np.arange(n_rows) < 100, truth.astype(str), None)


def seconds(work: Callable) -> float:
    start = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - start


def measure(n_rows: int, folder: Path) -> dict[str, float]:
    X, y = make_table(n_rows)
    X.assign(label=y).to_csv(folder / "data.csv", index=False)
    commands = [
        "suggest data.csv -o rows.csv",
        "fit data.csv -o out",
        "predict out data.csv -o answers.csv",
        "evaluate out data.csv",
        "export out -o model.onnx",
    ]
    run = partial(subprocess.run, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    classifier, path = SemiSupervisedClassifier(random_state=0), folder / "model.safetensors"
    calls = {
        f"fewlabels {command.split()[0]}": partial(
            run, [sys.executable, "-m", "fewlabels", *command.split()]
        )
        for command in commands
    } | {
        "fit": lambda: classifier.fit(X, y),
        "predict_proba": lambda: classifier.predict_proba(X),
        "unfamiliarity": lambda: classifier.unfamiliarity(X),
        "diagnose": lambda: diagnose(X, y),
        "suggest": lambda: suggest(X, y),
        "report": lambda: classifier.report(folder / "report.html"),
        "save and load": lambda: (classifier.save(path), load(path)),
    }
    return {name: seconds(call) for name, call in calls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[2000, 300_000])
    times = {}
    for n_rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            times[n_rows] = measure(n_rows, Path(folder))
    print(pd.DataFrame(times).round(2))


if __name__ == "__main__":
    main()
