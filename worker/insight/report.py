"""How the desk has done over a period. Every figure is a count out of a stated total."""

import statistics
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from backends.bugs.ledger import Ledger
from backends.encoders.grouping import group_questions
from backends.knowledge.query import parse_query
from basics.text import one_line
from cases.errors import Refused, SettingsError
from cases.holds import Hold, explain
from cases.model import FIRST_MAILBOX, SYSTEM, Case, Status
from cases.storage.store import CaseStore
from judgement.said import what_was_said
from worker.insight.comparison import Comparison, OpenDocs, comparisons_in, with_their_articles
from worker.insight.likeness import IN_WORDS

DEFAULT_DAYS = 30
_TOP = 10
_GROUPED = 500  # the newest; each takes some milliseconds
_COMPARED = 500
_WAITS = {60: "under 1 min", 900: "1 to 15 min", 3600: "15 to 60 min", 14_400: "1 to 4 h", 86_400: "4 to 24 h"}
_LONGEST_WAIT, _NO_REPLY = "over 24 h", "still waiting"
_OUTCOMES = ("sent automatically", "held", "ignored", "answered from a mail client", "in progress")
_VERDICTS = {"approved": "approved unedited", "edited": "edited", "rejected": "rejected"}


@dataclass(frozen=True)
class Figure:
    label: str
    count: int
    total: int
    group: str = ""
    note: str = ""

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else 0.0


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    figures: list[Figure]
    note: str = ""
    comparisons: list[Comparison] = field(default_factory=list)  # newest first


@dataclass(frozen=True)
class Period:
    since: date
    until: date  # included

    @classmethod
    def of(cls, since: date | None, until: date | None) -> "Period":
        until = until or date.today()
        since = since or until - timedelta(days=min(DEFAULT_DAYS - 1, (until - date.min).days))
        if not date(1970, 1, 2) <= since <= until <= date(9000, 1, 1):
            raise SettingsError(f"{since} to {until} is no period. Give a first day from 1971 on, and a later last.")
        return cls(since, until)


def build_report(
    store: CaseStore, ledger: Ledger, period: Period, docs: OpenDocs | None = None, mailbox: str = ""
) -> list[Section]:
    start, end = (datetime.combine(day, time()).timestamp() for day in (period.since, period.until + timedelta(days=1)))
    tally = _Tally()
    for case in store.each(store.ids(Status, start, end)):
        if not case.mails[0].fixed_ticket and mailbox in ("", case.mailbox):  # a notice is no customer's mail
            tally.add(case)
    compared = with_their_articles(list(reversed(tally.comparisons)), store.redis, docs)
    return tally.sections(ledger) + ([_beside_colleagues(compared)] if compared else [])


def _beside_colleagues(compared: list[Comparison]) -> Section:
    verdicts = Counter(pair.verdict for pair in compared)
    figures = _shares(verdicts, dict.fromkeys([*IN_WORDS.values(), *verdicts]))
    note = f"Where a colleague answered from a mail client, as in shadow mode. The newest {_COMPARED} at most."
    return Section("shadow", "Drafts beside the real answers", figures, note, compared)


