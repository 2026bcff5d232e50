"""Picks the section of the best article that answers. The closest one is often the one that restates the problem."""

import re

from backends.encoders import inference as encoders
from backends.knowledge.blocks import ROW
from backends.knowledge.passages import Passage
from backends.knowledge.ranking import Match
from backends.knowledge.sections import Section, sections_of
from backends.knowledge.words import terms_of

_REACH = 40  # passages either side of the closest, so that a long manual costs no more than an article
_CONSIDERED = 8
_READ = 3  # by the reranker
_RERANKER_TOKENS = 192
# On the scale of cosine similarity.
_RERANKER_WEIGHT = 0.02
_STEP_BONUS = 0.03
_ROW_BONUS = 0.1
_IN_THE_RUNNING = 0.15
_UNDECIDED = 0.03
# Headings are compared with these by meaning, so that no help centre's own wording is needed.
_ANSWERS = ("solution", "answer", "how to fix it", "resolving it", "workaround", "remediation", "steps to follow")
_ASIDES = ("problem", "question", "symptoms", "error description", "introduction", "environment", "related links")
_KIND_FROM = 0.5  # a heading that is less like any of them names its subject, not its kind
_STUB = 30  # characters
_LINK = re.compile(r"https?://\S+")


def best_sections(match: Match, with_care: bool) -> list[Section]:
    """The best whole section, then any that the encoders cannot tell from it. Without care, the reranker is spared."""
    if match.saved:
        return [Section("", match.saved.text, range(0), 0, opens=False)]
    start = max(int(match.similarities.argmax()) - _REACH, 0)
    passages = match.article.passages
    sections = sections_of(passages[start : start + 2 * _REACH])
    if len(sections) > 2:  # those at the edges of the reach may lack their start or end
        sections = sections[bool(start) : len(sections) - (start + 2 * _REACH < len(passages))]
    if len(sections) == 1:
        return sections
    scores = {section: float(match.similarities[start:][section.places].max()) for section in sections}
    for section in _with_the_row(match.question, sections):
        scores[section] += _ROW_BONUS
    scores = {section: scores[section] + _promise(section) for section in _best(scores, _CONSIDERED)}
    if with_care and len(rivals := _best(scores, _READ, _IN_THE_RUNNING)) > 1:
        scores = {section: scores[section] + _relevance(match, section) for section in rivals}
    return _best(scores, _READ, _UNDECIDED)


def _with_the_row(question: str, sections: list[Section]) -> list[Section]:
    """The parts of a long table mean much the same, so the one is preferred whose row the question names."""
    asked = set(terms_of(question).tolist())

    def is_named(row: str) -> bool:
        terms = set(terms_of(row.partition(" | ")[0].rpartition(": ")[2]).tolist())
        return bool(terms) and terms <= asked

    tables = [section for section in sections if ROW.search(section.text)]
    named = [table for table in tables if any(is_named(row) for row in table.text.splitlines() if ROW.search(row))]
    return named if len(tables) > 1 else []


def _best(scores: dict[Section, float], count: int, within: float = 2) -> list[Section]:
    best = sorted(scores, key=lambda section: -scores[section])[:count]
    return [section for section in best if scores[section] >= scores[best[0]] - within]


def _promise(section: Section) -> float:
    """How much it looks like an answer, whatever the question."""
    promise = _STEP_BONUS * min(section.steps, 4)
    if len(section.text) < len(section.heading) + _STUB:
        return -0.3
    if section.opens and not section.steps:
        promise -= 0.1  # an introduction names the subject best, and says least
    if section.heading:
        heading = encoders.embed([section.heading.lower()])[0]
        answer, aside = (float((encoders.embed(kind) @ heading).max()) for kind in (_ANSWERS, _ASIDES))
        if max(answer, aside) >= _KIND_FROM:
            return promise + (0.3 if answer > aside else -0.3)
    mostly_links = len(_LINK.sub("", section.text)) < len(section.text) / 2
    return promise - 0.15 * mostly_links


def _relevance(match: Match, section: Section) -> float:
    pair = (match.question, Passage("", section.text).searched(match.article.title))
    return _RERANKER_WEIGHT * float(encoders.score_pairs([pair], encoders.RERANKER, _RERANKER_TOKENS)[0, 0])
