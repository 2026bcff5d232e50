"""Finds text in a language other than English, which the English encoders and word rules cannot judge."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from backends.language import detect_language, language_of
from basics.courtesies import is_sign_off
from basics.sentences import paragraphs, sentences, tidy
from judgement.holds.pieces import word_count
from judgement.multilingual import LANGUAGES

_UNKNOWN = "und"  # the ISO 639 code for "undetermined"
_OPENING = 4000  # characters
_SENTENCE_WORDS, _PARAGRAPH_WORDS = 4, 12
_POSTSCRIPT = re.compile(r"p\.? ?s\b", re.I)
_TAKEN_FOR = {"ms": "id", "id": "ms", "no": "nb"}  # even whole mails cannot be told apart
# A paragraph in one of these is easily taken for another.
_KIN = ({"id", "ms"}, {"no", "nb", "nn", "da"}, {"es", "gl"}, {"pt", "gl"}, {"cs", "sk"}, {"hr", "bs", "sr"})


def written_in(subject: str, body: str) -> str | None:
    """The language of the mail as a whole, unless that is English."""
    return _written_in(subject[:_OPENING], body[:_OPENING])


@lru_cache(maxsize=8)  # each step of judging asks
def _written_in(subject: str, body: str) -> str | None:
    code = language_of([(subject, body)])
    if code is None and _is_in_another_script(f"{subject} {body}".strip()):
        return _UNKNOWN
    return None if code == "en" else code


def foreign_pieces(pieces: Sequence[str]) -> dict[str, str]:
    """Those that are not in English, each with its language. The first piece is the whole mail."""
    found = {}
    for piece in pieces:
        code = detect_language(piece)
        if code is None and _is_in_another_script(piece):
            found[piece] = _UNKNOWN
        elif code and code != "en" and not _could_be_a_name(piece, pieces[0]):
            found[piece] = code
    return found


def further_languages(blocks: Sequence[str], main: str) -> list[str]:
    """Of a foreign mail's paragraphs. Shorter ones are too often taken for a neighbouring language."""
    same = {None, "en", main}.union(*(kin for kin in _KIN if main in kin))
    codes = (detect_language(block) for block in blocks if word_count(block) >= _PARAGRAPH_WORDS)
    return [code for code in codes if code and code not in same]


def is_accepted(code: str, listed: Collection[str]) -> bool:
    """Whether the team lists it, and the encoder knows it."""
    return code in LANGUAGES and (code in listed or _TAKEN_FOR.get(code) in listed)


def says_something_foreign(body: str) -> bool:
    """In an English mail. A name, an address, or a motto or footer under the sign-off is no reason to load more."""
    signed = worded = False
    for block in paragraphs(tidy(body)):
        signed = (signed or (worded and is_sign_off(block))) and not _POSTSCRIPT.match(block)
        worded |= word_count(block) >= _SENTENCE_WORDS
        if not signed and any(_is_foreign_prose(each) for each in (block, *sentences(block))):
            return True
    return False


def is_names(block: str) -> bool:
    """A signature's names and streets would sway the language of a short mail."""
    return not block.isupper() and all(word[0].isupper() for word in block.split() if word[0].isalpha())


def _is_foreign_prose(text: str) -> bool:
    plain = " ".join(word for word in text.split() if not word.istitle() and not any(map(str.isdigit, word)))
    long_enough = word_count(plain) >= _SENTENCE_WORDS * (1 if text[-1] in ".!?。।؟" else 2)
    return long_enough and detect_language(text) not in (None, "en")


def _is_in_another_script(piece: str) -> bool:
    return sum(letter.isalpha() and letter > "\u036f" for letter in piece) > max(len(piece) // 2, 12)


def _could_be_a_name(piece: str, whole: str) -> bool:
    """A name or a greeting in the writer's own language does not make an English mail foreign."""
    return len(piece.encode()) < 30 and len(piece.split()) < 5 and detect_language(whole) == "en"
