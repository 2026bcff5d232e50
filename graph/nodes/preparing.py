"""Decides what each request gets: a draft, a ticket and an acknowledgement, or a person."""

from langgraph.runtime import Runtime

from basics.text import one_line
from cases.decisions import decisions_made
from cases.holds import Hold
from graph.context import Context
from graph.nodes.classifying import message_of
from graph.nodes.consulting import may_rephrase, reports_a_bug
from graph.state import Request, State
from judgement.answering import wording
from judgement.answering.profiles import PROFILES, too_long_for_model
from judgement.holds.foreign import written_in
from judgement.verdict import doubted, unsure

_MAY_NEED_A_PERSON = 0.2


def prepare(state: State, runtime: Runtime[Context]) -> State:
    """Suggest always, draft when an article is likely to answer, and send only when it is sure to."""
    context, requests = runtime.context, state["requests"]
    model_can_read = PROFILES[context.policy.model_profile].knows(state["language"])
    if model_can_read and _worth_consulting(state, context):
        return {"route": "consult"}
    if not any(request.get("to_file") for request in requests) and (reports := _bug_reports(state, context)):
        marked: list[Request] = [{"number": r["number"], "intent": "bug", "to_file": True} for r in reports]
        return {"requests": marked, "route": "track_bug"}
    holds = {} if state.get("asks_nothing") else _doubts(state, context)
    if state.get("customer_missing") and Hold.BILLING in state["holds"]:
        holds[Hold.UNKNOWN_CUSTOMER.value] = state["customer_missing"]
        if state.get("decision", {}).get("action") != "redraft":  # that reviewer chose to go on without the id
            return {"holds": holds, "route": "ask_customer"}
    if model_can_read and not state.get("article") and any(may_rephrase(request, context) for request in requests):
        return {"holds": holds, "route": "rephrase"}
    return {"holds": holds, "route": "check"}


def _bug_reports(state: State, context: Context) -> list[Request]:
    """Those that get a ticket. Once a person has called it a bug, no article stands in the way."""
    requests, case = state["requests"], context.records.get(state["case_id"])
    if state["is_notice"]:
        return []
    bugs = [request for request in requests if request["intent"] == "bug"]
    if "file" in decisions_made(case, on_newest_mail=True):
        return bugs or requests[:1]
    if state["corrected_intent"] == "bug" or (case.ticket and len(requests) == 1):
        return [] if state.get("asks_nothing") else bugs
    # Reports are matched and redacted as English, so a person decides whether one in another language is filed.
    return [r for r in bugs if reports_a_bug(r, state) and not written_in(r["subject"], r["text"])]


def _doubts(state: State, context: Context) -> dict[str, str]:
    requests = state["requests"]
    holds: dict[str, str] = {}
    for request in requests:
        strong = request.get("strong_match")
        # An article that is sure to answer settles what the mail is about, unless the model has disagreed.
        if not (
            request["sure"]
            or (strong and not state.get("consulted") and _is_harmless(request, context))
            or request.get("to_file")
        ):
            holds |= unsure(request["intent"], request["confidence"])
        # A how-to is often worded as a complaint, but the article on a feature is no answer when that feature breaks.
        if request["intent"] == "bug" and not (request.get("to_file") or state["is_notice"]):
            searched = Hold.DOCS_UNAVAILABLE not in state["holds"]  # or reprocessing will see to it
            if searched and (not strong or (request["sure"] and not request.get("vouched"))):
                holds[Hold.MAYBE_BUG.value] = ""
        elif not strong and (
            request.get("sources") or (request["intent"] in ("feature", "bug") and request.get("may_answer"))
        ):
            holds[Hold.WEAK_MATCH.value] = ""
        if grounded(request) and too_long_for_model(message_of(request), context.policy.model_profile):
            holds[Hold.TOO_LONG.value] = ""
    if gaps := [r for r in requests if r.get("queries") or not (grounded(r) or acknowledgement(r, state, context))]:
        holds[Hold.NO_DOCS.value] = " ".join(_gap(request, alone=len(requests) == 1) for request in gaps).strip()
    return holds | doubted(next(filter(None, (request.get("doubt") for request in requests)), ""))


def _is_harmless(request: Request, context: Context) -> bool:
    """Whether the classifier's doubt lies only between intents that need no person."""
    chances = context.classifier.judge(request["subject"], request["text"]).probabilities
    return chances["billing"] + chances["complex"] < _MAY_NEED_A_PERSON


def _worth_consulting(state: State, context: Context) -> bool:
    request, *others = state["requests"]
    could_go_out = not state["holds"] and bool(grounded(request) or acknowledgement(request, state, context))
    doubtful = not (others or request["sure"] or state.get("consulted") or state.get("article"))
    return context.policy.consult_model and doubtful and could_go_out


def _gap(request: Request, *, alone: bool) -> str:
    which = "" if alone else f'Request {request["number"]}: "{one_line(request["text"])[:80]}".'
    if request.get("sources"):
        return f'{which} The draft rests on a search in the model\'s own words: "{request["queries"][-1]}".'.strip()
    return which


def acknowledgement(request: Request, state: State, context: Context) -> str:
    voice, language = context.policy.voice, state["language"]
    text = wording.acknowledgement(voice, request["intent"], language)
    if state.get("asks_nothing") and not request.get("to_file"):
        return ""
    return text.replace("{ticket}", request.get("ticket") or voice.speaking(language).no_ticket)


def grounded(request: Request) -> bool:
    return bool(request.get("sources") or request["note"])


def next_to_draft(requests: list[Request]) -> Request | None:
    return next((request for request in requests if grounded(request) and not request.get("checked")), None)
