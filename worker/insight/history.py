"""A case's checkpoints, for `triage show --history`."""

from typing import Any

from redis import Redis

from cases.model import Case
from cases.storage.threads import Threads, kept_steps

_INTERRUPTS = {"review", "ask_customer"}


def checkpoint_history(redis: Redis, case: Case) -> list[dict[str, Any]]:
    """Oldest first. Of a finished run only the list of its steps is left."""
    threads, kept = Threads(redis), kept_steps(redis, case.id)
    return [
        {
            "run": run,
            "step": number,
            "at": at,
            "next": upcoming,
            "interrupted": not _INTERRUPTS.isdisjoint(upcoming),
            "checkpoint": checkpoint_id,
        }
        for run in range(1, case.run + 1)
        for checkpoint_id, number, at, upcoming in kept.get(run) or threads.steps(f"{case.id}-{run}")
    ]
