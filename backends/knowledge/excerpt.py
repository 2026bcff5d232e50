"""Picks the part of the best article that answers. The closest passage is often the one that restates the problem."""

import re
from dataclasses import dataclass
from itertools import takewhile

from backends.knowledge.passages import MAX_CHARACTERS, Passage, pieces
from backends.knowledge.ranking import Match, relevance

_READ = 3  # excerpts that the reranker reads
_REACH = 8  # passages either side of the closest, so that a long manual costs no more than an article
_STEP = re.compile(
    r"(?:\d{1,2}[.)] |(?:- )?(?:\(Optional\) )?(?:Click|Tap|Go to|Select|Choose|Open|Enter|Press|Scroll|Hover|Drag|"
    r"Log in|Sign in|Navigate|Run|Install|Restart|Type|Toggle|Enable|Disable)\b)"
)
_ANSWER_LABEL = re.compile(
    r"(?:answer|solution|resolution|resolving the problem|workarounds?|(?:local )?fix|remediation/fixes|steps|"
    r"instructions|procedure|problem conclusion):?",
    re.I,
)
_PROBLEM_LABEL = re.compile(
    r"(?:question|problem(?: ?\(abstract\))?|symptoms?|error description|environment|introduction|overview|"
    r"related .*|see also|references|disclaimer|subscribe|apar .*):?",
    re.I,
)
_SIGNPOST = re.compile(r"(?:Learn more|Read more|Click a question below|In this article|Was this .* helpful)\b")


@dataclass(frozen=True)
class _Sentence:
    text: str  # with the space or line break before it
    place: int  # of its passage
    heading: str
    opens: bool  # a passage or a section


@dataclass(frozen=True)
class _Excerpt:
    passage: Passage
    similarity: float
    bonus: float  # for looking like an answer, on the reranker's scale


def best_sections(match: Match, with_care: bool) -> list[str]:
    return [excerpt(match, with_care)]


def excerpt(match: Match, with_care: bool) -> str:
    """Without care, the reranker is spared."""
    passages = match.article.passages
    if len(passages) == 1 or sum(len(passage.text) + len(passage.heading) + 2 for passage in passages) < 500:
        return "\n".join(_shown(passage) for passage in passages)
    found = _sentences(match)
    options = list(dict.fromkeys(_from(found, start, match) for start in range(len(found)) if _may_begin(found, start)))
    options = sorted(options, key=lambda option: -20 * option.similarity - option.bonus)[:_READ]
    if not options:
        return _shown(match.passage)
    if len(options) == 1 or not with_care:
        return _shown(options[0].passage)
    title = match.article.title
    best = max(
        options,
        key=lambda option: relevance(match.question, title, option.passage) + 5 * option.similarity + option.bonus,
    )
    return _shown(best.passage)


def _shown(passage: Passage) -> str:
    """With its heading, without which "Yes." or the steps for one kind of phone would mislead."""
    heading = passage.heading.rpartition(" > ")[2]
    if not heading or _ANSWER_LABEL.fullmatch(heading) or len(heading) + len(passage.text) > MAX_CHARACTERS + 50:
        return passage.text
    return f"{heading}\n{passage.text}"


def _sentences(match: Match) -> list[_Sentence]:
    found: list[_Sentence] = []
    heading, above = "", None
    closest = int(match.similarities.argmax())
    for place, passage in enumerate(match.article.passages):
        if abs(place - closest) > _REACH:
            continue
        if passage.heading != above:
            heading = above = passage.heading
        opens = True
        for text in pieces(passage.text):
            if text[0] == "\n" and re.fullmatch(r"[A-Z][A-Z /()]{3,40}", text[1:]):  # a heading that was typed as text
                heading, opens = text[1:], True
            elif not _SIGNPOST.match(text[1:]):
                found.append(_Sentence(text, place, heading, opens))
                opens = False
    if len(found) > 1 and found[-1].text[0] == " " and found[-1].text[-1].isalpha():
        found.pop()  # the article breaks off in the middle of a sentence
    return found


def _is_step(sentence: _Sentence) -> bool:
    return bool(_STEP.match(sentence.text[1:]))


def _may_begin(found: list[_Sentence], start: int) -> bool:
    """At a heading, at the line that introduces steps, or at a passage, but never halfway through the steps."""
    here = found[start]
    if start == 0 or found[start - 1].heading != here.heading:
        return True
    if _is_step(here) or any(map(_is_step, found[max(start - 2, 0) : start])):
        return here.text.endswith(":") and here.text[1:].startswith("To ")
    return here.opens or any(map(_is_step, found[start + 1 : start + 2]))


def _from(found: list[_Sentence], start: int, match: Match) -> _Excerpt:
    heading = found[start].heading
    taken: list[_Sentence] = []
    length = 0
    for sentence in found[start : start + 80]:
        length += len(sentence.text)
        # "Step 2" goes on from "Step 1", but any other heading changes the subject.
        goes_on = sentence.heading == heading or re.search(r"(?:^|> )Step \d[^>]*$", sentence.heading)
        if taken and (length > MAX_CHARACTERS or not goes_on):
            break
        taken.append(sentence)
    if start + len(taken) < len(found) and _is_step(found[start + len(taken)]):
        # It stops amid steps, which a model would finish from imagination. An earlier task, whole, is the better part.
        last = max((place for place, sentence in enumerate(taken) if sentence.text.endswith(":")), default=0)
        if sum(map(_is_step, taken[:last])) > 1:
            taken = taken[:last]
    while len(taken) > 1 and taken[-1].text.endswith((":", "?")):  # it introduces what was left out
        taken.pop()
    before = list(takewhile(lambda sentence: sentence.heading == heading, reversed(found[max(start - 80, 0) : start])))
    if sum(len(sentence.text) for sentence in before + taken) <= MAX_CHARACTERS:
        taken, before = before[::-1] + taken, []
    text = "".join(sentence.text for sentence in taken).strip()
    label = heading.rpartition(" > ")[2]
    bonus = 0.75 * min(sum(map(_is_step, taken)), 4)
    bonus += 5 if _ANSWER_LABEL.fullmatch(label) and len(text) > 30 else -4 if _PROBLEM_LABEL.fullmatch(label) else 0
    if before and not taken[0].text.endswith((":", "?")):
        bonus -= 2 if len(text) > MAX_CHARACTERS / 2 else 4  # it begins in the middle of something, or is a mere tail
    similarity = sum(float(match.similarities[sentence.place]) for sentence in taken) / len(taken)
    return _Excerpt(Passage(heading, text), similarity, bonus)
