"""A case's checkpoints, for `triage show --history`."""

from collections.abc import Iterator
from typing import Any, cast

from langgraph.checkpoint.base import BaseCheckpointSaver
from redis import Redis

from cases.model import Case
from cases.storage.checkpoints import open_saver
from cases.storage.threads import Step, kept_steps
from graph.runner import thread_config
from graph.wiring import Graph, build_graph

_INTERRUPTS = {"review", "ask_customer"}


def checkpoint_history(redis: Redis, case: Case) -> list[dict[str, Any]]:
    """Oldest first. Of a finished run only the list of its steps is left."""
    graph, kept = build_graph(open_saver(redis)), kept_steps(redis, case.id)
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
        for checkpoint_id, number, at, upcoming in kept.get(run) or _steps(graph, case.model_copy(update={"run": run}))
    ]


def _steps(graph: Graph, case: Case) -> Iterator[Step]:
    for saved in reversed(list(cast(BaseCheckpointSaver[Any], graph.checkpointer).list(thread_config(case)))):
        snapshot = graph.get_state(saved.config)  # one by one: the official saver's list loses what `Send` started
        checkpoint_id, number = snapshot.config["configurable"]["checkpoint_id"], (snapshot.metadata or {})["step"]
        yield checkpoint_id, number, snapshot.created_at or "", [task.name for task in snapshot.tasks]
