"""Progress bars for long work."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Literal, TypeVar

from rich.console import Console
from rich.progress import track

from fewlabels.runtime import team

Item = TypeVar("Item")

_visible = ContextVar("progress_visible", default=False)


@contextmanager
def showing_progress(verbose: bool | Literal["auto"]) -> Iterator[None]:
    """Turn bars on or off for the block; "auto" shows them on a terminal only."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    wanted = on_terminal if verbose == "auto" else bool(verbose)
    token = _visible.set(wanted and team.rank() == 0)
    try:
        yield
    finally:
        _visible.reset(token)


def progress(items: Sequence[Item], description: str) -> Iterable[Item]:
    """Iterate over `items`, with a bar on standard error if bars are on."""
    if not _visible.get():
        return items
    console = Console(stderr=True)
    return track(items, description, console=console, transient=console.is_terminal)


def working(description: str) -> AbstractContextManager[object]:
    """A spinner for the block, for work whose steps cannot be counted."""
    return Console(stderr=True).status(description) if _visible.get() else nullcontext()
