"""Runs every check over a mail, within a fixed amount of work."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from backends.language import is_names
from basics.sentences import paragraphs, sentences, tidy
from cases.errors import NeedsPerson
from cases.holds import Hold, Trait
from judgement.holds import foreign, foreign_meaning
from judgement.holds.meaning import ROUTINE, examples, judge, suspects
from judgement.holds.pieces import pieces_of, word_count
from judgement.holds.words import hints_by_words, holds_by_words, is_disclaimer, is_stuck

_MAX_CHARACTERS = 100_000
_MAX_WINDOWS = 200  # about 2,000 words, and under a second
_MAX_FOREIGN_PIECES = 120  # that encoder is slower
_SHOWN_CHARACTERS = 160
_WINDOW_WORDS = 30
_CLAUSES_FROM = 16  # words; a shorter sentence does not water down any of its clauses
_MIN_CLAUSE_WORDS = 5
_CLAUSE_START = re.compile(r"(?<=[,;:]) (?=and |but |so |though |although |also |because )|; | [-–—] | (?=but |also )")
_CONJUNCTION = re.compile(r"^(?:and|but|so|though|although|also|because) ")

_HOLD_FROM = 0.39
_DOUBT_FROM = 0.29
_NAMED_FROM = 0.33  # the likeness to that hold alone
_ALARM_FROM = 0.4  # the same, for a hold that alerts somebody at once
_WHOLE_PENALTY = 0.03
# "We're closed today" means one thing before a how-to question, and another before a plea for help.
_CONTEXT_WEIGHT = 0.35
_CONTEXT_FLOOR = 0.15  # however friendly the rest is, a clear sentence must still hold the mail
_FRAGMENT_WORDS = 4
_FRAGMENT_PENALTY = 0.15  # a name or a one-word subject says little
# Among many sentences one will look odd by chance. The allowance ends, so that padding cannot bury a clear one.
_CHANCE = 0.04
_CHANCE_UP_TO = 25


@dataclass(frozen=True)
class Sign:
    hold: Hold
    words: str  # the customer's, or the code of the language
    precise: bool  # a fixed rule found it, and not the learned meaning
    faint: bool = False  # grounds for doubt, but not for naming the hold
    foreign: bool = field(default=False, kw_only=True)  # the multilingual encoder found it
    pressing: bool = field(default=False, kw_only=True)  # it makes the mail urgent, even if it is faint
    text: str = field(default="", compare=False, repr=False)  # the words, uncut


def find_sensitive(subject: str, body: str) -> dict[str, str]:
    """Each hold's name, with the sentence that triggered it, or the code of the language."""
    return {sign.hold.value: sign.words for sign in find_signs(subject, body) if not sign.faint}


def find_signs(subject: str, body: str, off: Collection[str] = ()) -> list[Sign]:
    """The strongest sign of each hold that is not switched off."""
    return strongest(every_sign(subject, body, off))


def strongest(signs: Iterable[Sign]) -> list[Sign]:
    found: dict[Hold, Sign] = {}
    for sign in sorted(signs, key=lambda sign: sign.faint):
        found.setdefault(sign.hold, sign)
    return list(found.values())


def every_sign(subject: str, body: str, off: Collection[str] = (), languages: Collection[str] = ()) -> list[Sign]:
    """`languages` are those besides English in which the team lets replies go out."""
    subject_blocks = list(paragraphs(tidy(subject[:_MAX_CHARACTERS])))
    body_text = tidy(body[:_MAX_CHARACTERS])
    body_blocks = list(dict.fromkeys(paragraphs(body_text[:_MAX_CHARACTERS])))
    blocks = subject_blocks + body_blocks
    said = list(dict.fromkeys(sentence for block in blocks for sentence in sentences(block)))
    pieces = list(dict.fromkeys(window for sentence in said for window in windows(sentence)))
    whole = " ".join(block for block in blocks if not is_names(block))

    signs = [
        Sign(hold, _excerpt(sentence, place), precise=True, text=sentence)
        for sentence in said
        for hold, place in holds_by_words(sentence).items()
    ]
    hints = [
        Sign(hold, _excerpt(sentence, place), precise=False, faint=True, text=sentence)
        for sentence in said
        for hold, place in hints_by_words(sentence).items()
    ]
    too_long = len(pieces) > _MAX_WINDOWS or max(len(subject), len(body), len(body_text)) > _MAX_CHARACTERS
    if main := foreign.written_in(subject, body):  # the English encoders would invent reasons
        codes, abroad = [main, *foreign.further_languages(blocks, main)], said
    else:
        found = foreign.foreign_pieces(list(dict.fromkeys([whole, *blocks, *said])))
        codes = list(found.values())
        worth_it = found and (
            any(foreign.is_accepted(c, languages) for c in codes) or needs_multilingual(subject, body)
        )
        parts = (each for text in (*blocks, *said) if text in found for each in sentences(text))
        abroad = list(dict.fromkeys(parts)) if worth_it else []
        english = [piece for piece in pieces[:_MAX_WINDOWS] if not (piece in found and abroad)]
        signs += _signs_by_meaning(english, _gist(subject_blocks, body_blocks), off) + hints
        signs += [
            Sign(Hold.OUTAGE, _excerpt(each), precise=False, faint=True, text=each) for each in said if is_stuck(each)
        ]
    unlisted = (code for code in dict.fromkeys(codes) if not foreign.is_accepted(code, languages))
    signs += [Sign(Hold.LANGUAGE, code, precise=True) for code in unlisted]
    if abroad:
        foreign_pieces = list(dict.fromkeys(piece for sentence in abroad for piece in pieces_of(sentence)))
        too_long |= len(foreign_pieces) > _MAX_FOREIGN_PIECES
        signs += _foreign_signs(foreign_pieces[:_MAX_FOREIGN_PIECES], abroad, off)
    if too_long:
        signs.append(Sign(Hold.COMPLEX, "It is too long to check in full.", precise=True))
    return [sign for sign in signs if sign.hold not in off]


