"""The one look of a progress bar. It is on standard error, only on a terminal, and gone when the work is done."""

import sys

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn


def progress_bar(*more: ProgressColumn) -> Progress:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    hidden = not sys.stderr.isatty()
    return Progress(
        *columns, *more, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=hidden
    )
