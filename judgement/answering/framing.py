"""The greeting and the signature around a reply: making them, and knowing them again in any language."""

import re

from judgement.answering.names import first_name
from judgement.answering.voice import Texts, Voice

_NAME = re.compile(r"(?:,?\s)?\{name\}")
_IN_ENGLISH = ("Hello {name},", "Hi {name},", "Dear {name},")


def greeting(texts: Texts, name: str) -> str:
    known = first_name(name)
    return (texts.greeting.replace("{name}", known) if known else _NAME.sub("", texts.greeting)).strip()


def frame(texts: Texts, name: str) -> str:
    """With an empty line to write on."""
    return f"{greeting(texts, name)}\n\n\n\n{texts.signature}"


def is_only_frame(text: str, voice: Voice) -> bool:
    """Whatever has become of its spaces, and whomever it greets."""
    words, every = _flat(text), voice.in_every_language()
    rests = {words.removesuffix(_flat(texts.signature)).strip() for texts in every}
    greetings = {*_IN_ENGLISH, *(texts.greeting for texts in every)}
    return bool(words) and any(not rest or is_greeting(rest, each) for rest in rests for each in greetings)


def is_greeting(line: str, template: str) -> bool:
    before, *after = map(re.escape, _NAME.split(_flat(template)))
    # Before another mark than a comma, several words could be a whole short answer.
    name = r"(?: [^\s,]+){0,3}" if template.endswith(",") else r"(?:,? ?[\w-]+)?"
    return re.fullmatch(name.join([before, *after]), _flat(line), re.IGNORECASE) is not None


def without_translated_frame(reply: str, voice: Voice) -> str:
    """Without our greeting, signature and notice in another language. English ones are known by general rules."""
    text, (english, *others) = reply.replace("\r\n", "\n").strip(), voice.in_every_language()
    first, _, rest = text.partition("\n")
    if rest and any(is_greeting(first, each) for each in {texts.greeting for texts in others} - {english.greeting}):
        text = rest.strip()
    for ending in [*(texts.automatic_notice for texts in others), *(texts.signature for texts in others)]:
        if ending not in (english.automatic_notice, english.signature):
            text = text.removesuffix(f"\n{ending.strip()}").strip()
    return text


def _flat(text: str) -> str:
    return " ".join(text.split())
