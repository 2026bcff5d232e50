"""Finds the sentences of banners and footers. Each is judged by itself, so no other sentence can hide among them."""

import re
from collections import Counter
from itertools import pairwise

from basics.courtesies import without_greeting
from cases.holds import Hold
from judgement.holds.words import holds_by_words
from judgement.said.standard import standard
from mail.reading.notices import blocks, known, likeness, stem_of, untagged, words_of

# A sentence's likeness in words and its score, added up: to be known alone, next to such a one, or in its paragraph.
_ALONE_FROM, _NEXT_FROM, _AMONG_FROM = 1.05, 0.75, 0.55
_AMID_FROM = 1.4
_ALIKE_FROM, _SCORE_FROM = 0.35, -0.1  # each by itself
_SHORT_WORDS, _SHORT_COSTS = 5, 0.3
_MAX_JUDGED = 60  # sentences
_MAX_WORDS, _PHRASE_WORDS = 100, 5
_AROUND = 3  # words on each side of a strange one
_OWN_BELOW = -0.35
_SPOKEN_OF = {Hold.LEGAL, Hold.SECURITY, Hold.MONEY}  # by notices too
_MARK = re.compile(r"(?:[A-Za-z]{1,20}Banner(?:Start|End))?")  # Proofpoint's, or nothing
_LINK = re.compile(r"(?:https?://|www\.)[\w.-]+/?")


def without_footers(text: str) -> tuple[str, list[str]]:
    """The rest of the text, and the sentences that were taken out."""
    numbered = [(number, sentence) for number, block in enumerate(blocks(text)) for sentence in block]
    paragraph, sentences = [number for number, _ in numbered], [sentence for _, sentence in numbered]
    worded = [at for at, sentence in enumerate(sentences) if any(map(str.isalnum, sentence))]
    scores = _scores({at: sentences[at] for at in worded})
    short = {at for at in scores if len(words_of(sentences[at])) < _SHORT_WORDS and worded[0] != at}
    short -= {at for at in short if sentences[at].startswith(("[", "*"))}
    found = {at for at, score in scores.items() if score - _SHORT_COSTS * (at in short) >= _ALONE_FROM}
    # Amid a person's prose, plain words about mail can score as high, so there it takes more.
    unlike = Counter(paragraph[at] for at in worded if at not in scores)
    unlike.subtract(paragraph[at] for at in scores)
    prose = [at for at in worded if at not in scores and len(words_of(sentences[at])) >= _SHORT_WORDS]
    amid = {at for at in found if unlike[paragraph[at]] > 0 or (prose and prose[0] < at < prose[-1])}
    found -= {at for at in amid if scores[at] < _AMID_FROM}
    for neighbour, at in [*pairwise(worded), *pairwise(reversed(worded))]:
        if neighbour in found and scores.get(at, 0) >= _NEXT_FROM:
            found.add(at)
    noticed = {paragraph[at] for at in found}
    found |= {at for at in worded if paragraph[at] in noticed and (at in scores or _is_filler(sentences[at]))}
    shown = {paragraph[at] for above, at in pairwise(worded) if above not in found and _introduces(sentences[above])}
    found = {at for at in found if paragraph[at] not in shown}
    found |= {at for at in worded if _MARK.fullmatch(untagged(sentences[at].strip()))}
    rest = ("\n" * sentence.endswith("\n") if at in found else sentence for at, sentence in enumerate(sentences))
    return "".join(rest), [sentences[at].strip() for at in sorted(found)]


def _scores(sentences: dict[int, str]) -> dict[int, float]:
    """Only of those that may be a notice's."""
    alike = {at: share for at, sentence in sentences.items() if (share := likeness(sentence)) >= _ALIKE_FROM}
    scores = {}
    for at in sorted(alike, key=alike.__getitem__, reverse=True)[:_MAX_JUDGED]:
        score = standard(sentences[at], "notice")
        if score >= _SCORE_FROM and alike[at] + score >= _AMONG_FROM and not _says_more(sentences[at]):
            scores[at] = alike[at] + score
    return scores


def _is_filler(sentence: str) -> bool:
    """A company's number or its site."""
    return not any(map(str.isalpha, sentence)) or bool(_LINK.fullmatch(sentence.strip()))


def _introduces(sentence: str) -> bool:
    """After "Our clients see this:", a banner is what the mail is about."""
    rest = without_greeting(sentence.strip())
    return rest.endswith(":") and len(words_of(rest)) > 2


def _says_more(sentence: str) -> bool:
    """Whether words of the writer's own may be worked into it."""
    words = words_of(sentence)
    if len(words) > _MAX_WORDS or any(_is_sensitive(words[at : at + _PHRASE_WORDS]) for at in range(len(words))):
        return True
    if words[0].islower() and tuple(map(stem_of, words[:2])) not in known():  # words with no full stop came first
        return True
    strange = [at for at, word in enumerate(words) if stem_of(word) not in known()]
    plain = [at for at in strange if not words[at].istitle()]  # the others may be names
    if any(third - first <= _AROUND for first, third in zip(plain, plain[2:], strict=False)):
        return True
    around = (" ".join(words[max(at - _AROUND, 0) : at + _AROUND + 1]) for at in strange)
    return any(standard(window, "notice") < _OWN_BELOW for window in around)


def _is_sensitive(words: list[str]) -> bool:
    """Whether a hold's phrase starts here that notices do not use: they say "legal advice", but not "legal action"."""
    holds = {hold for hold, place in holds_by_words(" ".join(words)).items() if place == 0}
    if not holds:
        return False
    phrase = stem_of(words[0]) if holds_by_words(words[0]) else tuple(map(stem_of, words[:2]))
    return not holds <= _SPOKEN_OF or phrase not in known()
