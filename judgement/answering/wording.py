"""The words of a reply that code writes rather than the model: greeting, link, ticket, signature and fixed texts."""

import json
import re
from typing import NamedTuple

from backends.language import detect_language
from basics.courtesies import REGARDS, without_greeting
from basics.language_names import main_code, name_of
from basics.sentences import sentence_starts
from cases.model import SAVED, Intent, Source
from judgement.answering.framing import greeting, is_greeting
from judgement.answering.voice import ENGLISH, Texts, shipped
from judgement.answering.voice import Voice as Voice


class Answer(NamedTuple):
    """What a reply says to one request. With no body, it says that we are looking into it."""

    body: str
    source: Source | None = None
    ticket: str | None = None
    intent: Intent = "question"
    quoted: bool = False  # the body is the source's own words
    opening: str = ""  # the model's sentence above a quotation
    language: str = ""  # of the body, where it may not be the customer's

    @property
    def article(self) -> Source | None:
        """A saved answer is the team's own reply: it is not introduced or linked, and its title is for the team."""
        return None if self.source and self.source.article.startswith(SAVED) else self.source


# Our own words head each answer: the customer's, repeated in a reply, would let a forger mail anything to anyone.
_HEADINGS = {
    "question": "Your question",
    "bug": "The problem that you reported",
    "billing": "Your billing question",
    "feature": "Your suggestion",
    "complex": "Your request",
}


# What the search adds in English to a section that it cuts short, besides `article_goes_on`.
_SEE_THE_ARTICLE, _TOO_MANY_STEPS = " (see the full article).", "The steps are too many for a mail.\n\n"


def language_name(language: str | None) -> str:
    return (language and name_of(main_code(language))) or "the language of the email"


def quotation(source: Source, texts: Texts = ENGLISH) -> str:
    return f"{texts.article_says.replace('{title}', source.title)}\n\n{source.text}".strip()


def acknowledgement(voice: Voice, intent: str, language: str | None) -> str:
    """With {ticket} still in it. Empty if there is none."""
    texts = voice.speaking(language)
    return {"bug": texts.bug_acknowledgement, "feature": texts.feature_acknowledgement}.get(intent, "")


def untranslated_language(text: str, default: str, language: str | None) -> str:
    """Of a fixed text that the team has only in its own language, which need not be English. Otherwise empty."""
    return (detect_language(text) or "") if text == default and main_code(language) != "en" else ""


def language_of_reply(text: str, voice: Voice, customers: str | None) -> str:
    """A reviewer need not write in the customer's language. A quotation under our greeting may be in any."""
    if (code := main_code(customers)) == "en":
        return code
    ours = voice.speaking(code).greeting
    if ours != voice.speaking("en").greeting and is_greeting(text.partition("\n")[0], ours):
        return code
    return detect_language(text) or code


def compose(answers: list[Answer], voice: Voice, *, name: str, language: str | None) -> str:
    texts, code = voice.speaking(language), main_code(language)
    answers = [answer._replace(body=_in_our_words(answer, texts)) for answer in _each_once(answers)]
    if len(answers) == 1:
        (answer,) = answers
        body = answer.body or texts.looking_into_it
        if answer.quoted and answer.article:
            body = quotation(answer.article.model_copy(update={"text": body}), texts)
        paragraphs = [_language_note(answer, texts, code), f"{answer.opening} {body}".strip()]
        paragraphs += _references(answer, texts, code)
    else:  # only English mail is split
        paragraphs = []
        for number, answer in enumerate(answers, 1):
            heading = f"{number}. {answer.article.title if answer.article else _HEADINGS[answer.intent]}"
            # Underlined, or it would read as one of the numbered steps around it.
            paragraphs += [f"{heading}\n{'-' * min(len(heading), 72)}", answer.opening]
            paragraphs += [_language_note(answer, texts, code), answer.body or "We are looking into this."]
            paragraphs += _references(answer, texts, code)
    return "\n\n".join(filter(None, [greeting(texts, name), *paragraphs, texts.signature]))


