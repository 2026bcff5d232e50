"""Copies what a run has found into its case, which is what people see."""

from cases.events import Happened
from cases.holds import Hold
from cases.lifecycle import Move
from cases.model import Case, Draft, Request, Source
from graph.state import State, model_failed


def record_labels(case: Case, state: State) -> None:
    case.language = state.get("language") or case.language
    if "intent" in state:
        before = (case.intent, case.urgency)
        case.label(state["intent"], state["urgency"])
        if (case.intent, case.urgency) != before:
            case.log(Happened.CLASSIFIED, f"{case.intent}, {case.urgency}", intent=case.intent, urgency=case.urgency)
        case.topic, case.summary = state["topic"], state["summary"]
    case.holds |= {name: why for name, why in state.get("holds", {}).items() if name != Hold.HELD_BEFORE}


def record_findings(case: Case, state: State, *, at_review: bool = False) -> None:
    record_labels(case, state)
    if "suggestions" in state:
        case.suggestions, case.confidence = list(map(Source.model_validate, state["suggestions"])), state["confidence"]
    if "requests" in state:
        _record_requests(case, state)
    if state.get("customer") or state.get("customer_missing"):
        case.customer = state["customer"]
        if case.customer:
            case.holds.pop(Hold.UNKNOWN_CUSTOMER, None)  # a question that has been answered; billing still holds it
    if at_review and (earlier := _better_than_the_redraft(case, state)):
        _offer_again(case, earlier, model_failed(state["holds"]))
        return
    case.faults = state.get("faults", {})
    # The quotation that stands by while the model works is offered only if the run ends without the model.
    draft = "" if state.get("route") == "draft" else state.get("draft", "")
    if draft != case.draft:
        case.offer(draft, state.get("writer", "unknown"), model=state.get("model", ""))
        _note_new_draft(case)
    case.ground_draft(state.get("grounds"))


def _note_new_draft(case: Case, remark: str = "") -> None:
    case.move(Move.DRAFTED)
    kind = Happened.DRAFTED if case.draft else Happened.DRAFT_WITHDRAWN
    case.log(kind, f"revision {case.revision}{remark}", revision=case.revision, draft=case.open_draft)


def _better_than_the_redraft(case: Case, state: State) -> Draft | None:
    """The draft that a reviewer sent back, if nothing came of their wish. A chosen article's quotation is something."""
    if not (case.decision and case.decision.action == "redraft" and case.drafts):
        return None
    earlier, holds = case.drafts[-1], state.get("holds", {})
    failed = not state.get("draft") or Hold.NO_SUCH_ARTICLE in holds
    failed |= bool(model_failed(holds)) and not case.decision.article
    return earlier if failed and (earlier.outcome, earlier.answers) == ("redrafted", case.mail.key) else None


def _offer_again(case: Case, earlier: Draft, model_holds: list[str]) -> None:
    # Without its grounds: a second look at one draft is no new evidence for sending such drafts unseen.
    case.drafts.append(earlier.model_copy(update={"outcome": "open", "grounds": None}))
    case.draft, case.faults, case.sources = earlier.text, earlier.faults, earlier.sources
    for name in model_holds:
        case.holds[name] = f"{case.holds[name]} So this is the earlier draft, unchanged.".strip()
    _note_new_draft(case, ", the earlier draft again")


def _record_requests(case: Case, state: State) -> None:
    requests = state["requests"]
    if any("sources" in request for request in requests):
        case.sources = [Source.model_validate(source) for request in requests for source in request.get("sources", [])]
    tickets = [ticket for request in requests if (ticket := request.get("ticket"))]
    for ticket in dict.fromkeys(tickets):
        if not any(event.ticket == ticket for event in case.events):
            case.log(Happened.TICKET, ticket, ticket=ticket)
    case.ticket = next(iter(tickets), case.ticket)
    case.requests = [
        Request(
            text=request["text"][:500],
            intent=request.get("intent"),
            article=request["sources"][0]["article"] if request.get("sources") else "",
            ticket=request.get("ticket"),
            answered=request.get("answered", False),
        )
        for request in (requests if len(requests) > 1 else [])
    ]


def park(case: Case, state: State | None = None) -> None:
    if state:
        case.drop_lapsed_holds(state.get("holds", {}))
    # A decision on this very revision is spent, so a copy of it must not count again.
    case.move(Move.HANDED_BACK if case.decision and case.decision.revision == case.revision else Move.HELD)
    case.decision = None
    case.log(Happened.PARKED, ", ".join(case.holds))
