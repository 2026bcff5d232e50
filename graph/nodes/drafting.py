"""The graph's steps from what is known to a checked draft. The model works on one request at a time.

`check` runs first too. It quotes the articles, so that there is a draft for the reviewer should the model be down.
"""

from langgraph.runtime import Runtime

from backends.language import detect_language
from backends.language_model import Declined
from basics.language_names import main_code
from basics.text import clean
from cases.errors import NeedsPerson
from cases.holds import Hold
from cases.model import SAVED, Grounds, Source, Writer
from cases.topics import topic_in
from graph.context import Context
from graph.nodes.classifying import message_of
from graph.nodes.preparing import acknowledgement, grounded, next_to_draft
from graph.state import Request, State, model_failed
from judgement.answering import prompts, wording
from judgement.answering.opening import safe_opening
from judgement.answering.profiles import PROFILES
from judgement.draft_check import FAULTS, LIMITS, check_draft, is_risky
from judgement.draft_check.risks import risk_faults
from judgement.draft_check.text import parts_of
from judgement.learned.autonomy import acknowledgement_topic

_MAX_TRIES = 2


def draft(state: State, runtime: Runtime[Context]) -> State:
    context, request = runtime.context, next_to_draft(state["requests"])
    assert request
    work = _written if PROFILES[context.policy.model_profile].writes(request["note"]) else _opened
    return {"requests": [{"number": request["number"], **work(request, state, context)}]}


def _written(request: Request, state: State, context: Context) -> Request:
    profile = PROFILES[context.policy.model_profile]
    prompt = prompts.draft_prompt(
        message_of(request),
        _shown(request, context),
        context.policy.voice,
        language=state["language"],
        note=request["note"],
        faults=request.get("faults", {}),
        customer_facts=state.get("customer_facts", ""),
        mail_bytes=profile.mail_bytes,
        at_length=profile.writes_replies,
    )
    reply = context.model.ask(prompt, profile.reply, profile.reply_tokens).reply
    if len(reply) >= profile.reply_characters - 1:
        reply = wording.whole_sentences(reply)
    reply = wording.with_backslashes(reply, "\n".join(_known(request, state, context)))
    return {"body": wording.without_frame(clean(reply), state["language"]), "tries": request.get("tries", 0) + 1}


def _opened(request: Request, state: State, context: Context) -> Request:
    """The quotation, under the model's sentence. Where the search left several sections open, the model picks one."""
    source, voice, facts = _sources(request)[0], context.policy.voice, state.get("customer_facts", "")
    sections = _sections(request)
    prompt = prompts.opening_prompt(message_of(request), source.title, sections, voice, facts)
    try:
        if len(sections) > 1:
            choice = context.model.ask(prompt, prompts.ChoiceAndOpening, prompts.OPENING_TOKENS)
            section, written = sections[choice.part - 1 if choice.part <= len(sections) else 0], choice.reply
        else:
            section, written = sections[0], context.model.ask(prompt, prompts.Opening, prompts.OPENING_TOKENS).reply
    except NeedsPerson as error:
        if error.hold is not Hold.MODEL_NONSENSE or isinstance(error, Declined):
            raise
        return _quoted(request, state)
    url = request.get("links", {}).get(section, source.url)
    chosen: Request = {"sources": [request["sources"][0] | {"text": section, "url": url}, *request["sources"][1:]]}
    article, told = "\n".join([source.title, *sections]), f"{voice.guidance}\n{facts}"
    opening = safe_opening(written, mail=_mail(request), article=article, told=told)
    return {**chosen, **_quoted(request | chosen, state), "opening": opening}


def _quoted(request: Request, state: State) -> Request:
    """The team's own words need no check, except that a person must agree to a step that destroys something."""
    source = _sources(request)[0]
    faults = risk_faults(parts_of(source.text), _mail(request), source.language, state["language"])
    return {"body": source.text, "quoted": True, "checked": True, "faults": faults}


