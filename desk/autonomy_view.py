"""Each topic's evidence, state and needs, for the command and the page alike."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from redis import Redis

from basics.language_names import name_of
from cases.storage.answers import SavedAnswers
from cases.storage.evidence import changes_from
from cases.topics import name_and_language
from judgement.learned.bound import Bound, Goal, Trial
from judgement.learned.standing import GONE, Standing
from judgement.learned.summary import read_standing
from worker.setup.settings import Settings

_CHANGES_SHOWN = 50
_COUNTS = ("approved", "not_approved", "sent_unseen", "wrote_back", "wrong")
_MODES = {
    "review": "In review mode a person sees every reply. This is what would go out unseen in earned mode.",
    "auto": "In auto mode every reply that nothing holds goes out, earned or not.",
    "shadow": "In shadow mode nothing is sent, and nothing is earned.",
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Overview:
    lines: list[str]
    bound: Row
    topics: list[Row]
    changes: list[Row]  # newest first


def overview(redis: Redis, settings: Settings) -> Overview:
    audited = changes_from(redis, -_CHANGES_SHOWN, settings.mailbox_name)  # first, so that none is read twice
    goal = Goal(target=settings.earned_target, confidence=settings.earned_confidence)
    standing, newest = read_standing(redis, goal, settings.mailbox_name)
    bound = standing.bound
    trials = [_trial(trial, bound) for trial in bound.trials]
    needed = _needed(bound)
    titles = {answer.name: answer.title for answer in SavedAnswers(redis).listed(retired_too=True)}
    parts = standing.by_language()
    topics = [
        _topic(name, titles.get(name_and_language(name)[0], ""), part, _needed(part.bound))
        for part in parts.values()
        for name in part.topics
    ]
    verdicts = [
        (f"{name_of(code) or code}: " if len(parts) > 1 else "") + _verdict(part.bound, _needed(part.bound))
        for code, part in parts.items()
    ]
    spot_checks = f"In earned mode, {_percent(settings.spot_check_share)} of earned replies go to review anyway."
    return Overview(
        [*verdicts, _MODES.get(settings.mode, spot_checks)],
        {
            "mailbox": settings.mailbox_name,
            "mode": settings.mode,
            **bound.goal.model_dump(),
            "proven": not needed,
            "threshold": bound.threshold,
        }
        | {"approvals_needed": needed, "spot_check_share": settings.spot_check_share, "thresholds": trials},
        sorted(topics, key=lambda row: (row["state"] != "withdrawn", row["approvals_needed"], row["topic"])),
        [
            change.model_dump() | {"at": datetime.fromtimestamp(int(change.at), UTC)}
            for change in reversed((audited + newest)[-_CHANGES_SHOWN:])
        ],
    )


def after_wrong(topics: list[str], settings: Settings) -> str:
    if not topics:
        return "Noted. The reply rests on no article, so there is no topic to withdraw."
    withdrawn = f"Withdrawn until fresh approvals earn it back: {', '.join(topics)}."
    if settings.mode == "auto":
        return f"{withdrawn} But auto mode sends such replies all the same. To stop them, set TRIAGE_MODE to earned."
    return withdrawn


def _needed(bound: Bound) -> int:
    return bound.trials[0].approvals_needed(bound.goal) if bound.threshold is None else 0


def _verdict(bound: Bound, needed: int) -> str:
    goal = f"{_percent(bound.goal.target)} approved as they stand, at {_percent(bound.goal.confidence)} confidence"
    if needed:
        return f"The target ({goal}) is not proven yet. That takes {needed} more in a row, of any topics."
    return f"The target ({goal}) is proven for {_drafts(bound.threshold)}."


def _drafts(threshold: float | None) -> str:
    return f"drafts with a confidence of {threshold} or more" if threshold else "all drafts that no hold stops"


def _trial(trial: Trial, bound: Bound) -> Row:
    counts = trial.model_dump(include={"threshold", "judged", "approved", "proven"})
    return counts | {"drafts": _drafts(trial.threshold), "approvals_needed": trial.approvals_needed(bound.goal)}


def _topic(name: str, title: str, standing: Standing, needed_overall: int) -> Row:
    topic = standing.topics[name]
    needs = [f"{topic.owed} more of its own approved"] * bool(topic.owed)
    needs += [f"{needed_overall} more approved overall"] * bool(needed_overall)
    return {
        "topic": name,
        "label": f"{title} ({name})" if title else name,
        "state": "earned" if standing.is_earned(name) else "withdrawn" if topic.withdrawn_because else "learning",
        **{count: getattr(topic, count) for count in _COUNTS},
        "approvals_needed": topic.owed,
        "needs": "its article or answer, which is gone" if topic.version == GONE else ", and ".join(needs),
        "why": topic.withdrawn_because,
    }


def _percent(share: float) -> str:
    return f"{share * 100:g}%"
