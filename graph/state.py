"""What a run carries from node to node. It is checkpointed, so it holds plain JSON values only."""

from typing import Annotated, Any, NotRequired, TypedDict

from cases.holds import Hold
from cases.model import Intent, Urgency, Writer


class Request(TypedDict, total=False):
    """One thing that the mail asks or reports. Most mail has just one: the whole of it."""

    number: int  # from 1
    subject: str
    text: str
    note: str  # a reviewer's wish for its answer
    intent: Intent
    urgency: Urgency
    confidence: float
    sure: bool
    doubt: str  # a faint sign that a person should see it, which counts against sending

    sources: list[dict[str, Any]]  # cases.model.Source
    sections: list[str]  # whole parts of the first source's article that may answer it, best first
    links: dict[str, str]  # to each of those sections
    versions: dict[str, str]  # the sources' fingerprints, as they were searched
    may_answer: bool  # some article is on its subject, though perhaps not the first
    vouched: bool  # the team has answered mail like this from the first source
    strong_match: bool  # sure enough of the first source to send it unseen
    last_result: str  # of a search that other words might mend; empty when there is no such hope
    queries: list[str]  # the model's rephrasings
    to_file: bool  # as a bug
    ticket: str | None

    body: str  # the model's words, without greeting, link and signature
    quoted: bool  # the body is the article's own words instead
    opening: str  # the model's sentence above a quotation
    tries: int
    faults: dict[str, str]
    checked: bool
    answered: bool


class RequestTask(TypedDict):
    """What `Send` hands to a worker node."""

    case_id: str
    request: Request
    alone: bool  # it is the mail's only request
    holds: list[str]
    article: NotRequired[str]  # that a reviewer chose
    whole: NotRequired[str]  # the mail's subject and text, unless it is alone


def accumulate(holds: dict[str, str], added: dict[str, str]) -> dict[str, str]:
    """Within a pass, holds only accumulate: no node can lift one."""
    return {**holds, **added}


def model_failed(holds: dict[str, str]) -> list[str]:
    """Those that say so. Each pass starts without them."""
    return [hold.value for hold in (Hold.MODEL_UNAVAILABLE, Hold.MODEL_NONSENSE) if hold in holds]


def merge_requests(requests: list[Request], updates: list[Request]) -> list[Request]:
    """Parallel nodes each add their findings to one request. An update with texts is a whole new list."""
    if any("text" in update for update in updates):
        return updates
    by_number = {update["number"]: update for update in updates}
    return [request | by_number.get(request["number"], {}) for request in requests]


class State(TypedDict, total=False):
    case_id: str
    run: int
    subject: str
    customer_name: str
    text: str
    language: str | None
    addresses: list[str]
    corrected_intent: Intent | None
    is_notice: bool  # that a bug is fixed; the mail is a copy of the report
    ignored_because: str
    asks_nothing: bool

    requests: Annotated[list[Request], merge_requests]
    intent: Intent
    urgency: Urgency
    consulted: bool
    holds_off: list[str]  # when it was classified
    suggestions: list[dict[str, Any]]  # cases.model.Source
    confidence: float  # that the first suggestion answers the mail
    topic: str
    summary: str
    holds: Annotated[dict[str, str], accumulate]  # name -> detail

    customer: dict[str, str] | None  # the whole record, for reviewers
    customer_facts: str  # the part of it that a draft may use
    customer_missing: str  # why there is none, when the lookup itself worked

    note: str  # a reviewer's wish for the next draft
    article: str  # that a reviewer chose to draft from
    draft: str
    grounds: dict[str, Any] | None  # cases.model.Grounds
    writer: Writer
    model: str  # its name, if it wrote any of the draft
    faults: dict[str, str]
    decision: dict[str, Any]  # cases.model.Decision: the last one that this run took in
    route: str  # where `prepare` or `check` sends the run
