"""How the desk has done over a period. Every figure is a count out of a stated total."""

import hashlib
import statistics
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache

from backends.bugs.ledger import Ledger
from backends.encoders.grouping import group_questions
from backends.knowledge.query import parse_query
from basics.business_hours import BusinessHours
from basics.text import one_line
from cases.errors import Refused, SettingsError
from cases.holds import Hold, explain
from cases.model import FIRST_MAILBOX, SYSTEM, Case, Status
from cases.storage.arrivals import came_between
from cases.storage.store import CaseStore
from judgement.said import what_was_said
from worker.insight.comparison import Comparison, OpenDocs, comparisons_in, with_their_articles
from worker.insight.first_mail import OUTCOMES, Question, intent_of, outcome_of, unanswered_questions
from worker.insight.likeness import IN_WORDS

DEFAULT_DAYS = 30
_TOP = 10
_GROUPED = 500  # the newest; each takes some milliseconds
_COMPARED = 500
_WAITS = {60: "under 1 min", 900: "1 to 15 min", 3600: "15 to 60 min", 14_400: "1 to 4 h", 86_400: "4 to 24 h"}
_LONGEST_WAIT, _NO_REPLY = "over 24 h", "still waiting"
_NO_REASONS = (Hold.HELD_BEFORE, Hold.KEPT_OPEN, Hold.REOPENED)
_VERDICTS = {"approved": "approved unedited", "edited": "edited", "rejected": "rejected"}

HoursOf = Callable[[str], BusinessHours]  # by the mailbox's name
Rows = defaultdict[str, list[str]]  # label -> a case's id for each thing that is counted


@dataclass(frozen=True)
class Figure:
    label: str
    count: int
    total: int
    group: str = ""
    note: str = ""
    cases: tuple[str, ...] = ()  # an id for each that is counted, so a case with two drafts or questions comes twice

    @property
    def key(self) -> str:
        """Names it in an address, where a customer's words must not stand."""
        return hashlib.sha256(f"{self.group}\n{self.label}".encode(errors="replace")).hexdigest()[:12]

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
    zone: tzinfo | None = None  # None: this machine's

    @classmethod
    def of(cls, since: date | None, until: date | None, zone: tzinfo | None = None) -> "Period":
        until = until or datetime.now(zone).date()
        since = since or until - timedelta(days=min(DEFAULT_DAYS - 1, (until - date.min).days))
        if since > until:
            raise SettingsError(f"{since} to {until} is no period: the first day is after the last.")
        if since < date(1970, 1, 2) or until > date(9000, 1, 1):
            raise SettingsError(f"{since} to {until} is no period. Give days from 1971 on, and before the year 9000.")
        return cls(since, until, zone)

    @property
    def moments(self) -> tuple[float, float]:
        """Its start, and that of the day after it."""
        days = (self.since, self.until + timedelta(days=1))
        start, end = (datetime.combine(day, time(), self.zone).timestamp() for day in days)
        return start, end


def build_report(
    store: CaseStore,
    ledger: Ledger,
    period: Period,
    docs: OpenDocs | None = None,
    mailbox: str = "",
    *,
    hours_of: HoursOf = lambda _: BusinessHours(),
    only: str = "",
) -> list[Section]:
    """With `only`, the section of that name, which spares the others' encoders."""
    tally = _Tally(hours_of)
    for case in store.each(came_between(store, *period.moments)):
        if not case.mails[0].fixed_ticket and mailbox in ("", case.mailbox):  # a notice is no customer's mail
            tally.add(case)
    sections = tally.sections(ledger)
    if only in ("", "unanswered"):
        sections.append(tally.unanswered())
    if only in ("", "shadow") and tally.comparisons:
        sections.append(_beside_colleagues(with_their_articles(list(reversed(tally.comparisons)), store.redis, docs)))
    return [section for section in sections if only in ("", section.name)]


def _beside_colleagues(compared: list[Comparison]) -> Section:
    verdicts = Rows(list)
    for pair in reversed(compared):
        verdicts[pair.verdict].append(pair.case_id)
    figures = _shares(verdicts, dict.fromkeys([*IN_WORDS.values(), *verdicts]))
    note = f"Where a colleague answered from a mail client, as in shadow mode. The newest {_COMPARED} at most."
    return Section("shadow", "Drafts beside the real answers", figures, note, compared)


