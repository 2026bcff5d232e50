"""A saved answer goes before an article that would answer the same mail, and takes over the evidence for it."""

from dataclasses import replace

from backends.knowledge.ranking import Match

# All are on the scale of cosine similarity.
_SAYS_THE_SAME = 0.7  # its text, and the article's passage that is closest to the mail
_ASKED_THE_SAME = 0.85  # the mail, and one of its questions
_FITS_AS_WELL = 0.1  # how far it may trail the article before the votes, of which a new answer has none
_HEAD_START = 0.08  # that its questions give it, since any mail is more like another mail than like an article


def with_saved_preferred(matches: list[Match]) -> list[Match]:
    """Best first. The two are no rivals then, whichever leads."""
    articles, result = [match for match in matches if not match.saved], {match.place: _fair(match) for match in matches}
    for answer in (match for match in matches if match.saved):
        for article in articles:
            fits = _unvoted(answer) >= _unvoted(article) - _FITS_AS_WELL
            # The customer would rather read an article in their own language.
            fits = fits and (answer.language == answer.asked_in or article.language != article.asked_in)
            if not (_says_the_same(answer, article) or (fits and _asked_the_same(answer))):
                continue
            for one, other in ((answer.place, article.place), (article.place, answer.place)):
                result[one] = replace(result[one], allies=result[one].allies | {other})
            # An answer that reviewers keep turning down for such mail takes nothing over.
            if fits and answer.vote.total > -_FITS_AS_WELL and article.score > result[answer.place].score:
                result[answer.place] = replace(result[answer.place], score=article.score, vote=article.vote)
    return sorted(result.values(), key=lambda match: (-match.score, not match.saved))


def _fair(match: Match) -> Match:
    return replace(match, score=match.score - _HEAD_START) if match.only_on_the_subject else match


def _unvoted(match: Match) -> float:
    return match.score - match.vote_weight * match.vote.total


def _says_the_same(answer: Match, article: Match) -> bool:
    assert answer.saved
    return article.place in answer.saved.links or float((answer.saved.says @ article.vector).max()) >= _SAYS_THE_SAME


def _asked_the_same(answer: Match) -> bool:
    assert answer.saved
    return float(answer.similarities[: answer.saved.questions].max()) >= _ASKED_THE_SAME
