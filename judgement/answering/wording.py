"""The words of a reply that code writes rather than the model: greeting, link, ticket, signature and fixed texts."""

import json
import re
from dataclasses import dataclass
from typing import NamedTuple

from basics.courtesies import REGARDS, without_greeting
from basics.sentences import sentence_starts
from cases.model import SAVED, Intent, Source
from judgement.answering.names import first_name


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
    quoted: bool = False  # the body is the source's own words
    opening: str = ""  # the model's sentence above a quotation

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


class _Phrases(NamedTuple):
    language: str
    hello: str
    more: str
    looking_into_it: str
    ticket: str
    article_says: str


# Other languages get the English phrases. Their mail is held, so a reviewer sees the result.
_PHRASES = {
    "en": _Phrases(
        "English",
        "Hello",
        "Read more",
        "Thank you for writing. We are looking into this.",
        "Your report is filed as",
        'Our help article "{}" says:',
    ),
    "de": _Phrases(
        "German",
        "Guten Tag",
        "Mehr dazu",
        "Danke für Ihre Nachricht. Wir prüfen das.",
        "Ihre Meldung hat die Nummer",
        'In unserem Hilfeartikel "{}" steht:',
    ),
    "fr": _Phrases(
        "French",
        "Bonjour",
        "En savoir plus",
        "Merci pour votre message. Nous l'examinons.",
        "Votre signalement porte le numéro",
        'Voici un extrait de notre article "{}" :',
    ),
    "es": _Phrases(
        "Spanish",
        "Hola",
        "Más información",
        "Gracias por escribirnos. Lo estamos revisando.",
        "Su aviso tiene el número",
        'Nuestro artículo de ayuda "{}" dice:',
    ),
    "it": _Phrases(
        "Italian",
        "Buongiorno",
        "Per saperne di più",
        "Grazie per averci scritto. Stiamo verificando.",
        "La sua segnalazione ha il numero",
        'Il nostro articolo "{}" dice:',
    ),
    "pt": _Phrases(
        "Portuguese",
        "Olá",
        "Saiba mais",
        "Obrigado pela mensagem. Estamos a analisá-la.",
        "O seu relato tem o número",
        'O nosso artigo de ajuda "{}" diz:',
    ),
    "nl": _Phrases(
        "Dutch",
        "Hallo",
        "Lees meer",
        "Bedankt voor uw bericht. We zoeken het uit.",
        "Uw melding heeft nummer",
        'In ons hulpartikel "{}" staat:',
    ),
}


def _phrases(language: str | None) -> _Phrases:
    return _PHRASES.get(language or "en", _PHRASES["en"])


def language_name(language: str | None) -> str:
    return _PHRASES[language].language if language in _PHRASES else "the language of the email"


def quotation(source: Source, language: str | None = None) -> str:
    return f"{_phrases(language).article_says.format(source.title)}\n\n{source.text}"


def _greeting(name: str, language: str | None) -> str:
    return f"{_phrases(language).hello} {first_name(name)}".strip() + ","


def frame(signature: str, *, name: str, language: str | None) -> str:
    """With an empty line to write on."""
    return f"{_greeting(name, language)}\n\n\n\n{signature}"


def is_only_frame(text: str, signature: str) -> bool:
    """Whatever has become of its spaces, and whomever it greets."""
    words, signed = " ".join(text.split()), " ".join(signature.split())
    hello = "|".join(["Hi", "Dear", *(phrases.hello for phrases in _PHRASES.values())])
    rest = words.removesuffix(signed).strip()
    return bool(words) and re.fullmatch(rf"(?:(?:{hello})(?: [^\s,]+){{0,3}},)?", rest, re.IGNORECASE) is not None


def compose(answers: list[Answer], voice: Voice, *, name: str, language: str | None) -> str:
    phrases = _phrases(language)
    answers = _each_once(answers)
    if len(answers) == 1:
        (answer,) = answers
        body = answer.body or phrases.looking_into_it
        if answer.quoted and answer.article:
            body = quotation(answer.article.model_copy(update={"text": body}), language)
        paragraphs = [f"{answer.opening} {body}".strip(), *_references(answer, phrases)]
    else:  # only English mail is split
        paragraphs = []
        for number, answer in enumerate(answers, 1):
            heading = f"{number}. {answer.article.title if answer.article else _HEADINGS[answer.intent]}"
            # Underlined, or it would read as one of the numbered steps around it.
            paragraphs += [f"{heading}\n{'-' * min(len(heading), 72)}", answer.opening]
            paragraphs += [answer.body or "We are looking into this.", *_references(answer, phrases)]
    return "\n\n".join(filter(None, [_greeting(name, language), *paragraphs, voice.signature]))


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


def _references(answer: Answer, phrases: _Phrases) -> list[str]:
    # A quotation has named its article already.
    where = answer.article and (answer.article.url or ("" if answer.quoted else answer.article.title))
    lines = [f"{phrases.more}: {where}"] if where else []
    if answer.ticket and answer.ticket not in answer.body:
        lines.append(f"{phrases.ticket} {answer.ticket}.")
    return lines


def without_frame(reply: str) -> str:
    """Models add a greeting and a signature even when told not to, and `compose` would double them."""
    reply = re.sub(rf"\s{REGARDS},\s[^.]{{0,80}}\Z", "", without_greeting(reply.strip())).strip()
    return reply[:1].upper() + reply[1:] if re.match(r"[a-z]+\s", reply) else reply


def whole_sentences(text: str) -> str:
    """Up to the last full stop, for a reply that ran into its length limit."""
    ends = [end for end in sentence_starts(f"{text} ") if re.fullmatch(r"\D[.!?。]", text[max(end - 2, 0) : end])]
    return text[: ends[-1]] if ends else text


def with_backslashes(reply: str, known: str) -> str:
    """A model that copies a Windows path into JSON leaves its backslashes single, and they are read as escapes."""

    def restored(found: re.Match[str]) -> str:
        written = json.dumps(found[1]).strip('"') + found[2]
        at = known.lower().find(written.lower())
        return known[at : at + len(written)] if at >= 0 else found[0]

    return re.sub(r"([\b\f\n\r\t])(\w+)", restored, reply)
