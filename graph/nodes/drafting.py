"""The graph's steps from what is known to a checked draft. The model writes for one request at a time."""

from langgraph.runtime import Runtime

from basics.text import clean
from cases.holds import Hold, Trait, having
from cases.model import Source, Writer
from graph.context import Context
from graph.nodes.classifying import message_of
from graph.nodes.preparing import acknowledgement, grounded, next_to_draft
from graph.state import Request, State
from judgement.answering import prompts, wording
from judgement.draft_check import check_draft, is_risky

_MAX_TRIES = 2


def draft(state: State, runtime: Runtime[Context]) -> State:
    context, request = runtime.context, next_to_draft(state["requests"])
    assert request
    prompt = prompts.draft_prompt(
        message_of(request),
        _sources(request),
        context.policy.voice,
        language=state["language"],
        note=request["note"],
        faults=request.get("faults", {}),
        customer_facts=state.get("customer_facts", ""),
    )
    reply = context.model.ask(prompt, prompts.Draft, prompts.DRAFT_TOKENS).reply
    if len(reply) >= prompts.REPLY_CHARACTERS - 1:
        reply = wording.whole_sentences(reply)
    body, tries = wording.without_frame(clean(reply)), request.get("tries", 0) + 1
    return {"requests": [{"number": request["number"], "body": body, "tries": tries}]}


def check(state: State, runtime: Runtime[Context]) -> State:
    """Only the model's words are checked: the fixed texts are the team's own."""
    context, requests = runtime.context, state["requests"]
    if written := next_to_draft(requests):
        update = _checked(written, state, context)
        requests = [request | update if request is written else request for request in requests]
        if next_to_draft(requests):
            return {"requests": [update], "route": "draft"}
    faults = {name: words for request in requests for name, words in request.get("faults", {}).items()}
    holds = {Hold.DRAFT_FAULTS.value: ""} if faults else {}
    if mode_hold := {"review": Hold.REVIEW_MODE, "shadow": Hold.SHADOW_MODE}.get(context.team.mode):
        holds[mode_hold.value] = ""
    answers = [_answer(request, state, context) for request in requests]
    writers: set[Writer] = {"article" if r.get("quoted") else "model" for r in requests if grounded(r)}
    return {
        "writer": "model" if "model" in writers else next(iter(writers), "fixed_text"),
        "model": context.policy.model_name if "model" in writers else "",
        "requests": [
            request | {"answered": bool(answer.body) and not request.get("faults")}
            for request, answer in zip(requests, answers, strict=True)
        ],
        "draft": _composed(answers, state, context),
        "faults": faults,
        "holds": holds,
        "route": "review" if holds or state["holds"] or "decision" in state else "send",
    }


def _checked(request: Request, state: State, context: Context) -> Request:
    sources, body = _sources(request), request["body"]
    known = [f"{source.title}\n{source.text}\n{source.url}" for source in sources]
    known += filter(None, [request["note"], context.policy.voice.guidance, state.get("customer_facts")])
    mail = f"{request['subject']}\n{request['text']}"
    faults = check_draft(body, mail=mail, sources=known, ticket=request.get("ticket"))
    if faults and request["tries"] < _MAX_TRIES:
        return {"number": request["number"], "faults": faults}
    # A quotation would only repeat a risky step.
    if faults and request.get("strong_match") and not request["note"] and not is_risky(sources[0].text, mail):
        body = wording.quotation(sources[0])
        return {"number": request["number"], "body": body, "faults": {}, "checked": True, "quoted": True}
    return {"number": request["number"], "body": body, "faults": faults, "checked": True}


def _answer(request: Request, state: State, context: Context) -> wording.Answer:
    body = request["body"] if grounded(request) else acknowledgement(request, state, context)
    return wording.Answer(body, next(iter(_sources(request)), None), request.get("ticket"), request["intent"])


def _composed(answers: list[wording.Answer], state: State, context: Context) -> str:
    other_holds = state["holds"].keys() - having(Trait.ONLY_DOUBT, state["holds"])
    if not other_holds and not any(answer.body for answer in answers):
        return ""  # to a plain question there is nothing true to say, so the reviewer starts from a blank page
    return wording.compose(answers, context.policy.voice, name=state["customer_name"], language=state["language"])


def _sources(request: Request) -> list[Source]:
    return [Source.model_validate(source) for source in request.get("sources", [])]
