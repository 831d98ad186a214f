"""The command line. It only parses arguments, and imports a job when that job is to run."""

import sys
from collections.abc import Sequence
from io import TextIOWrapper
from typing import NoReturn

from fewlabels.cli.commands import app
from fewlabels.errors import InputError, TrainingError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit with 0, with 2 for faulty input, or with 1 if training failed."""
    if isinstance(sys.stdout, TextIOWrapper):
        # A class name that the console cannot show must not end a finished fit.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        app(arguments, prog_name="fewlabels")
    except InputError as error:
        _stop(str(error), 2)
    except OSError as error:
        _stop(f"{error.filename}: {error.strerror}." if error.filename else str(error), 2)
    except TrainingError as error:
        _stop(str(error), 1)


def _stop(cause: str, status: int) -> NoReturn:
    print("Error:", *cause.splitlines(), file=sys.stderr)
    sys.exit(status)
