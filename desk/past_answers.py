"""What `triage learn` does with past answers: reads them from a file or from mail, and says what came of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from email.utils import parseaddr
from pathlib import Path
from typing import Any

from redis import Redis
from rich.progress import MofNCompleteColumn

from backends.dates import read_dates
from backends.rows import Row, read_rows
from basics.progress import progress_bar
from basics.text import clean, one_line
from cases.errors import SettingsError, TriageError
from cases.model import now
from cases.storage.examples import Example
from desk.site_copy import copy_site_once
from desk.teaching import example_in
from desk.terminal import warn
from judgement.learned.teaching import Exchange
from worker.insight.backtest.archives import Archive
from worker.insight.backtest.past_mail import PastMail
from worker.learning.past import Skip, Tally, learn_past
from worker.setup.services import open_docs
from worker.setup.settings import Settings

_LOGGED_EVERY = 500
_FOUND_BY = {
    "link": ("by_link", "rest on an article that they link"),
    "wording": ("by_wording", "rest on an article, by their wording"),
    "": ("no_article", "rest on no article that was found"),
}


@dataclass(frozen=True)
class Taught:
    rows: int
    examples: list[Example]
    exchanges: list[Exchange]


def read_taught(path: Path) -> Taught:
    """Raises at the first bad row, before anything is learned. A row may have both an intent and an answer."""
    if path.is_dir() or path.suffix.lower() in (".mbox", ".mbx", ".eml"):
        raise SettingsError(f"{path} is not JSON Lines or CSV. If it holds mail, add --mail.")
    rows = read_rows(path, "body")
    if not any("answer" in row.values for row in rows):
        if lacking := next((row for row in rows if "intent" not in row.values), None):
            raise SettingsError(f"{lacking.place} has no intent and no answer. Each row needs body, and one of those.")
        return Taught(len(rows), list(map(example_in, rows)), [])
    examples = [example_in(row) for row in rows if row.text("intent")]
    try:
        return Taught(len(rows), examples, _exchanges(rows))
    except SettingsError as error:
        if len(examples) < len(rows):
            raise
        warn(f"Only the intents are learned, and not the answers. {error}")  # such a file is good as labelled mail
        return Taught(len(rows), examples, [])


def _exchanges(rows: list[Row]) -> list[Exchange]:
    answered = [row for row in rows if not row.text("intent") or (row.text("date") and row.text("answer"))]
    dates, today = read_dates(answered, "date"), now()
    if undated := dates.count(None):
        warn(f"Rows with no date, which count as today's: {undated:,}.")
    return [
        Exchange(one_line(row.text("subject")), _text(row, "body"), _text(row, "answer"), min(at or today, today), who)
        for row, at, who in zip(answered, dates, map(_sender, answered), strict=True)
    ]


def _text(row: Row, name: str) -> str:
    return clean(row.text(name)).strip()


def _sender(row: Row) -> str:
    """The bare address, by which `forget` finds it."""
    text = one_line(row.text("sender"))[:500]
    return parseaddr(text)[1] if "<" in text and "@" in parseaddr(text)[1] else text


def learn_from_mail(redis: Redis, settings: Settings, archive: Archive, since: date | None) -> Tally:
    with PastMail(settings.ours, archive, warn, settings.zone) as past:
        with progress_bar(MofNCompleteColumn()) as bar:
            for _ in bar.track(past.scan(), description="Reading"):
                pass
        if not (questions := [one for one in past.questions(since) if not one.letters[0].automated]):
            period = f" from {since} on" if since else ""
            raise TriageError(f"No customer's mail{period} was found, so there is nothing to learn.")
        exchanges = (past.exchange(question) or Skip.UNREADABLE for question in questions)
        return learn_answers(redis, settings, exchanges, len(questions))


def learn_answers(redis: Redis, settings: Settings, exchanges: Iterable[Exchange | Skip], total: int) -> Tally:
    settings.check_paths()
    copy_site_once(settings)
    if not settings.articles_folder:
        warn("TRIAGE_DOCS is not set, so only the answers' links are kept. They count once there are articles.")
    with progress_bar(MofNCompleteColumn()) as bar:
        docs, indexing = open_docs(settings, redis), bar.add_task("Reading the articles", total=None)
        docs.refresh(lambda done, of: bar.update(indexing, completed=done, total=of))
        bar.remove_task(indexing)
        shown = _logged(exchanges, total) if bar.disable else bar.track(exchanges, total, description="Learning")
        try:
            return learn_past(redis, docs, shown, settings.retention_days, settings.mailbox_name)
        except KeyboardInterrupt:
            warn("Stopped. What was learned is kept, and the same command goes on from there.")
            raise


def _logged(exchanges: Iterable[Exchange | Skip], total: int) -> Iterator[Exchange | Skip]:
    """Progress where there is no terminal to draw a bar on."""
    for done, exchange in enumerate(exchanges):
        if done and not done % _LOGGED_EVERY:
            warn(f"Learning: {done:,} of {total:,}.")
        yield exchange


def as_json(tally: Tally) -> dict[str, Any]:
    return {
        "learned": tally.learned.total(),
        **{name: tally.learned[found_by] for found_by, (name, _) in _FOUND_BY.items()},
        "skipped": {why.name.lower(): tally.skipped[why] for why in Skip},
    }


def as_text(tally: Tally) -> str:
    lines = [f"Past answers read: {tally.read:,}. Learned: {tally.learned.total():,}."]
    lines += [f"{count:>8,} {words}" for by, (_, words) in _FOUND_BY.items() if (count := tally.learned[by])]
    if tally.skipped:
        lines.append(f"Skipped: {tally.skipped.total():,}.")
        lines += [f"{count:>8,} {why.value}" for why, count in tally.skipped.most_common()]
    return "\n".join(lines)
