"""The words of a reply that code writes rather than the model: greeting, link, ticket, signature and fixed texts."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from basics.courtesies import REGARDS, without_greeting
from basics.sentences import sentence_starts
from cases.model import Intent, Source


@dataclass(frozen=True)
class Voice:
    signature: str
    automatic_notice: str
    bug_acknowledgement: str
    feature_acknowledgement: str
    tone: str
    guidance: str


class Answer(NamedTuple):
    """What a reply says to one request. With no body, it says that we are looking into it."""

    body: str
    source: Source | None = None
    ticket: str | None = None
    intent: Intent = "question"


# Our own words head each answer: the customer's, repeated in a reply, would let a forger mail anything to anyone.
_HEADINGS = {
    "question": "Your question",
    "bug": "The problem that you reported",
    "billing": "Your billing question",
    "feature": "Your suggestion",
    "complex": "Your request",
}


class _Phrases(NamedTuple):
    language: str
    hello: str
    more: str
    looking_into_it: str
    ticket: str


# Other languages get the English phrases. Their mail is held, so a reviewer sees the result.
_PHRASES = {
    "en": _Phrases(
        "English", "Hello", "Read more", "Thank you for writing. We are looking into this.", "Your report is filed as"
    ),
    "de": _Phrases(
        "German", "Guten Tag", "Mehr dazu", "Danke für Ihre Nachricht. Wir prüfen das.", "Ihre Meldung hat die Nummer"
    ),
    "fr": _Phrases(
        "French",
        "Bonjour",
        "En savoir plus",
        "Merci pour votre message. Nous l'examinons.",
        "Votre signalement porte le numéro",
    ),
    "es": _Phrases(
        "Spanish",
        "Hola",
        "Más información",
        "Gracias por escribirnos. Lo estamos revisando.",
        "Su aviso tiene el número",
    ),
    "it": _Phrases(
        "Italian",
        "Buongiorno",
        "Per saperne di più",
        "Grazie per averci scritto. Stiamo verificando.",
        "La sua segnalazione ha il numero",
    ),
    "pt": _Phrases(
        "Portuguese", "Olá", "Saiba mais", "Obrigado pela mensagem. Estamos a analisá-la.", "O seu relato tem o número"
    ),
    "nl": _Phrases(
        "Dutch", "Hallo", "Lees meer", "Bedankt voor uw bericht. We zoeken het uit.", "Uw melding heeft nummer"
    ),
}


def _phrases(language: str | None) -> _Phrases:
    return _PHRASES.get(language or "en", _PHRASES["en"])


def language_name(language: str | None) -> str:
    return _PHRASES[language].language if language in _PHRASES else "the language of the email"


def quotation(source: Source) -> str:
    return f'Our help article "{source.title}" says:\n\n{source.text}'


def compose(answers: list[Answer], voice: Voice, *, name: str, language: str | None) -> str:
    phrases = _phrases(language)
    # A display name is the customer's own text, so only what looks like a first name is repeated.
    first_name = next(iter(name.rpartition(",")[2].split()), "")
    greeting = (
        f"{phrases.hello} {first_name}," if first_name.isalpha() and 3 <= len(first_name) <= 20 else f"{phrases.hello},"
    )
    answers = [answer for place, answer in enumerate(answers) if not answer.body or answer not in answers[:place]]
    if len(answers) == 1:
        paragraphs = [answers[0].body or phrases.looking_into_it, *_references(answers[0], phrases)]
    else:  # only English mail is split
        paragraphs = [
            "\n".join(
                [
                    f"{number}. {answer.source.title if answer.source else _HEADINGS[answer.intent]}",
                    answer.body or "We are looking into this.",
                    *_references(answer, phrases),
                ]
            )
            for number, answer in enumerate(answers, 1)
        ]
    return "\n\n".join(filter(None, [greeting, *paragraphs, voice.signature]))


def _references(answer: Answer, phrases: _Phrases) -> list[str]:
    lines = [f"{phrases.more}: {answer.source.url or answer.source.title}"] if answer.source else []
    if answer.ticket and answer.ticket not in answer.body:
        lines.append(f"{phrases.ticket} {answer.ticket}.")
    return lines


def without_frame(reply: str) -> str:
    """Models add a greeting and a signature even when told not to, and `frame` would double them."""
    reply = re.sub(rf"\s{REGARDS},\s[^.]{{0,80}}\Z", "", without_greeting(reply.strip())).strip()
    return reply[:1].upper() + reply[1:] if re.match(r"[a-z]+\s", reply) else reply


def whole_sentences(text: str) -> str:
    """Up to the last full stop, for a reply that ran into its length limit."""
    ends = [end for end in sentence_starts(f"{text} ") if re.fullmatch(r"\D[.!?。]", text[max(end - 2, 0) : end])]
    return text[: ends[-1]] if ends else text
