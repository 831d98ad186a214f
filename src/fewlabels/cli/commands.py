"""Each command's arguments, handed on to its job."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from fewlabels.cli import options as given
from fewlabels.cli.options import option
from fewlabels.cli.reproduce import reproduce
from fewlabels.files.options import Roles

app = Typer(
    help="A classifier from much data and few labels, with a verdict on whether to trust it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Plain help starts faster, and brackets in a message stay brackets.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
def demo(seed: given.Seed = 0, device: given.Device = "auto") -> None:
    """Learn handwritten digits from five labels a class."""
    from fewlabels.jobs.demo import run_demo

    run_demo(seed, device)


@app.command()
def fit(
    data: given.Data,
    output: Annotated[Path, option("DIR", "Where to write the results.", "--output", "-o")],
    label: given.Label = "label",
    labels: given.LabelFiles = None,
    unlabeled: given.Unlabeled = None,
    exact_labels: given.ExactLabels = False,
    group: Annotated[
        str | None, option("COLUMN", "Rows that belong together, such as one customer's.")
    ] = None,
    columns: given.Columns = None,
    ignore: given.Ignore = None,
    categories: given.Categories = None,
    encoder: given.Encoder = None,
    method: Annotated[str, option("NAME", "auto, or one method such as vat.")] = "auto",
    effort: given.Thoroughness = given.Effort.normal,
    class_shares: Annotated[
        list[str] | None, option("A=0.9,B=0.1", "Each class's share of all rows, if you know it.")
    ] = None,
    seed: given.Seed = 0,
    device: given.Device = "auto",
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    decimal: given.Decimal = None,
    dates: given.Dates = None,
    images: given.Images = None,
) -> None:
    """Train on a file or a folder in which only some rows have a label.

    Writes DIR/model.safetensors, DIR/predictions.csv with a class for every row, and
    DIR/report.html. After an interruption, the same command goes on where it stopped.
    """
    from fewlabels.jobs.fit import run_fit

    optional = bool(labels) and label == Roles.label
    run_fit(
        data,
        labels or [],
        output,
        Roles(label, unlabeled, exact_labels, group, columns, ignore, categories, optional),
        given.layout(sheet, encoding, decimal, dates, images),
        class_shares,
        method=method,
        encoder=encoder or "auto",
        effort=effort.value,
        random_state=seed,
        device=device,
    )


@app.command()
def suggest(
    data: given.Data,
    output: Annotated[Path, option("FILE", "A .csv file to fill in.", "--output", "-o")],
    count: Annotated[int, option("N", "How many rows to suggest.", "-n", "--count", min=1)] = 20,
    random: Annotated[
        bool, Option("--random", help="Draw the rows at random, as a fair check for the verdict.")
    ] = False,
    label: given.Label = "label",
    labels: given.LabelFiles = None,
    unlabeled: given.Unlabeled = None,
    exact_labels: given.ExactLabels = False,
    columns: given.Columns = None,
    ignore: given.Ignore = None,
    categories: given.Categories = None,
    encoder: given.Encoder = None,
    seed: given.Seed = 0,
    device: given.Device = "auto",
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    decimal: given.Decimal = None,
    dates: given.Dates = None,
    images: given.Images = None,
) -> None:
    """Write the rows that are most worth labeling next. It needs no labels to start."""
    from fewlabels.jobs.suggest import run_suggest

    optional = label == Roles.label
    run_suggest(
        data,
        labels or [],
        output,
        Roles(label, unlabeled, exact_labels, None, columns, ignore, categories, optional),
        given.layout(sheet, encoding, decimal, dates, images),
        n=count,
        random=random,
        encoder=encoder or "auto",
        random_state=seed,
        device=device,
    )


@app.command()
def predict(
    model: given.Model,
    data: given.Data,
    output: Annotated[Path, option("FILE", "A .csv, .tsv or .parquet file.", "--output", "-o")],
    encoder: given.MovedEncoder = None,
    device: given.Device = "auto",
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    decimal: given.Decimal = None,
    dates: given.Dates = None,
    images: given.Images = None,
) -> None:
    """Add a predicted class, a confidence and an unfamiliarity to every row."""
    from fewlabels.jobs.predict import run_predict

    layout = given.layout(sheet, encoding, decimal, dates, images)
    run_predict(model, data, output, layout, encoder=encoder, device=device)


@app.command()
def evaluate(
    model: given.Model,
    data: given.Data,
    label: given.Label = "label",
    unlabeled: given.Unlabeled = None,
    encoder: given.MovedEncoder = None,
    device: given.Device = "auto",
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    decimal: given.Decimal = None,
    dates: given.Dates = None,
    images: given.Images = None,
) -> None:
    """Score a model on labeled rows that it has not seen."""
    from fewlabels.jobs.evaluate import run_evaluate

    layout = given.layout(sheet, encoding, decimal, dates, images)
    run_evaluate(model, data, Roles(label, unlabeled), layout, encoder=encoder, device=device)


@app.command()
def export(
    model: given.Model,
    output: Annotated[Path, option("FILE", "An .onnx file.", "--output", "-o")],
) -> None:
    """Write a model as ONNX, to run it without Python."""
    from fewlabels.jobs.export import run_export

    run_export(model, output)


@app.command()
def compare(
    data: given.Data,
    methods: Annotated[list[str], option("A,B", "The methods and baselines to compare.")],
    labels_per_class: Annotated[int, option("N", "How many labels to keep.", min=1)],
    draws: Annotated[int, option("N", "How often to draw the labels anew.", min=1)] = 5,
    kind: Annotated[
        given.DrawKind, Option(help="As many labels from each class, or as the classes come.")
    ] = given.DrawKind.balanced,
    label: given.Label = "label",
    unlabeled: given.Unlabeled = None,
    exact_labels: given.ExactLabels = False,
    columns: given.Columns = None,
    ignore: given.Ignore = None,
    categories: given.Categories = None,
    encoder: given.Encoder = None,
    effort: given.Thoroughness = given.Effort.normal,
    seed: given.Seed = 0,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    decimal: given.Decimal = None,
    dates: given.Dates = None,
    images: given.Images = None,
) -> None:
    """Hide most labels of a labeled file, and compare methods."""
    from fewlabels.jobs.compare import run_compare

    run_compare(
        data,
        Roles(label, unlabeled, exact_labels, None, columns, ignore, categories),
        given.layout(sheet, encoding, decimal, dates, images),
        methods,
        labels_per_class,
        draws=draws,
        kind=kind.value,
        encoder=encoder or "auto",
        effort=effort.value,
        random_state=seed,
    )


app.command()(reproduce)
