"""The real graph on one mail, with nothing stored, filed or sent."""

from dataclasses import dataclass, replace
from typing import cast

from langgraph.checkpoint.memory import InMemorySaver

from backends.bugs import Bugs, RecordingBugs
from backends.language_model import Model
from cases.model import Case
from cases.records import MemoryRecords
from graph.context import OpenGate
from graph.runner import Runner, thread_config
from graph.state import State
from graph.wiring import build_graph
from mail.reading.addressing import or_guessed
from mail.reading.parse import parse_mail
from mail.transport.outbox import RecordingOutbox
from worker.setup.services import Services


@dataclass(frozen=True)
class Run:
    case: Case
    state: State  # as the graph left it


def dry_run(services: Services, raw: bytes) -> Case:
    mail = parse_mail(raw, or_guessed(services.settings.ours, raw))
    return run_in_memory(services, Case(mailbox=services.settings.mailbox_name, mails=[mail]), RecordingBugs()).case


def run_in_memory(services: Services, case: Case, bugs: Bugs, model: Model | None = None) -> Run:
    """Nothing is stored or sent. Whether a bug is filed is up to `bugs`."""
    context = services.context(MemoryRecords(case), bugs, RecordingOutbox(), OpenGate())
    # A spot check is drawn by lot, so it says nothing about the mail. A real send draws for itself.
    context = replace(context, autonomy=replace(context.autonomy, spot_checks=0))
    graph = build_graph(InMemorySaver())
    ended = Runner(graph, replace(context, model=model or context.model), queue=None, patience=0).advance(case.id)
    return Run(ended, cast(State, graph.get_state(thread_config(case)).values))