class _Tally:
    """Keeps ids rather than cases, of which a period can hold very many."""

    def __init__(self, hours_of: HoursOf) -> None:
        self.hours_of = cache(hours_of)
        self.outcomes, self.intents, self.holds = Rows(list), Rows(list), Rows(list)
        self.waits, self.mailboxes = Rows(list), Rows(list)
        self.wrote_back: list[str] = []
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.verdicts: dict[str, Rows] = defaultdict(lambda: Rows(list))
        self.reporters: dict[str, dict[str, str]] = defaultdict(dict)  # ticket -> customer -> their first case
        self.questions: deque[tuple[str, Question]] = deque(maxlen=_GROUPED)
        self.comparisons: deque[Comparison] = deque(maxlen=_COMPARED)
        self.held = self.automatic = 0

    def add(self, case: Case) -> None:
        self.outcomes[outcome_of(case)].append(case.id)
        self.mailboxes[case.mailbox].append(case.id)
        if case.status is Status.IGNORED:
            return
        self.intents[intent := intent_of(case) or "not classified"].append(case.id)
        reasons = [name for name in case.past_holds | case.holds if name not in _NO_REASONS]
        for name in reasons:
            self.holds[name].append(case.id)
        self.held += bool(reasons)
        self._add_replies(case)
        self.comparisons += comparisons_in(case)
        for verdict in (_VERDICTS[event.verdict] for event in case.events if event.verdict):
            self.verdicts[intent][verdict].append(case.id)
        for ticket in case.tickets:
            self.reporters[ticket].setdefault(case.mail.customer or case.id, case.id)
        self.questions += ((case.id, question) for question in unanswered_questions(case))

    def _add_replies(self, case: Case) -> None:
        replies = [reply for reply in case.replies if reply.state == "sent"]
        if not replies:
            if not case.finished:
                self.waits[_NO_REPLY].append(case.id)
            return
        first = min(replies, key=lambda reply: reply.at)  # a colleague's may be found long after it was sent
        seconds = self.hours_of(case.mailbox).between(case.began_at.timestamp(), first.at.timestamp())
        self.waits[next((label for limit, label in _WAITS.items() if seconds < limit), _LONGEST_WAIT)].append(case.id)
        self.seconds["automatic" if first.by == SYSTEM else "by a person"].append(seconds)
        if automatic := next((reply for reply in replies if reply.by == SYSTEM), None):
            self.automatic += 1
            if automatic.answers != case.mail.key:
                self.wrote_back.append(case.id)

    def sections(self, ledger: Ledger) -> list[Section]:
        holds = [_figure(name, self.holds[name], self.held, note=explain(name, "")) for name in _by_size(self.holds)]
        verdicts = [f for intent, n in sorted(self.verdicts.items()) for f in _shares(n, _VERDICTS.values(), intent)]
        several = self.mailboxes.keys() - {FIRST_MAILBOX}
        waits = _shares(self.waits, [*_WAITS.values(), _LONGEST_WAIT, _NO_REPLY])
        return [
            Section("outcomes", "What became of the mail", _shares(self.outcomes, OUTCOMES)),
            *([Section("mailboxes", "Volume by mailbox", _shares(self.mailboxes))] if several else []),
            Section("intents", "Volume by intent", _shares(self.intents), "Without ignored mail."),
            Section("holds", "Hold reasons", holds, "Of the cases with a hold. One case can have several."),
            Section("first_reply", "Time to first reply", waits, self._medians()),
            Section("drafts", "What reviewers did with drafts", verdicts),
            Section(
                "wrote_back",
                "After an automatic answer",
                [_figure("wrote back", self.wrote_back, self.automatic)],
                "A plain thank-you does not count.",
            ),
            Section("bugs", "Top bugs", self._top_bugs(ledger), "By reporters in this period."),
        ]

    def _medians(self) -> str:
        medians = (f"{_duration(statistics.median(all_))} {who} ({len(all_)})" for who, all_ in self.seconds.items())
        clock = "" if all(self.hours_of(name).always for name in self.mailboxes) else " Only business hours count."
        return f"Median: {', '.join(medians)}.{clock}" if self.seconds else ""

    def _top_bugs(self, ledger: Ledger) -> list[Figure]:
        cases = {ticket: list(people.values()) for ticket, people in self.reporters.items()}
        figures, total = [], sum(map(len, cases.values()))
        for ticket in _by_size(cases)[:_TOP]:
            title = ""
            with suppress(Refused):
                bug = ledger.find(ticket)
                title = f"{one_line(bug.title)[:120]} ({bug.state.replace('_', ' ')})"
            figures.append(_figure(ticket, cases[ticket], total, note=title))
        return figures

    def unanswered(self) -> Section:
        ids = [case_id for case_id, _ in self.questions]
        said = (what_was_said(*question) for _, question in self.questions)
        texts = [f"{own.subject}\n{own.text[:2000]}".strip() for own in said]
        figures = []
        for group in group_questions(texts)[:_TOP]:
            label = one_line(parse_query(texts[group[0]]).ask or texts[group[0]])[:160]
            figures.append(_figure(label, [ids[place] for place in sorted(group)], len(texts)))
        note = f"Grouped by meaning, from the newest {_GROUPED} at most."
        return Section("unanswered", "Questions that the docs could not answer", figures, note)


def _figure(label: str, cases: list[str], total: int, group: str = "", note: str = "") -> Figure:
    return Figure(label, len(cases), total, group, note, tuple(cases))


def _by_size(rows: dict[str, list[str]]) -> list[str]:
    return sorted(rows, key=lambda label: -len(rows[label]))


def _shares(rows: Rows, order: Iterable[str] = (), group: str = "") -> list[Figure]:
    total = sum(map(len, rows.values()))
    return [_figure(label, rows.get(label, []), total, group) for label in list(order) or _by_size(rows)]


def _duration(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{seconds / size:.0f} {unit}"
