"""Copies the help site for a command, with a progress bar."""

import math
import time

from rich.progress import MofNCompleteColumn

from backends.site.errors import SiteProblem
from backends.site.mirror import Mirror
from basics.elapsed import ago
from basics.progress import progress_bar
from desk import terminal
from worker.setup.settings import Settings
from worker.setup.site import mirrors_of, open_mirror

_OLD = 86_400


def refresh_sites(settings: Settings, *, accept_shrinking: bool = False) -> None:
    for mirror in mirrors_of(settings):
        _refresh(mirror, None, accept_shrinking)
        if not (problem := mirror.problem()):
            terminal.say(mirror.summary())
        elif mirror.exists:
            terminal.warn(problem)
        else:
            raise SiteProblem(problem)


def copy_site_once(settings: Settings) -> None:
    """A copy that is there is used as it is, since asking for every page would make each command slow."""
    if not (mirror := open_mirror(settings)):
        return
    if not mirror.exists:
        _refresh(mirror, None if mirror.problem() else math.inf)
    if problem := mirror.problem():
        terminal.warn(problem)
    elif time.time() - (copied_at := mirror.state().copied_at) > _OLD:
        terminal.warn(f"The copy of {mirror.url} was made {ago(copied_at)}. `triage pull` refreshes it.")


def _refresh(mirror: Mirror, every: float | None, accept_shrinking: bool = False) -> None:
    with progress_bar(MofNCompleteColumn()) as bar:
        task = bar.add_task(f"Copying {mirror.url}", total=None)
        mirror.refresh(
            lambda done, total: bar.update(task, completed=done, total=total),
            every=every,
            accept_shrinking=accept_shrinking,
        )