def check(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    requests: list[Request] = []
    for request in state["requests"]:
        requests.append(request | _settled(request, requests, state, context))
    if next_to_draft(requests):
        meanwhile = [request if request.get("checked") else _without_model(request, state) for request in requests]
        if model_failed(state["holds"]):
            return {**_reply(meanwhile, state, context), "route": "review"}
        return {**_reply(meanwhile, state, context), "requests": requests, "faults": {}, "route": "draft"}
    reply = _reply(requests, state, context)
    limits = " ".join(FAULTS[name] for name in LIMITS if name in reply["faults"])
    holds = {Hold.DRAFT_FAULTS.value: limits} if reply["faults"] else {}
    if not state["holds"] and any(r.get("sources") and not r.get("strong_match") for r in requests):
        holds[Hold.WEAK_MATCH.value] = ""  # a run from release 0.1 went past `prepare` before that held these
    could_go_out = not (holds or state["holds"] or "decision" in state or context.team.mode == "shadow")
    grounds = _grounds(requests, state, context) if could_go_out else None
    reply["grounds"] = grounds.model_dump() if grounds else None
    if could_go_out and context.team.mode == "earned":
        holds |= {hold.value: why for hold, why in context.autonomy.holds(state["case_id"], grounds).items()}
    if mode_hold := {"review": Hold.REVIEW_MODE, "shadow": Hold.SHADOW_MODE}.get(context.team.mode):
        holds[mode_hold.value] = ""
    return {**reply, "holds": holds, "route": "review" if holds or state["holds"] or "decision" in state else "send"}


def _grounds(requests: list[Request], state: State, context: Context) -> Grounds | None:
    topics = [r["sources"][0]["article"] if r.get("sources") else acknowledgement_topic(r["intent"]) for r in requests]
    searched = len(requests) == 1 and requests[0].get("sources")
    try:
        versions = context.autonomy.versions([topic_in(name, state["language"]) for name in topics])
    except NeedsPerson:  # the articles cannot be read just now, which is no reason to lose the draft
        return None
    searched_as = [
        (topic_in(name, state["language"]), then) for r in requests for name, then in r.get("versions", {}).items()
    ]
    if any(versions.get(topic, then) != then for topic, then in searched_as):
        return None  # the draft is from an earlier text, so it says nothing of this one
    return Grounds(topics=versions, confidence=state.get("confidence", 0) if searched else 0)


def _settled(request: Request, earlier: list[Request], state: State, context: Context) -> Request:
    """What can be said of a request now. One that is not `checked` after this goes to the model."""
    if not grounded(request) or request.get("checked"):
        return {}
    if request.get("tries"):
        return _checked(request, state, context)
    if not all(map(PROFILES[context.policy.model_profile].knows, _languages(request, state))):
        instead = _without_model(request, state)
        return instead | {"faults": instead["faults"] | ({"note_not_followed": ""} if request["note"] else {})}
    shared = sum(_sections(other) == _sections(request) for other in state["requests"]) > 1
    if shared and not request["note"] and PROFILES[context.policy.model_profile].writes_replies:
        return _quoted(request, state)  # a reply written for one of them would leave the other out
    if not request["note"] and (twin := next((r for r in earlier if _sections(r) == _sections(request)), None)):
        if not twin.get("checked"):
            return {}
        same: Request = {"sources": twin["sources"], "body": twin["body"], "faults": twin["faults"]}
        return {**same, "quoted": twin.get("quoted", False), "checked": True}
    return {} if _worth_the_model(request, state, context) else _quoted(request, state)


def _worth_the_model(request: Request, state: State, context: Context) -> bool:
    if not request["note"] and (languages := _languages(request, state)) != ["en", "en"]:
        # Only to translate: a quotation in the customer's language is safe to send, and a model's text there is not.
        return languages[0] != languages[1]
    # A reviewer who has only chosen an article is waiting for it.
    if not request["note"] and (state.get("article") or _sources(request)[0].article.startswith(SAVED)):
        return False
    if PROFILES[context.policy.model_profile].writes(request["note"]):
        return True
    if _quoted(request, state)["faults"]:
        return False
    voice = context.policy.voice
    if voice.tone or voice.guidance or state.get("customer_facts"):
        return True
    # A reviewer gains nothing from one polite sentence, and each of several answers has a heading that ties it.
    adds_something = len(state["requests"]) == 1 or len(_sections(request)) > 1
    return adds_something and request.get("strong_match", False) and not state["holds"]


def _without_model(request: Request, state: State) -> Request:
    return request | (_quoted(request, state) if request.get("sources") else {"note": "", "faults": {}})


def _checked(request: Request, state: State, context: Context) -> Request:
    mail, known = _mail(request), _known(request, state, context)
    faults = check_draft(
        request["body"],
        mail=mail,
        sources=known,
        ticket=request.get("ticket"),
        language=state["language"],
        source_languages=[source.language for source in _shown(request, context)],
    )
    mendable = {name: words for name, words in faults.items() if name not in LIMITS}
    if mendable and request["tries"] < _MAX_TRIES:
        return {"faults": mendable}
    if mendable and request.get("strong_match") and not request["note"]:
        customers, articles = _languages(request, state)
        if not is_risky(_sections(request)[0], mail, articles, customers):  # or a quotation would only repeat the step
            return _quoted(request, state)
    return {"faults": faults, "checked": True}


def _reply(requests: list[Request], state: State, context: Context) -> State:
    answers = [_answer(request, state, context) for request in requests]
    writers: set[Writer] = {"article" if r.get("quoted") else "model" for r in requests if grounded(r)}
    model_wrote = "model" in writers or any(answer.opening for answer in answers)
    return {
        "writer": "model" if "model" in writers else next(iter(writers), "fixed_text"),
        "model": context.policy.model_name if model_wrote else "",
        "requests": [
            request | {"answered": bool(answer.body) and not request.get("faults")}
            for request, answer in zip(requests, answers, strict=True)
        ],
        "draft": _composed(answers, state, context),
        "grounds": None,
        "faults": {name: words for request in requests for name, words in request.get("faults", {}).items()},
    }


def _answer(request: Request, state: State, context: Context) -> wording.Answer:
    return wording.Answer(
        request["body"] if grounded(request) else acknowledgement(request, state, context),
        next(iter(_sources(request)), None),
        request.get("ticket"),
        request["intent"],
        request.get("quoted", False),
        request.get("opening", ""),
        _language_of_body(request, state, context),
    )


def _language_of_body(request: Request, state: State, context: Context) -> str:
    if grounded(request):
        return _sources(request)[0].language if request.get("quoted") else ""
    voice, intent, language = context.policy.voice, request["intent"], state["language"]
    text, default = (wording.acknowledgement(voice, intent, each) for each in (language, "en"))
    return wording.untranslated_language(text, default, language)


def _composed(answers: list[wording.Answer], state: State, context: Context) -> str:
    if not any(answer.body or answer.ticket for answer in answers):
        return ""  # a greeting and a signature are no reply, and approving them would close the case
    return wording.compose(answers, context.policy.voice, name=state["customer_name"], language=state["language"])


def _known(request: Request, state: State, context: Context) -> list[str]:
    articles = [f"{source.title}\n{source.text}\n{source.url}" for source in _shown(request, context)]
    return [*articles, *filter(None, [request["note"], context.policy.voice.guidance, state.get("customer_facts")])]


def _shown(request: Request, context: Context) -> list[Source]:
    """What the model reads to write a reply. A capable one can choose among the sections as it writes."""
    sources = _sources(request)
    sources = [source for source in sources if source.language == sources[0].language]  # or no draft could be checked
    if sources and PROFILES[context.policy.model_profile].writes_replies:
        sources[0] = sources[0].model_copy(update={"text": "\n\n".join(_sections(request))})
    return sources


def _sections(request: Request) -> list[str]:
    """A checkpoint from release 0.1 has only its sources."""
    return request.get("sections") or [source.text for source in _sources(request)[:1]]


def _sources(request: Request) -> list[Source]:
    sources = [Source.model_validate(source) for source in request.get("sources", [])]
    for source in sources:
        source.language = source.language or detect_language(source.text) or "en"
    return sources


def _languages(request: Request, state: State) -> list[str]:
    """The customer's, and that of the first source."""
    return [main_code(state["language"]), *(main_code(source.language) for source in _sources(request)[:1])]


def _mail(request: Request) -> str:
    return f"{request['subject']}\n{request['text']}"
