"""Writes a rerun's findings into its case. The rerun was made in memory, so until then a reviewer loses nothing."""

from redis import Redis

from cases.decisions import decisions_made
from cases.errors import Superseded
from cases.events import Happened
from cases.holds import Trait, having
from cases.lifecycle import Move
from cases.model import Case, Status
from cases.storage.batches import Batch, Result
from cases.storage.checkpoints import open_saver
from cases.storage.lease import leased
from cases.storage.store import CaseStore
from cases.storage.threads import Threads
from graph.runner import thread_config
from graph.state import State
from graph.wiring import build_graph
from worker.dry_run import Run
from worker.queues import Waker
from worker.reprocessing.comparing import differences
from worker.reprocessing.history import outage_holds


class Applier:
    def __init__(self, redis: Redis, waker: Waker) -> None:
        self._redis, self._waker = redis, waker
        self._graph = build_graph(open_saver(redis))

    def apply(self, batch: Batch, seen: Case, run: Run) -> Result | None:
        """None if a worker has the case just now."""
        taken = seen.corrected or seen.assignee or seen.notes or seen.snoozed_until  # a person counts on deciding it
        case, released = _merged(seen, run.case, may_release=batch.kind != "redraft" and not taken)
        kept = "The new draft was no better, so the old one stays." if case.draft != run.case.draft else ""
        if case == seen and seen.status is Status.PARKED and not released:
            return Result(id=seen.id, outcome="unchanged", reason=kept)
        changes = differences(seen, case)
        _note_change(seen, case, batch, ", ".join(changes) or "details", released)

        def swap(stored: Case) -> None:
            # All of it, not the revision alone: a correction or a colleague's mail leaves the revision as it is.
            if stored != seen:
                raise Superseded
            for name, value in case:
                setattr(stored, name, value)

        with leased(self._redis, seen.id) as lease:
            if lease is None:
                return None
            try:
                CaseStore(self._redis, lease).update(seen.id, swap)
            except Superseded:
                return Result(id=seen.id, outcome="skipped", reason="It was decided or changed during the rerun.")
            if released:
                # Only after the swap. A crash just here leaves no checkpoint, and the case starts from its mail.
                state: State = {**run.state, "run": case.run, "route": "send"}
                self._graph.update_state(thread_config(case), state, as_node="check")
            Threads(self._redis).drop(seen.id, seen.run, keep_steps=True)
        if released:
            self._waker.case(case.id)
        return Result(id=case.id, outcome="released" if released else "changed", reason=kept, changes=changes)


def _merged(seen: Case, rerun: Case, *, may_release: bool) -> tuple[Case, bool]:
    """And whether nothing holds it any more."""
    outages, poorer, released = outage_holds(seen), _is_poorer(seen, rerun), False
    case = seen.model_copy(deep=True)
    if rerun.intent and rerun.urgency:
        case.label(rerun.intent, rerun.urgency)
        case.topic, case.summary, case.language = rerun.topic, rerun.summary, rerun.language
    if rerun.suggestions:
        case.suggestions, case.confidence = rerun.suggestions, rerun.confidence
    if not poorer:
        case.faults, case.sources, case.requests = rerun.faults, rerun.sources, rerun.requests
        if rerun.draft != seen.draft:
            case.withdraw_draft("redrafted")
            case.draft, case.faults = rerun.draft, rerun.faults
            case.drafts += [draft.model_copy(update={"outcome": "open"}) for draft in rerun.drafts[-1:]]
    case.ticket, case.customer = rerun.ticket or seen.ticket, rerun.customer or seen.customer
    remaining = {name: why for name, why in seen.holds.items() if name not in outages or name in rerun.holds}
    of_lost_draft = having(Trait.ABOUT_DRAFT, rerun.holds) if poorer else {}
    if holds := {name: why for name, why in rerun.holds.items() if name not in of_lost_draft} | remaining:
        case.holds = holds
        if not poorer and not having(Trait.SERVICE_DOWN, rerun.holds):
            case.drop_lapsed_holds(rerun.holds)
    elif may_release and outages and rerun.status is Status.SENT and not poorer and not decisions_made(seen):
        case.holds, released = {}, True
    logged = {event.ticket for event in seen.events}
    case.events += [event for event in rerun.events if event.ticket and event.ticket not in logged]
    return case, released


def _is_poorer(seen: Case, rerun: Case) -> bool:
    """Whether a reviewer would rather have the old draft."""
    if not seen.draft:
        return False
    lost_its_source = len(rerun.sources) < len(seen.sources) and not seen.faults
    return not rerun.draft or lost_its_source or (bool(rerun.faults) and _is_sound(seen))


def _is_sound(case: Case) -> bool:
    return bool(case.sources) and not case.faults


def _note_change(seen: Case, case: Case, batch: Batch, what: str, released: bool) -> None:
    if released:
        case.move(Move.RELEASED)
    elif case.draft != seen.draft or seen.status is Status.FAILED or case.holds.keys() - seen.holds.keys():
        case.move(Move.RERUN)
    else:
        case.run += 1  # the old checkpoint would bring the old findings back with the next decision
    outcome = "nothing holds it any more" if released else f"revision {case.revision}"
    case.log(Happened.REPROCESSED, f"batch {batch.id} changed {what}; {outcome}", batch.by, revision=case.revision)
