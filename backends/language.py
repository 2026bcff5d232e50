"""Which language a text is in. CLD2 does the work: it is offline, loads at once and takes about 6 MB."""

import re
from collections.abc import Iterable
from itertools import chain

import pycld2

from basics.courtesies import is_sign_off

_MAX_CHARACTERS = 20_000
_OPENING = 2000
_MIN_WORDS = 3
_PUNCTUATION = "\"'()[]<>*_.,;:!?¿¡«»„“”‘’…"
_NOT_PROSE = re.compile(r"[\d/\\@_={}<>:.]|[a-z][A-Z]")
_OLD_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}
# Only words that other languages do not share: "is", "in", "was" and "do" are Dutch, German or Portuguese too.
_ENGLISH = re.compile(
    r"\b(?:the|and|with|this|that|you|your|how|what|when|where|does|from|not|please|cannot|it"
    r"|them|they|there|which|would|could|should)\b"
)
_ALSO_ENGLISH = re.compile(r"\b(?:I|[Mm]y|[Cc]an|of|[Ww]hy|[Tt]hanks?|[Hh]elp|our|any|are)\b|n't\b")
# Articles, prepositions and pronouns of the large languages in Latin letters, unless they are English words too.
_FOREIGN = re.compile(
    r"(?<![\w./@'-])(?:d[aeiu]|de[lnrs]|d[ae]ll[aeo]|degli|dei|das|dos|il|el|l[aeo]s?|gli|un[aeo]?|um|uma|con|com|che"
    r"|qu[ei]|si|se|mi[ao]?|mon|mes|meu|al|alla|nel|na|su|sur|sul|avec|pas|pour|por|para|et|en|est|non|ho|je|und|ich"
    r"|ist|nicht|kein|mein|ein|mit|zu|het|een|ik|niet|mijn|op|naar|och|og|ikke|inte|jag|jeg|nie|jak|ve|bir)"
    r"(?![\w/@-]|\.\w)"
)
_TERSE_ENGLISH = re.compile(r" (?:to|for|after) ")
_FOREIGN_SIGN_OFF = re.compile(
    r"(?:\w+ ){0,3}(?:gr[uü](?:ß|ss)(?:en?)?|groet(?:en)?|hälsningar|hils[ae]n|saluti|saludos|salutations|cumprimentos)"
    r"|mvh|mfg|atenciosamente|pozdrawiam|z poważaniem|s pozdravem|terveisin|saygılarımla|с уважением|з повагою",
    re.IGNORECASE,
)
_KANA, _CYRILLIC = re.compile("[\u3040-\u30ff]"), re.compile("[а-я]{4}")
_LIKELIER = {"lb": "de", "af": "nl", "fy": "nl", "gl": "es"}  # than a small neighbour, for a few words
# CLD2 knows many rarer languages, and lists of product names get taken for them. Those need more words.
_COMMON = re.compile(r"ca|cs|da|de|es|et|fi|fr|hr|hu|id|it|lt|lv|ms|nl|no|pl|pt|ro|sk|sl|sv|tl|tr|vi")
_MIN_WORDS_IF_RARE = 7


def detect_language(text: str) -> str | None:
    """An ISO 639-1 code where one exists, or None when the text is too short or too mixed to tell."""
    words = _prose_words(text[:_MAX_CHARACTERS])
    prose = " ".join(words)
    letters = [letter for letter in prose if letter.isalpha()]
    not_latin = sum("\u036f" < letter < "\u1e00" or "\u2e7f" < letter < "\ufb00" for letter in letters)
    other_script = not_latin >= 4 and not_latin * 2 > len(letters)
    if len(words) < _MIN_WORDS and not other_script:
        return None
    reliable, _, ((_, code, percent, _), *_) = pycld2.detect(prose, isPlainText=True, bestEffort=other_script)
    if code == "un" or code.startswith(("xx", "zz")) or not (reliable or other_script) or percent < 50:
        return None
    if code != "en" and not other_script and _could_be_english(words, code):
        return None
    return "zh" if code == "ja" and not _KANA.search(prose) else str(_OLD_CODES.get(code, code))


def language_of(mails: Iterable[tuple[str, str]]) -> str | None:
    """Of a conversation's subjects and texts, oldest first. A mail that is too short to tell changes nothing."""
    newest_first = [(subject, _unsigned(text[:_OPENING])) for subject, text in mails][::-1]
    # A subject is often ours, or a form's, so it counts only where no text tells.
    texts = chain((text for _, text in newest_first), (f"{subject}\n{text}" for subject, text in newest_first))
    return next(filter(None, map(detect_language, texts)), None)


def _unsigned(text: str) -> str:
    """A footer in the company's own language may be longer than the mail above it."""
    kept: list[str] = []
    for line in text.split("\n"):
        if signs_off(line) and len(" ".join(kept).split()) > _MIN_WORDS:
            break
        kept += [] if is_names(line) else [line]
    return "\n".join(kept)


def signs_off(line: str) -> bool:
    """Also in two languages, as in "Viele Grüße / Best regards"."""
    parts = re.split(r"[/|]", line, maxsplit=2)
    return any(is_sign_off(part) or _FOREIGN_SIGN_OFF.fullmatch(part.strip(" ,.!")) for part in parts)


def is_names(block: str) -> bool:
    """A signature's names and streets would sway the language of a short mail."""
    return not block.isupper() and all(word[0].isupper() for word in block.split() if word[0].isalpha())


def has_english_grammar(text: str) -> bool:
    return bool(_ENGLISH.search(text.lower()) or _ALSO_ENGLISH.search(text))


def foreign_grammar(text: str) -> list[str]:
    """The words that show it. With a capital, one may be part of a name."""
    if _TERSE_ENGLISH.search(text):
        return []
    return _FOREIGN.findall(text.lower() if text.isupper() else text[:1].lower() + text[1:])


def best_guess(text: str) -> str | None:
    """For a text that is too short for `detect_language`, and is known not to be English."""
    prose = " ".join(_prose_words(text[:_OPENING]))
    _, _, found = pycld2.detect(prose, isPlainText=True, bestEffort=True)
    if found[0][1] == "un" and _CYRILLIC.search(prose):  # CLD2 knows few Russian words, and more of its neighbours'
        return "ru"
    codes = (str((_OLD_CODES | _LIKELIER).get(code, code)) for _, code, _, _ in found)
    return next((code for code in codes if code not in ("en", "un") and not code.startswith(("xx", "zz"))), None)


def _prose_words(text: str) -> list[str]:
    """Links, paths and identifiers are in no language, and CLD2 refuses control characters."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    words = (word.strip(_PUNCTUATION) for word in printable.split())
    # Chinese, Japanese and Thai have no spaces, so a whole sentence with one digit in it is a single word.
    return [
        word for word in words if any(map(str.isalpha, word)) and (max(word) > "\u0dff" or not _NOT_PROSE.search(word))
    ]


def _could_be_english(words: list[str], code: str) -> bool:
    prose = " ".join(words)
    if len(_ENGLISH.findall(prose.lower())) * 8 >= len(words):
        return True
    # Capitalised words are names of people, streets and products, which English mail is full of.
    plain = sum(word.islower() for word in words) if not prose.isupper() else len(words)
    if not _COMMON.fullmatch(code):
        return plain < _MIN_WORDS_IF_RARE
    return plain < (3 if prose.isascii() else 1)