def needs_multilingual(subject: str, body: str) -> bool:
    """Whether judging the mail takes that encoder, whatever languages the team lists."""
    opening = f"{subject}\n\n{body}"[:_MAX_CHARACTERS]
    return bool(foreign.written_in(subject, body)) or foreign.says_something_foreign(opening)


def _foreign_signs(pieces: list[str], said: list[str], off: Collection[str]) -> list[Sign]:
    gist = " ".join(sentence for sentence in said if word_count(sentence) >= _FRAGMENT_WORDS or sentence is said[0])
    try:
        found = foreign_meaning.find(pieces, gist, off)
    except NeedsPerson as error:
        return [Sign(error.hold, f"Its language was not judged. {error}", precise=True)]
    return [
        Sign(f.hold, _excerpt(f.text), precise=False, faint=not f.clear, text=f.text, foreign=True, pressing=f.pressing)
        for f in found
    ]


def windows(sentence: str) -> Iterator[str]:
    """The sentence, in overlapping parts if it is long, and the clauses of a longer one."""
    words = sentence.split()
    step = _WINDOW_WORDS * 2 // 3
    for start in range(0, max(len(words) - _WINDOW_WORDS + step, 1), step):
        yield " ".join(words[start : start + _WINDOW_WORDS])
    if len(words) >= _CLAUSES_FROM:
        for clause in _CLAUSE_START.split(sentence):
            if _MIN_CLAUSE_WORDS <= len(clause.split()) < min(len(words), _WINDOW_WORDS):
                yield _CONJUNCTION.sub("", clause)


def _gist(subject: list[str], body: list[str]) -> str:
    """The mail as one text, without its greeting and signature."""
    prose = [block for block in body if len(block.split()) > (3 if block[-1] in ".?!)" else 8)]
    return " ".join([block if block[-1] in ".?!" else f"{block}." for block in subject] + prose)


def _signs_by_meaning(pieces: list[str], gist: str, off: Collection[str]) -> list[Sign]:
    """The strongest first."""
    pieces = [
        piece
        for piece in pieces
        if any(map(str.isalpha, piece)) and examples().get(piece) != ROUTINE and not is_disclaimer(piece)
    ]
    if not pieces:
        return []
    gist, chosen = gist or " ".join(pieces), suspects(pieces)
    whole, *parts = judge([gist, *chosen], off)
    chance = _CHANCE * math.log(min(len(pieces) + 1, _CHANCE_UP_TO))
    context = _CONTEXT_WEIGHT * max(whole.score, _CONTEXT_FLOOR) - chance
    scored = [
        ((1 - _CONTEXT_WEIGHT) * (part.score - _FRAGMENT_PENALTY * _is_fragment(piece)) + context, part, piece)
        for piece, part in zip(chosen, parts, strict=True)
    ]
    scored.sort(key=lambda entry: -entry[0])
    # Some mails are alarming only as a whole: "I had 300 files. Now I have four." A sentence makes a better quote.
    scored.append((whole.score - _WHOLE_PENALTY, whole, gist))
    signs = []
    for score, like, text in scored:
        if score >= _DOUBT_FROM:
            named_from = _ALARM_FROM if Trait.ALERTS_AT_ONCE in like.hold.traits else _NAMED_FROM
            clear = like.alone >= named_from and (score >= _HOLD_FROM or like.hold in hints_by_words(text))
            signs.append(Sign(like.hold, _excerpt(text), precise=False, faint=not clear, text=text))
    return signs


def _is_fragment(piece: str) -> bool:
    return len(piece.split()) < _FRAGMENT_WORDS


def _excerpt(sentence: str, place: int = 0) -> str:
    if len(sentence) <= _SHOWN_CHARACTERS:
        return sentence
    start = max(0, min(place - _SHOWN_CHARACTERS // 3, len(sentence) - _SHOWN_CHARACTERS))
    end = start + _SHOWN_CHARACTERS
    return ("…" if start else "") + sentence[start:end].strip() + ("…" if end < len(sentence) else "")
