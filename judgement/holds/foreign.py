"""Finds text in a language other than English, which the English encoders and word rules cannot judge."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

from backends.encoders.inference import EMBEDDER, load
from backends.language import (
    best_guess,
    detect_language,
    foreign_grammar,
    has_english_grammar,
    is_names,
    language_of,
    signs_off,
)
from basics.sentences import paragraphs, sentences, tidy
from judgement.holds.meaning import examples
from judgement.holds.pieces import word_count
from judgement.multilingual import LANGUAGES

UNKNOWN = "und"  # the ISO 639 code for "undetermined"
_OPENING, _GLANCE = 4000, 300  # characters
_STRANGE_UP_TO = 0.15  # of an English text's words
_STRANGE_FROM = 0.4  # of a foreign sentence's
_FOREIGN_UP_TO = 0.5  # of a foreign text's words may be English ones too
_STRANGE_WORDS = 6
_TELLING_WORDS, _TELLING_FROM = 2, 0.33  # foreign grammar and strange words together, and their share
_NO_VOWEL, _NOISE_FROM = re.compile(r"[^aeiouy]{3,}"), 0.2  # of a text's words
_ONE_TOKEN = 3  # with the marks for start and end
_ENDS = ".!?。।؟"
_WORD, _NUMBER = re.compile(r"(?<![\w./@-])[^\W\d_]{2,}(?![\w/@-]|\.\w)"), re.compile(r"[\d\W]+")
_SENTENCE_WORDS, _PARAGRAPH_WORDS = 4, 12
_CODE = re.compile(r"[\\/_=<>{}\[\]$@]|\w[.:]\w")
_POSTSCRIPT = re.compile(r"p\.? ?s\b", re.I)
_TAKEN_FOR = {"ms": "id", "id": "ms", "no": "nb"}  # even whole mails cannot be told apart
# A paragraph in one of these is easily taken for another.
_KIN = ({"id", "ms"}, {"no", "nb", "nn", "da"}, {"es", "gl"}, {"pt", "gl"}, {"cs", "sk"}, {"hr", "bs", "sr"})


def written_in(subject: str, body: str) -> str | None:
    """The language of the mail as a whole, unless that is English."""
    return _written_in(subject[:_OPENING], body[:_OPENING])


@lru_cache(maxsize=8)  # each step of judging asks
def _written_in(subject: str, body: str) -> str | None:
    code, whole = language_of([(subject, body)]), tidy(f"{subject}\n\n{body}")
    if code == "en" and has_english_grammar(whole):
        return None
    prose = " ".join(block for block in paragraphs(whole) if not is_names(block))
    if code == "en" and not _is_foreign_with_loans(prose):
        return None
    if code is None and _is_noise(prose):
        return None
    if code is None and has_english_grammar(prose) and not _is_in_another_script(prose):
        return None
    english = [block for block in paragraphs(tidy(body)) if _is_english_block(block)]
    if english and (2 * len(" ".join(english)) > len(prose) or not says_something_foreign(whole)):
        return None  # the rest is a quotation or a signature
    if code in (None, "en") and _is_foreign_with_loans(prose):
        return guess if (guess := best_guess(prose)) in LANGUAGES else UNKNOWN
    return code or _undetected(prose, whole)


def _is_foreign_with_loans(prose: str) -> bool:
    """CLD2 is swayed by "account", "password" and "server", as in "problema di accesso al server"."""
    if has_english_grammar(prose) or not (grammar := foreign_grammar(prose[:_GLANCE])):
        return False
    own = prose if prose.isupper() else _without_names(prose)
    known = dict(zip(_words(own), _english_words(own), strict=True))
    strange = [word for word in known if not known[word]]
    return bool(strange) and len(strange + grammar) >= max(_TELLING_WORDS, _TELLING_FROM * len(known))


def _is_noise(prose: str) -> bool:
    """A log, or keys struck at random. CLD2's best guess finds some language in each."""
    words = _words(prose)
    strange = {word for word, known in zip(words, _english_words(prose), strict=True) if not known}
    return prose.isascii() and sum(map(bool, map(_NO_VOWEL.fullmatch, strange))) >= max(2, _NOISE_FROM * len(words))


