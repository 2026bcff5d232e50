"""Finds the sentences of banners and footers. Each is judged by itself, so no other sentence can hide among them."""

from itertools import pairwise

from basics.courtesies import without_greeting
from cases.holds import Hold
from judgement.holds.words import holds_by_words
from judgement.said.standard import standard
from mail.reading.notices import blocks, known, likeness, stem_of, untagged, words_of

# The least likeness in words, and score in meaning: to be known alone, and to be known beside such a one.
_ALONE, _BESIDE = (0.6, 0.5), (0.45, 0.1)
_ALONE_WORDS = 5
_MAX_JUDGED = 40  # sentences
_MAX_WORDS = 100
_AROUND = 3  # words on each side of a strange one
_OWN_BELOW = -0.3
_SPOKEN_OF = (Hold.LEGAL, Hold.SECURITY, Hold.MONEY)  # by notices too


def without_footers(text: str) -> tuple[str, list[str]]:
    """The rest of the text, and the sentences that were taken out."""
    paragraphs = list(blocks(text))
    sentences = [(number, sentence) for number, block in enumerate(paragraphs) for sentence in block]
    worded = [at for at, (_, sentence) in enumerate(sentences) if words_of(sentence)]
    likely = {at: alike for at in worded if (alike := likeness(sentences[at][1])) >= _BESIDE[0]}
    scores = {
        at: standard(sentences[at][1], "notice") for at in sorted(likely, key=lambda at: -likely[at])[:_MAX_JUDGED]
    }
    possible = {at for at, score in scores.items() if score >= _BESIDE[1] and not _says_more(sentences[at][1])}
    found = {
        at
        for at in possible
        if likely[at] >= _ALONE[0] and scores[at] >= _ALONE[1] and len(words_of(sentences[at][1])) >= _ALONE_WORDS
    }
    noticed = {sentences[at][0] for at in found}
    found |= {at for at in possible if sentences[at][0] in noticed}
    for neighbour, at in [*pairwise(worded), *pairwise(reversed(worded))]:
        if neighbour in found and at in possible and scores[at] >= _ALONE[1] / 2:
            found.add(at)
    for before, at in pairwise(worded):  # "Our clients see this:"
        introduces = without_greeting(sentences[before][1].strip()).endswith(":") and before not in found
        if introduces and len(words_of(sentences[before][1])) > 2:
            found -= {other for other in found if sentences[other][0] == sentences[at][0]}
    found |= {at for at in worded if not words_of(untagged(sentences[at][1].strip()))}
    rest = ("\n" * sentence.endswith("\n") if at in found else sentence for at, (_, sentence) in enumerate(sentences))
    return "".join(rest), [sentences[at][1].strip() for at in sorted(found)]


def _says_more(sentence: str) -> bool:
    """Whether words of the writer's own may be worked into it."""
    words = words_of(sentence)
    if len(words) > _MAX_WORDS:
        return True
    for hold, place in holds_by_words(sentence).items():
        if hold not in _SPOKEN_OF or any(stem_of(word) not in known() for word in words_of(sentence[place:])[:1]):
            return True
    strange = [at for at, word in enumerate(words) if stem_of(word) not in known()]
    plain = [at for at in strange if not words[at].istitle()]  # the others may be names
    if any(third - first <= _AROUND for first, third in zip(plain, plain[2:], strict=False)):
        return True
    around = (" ".join(words[max(at - _AROUND, 0) : at + _AROUND + 1]) for at in strange)
    return any(standard(window, "notice") < _OWN_BELOW for window in around)
