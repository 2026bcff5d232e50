"""How likely it is that the best article answers the question, and what is worth doing at each level.

A question that the docs do not cover is often close to several articles, but seldom to one alone. So the best article
competes with its rivals, and with the chance that none answers. `bench/real_mail.py` measures the thresholds.
"""

import math
from typing import NamedTuple

from backends.knowledge.actions import covers_action, covers_action_abroad
from backends.knowledge.ranking import Match

NEAR = 0.3  # other words might find it
LIKELY = 0.56  # worth a draft
SURE = 0.72  # may be sent unseen
MAY_ANSWER = 0.55  # a score, not a confidence: some article is on the subject, though we cannot tell which


class _Scale(NamedTuple):
    sharpness: float
    no_article: float  # the score at which an article with no rivals is as likely to answer as not
    # Votes spread the scores out and lift them, so with a full vote these two apply instead.
    sharpness_with_votes: float
    no_article_with_votes: float


_ENGLISH, _MULTILINGUAL = _Scale(16, 0.65, 4.6, 1.0), _Scale(14, 0.48, 1.5, 0.6)
_SAME_TEXT = 0.97
_OTHER_ACTION = 0.3
_VOUCHED = 0.2  # a vote, without its strongest customer


def is_vouched(match: Match) -> bool:
    """Whether the team has given this answer to several customers who wrote much the same."""
    return match.vote.total - match.vote.of_one >= _VOUCHED


def confidence(matches: list[Match]) -> float:
    if not matches:
        return 0.0
    best, *others = matches
    others = [other for other in others if other.place not in best.allies]
    # A copy of the article, say in another format, is no rival.
    rivals = [other for other in others if float(other.vector @ best.vector) < _SAME_TEXT]
    voted = max(0, *(match.vote.total for match in matches))
    scale = _ENGLISH if best.in_english else _MULTILINGUAL
    share = _share(scale, best.score, [rival.score for rival in rivals], voted)
    # One customer's lessons, which may be mistaken or hostile, can bring a draft about, but not an unseen reply.
    # Nor can a lesson against a rival: that one article was wrong does not make the next one right.
    unharmed = [one.score - one.vote_weight * (0 if is_vouched(best) else min(one.vote.total, 0)) for one in rivals]
    without_one = _share(
        scale, best.score - best.vote_weight * best.vote.of_one, unharmed, max(voted - best.vote.of_one, 0)
    )
    # Across languages only the team's answers make us sure. And no hold stops English mail from getting German text.
    too_foreign = best.language != best.asked_in and (best.asked_in == "en" or not is_vouched(best))
    if without_one < SURE or too_foreign:
        share = min(share, SURE - 0.01)
    if best.only_on_the_subject and not is_vouched(best):
        # Then it goes out unseen only where an article that says the same would have.
        articles = [match for match in matches if not match.saved]
        backing = confidence(articles) if articles and articles[0].place in best.allies else 0
        share = min(share, max(backing, SURE - 0.01))
    text = " ".join([best.article.title, *(f"{passage.heading} {passage.text}" for passage in best.article.passages)])
    if not best.in_english:  # that check is coarser, so a person still gets the draft
        return share if covers_action_abroad(best.question, text, best.language) else min(share, SURE - 0.01)
    return share if covers_action(best.question, text) else share * _OTHER_ACTION


def _share(scale: _Scale, score: float, rivals: list[float], voted: float) -> float:
    sharpness = scale.sharpness / (1 + voted * (scale.sharpness / scale.sharpness_with_votes - 1))
    no_article = scale.no_article + voted * (scale.no_article_with_votes - scale.no_article)
    return 1 / (1 + sum(math.exp(sharpness * (other - score)) for other in [*rivals, no_article]))