def _undetected(prose: str, whole: str) -> str | None:
    """CLD2 cannot tell a few words, such as "Konto gehackt!", or Hindi in Latin letters."""
    letters = [letter for letter in whole if letter.isalpha()]
    without_links = " ".join(_words(prose))
    if any(map(_is_in_another_script, (prose, without_links))) or (len(letters) > 1 and min(letters) > "\u036f"):
        return best_guess(prose or whole) or UNKNOWN
    known = _english_words(prose)
    if known.count(False) < 2 or sum(known) > _FOREIGN_UP_TO * len(known):
        return None
    if (guess := best_guess(prose)) in LANGUAGES:
        return guess
    return UNKNOWN if known.count(False) >= _STRANGE_WORDS else None


def foreign_pieces(pieces: Sequence[str]) -> dict[str, str]:
    """Those that are not in English, each with its language. The first piece is the whole mail."""
    found = {}
    for piece in pieces:
        code = _language_of_piece(piece)
        if code is None and _is_in_another_script(piece):
            found[piece] = UNKNOWN
        elif code and code != "en" and not _could_be_a_name(piece, pieces[0]) and not _is_english(piece):
            found[piece] = code
    return found


def _language_of_piece(text: str) -> str | None:
    """A whole sentence with nothing of English's grammar may be foreign though CLD2 is unsure."""
    if (code := detect_language(text)) or not text.endswith(tuple(_ENDS)) or has_english_grammar(text):
        return code
    plain = _without_names(text)
    known = _english_words(plain)
    if len(plain.split()) < _SENTENCE_WORDS or known.count(False) < max(2, _STRANGE_FROM * len(known)):
        return None
    if _CODE.search(text):
        return None
    guess = best_guess(plain)
    return guess and (guess if guess in LANGUAGES else UNKNOWN)


def _without_names(text: str) -> str:
    first, *others = text.split()
    return " ".join([first, *(word for word in others if not word.istitle() and not _NUMBER.fullmatch(word))])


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
    signed = worded = unfinished = after_english = False
    for block in paragraphs(tidy(body)):
        signed = (signed or (worded and signs_off(block))) and not _POSTSCRIPT.match(block)
        worded |= word_count(block) >= _SENTENCE_WORDS
        if signed:
            continue
        # A company's name and address have no full stop either, but no English sentence follows them.
        if unfinished and block[-1] in _ENDS and _is_english(block):
            return True
        for text in filter(_is_foreign_prose, sentences(block)):
            if not after_english or text[-1] in _ENDS or word_count(text) >= 2 * _PARAGRAPH_WORDS:
                return True
            unfinished = True
        after_english = after_english or has_english_grammar(block) or _is_english_block(block)
    return False


def _is_foreign_prose(text: str) -> bool:
    if _language_of_piece(text) in (None, "en"):
        return False
    return word_count(_without_names(text)) >= _SENTENCE_WORDS and not _is_english(text)


def _english_words(text: str) -> list[bool]:
    return [word.isascii() and (word in _support_words() or _is_one_token(word)) for word in _words(text)]


def _is_one_token(word: str) -> bool:
    """The English encoder's vocabulary has some 20,000 whole words."""
    return len(load(EMBEDDER).tokens(word, None, 8)[0]) == _ONE_TOKEN


@cache
def _support_words() -> frozenset[str]:
    """That vocabulary is from books, and lacks "delete", "login" and "inbox"."""
    return frozenset(word for text in examples() for word in _words(text))


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:_GLANCE].lower())


def _is_english_block(block: str) -> bool:
    return (detect_language(block) == "en" and not _is_foreign_with_loans(block)) or _is_english(block)


def _is_english(text: str) -> bool:
    """CLD2 errs on single sentences. Other languages share some short words with English, but hardly all of a text."""
    known = [] if _is_in_another_script(text) else _english_words(text)
    allowed = max(1, _STRANGE_UP_TO * len(known)) if has_english_grammar(text) else 0
    return len(known) >= _SENTENCE_WORDS and known.count(False) <= allowed


def _is_in_another_script(piece: str) -> bool:
    return sum(letter.isalpha() and letter > "\u036f" for letter in piece) > max(len(piece) // 2, 12)


def _could_be_a_name(piece: str, whole: str) -> bool:
    """A name or a greeting in the writer's own language does not make an English mail foreign."""
    return len(piece.encode()) < 30 and len(piece.split()) < 5 and detect_language(whole) == "en"
