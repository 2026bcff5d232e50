"""Makes a reply to one customer into a text for any: without its frame, and with [[marks]] for a person to settle."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from backends.bugs.credentials import without_credentials
from backends.bugs.personal import without_mail_addresses, without_numbers_and_streets
from backends.knowledge.words import telling_words
from basics.courtesies import is_sign_off, without_greeting
from basics.sentences import sentences
from basics.stems import stem
from basics.text import clean
from judgement.answering.names import first_name

_TAKEN_OUT = r"(?<!\[)\[(name|email|phone|address|card|iban|ip|secret|erased)\](?![\](])"
PLACEHOLDER = re.compile(rf"\[\[[^\[\]\n]{{0,200}}\]\]|{_TAKEN_OUT}")
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|(?:Nov|Dec)(?:ember)?)\b"
)
_DAY, _SUM = r"\d\d?(?:st|nd|rd|th)?\b", r"\d(?:[\d.,]{0,12}\d)?"
_MAY_BE_PERSONAL = re.compile(
    rf"(?P<kept>https?://\S+|\[\[[^\[\]\n]{{0,200}}\]\])"
    rf"|(?P<date>\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})(?:,? \d{{4}}\b)?|\b\d{{4}}-\d\d-\d\d\b"
    r"|\b\d\d?/\d\d?/\d{2,4}\b|\b\d\d?\.\d\d?\.\d{4}\b)"
    rf"|(?P<amount>(?:[$€£¥]|\b(?:USD|EUR|GBP|CHF)) ?{_SUM}"
    rf"|\b{_SUM} ?(?:[$€£]|(?i:usd|eur|gbp|chf|euros?|dollars?|pounds?)\b))"
    r"|(?P<number>#\d{3,20}\b|\b[A-Z]{1,5}-?\d{4,20}(?:-\d{1,20}){0,3}\b|\b\d{5,30}\b)"
)
_MID_SENTENCE_NAME = re.compile(
    r"(?<=[a-z,] )([A-ZÀ-Þ][^\W\d_]{1,20})(?: [A-ZÀ-Þ][^\W\d_]{1,20})?\b(?![^\[\]]{0,200}\]\])"
)
_OWN_LINK = re.compile(r"[?&][\w-]{1,30}=|[A-Za-z0-9]{20}")  # a query or a token: it may open somebody's account
_TOKEN = re.compile(r"\[\[[^\[\]\n]{0,200}\]\]|https?://[^\s<>)]*[^\s<>).,]|\w+(?:['’.@/-]\w+)*")
_DIFFERS = "[[differs]]"
_NAME_LINE = re.compile(r"[-–—~ ]{0,3}[^\W\d_][\w'.-]*(?: [\w'&.-]+){0,3}(?<![.])")
_BODY_FROM, _SIGNATURE_LINES = 30, 15  # characters above a sign-off, and lines below it


def unframed(reply: str, signature: str = "") -> str:
    """Without greeting and signature, and without the footer that may follow it."""
    text = without_greeting(clean(reply).strip())
    if signature and (at := text.rfind(f"\n{signature.strip()}")) > 0:
        text = text[:at]
    lines, above = text.strip().split("\n"), 0
    for place, line in enumerate(lines):
        if above >= _BODY_FROM and len(lines) - place <= _SIGNATURE_LINES and len(line) < 80 and is_sign_off(line):
            del lines[place:]
            break
        above += len(line)
    else:
        if len(lines) > 2 and not lines[-2] and _NAME_LINE.fullmatch(lines[-1]) and lines[-3].endswith((".", "!", "?")):
            lines.pop()
    text = "\n".join(lines).strip()
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+[\s,]", text) else text


def marked(text: str, names: Iterable[str] = ()) -> str:
    """Takes out what identifies a person, and marks what might: names, dates, amounts, long numbers, some links."""
    text = without_numbers_and_streets(without_mail_addresses(without_credentials(text)))
    text = _MAY_BE_PERSONAL.sub(_to_check, re.sub(_TAKEN_OUT, r"[[\1]]", text))
    known = {word.casefold() for name in names for word in re.findall(r"[^\W\d_]{2,}", name)}
    text = _TOKEN.sub(lambda word: "[[name]]" if word[0][0].isupper() and _bare(word[0]) in known else word[0], text)
    return _MID_SENTENCE_NAME.sub(lambda name: f"[[name: {name[0]}]]" if first_name(name[1]) else name[0], text)


def _bare(word: str) -> str:
    return re.sub("['’]s$", "", word.casefold())


def _to_check(found: re.Match[str]) -> str:
    if found.lastgroup != "kept":
        return f"[[{found.lastgroup}: {found[0]}]]"
    is_own_link = found[0].startswith("http") and _OWN_LINK.search(found[0])
    return f"[[link: {re.sub(r'[][]', '', found[0])[:190]}]]" if is_own_link else found[0]


def in_common(replies: Sequence[str]) -> str:
    """The first of these marked replies to different customers, with only what the others say too."""
    holders = Counter(key for reply in replies for key in set(map(_key, _TOKEN.findall(reply))))

    def is_shared(token: str) -> bool:
        if token.isalpha() and not telling_words(token):
            return True
        # Names and numbers can agree by chance, so nearly all must have them.
        is_plain = token.islower() and token.replace("'", "").replace("’", "").isalpha()
        return holders[_key(token)] > len(replies) * (0.5 if is_plain else 0.75)

    def shown(found: re.Match[str]) -> str:
        if is_shared(token := found[0]):
            return token
        return token.partition(":")[0].removesuffix("]]") + "]]" if token.startswith("[[") else _DIFFERS

    lines = []
    for line in replies[0].split("\n"):
        kept = []
        for sentence in sentences(line):
            telling = [t for t in _TOKEN.findall(sentence) if telling_words(t) and not t.startswith("[[")]
            if 2 * sum(holders[_key(token)] > len(replies) / 2 for token in telling) >= len(telling):
                kept.append(_TOKEN.sub(shown, sentence))
        if kept or not line.strip():
            lines.append(" ".join(kept))
    text = re.sub(r"\[\[differs\]\](?:[ ,]{1,2}\[\[differs\]\])+", _DIFFERS, "\n".join(lines))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _key(token: str) -> str:
    return stem(token.lower()) if token.isalpha() else token.lower().replace("’", "'")


def as_question(subject: str, body: str, names: Iterable[str] = ()) -> str:
    """What a mail asks, in a line. It is only searched, so what may be personal is left out rather than marked."""
    subject = re.sub(r"(?i)^(?:(?:re|fwd?|aw): *)+", "", subject[:200].strip())
    said = sentences(" ".join(unframed(body[:2000]).split()))
    asked = next((sentence for sentence in said if sentence.endswith("?") and len(sentence) > 20), "".join(said[:1]))
    line = f"{subject}: {asked}" if subject and subject.casefold() not in asked.casefold() else asked
    return " ".join(PLACEHOLDER.sub("", marked(clean(line), names)).split())[:200].strip(": ")