class _Tally:
    """Keeps counts rather than cases, of which a period can hold very many."""

    def __init__(self) -> None:
        self.outcomes, self.intents, self.holds = Counter[str](), Counter[str](), Counter[str]()
        self.waits, self.wrote_back = Counter[str](), Counter[bool]()
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.verdicts: dict[str, Counter[str]] = defaultdict(Counter)
        self.reporters: dict[str, set[str]] = defaultdict(set)
        self.questions: deque[tuple[str, str]] = deque(maxlen=_GROUPED)
        self.comparisons: deque[Comparison] = deque(maxlen=_COMPARED)
        self.held, self.mailboxes = 0, Counter[str]()

    def add(self, case: Case) -> None:
        self.outcomes[_outcome(case)] += 1
        self.mailboxes[case.mailbox] += 1
        if case.status is Status.IGNORED:
            return
        self.intents[case.intent or "not classified"] += 1
        self.holds.update(name for name in case.past_holds | case.holds if name != Hold.HELD_BEFORE)
        self.held += bool(case.holds)
        self._add_replies(case)
        self.comparisons += comparisons_in(case)
        for verdict in (_VERDICTS[event.verdict] for event in case.events if event.verdict):
            self.verdicts[case.intent or "not classified"][verdict] += 1
        for ticket in case.tickets:
            self.reporters[ticket].add(case.mail.customer or case.id)
        if Hold.NO_DOCS in case.holds:
            self.questions += _unanswered_questions(case)

    def _add_replies(self, case: Case) -> None:
        replies = [reply for reply in case.replies if reply.state == "sent"]
        if not replies:
            self.waits[_NO_REPLY] += not case.finished
            return
        seconds = max((replies[0].at - case.mails[0].came_at).total_seconds(), 0)
        self.waits[next((label for limit, label in _WAITS.items() if seconds < limit), _LONGEST_WAIT)] += 1
        self.seconds["automatic" if replies[0].by == SYSTEM else "by a person"].append(seconds)
        if automatic := next((reply for reply in replies if reply.by == SYSTEM), None):
            self.wrote_back[automatic.answers != case.mail.key] += 1

    def sections(self, ledger: Ledger) -> list[Section]:
        medians = (f"{_duration(statistics.median(all_))} {who} ({len(all_)})" for who, all_ in self.seconds.items())
        holds = [Figure(name, n, self.held, note=explain(name, "")) for name, n in self.holds.most_common()]
        verdicts = [f for intent, n in sorted(self.verdicts.items()) for f in _shares(n, _VERDICTS.values(), intent)]
        several = self.mailboxes.keys() - {FIRST_MAILBOX}
        return [
            Section("outcomes", "What became of the mail", _shares(self.outcomes, _OUTCOMES)),
            *([Section("mailboxes", "Volume by mailbox", _shares(self.mailboxes))] if several else []),
            Section("intents", "Volume by intent", _shares(self.intents), "Without ignored mail."),
            Section("holds", "Hold reasons", holds, "Of the cases with a hold. One case can have several."),
            Section(
                "first_reply",
                "Time to first reply",
                _shares(self.waits, [*_WAITS.values(), _LONGEST_WAIT, _NO_REPLY]),
                f"Median: {', '.join(medians)}." if self.seconds else "",
            ),
            Section("drafts", "What reviewers did with drafts", verdicts),
            Section(
                "wrote_back",
                "After an automatic answer",
                [Figure("wrote back", self.wrote_back[True], self.wrote_back.total())],
                "A plain thank-you does not count.",
            ),
            Section("bugs", "Top bugs", self._top_bugs(ledger), "By reporters in this period."),
            Section(
                "unanswered",
                "Questions that the docs could not answer",
                self._top_questions(),
                f"Grouped by meaning, from the newest {_GROUPED} at most.",
            ),
        ]

    def _top_bugs(self, ledger: Ledger) -> list[Figure]:
        counts = Counter({ticket: len(people) for ticket, people in self.reporters.items()})
        figures = []
        for ticket, count in counts.most_common(_TOP):
            title = ""
            with suppress(Refused):
                bug = ledger.find(ticket)
                title = f"{one_line(bug.title)[:120]} ({bug.state.replace('_', ' ')})"
            figures.append(Figure(ticket, count, counts.total(), note=title))
        return figures

    def _top_questions(self) -> list[Figure]:
        said = (what_was_said(subject, text) for subject, text in self.questions)
        texts = [f"{own.subject}\n{own.text[:2000]}".strip() for own in said]
        typical = ((texts[group[0]], len(group)) for group in group_questions(texts)[:_TOP])
        return [Figure(one_line(parse_query(text).ask or text)[:160], count, len(texts)) for text, count in typical]


def _shares(counts: Counter[str], order: Iterable[str] = (), group: str = "") -> list[Figure]:
    labels = list(order) or [label for label, _ in counts.most_common()]
    return [Figure(label, counts[label], counts.total(), group) for label in labels]


def _outcome(case: Case) -> str:
    """Of its first mail: a case that was answered automatically stays so when the customer writes back."""
    if case.replies and case.replies[0].by == SYSTEM and case.replies[0].state == "sent":
        return "sent automatically"
    if case.status is Status.IGNORED:
        return "ignored"
    if case.holds or case.needs_person or case.decision:
        return "held"
    return "answered from a mail client" if case.status is Status.HANDLED else "in progress"


def _unanswered_questions(case: Case) -> list[tuple[str, str]]:
    """The subject and text of each."""
    if case.requests:
        return [("", request.text) for request in case.requests if request.intent == "question" and not request.article]
    if case.intent != "question" or case.sources:
        return []
    return [(case.unanswered[0].subject, case.unanswered[0].text)]


def _duration(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{seconds / size:.0f} {unit}"
