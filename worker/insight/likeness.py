"""Whether a draft of ours and the team's own answer rest on the same article."""

from collections.abc import Collection
from typing import Literal

from cases.model import Source

Likeness = Literal["same_article", "other_article", "theirs_on_none", "ours_on_none"]

IN_WORDS: dict[Likeness, str] = {
    "same_article": "both rest on the same article",
    "other_article": "they rest on different articles",
    "theirs_on_none": "the team's answer rests on no article",
    "ours_on_none": "the draft rests on no article",
}


def drafted_from(sources: list[Source], requests: int) -> list[str]:
    """One article for each request. Further sources are only what the model was shown beside it."""
    return list(dict.fromkeys(source.article for source in sources[: max(requests, 1)]))


def likeness(ours: Collection[str], theirs: Collection[str]) -> Likeness:
    if not ours:
        return "ours_on_none"
    if not theirs:
        return "theirs_on_none"
    return "other_article" if set(ours).isdisjoint(theirs) else "same_article"
