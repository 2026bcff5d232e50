"""The worker nodes, which consult the docs, the bug tracker and the customer records side by side."""

import hashlib
import time

from langgraph.runtime import Runtime

from backends.bugs import BugReport
from backends.customers import Record, field_name
from backends.knowledge import Found
from backends.knowledge.indexer import Indexing
from basics.text import one_line
from cases.errors import NeedsPerson, Postponed
from cases.holds import Hold, Trait, having
from graph.context import Context
from graph.nodes.classifying import message_of
from graph.state import Request, RequestTask, State
from judgement.answering import prompts
from judgement.holds.foreign import written_in

_SUGGESTIONS = 3
_WAIT_FOR_THE_INDEX, _WAIT_FOR_NEW_ARTICLES = 900, 15  # seconds


def search_docs(state: RequestTask, runtime: Runtime[Context]) -> State:
    try:
        return _search(state, runtime)
    except Indexing as error:
        _wait_up_to(_WAIT_FOR_THE_INDEX, state, runtime.context)
        raise NeedsPerson(error.hold, str(error)) from None


def _wait_up_to(seconds: float, state: RequestTask, context: Context) -> None:
    if abs(time.time() - context.records.get(state["case_id"]).last_activity.timestamp()) < seconds:
        raise Postponed(time.time() + 1)


def _search(state: RequestTask, runtime: Runtime[Context]) -> State:
    request = state["request"]
    # As the holds saw it. By itself, the search would take English mail with a long foreign footer for foreign.
    language = written_in(request["subject"], request["text"]) or "en"
    docs, text = runtime.context.docs, f"{request['subject']}\n{request['text']}"
    found, chosen = docs.search(text, "", language), state.get("article") if request["number"] == 1 else ""
    if found.behind and (chosen or not found.answerable):
        _wait_up_to(_WAIT_FOR_NEW_ARTICLES, state, runtime.context)
    theirs = docs.search(text if text.strip() else chosen, chosen, language) if chosen else found
    holds = {}
    if chosen and not theirs.sources:
        holds[Hold.NO_SUCH_ARTICLE.value], chosen, theirs = f"It is {chosen[:200]}.", "", found
    update = _findings(request, theirs, runtime.context)
    if Hold.NO_REQUEST in state["holds"] and not chosen:  # only suggestions, in case it does ask something
        update = {"number": request["number"]}
    elif chosen:
        update["strong_match"] = update["may_answer"] = True
    if found.near and "sources" in update and not chosen and request["intent"] == "question":
        update["last_result"] = _no_answer("the customer's own words", found)
    if request["number"] > 1:
        return {"requests": [update]}
    # The reviewer's suggestions are for the mail as a whole, which may have been split wrongly.
    whole = docs.search(state["whole"], "", language) if state.get("whole") else found
    suggestions = [source.model_dump() for source in whole.sources[:_SUGGESTIONS]]
    return {"requests": [update], "suggestions": suggestions, "confidence": round(whole.confidence, 3), "holds": holds}


def may_rephrase(request: Request, context: Context) -> bool:
    hopeful = bool(request.get("last_result")) and not request["note"] and prompts.fits(message_of(request))
    return hopeful and len(request.get("queries", [])) < context.policy.rephrasings


def rephrase(state: State, runtime: Runtime[Context]) -> State:
    """Search again in the model's words. The mail is held by now, since those words may ask something else."""
    context = runtime.context
    request = next(request for request in state["requests"] if may_rephrase(request, context))
    prompt = prompts.query_prompt(message_of(request), request["last_result"])
    query = one_line(context.model.ask(prompt, prompts.Query, prompts.QUERY_TOKENS).query)
    update: Request = {"number": request["number"], "queries": [*request.get("queries", []), query]}
    try:
        found = context.docs.search(f"\n{query}")
    except NeedsPerson as error:
        update["last_result"] = f'The search for "{query}" failed.'
        return {"requests": [update], "holds": {error.hold.value: str(error)}}
    update |= _findings(request, found, context)
    update["last_result"] = "" if found.answerable else _no_answer(f'"{query}"', found)
    return {"requests": [update]}


