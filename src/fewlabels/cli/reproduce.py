"""The arguments of `fewlabels reproduce`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewlabels.cli import options as given
from fewlabels.cli.options import option


class Schedule(StrEnum):
    short = "short"
    published = "published"


def reproduce(
    study: Annotated[
        str,
        Argument(
            metavar="STUDY",
            help="generator-gap, three-discs, bad-samples, two-clusters, mnist, svhn or cifar10.",
        ),
    ],
    output: Annotated[Path, option("DIR", "Where to write the results.", "--output", "-o")],
    data: Annotated[
        Path | None, option("PATH", "The data set's files. By default they are downloaded.")
    ] = None,
    methods: Annotated[list[str] | None, option("A,B", "Run only these of the methods.")] = None,
    draws: Annotated[list[str] | None, option("0,1", "The seeds to run.")] = None,
    schedule: Annotated[
        Schedule, Option(help="For a data set: minutes on a CPU, or hours on a GPU.")
    ] = Schedule.short,
    steps: Annotated[int | None, option("N", "In place of each run's own number.", min=1)] = None,
    device: given.Device = "auto",
) -> None:
    """Repeat one of the papers' experiments.

    Writes its plots and DIR/STUDY.json. Started again, it goes on from its finished runs.
    """
    from fewlabels.jobs.reproduce import run_reproduce

    run_reproduce(study, output, data, methods, draws, schedule.value, steps, device)
