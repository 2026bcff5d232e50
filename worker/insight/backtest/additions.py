"""The articles and saved answers that would have answered the most of what a backtest left unanswered."""

from collections import defaultdict
from dataclasses import dataclass

from backends.knowledge.query import parse_query
from basics.text import one_line
from cases.holds import Hold, Trait, having
from worker.insight.backtest.outcome import Outcome

_MOST = 10
Gap = list[tuple[str, Outcome]]  # questions that ask one thing and that the docs lack, the most typical first


@dataclass(frozen=True)
class Addition:
    count: int  # of questions
    what: str
    about: str


def best_additions(outcomes: list[Outcome], gaps: list[Gap]) -> list[Addition]:
    missed: dict[str, list[Outcome]] = defaultdict(list)
    for one in outcomes:
        if one.team_articles and _missed_its_article(one):
            missed[one.team_articles[0]].append(one)
    additions = [
        Addition(
            len(some), f"Put the customers' words into {name}", _in_short(f"{some[0].subject}\n{some[0].question}")
        )
        for name, some in missed.items()
    ]
    for gap in gaps:
        if asked := [(text, one) for text, one in gap if not one.team_articles and Hold.WROTE_BACK not in one.holds]:
            what = "Save the team's answer" if any(one.real_answer for _, one in asked) else "Write an article"
            additions.append(Addition(len(asked), what, _in_short(asked[0][0])))
    return sorted(additions, key=lambda addition: -addition.count)[:_MOST]


def _missed_its_article(one: Outcome) -> bool:
    if one.outcome == "sent":
        return one.likeness != "same_article"
    unsure = Hold.NO_DOCS in one.holds or Hold.WEAK_MATCH in one.holds
    return unsure and Hold.WROTE_BACK not in one.holds and not having(Trait.NO_FAIR_SEARCH, one.hold_reasons)


def _in_short(text: str) -> str:
    return one_line(parse_query(text).ask or text)[:120]
