"""The graph's steps from the mail to its labelled requests. Each is safe to run again after a crash."""

import re
import time
from dataclasses import replace

from langgraph.runtime import Runtime

from backends.encoders.files import MULTILINGUAL, is_fetched
from backends.encoders.inference import embed
from backends.language import language_of
from basics.sentences import sentences, tidy
from basics.text import one_line
from cases.conversation import is_colleagues
from cases.errors import NeedsPerson, Postponed
from cases.holds import Hold, Trait, having
from cases.model import Case, Mail
from graph.context import Context
from graph.state import Request, State
from judgement import verdict as judging
from judgement.fetching import download
from judgement.holds.finding import needs_multilingual
from judgement.holds.foreign import UNKNOWN, written_in
from judgement.holds.rules import Message
from judgement.holds.words import holds_by_words
from judgement.requests import split_requests
from judgement.said import Said, what_was_said, why_no_request

MAX_REQUESTS = 5
_SHORT_BYTES = 40
_WAIT_FOR_THE_ENCODER = 600  # seconds
_NOTE_IS_ABOUT = 0.3  # similarity


def message_of(part: State | Request) -> Message:
    return Message(part["subject"], part["text"])


def read(state: State, runtime: Runtime[Context]) -> State:
    """All that the customer has written since our last answer, as one text."""
    case = runtime.context.records.get(state["case_id"])
    if case.mail.automated_because and Hold.NO_AUTO_REPLY not in case.holds:
        return {"ignored_because": case.mail.automated_because}
    # A colleague may have started the thread. Once a customer writes in it, only their words are answered.
    mails = [mail for mail in case.unanswered if is_colleagues(case.mail) or not is_colleagues(mail)]
    said = [what_was_said(mail.subject, mail.text, runtime.context.policy.own_rules.phrases) for mail in mails]
    subject = said[0].subject
    # A follow-up's own subject may be where it says "refund".
    text = "\n\n".join(s.text if subject.lower() in s.subject.lower() else f"{s.subject}\n{s.text}" for s in said)
    _wait_for_the_encoder(case, subject, text)
    found = [_holds_of(mail, own) for mail, own in zip(mails, said, strict=True)]
    holds = {name: why for each in found for name, why in each.items()}
    asks_nothing = not case.corrected and all(Hold.NO_REQUEST in each for each in found)
    if not asks_nothing and not any(Hold.NO_REQUEST in mail.holds for mail in mails):
        holds.pop(Hold.NO_REQUEST, None)  # a "thanks" sent after a question that is still open
    return {
        "subject": subject,
        "text": text,
        "language": _language(case, subject, text),
        "customer_name": case.mail.sender_name,
        "addresses": sorted({address for mail in mails for address in (mail.sender, mail.reply_to) if address}),
        "corrected_intent": case.intent if case.corrected else None,
        "is_notice": bool(case.mail.fixed_ticket),
        "asks_nothing": asks_nothing,
        # A run comes back here with another customer id, and its lookup may fail.
        "customer": None,
        "customer_facts": "",
        "customer_missing": "",
        "holds": holds,
    }


def _wait_for_the_encoder(case: Case, subject: str, text: str) -> None:
    """Without occupying the worker. If the download takes too long or fails, judging holds the mail and says so."""
    is_coming = not is_fetched(MULTILINGUAL) and needs_multilingual(subject, text) and download.is_under_way()
    if is_coming and abs(time.time() - case.last_activity.timestamp()) < _WAIT_FOR_THE_ENCODER:
        raise Postponed(time.time() + 2)


def _language(case: Case, subject: str, text: str) -> str | None:
    """A short follow-up keeps its case's, even if it is a "thanks a lot" in English."""
    if case.language not in (None, "en") and len(case.mails) > 1 and len(text.encode(errors="replace")) < _SHORT_BYTES:
        return case.language
    if (code := written_in(subject, text)) and code != UNKNOWN:
        return code
    if language_of([("", text)]):
        return "en"
    earlier = ((mail.subject, mail.text) for mail in case.mails[:-1] if not is_colleagues(mail))
    return case.language or language_of(earlier) or (UNKNOWN if code else None)


def _holds_of(mail: Mail, said: Said) -> dict[str, str]:
    instead = "" if mail.fixed_ticket or Hold.NO_REQUEST in mail.holds else why_no_request(said)
    return mail.holds | ({Hold.NO_REQUEST.value: instead} if instead else {})


