"""Decides what each request gets: a draft, a ticket and an acknowledgement, or a person."""

from langgraph.runtime import Runtime

from basics.text import one_line
from cases.holds import Hold
from graph.context import Context
from graph.nodes.classifying import message_of
from graph.nodes.consulting import may_rephrase
from graph.state import Request, State
from judgement.answering import prompts
from judgement.verdict import unsure


def prepare(state: State, runtime: Runtime[Context]) -> State:
    """Decide whether the model is worth asking. With no article to draw on, it could only make things up."""
    context, requests = runtime.context, state["requests"]
    if _worth_consulting(state, context):
        return {"route": "consult"}
    holds: dict[str, str] = {}
    for request in requests:
        if not request["sure"]:
            holds |= unsure(request["intent"], request["confidence"])
        if grounded(request) and not prompts.fits(message_of(request)):
            holds[Hold.TOO_LONG.value] = ""
    if gaps := [r for r in requests if r.get("queries") or not (grounded(r) or acknowledgement(r, state, context))]:
        holds[Hold.NO_DOCS.value] = " ".join(_gap(request, alone=len(requests) == 1) for request in gaps).strip()
    if state.get("customer_missing") and Hold.BILLING in state["holds"]:
        holds[Hold.UNKNOWN_CUSTOMER.value] = state["customer_missing"]
        if state.get("decision", {}).get("action") != "redraft":  # that reviewer chose to go on without the id
            return {"holds": holds, "route": "ask_customer"}
    if any(may_rephrase(request, context) for request in requests):
        return {"holds": holds, "route": "rephrase"}
    return {"holds": holds, "route": "check"}


def _worth_consulting(state: State, context: Context) -> bool:
    request, *others = state["requests"]
    could_go_out = not state["holds"] and bool(grounded(request) or acknowledgement(request, state, context))
    doubtful = not (others or request["sure"] or state.get("consulted"))
    return context.policy.consult_model and doubtful and could_go_out


def _gap(request: Request, *, alone: bool) -> str:
    which = "" if alone else f'Request {request["number"]}: "{one_line(request["text"])[:80]}".'
    if request.get("sources"):
        return f'{which} The draft rests on a search in the model\'s own words: "{request["queries"][-1]}".'.strip()
    return which


def acknowledgement(request: Request, state: State, context: Context) -> str:
    voice = context.policy.voice
    texts = {"bug": voice.bug_acknowledgement, "feature": voice.feature_acknowledgement}
    text = texts.get(request["intent"], "") if state["language"] in (None, "en") else ""
    return text.replace("{ticket}", request.get("ticket") or "a report")


def grounded(request: Request) -> bool:
    return bool(request.get("sources") or request["note"])


def next_to_draft(requests: list[Request]) -> Request | None:
    return next((request for request in requests if grounded(request) and not request.get("checked")), None)