def _findings(request: Request, found: Found, context: Context) -> Request:
    # A near miss is left out: shown to a model, it becomes a confident wrong answer.
    sources = found.sources[: context.policy.passages] if found.answerable else []
    return {
        "number": request["number"],
        "sources": [source.model_dump() for source in sources],
        "sections": list(found.sections) if sources else [],
        "links": dict(zip(found.sections, found.links, strict=False)) if sources else {},
        "versions": {s.article: found.versions[s.article] for s in sources if s.article in found.versions},
        "vouched": found.vouched,
        "may_answer": found.may_answer,
        "strong_match": found.answerable and found.strong,
    }


def require_current_articles(state: State, context: Context) -> None:
    """Before a reply goes out unseen."""
    for request in state["requests"]:
        if changed := context.docs.changed(request.get("versions", {})):
            raise NeedsPerson(Hold.ARTICLE_CHANGED, f"See {', '.join(changed)}.")


def _no_answer(query: str, found: Found) -> str:
    closest = f' The closest article was "{found.sources[0].title[:100]}".' if found.sources else ""
    return f"The search for {query} found no answer.{closest}"


def reports_a_bug(request: Request, state: State) -> bool:
    """Plainly enough for a ticket that nobody has looked at."""
    searched = Hold.DOCS_UNAVAILABLE not in state["holds"]
    is_bug = request["intent"] == "bug" and ((request["sure"] and searched) or Hold.URGENT in state["holds"])
    return is_bug and not (request.get("may_answer") or state["is_notice"] or state.get("asks_nothing"))


def track_bug(state: RequestTask, runtime: Runtime[Context]) -> State:
    context, request = runtime.context, state["request"]
    if context.team.mode == "shadow":
        return {}
    case = context.records.get(state["case_id"])
    # A follow-up changes the whole mail's text, but it is still the same report.
    part = "" if state["alone"] else ":" + hashlib.sha256(request["text"].encode()).hexdigest()[:12]
    filing = context.bugs.file(
        BugReport(
            key=case.id + part,
            case_id=case.id,
            title=request["subject"] or one_line(request["text"]),
            description=request["text"],
            urgency=request["urgency"],
            mail=case.mail,
            confidential=bool(request.get("doubt") or having(Trait.CONFIDENTIAL, dict.fromkeys(state["holds"], ""))),
        )
    )
    incident = {Hold.INCIDENT.value: f"{filing.ticket} has {filing.reporters} reporters."} if filing.incident else {}
    return {"requests": [{"number": request["number"], "ticket": filing.ticket}], "holds": incident}


def look_up_customer(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    assert context.customers
    case = context.records.get(state["case_id"])
    mail, given = case.mail, case.customer_id
    record = context.customers.by_id(given) if given else context.customers.by_address(mail.customer)
    if record is None:
        missing = f"No customer has the id {given}." if given else f"No record has the address {mail.customer}."
        return {"customer_missing": missing}
    tier, *held_tiers = (field_name(name).replace("_", "") for name in (record["tier"], *context.policy.hold_tiers))
    # Anyone can put a customer's address in From and their own in Reply-To.
    reaches_them = given or mail.reply_to == mail.customer
    return {
        "customer": record,
        "customer_facts": _facts(record, context.policy.customer_fields) if reaches_them else "",
        "holds": {Hold.TIER.value: record["tier"]} if tier in held_tiers else {},
    }


def _facts(record: Record, allowed: tuple[str, ...]) -> str:
    """As sentences, which the model can copy and the draft check can find."""
    names = [name for name in map(field_name, allowed) if record.get(name)]
    return " ".join(f"Your {name.replace('_', ' ')} is {record[name]}." for name in names)
