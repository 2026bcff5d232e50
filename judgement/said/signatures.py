"""Finds the lines of a signature. Standing under "--" or a sign-off is not enough: each must look like one itself."""

import re
from functools import cache
from itertools import pairwise

from basics.courtesies import is_sign_off, without_greeting
from basics.sentences import tidy
from judgement.holds.words import holds_by_words
from judgement.said.standard import examples, standard
from mail.reading.notices import stem_of, words_of

_MAX_LINES = 25
_MAX_WIDTH = 160
_FIELD_WORDS = 7
_NAME_WORDS = 3
_NAME_FROM, _LINE_FROM, _TITLE_FROM = 0.25, 0.1, 0.45
_RULE = re.compile(r"[-_=*~—–#+ ]{2,}|[—–]")
_FIELD_END = re.compile(r"[|,،，、·•/:;]| [-–—] ")
_PICTURE = re.compile(r"\[(?:cid|image):[^\]]{0,100}\]")
_DEEP_LINK = re.compile(r"(?<!<)https?://(?![\w.]*(?:linkedin|facebook|instagram|twitter|calendly)\.)[^\s/]+/\S")
_SENTENCE = re.compile(r"[?!？！؟。]|\b(?:i|we|it|is|are|was|were|has|have|not|will|please|p\.? ?s)\b|n't", re.I)
_DEVICE = re.compile(
    r"(?:sent (?:from|with|via|using)|(?:get|download) (?=outlook|bluemail)|von meinem|gesendet (?:von|mit)"
    r"|envoyé (?:de|depuis)|enviado (?:desde|do|de)|inviato da|verzonden (?:vanaf|met)|verstuurd vanaf|skickat från"
    r"|sendt fra|wysłane z|отправлено (?:с|из)|[أا]ُ?رسلت? من|נשלח מה?|发自我的|从我的|(?=iphoneから))"
    r"(?:[ ,.()+&-]|(?-i:[A-Z\d]\w*+)|<http[^\s>]*+>|(?:my|the|an?|for|on|mon|mi|meu|mein\w*|mijn|min|mojego|mobile"
    r"|device|(?:smart|cell|i)?phone|tablet|ipad|ios|app|e?mail|secure|wireless|network|gesendet|para|pour|für|моего"
    r"|tel[eé]fono|inteligente|new|please|excuse|any|brevity|and|typos|الـ|שלי)\b|iphoneから送信|发送){1,24}+",
    re.IGNORECASE,
)


def without_signatures(text: str) -> tuple[str, list[str]]:
    """The rest of the text, and the lines that were taken out."""
    lines = text.split("\n")
    filled = [(at, tidy(line).strip()) for at, line in enumerate(lines) if line.strip()]
    found = {at for at, line in filled if _names_a_device(line)}
    filled = [(at, line) for at, line in filled if at not in found]
    first = next((place for place, (_, line) in enumerate(filled) if words_of(without_greeting(line))), len(filled))
    ending, signed = list(pairwise(filled[first:]))[-_MAX_LINES:], False
    if len(ending) < _MAX_LINES and ending:  # a mail's only "Thanks," stays, but the name below it goes
        signed = is_sign_off(filled[first][1]) and filled[first][1].endswith(",") and len(ending) <= _NAME_WORDS
    for place, ((above, previous), (at, line)) in enumerate(ending):
        if _RULE.fullmatch(line) or (is_sign_off(line) and not holds_by_words(line)):
            signed = belongs = True
        elif signed:
            belongs = _belongs(line, after_name=above in found)
            signed = belongs or not line.endswith(":")  # "Here is the log:"
        else:
            below = next((other for _, (_, other) in ending[place + 1 :]), "")
            is_apart = (at > above + 1 or previous[-1] in ".?!") and not previous.endswith(":")
            signed = belongs = is_apart and _opens(line, below)
        if belongs:
            found.add(at)
    return "\n".join(line for at, line in enumerate(lines) if at not in found), [lines[at] for at in sorted(found)]


def _names_a_device(line: str) -> bool:
    return len(line) <= _MAX_WIDTH and bool(_DEVICE.fullmatch(line)) and not holds_by_words(line)


def _opens(line: str, below: str) -> bool:
    """Whether a signature starts here though nothing announces it: with a name, or a sign-off in another language."""
    if below and not (_RULE.fullmatch(below) or _belongs(below, after_name=True)):
        return False
    if _in_other_script(line):
        return _belongs(line, after_name=False)
    words = line.strip("-–—~ ").split()
    if line.isupper():  # a pasted log's words
        return False
    shaped = len(words) <= _NAME_WORDS and all(word[0].isupper() for word in words) and not re.search(r"[\d:]", line)
    if (
        not (shaped or examples().get(line.rstrip(",")) == "signature")
        or _SENTENCE.search(line)
        or holds_by_words(line)
    ):
        return False
    # No examples can cover the world's names, so a line below that is plainly a signature's vouches for one.
    vouched = bool(words_of(below)) and standard(below, "signature") >= _NAME_FROM
    return standard(line, "signature") >= (-_NAME_FROM if vouched else _NAME_FROM)


def _belongs(line: str, after_name: bool) -> bool:
    if len(line) > 3 * _MAX_WIDTH or _DEEP_LINK.search(line):
        return False
    line = re.sub(r"<(?:https?|mailto|tel):[^\s>]*>", "", _PICTURE.sub("", line))
    if not (words := words_of(line)):
        return True
    if len(line) > _MAX_WIDTH or _SENTENCE.search(" ".join(word for word in line.split() if word != "IT")):
        return False
    fields = [field for field in _FIELD_END.split(line) if words_of(field)]
    latin = [field for field in fields if not _in_other_script(field)]
    if any(len(field.split()) > _FIELD_WORDS for field in fields):
        return False
    if other := [field for field in fields if field not in latin]:
        # The encoder cannot read these, so there must be a signature's word in the line, or room for a name only.
        terms = _terms(" ".join(other))
        is_name = after_name and len(other) == 1 and len(other[0].split()) <= _NAME_WORDS and len(other[0]) <= 24
        if terms & _vocabulary("said") or not (terms & _vocabulary("signature") or is_name):
            return False
    if holds_by_words(line):  # "Data Protection Officer"
        return all(standard(field, "signature") >= _TITLE_FROM for field in latin if holds_by_words(field)) and (
            standard(line, "signature") >= _LINE_FROM
        )
    if not latin or max(map(len, words)) < 2:
        return True
    parts = [field for field in latin if len(words_of(field)) > 1] if len(latin) > 1 else []
    is_name = after_name and len(words) <= _NAME_WORDS and line.istitle() and not re.search(r"\d", line)
    return standard(", ".join(latin), "signature") >= (-_LINE_FROM if is_name else _LINE_FROM) and all(
        standard(part, "signature") > -_LINE_FROM for part in parts
    )


def _in_other_script(text: str) -> bool:
    return any(letter.isalpha() and letter > "\u036f" and not "\u1e00" <= letter <= "\u1eff" for letter in text)


def _terms(text: str) -> set[str]:
    """Chinese and Japanese have no spaces, so there each pair of characters is one."""
    pairs = re.findall(r"(?=([\u3040-\u9fff]{2}))", text)
    return {*pairs, *(stem_of(word) for word in words_of(text) if len(word) > 1)}


@cache
def _vocabulary(kind: str) -> set[str]:
    return _terms(" ".join(text for text, label in examples().items() if label == kind and _in_other_script(text)))