def _in_our_words(answer: Answer, texts: Texts) -> str:
    if not (answer.quoted and answer.article):
        return answer.body
    body = answer.body.replace(ENGLISH.article_goes_on, texts.article_goes_on)
    if main_code(answer.language) != "en":
        body = body.replace(_SEE_THE_ARTICLE, f": {texts.article_goes_on}").replace(_TOO_MANY_STEPS, "")
    return body.rstrip() if body != answer.body else body


def _language_note(answer: Answer, texts: Texts, customers: str) -> str:
    name = "article_language" if answer.article else "answer_language"
    note: str = getattr(texts, name)
    speaking = "en" if note == getattr(ENGLISH, name) else customers
    if not answer.language or main_code(answer.language) in (customers, speaking):
        return ""
    called = name_of(main_code(answer.language), speaking)
    return note.replace("{language}", called) if called else ""


def _each_once(answers: list[Answer]) -> list[Answer]:
    """Requests that lead to one article get one answer, in which no section comes twice."""
    kept: dict[object, Answer] = {}
    for place, answer in enumerate(answers):
        key = answer.source.article if answer.source else answer if answer.body else place
        if (first := kept.setdefault(key, answer)) is answer:
            continue
        tickets = ", ".join(dict.fromkeys(filter(None, [first.ticket, answer.ticket])))
        body = first.body if answer.body in first.body else f"{first.body}\n\n{answer.body}"
        kept[key] = first._replace(body=body, ticket=tickets or None, quoted=first.quoted and answer.quoted)
    return list(kept.values())


def _references(answer: Answer, texts: Texts, customers: str) -> list[str]:
    lines = []
    # A quotation has named its article, and its language, already.
    if (article := answer.article) and (where := article.url or ("" if answer.quoted else article.title)):
        is_foreign = not answer.quoted and article.language and main_code(article.language) != customers
        called = name_of(main_code(article.language), customers) if is_foreign else ""
        lines.append(texts.read_more.replace("{link}", f"{where} ({called})" if called else where))
    if answer.ticket and answer.ticket not in answer.body:
        lines.append(texts.ticket_line.replace("{ticket}", answer.ticket))
    return lines


def without_frame(reply: str, language: str | None = None) -> str:
    """Models add a greeting and a signature even when told not to, and `compose` would double them."""
    if usual := shipped(main_code(language)):
        first, _, rest = reply.strip().partition("\n")
        reply = rest if rest and is_greeting(first, usual["greeting"]) else reply
        farewell = re.escape(usual["signature"].partition("\n")[0].rstrip(",:"))
        reply = re.sub(rf"\n{farewell}[,:]?(?:\n[^.。]{{0,80}})?\Z", "", reply.strip())
    reply = re.sub(rf"\s{REGARDS},\s[^.]{{0,80}}\Z", "", without_greeting(reply.strip())).strip()
    return reply[:1].upper() + reply[1:] if re.match(r"[a-z]+\s", reply) else reply


def whole_sentences(text: str) -> str:
    """Up to the last full stop, for a reply that ran into its length limit."""
    ends = [
        end for end in sentence_starts(f"{text} ") if re.fullmatch(r"\D[.!?。！？।؟۔]", text[max(end - 2, 0) : end])
    ]
    return text[: ends[-1]] if ends else text


def with_backslashes(reply: str, known: str) -> str:
    """A model that copies a Windows path into JSON leaves its backslashes single, and they are read as escapes."""

    def restored(found: re.Match[str]) -> str:
        written = json.dumps(found[1]).strip('"') + found[2]
        at = known.lower().find(written.lower())
        return known[at : at + len(written)] if at >= 0 else found[0]

    return re.sub(r"([\b\f\n\r\t])(\w+)", restored, reply)