def plan(state: State) -> State:
    """Split the mail into its requests. No language model is asked."""
    note = state.get("note", "")
    splittable = state["language"] in (None, "en") and not (state["is_notice"] or state.get("asks_nothing"))
    texts = split_requests(state["subject"], state["text"]) if splittable else []
    if not texts:
        return {"requests": [{"number": 1, "subject": state["subject"], "text": state["text"], "note": note}]}
    holds = {}
    if len(texts) > MAX_REQUESTS:
        holds[Hold.COMPLEX.value] = f"It has {len(texts)} requests, and the draft covers {MAX_REQUESTS} at most."
        texts[MAX_REQUESTS - 1 :] = ["\n".join(texts[MAX_REQUESTS - 1 :])]
    requests: list[Request] = [
        {"number": number, "subject": "", "text": text, "note": own_note}
        for number, (text, own_note) in enumerate(zip(texts, _notes(note, texts), strict=True), 1)
    ]
    return {"requests": requests, "holds": holds}


def _notes(note: str, texts: list[str]) -> list[str]:
    """A note goes to the request that it is about. One about none of them, such as "shorter", goes to all."""
    closeness = embed(texts) @ embed([note])[0] if note else None
    if closeness is None or closeness.max() < _NOTE_IS_ABOUT:
        return [note] * len(texts)
    return [note if place == closeness.argmax() else "" for place in range(len(texts))]


def classify(state: State, runtime: Runtime[Context]) -> State:
    verdict, parts = _verdicts(state, runtime.context)
    said = sentences(state["text"][:2000]) or [""]
    return {
        **_labels(verdict, parts),
        "holds_off": list(runtime.context.policy.own_rules.off),
        "topic": one_line(re.sub(r"^(\w{2,3}:\s*)+", "", state["subject"]))[:80],
        "summary": one_line(next((sentence for sentence in said if len(sentence) > 25), said[0]))[:200],
    }


def require_no_hold_back_on(state: State, context: Context) -> None:
    """Before a reply goes out unseen. It may have waited while the team took a hold out of `holds_off`."""
    if set(state.get("holds_off", [])) - set(context.policy.own_rules.off):
        verdict, _ = _verdicts(state, context)
        for name, why in (verdict.holds or judging.doubted(verdict.doubt)).items():
            raise NeedsPerson(Hold(name), why)


def _verdicts(state: State, context: Context) -> tuple[judging.Verdict, list[judging.Verdict]]:
    """On the whole mail, and on each request."""
    classifier, own_rules, languages = context.classifier, context.policy.own_rules, context.policy.languages
    message = Message(state["subject"], state["text"], tuple(state["addresses"]))
    verdict = judging.judge(message, classifier, own_rules, state["corrected_intent"], languages)
    if state.get("asks_nothing"):
        verdict = _calm(verdict, message, context.records.get(state["case_id"]))
    parts = [verdict]
    if len(state["requests"]) > 1:
        parts = [judging.judge(message_of(r), classifier, own_rules, None, languages) for r in state["requests"]]
        parts = [judging.in_context(part, verdict) for part in parts]
        verdict = judging.combined(verdict, parts)
    return verdict, parts


def _calm(verdict: judging.Verdict, message: Message, case: Case) -> judging.Verdict:
    """For mail that asks nothing, whose labels mean little. What its words plainly say still holds it."""
    said = sentences(tidy(f"{message.subject}\n\n{message.text}"))
    worded = {hold for sentence in said for hold in holds_by_words(" ".join(sentence.split()))}
    kept = {*worded, Hold.SAFETY, Hold.SECURITY, Hold.LANGUAGE, Hold.OWN_RULE, Hold.MODEL_UNAVAILABLE}
    kept |= {sign.hold for sign in verdict.signs if sign.foreign}  # no word rule would find them
    holds = {name: why for name, why in verdict.holds.items() if name in kept}
    urgency = verdict.urgency if having(Trait.RAISES_URGENCY, holds) else "low"
    return replace(verdict, intent=case.intent or "question", urgency=urgency, sure=True, holds=holds, doubt="")


def consult(state: State, runtime: Runtime[Context]) -> State:
    """The language model's opinion, on mail that the classifier is unsure of and that could still be answered."""
    context, (request,) = runtime.context, state["requests"]
    verdict = judging.Verdict(
        request["intent"], request["urgency"], request["confidence"], request["sure"], {}, request.get("doubt", "")
    )
    opinion = judging.second_opinion(message_of(request), context.classifier, context.model)
    verdict = judging.with_opinion(verdict, opinion)
    return {**_labels(verdict, [verdict]), "consulted": True}


def _labels(whole: judging.Verdict, parts: list[judging.Verdict]) -> State:
    requests: list[Request] = [
        {
            "number": n,
            "intent": part.intent,
            "urgency": part.urgency,
            "confidence": part.confidence,
            "sure": part.sure,
            "doubt": part.doubt or whole.doubt,
        }
        for n, part in enumerate(parts, 1)
    ]
    return {"intent": whole.intent, "urgency": whole.urgency, "holds": whole.holds, "requests": requests}
