"""A backtest's results, as one HTML file that needs nothing else, and as a few lines for the terminal."""

import os
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from backends.encoders.grouping import group_questions
from basics.text import clean
from cases.errors import SettingsError, TriageError
from cases.holds import Hold, Trait, explain
from cases.model import now
from desk.terminal import warn
from desk.views import share
from worker.insight.backtest.additions import Gap, best_additions
from worker.insight.backtest.outcome import Outcome
from worker.insight.likeness import IN_WORDS

_MAX_NOTES = 20
_MAX_GROUPED = 3000
_TROUBLES = [hold for hold in Hold if Trait.TROUBLE in hold.traits]
_grouped = lru_cache(1)(group_questions)  # the page and the summary both need it


def check_output(path: Path) -> None:
    """Before the slow part. A slip of the hand must not replace the export with the report."""
    try:
        if path.exists() and not (path.is_file() and _is_replaceable(path)):
            raise SettingsError(f"--output is wrong: {path} exists, and is not an HTML file. Name another file.")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise SettingsError(f"--output is wrong: cannot write {path}: {error.strerror}. Name another file.") from None


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in (".html", ".htm") or file.read(14).lower() in (b"", b"<!doctype html")


def _out_of(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({share(count, total)})"


@dataclass
class Report:
    model: str
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            if len(self.notes) <= _MAX_NOTES:
                warn(text)

    def summary(self) -> str:
        total = len(self.outcomes)
        rows = [f"  {label:<32}{len(some):>6,} {share(len(some), total):>5}" for _, label, some in self._kinds()]
        lines = [f"Judged as in auto mode: {total:,}. Nothing was sent or stored.", *rows, *self._troubles()]
        lines += ["", *self._findings()]
        if additions := best_additions(self.outcomes, self._gaps()):
            lines += ["", "Articles and saved answers that would add most, by the number of questions:"]
            lines += [f'{one.count:>6,}  {one.what}: "{one.about}"' for one in additions]
        return "\n".join(lines)

    def write(self, path: Path) -> None:
        page, path = self._page(), path.resolve()
        try:
            # Mode 600 from its first byte, also where it replaces a file that others could read.
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backtest-") as folder:
                descriptor, name = tempfile.mkstemp(dir=folder)
                with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                    file.write(page)
                Path(name).replace(path)
        except OSError as error:
            raise TriageError(f"Cannot write {path}: {error.strerror}.") from None

    def _kinds(self) -> list[tuple[str, str, list[Outcome]]]:
        labels = {
            "article": "Sent: answered from an article",
            "acknowledgement": "Sent: only acknowledged",
            "held": "Held for a person",
            "ignored": "Ignored as automated",
        }
        return [
            (kind, label, [one for one in self.outcomes if (one.reply_kind or one.outcome) == kind])
            for kind, label in labels.items()
        ]

    def _findings(self) -> list[str]:
        asked = [one for one in self.outcomes if one.outcome != "ignored"]
        answered = [one for one in asked if one.reply_kind == "article"]
        known = max((one.learned_from for one in asked), default=0)
        lines = [
            f"Each question was judged after learning from the answers that the team had given by then: "
            f"up to {known:,}."
            if known
            else "No earlier answer of the team's was found to learn from, so this rests on the articles alone.",
            f"{_out_of(len(answered), len(asked))} questions would have been answered from an article, unseen.",
        ]
        held = [one for one in asked if one.outcome == "held" and one.articles]
        for some, name in ((answered, "those replies"), (held, "the drafts from an article that were held")):
            if found := Counter(one.likeness for one in some if one.likeness):
                lines.append(
                    f"Of {name}, {found.total():,} can be compared with the team's answer: "
                    f"{_out_of(found['same_article'], found.total())} rest on the same article, "
                    f"{found['other_article']:,} on another, and for {found['theirs_on_none']:,} the team used none."
                )
        return lines

    def _troubles(self) -> list[str]:
        lines = []
        for hold in _TROUBLES:
            if hit := [one.hold_reasons[hold] for one in self.outcomes if hold in one.holds]:
                why = hit[0] if len(set(hit)) == 1 else hold.meaning
                remedy = "" if hold is Hold.UNREADABLE else " So the share sent may be too low."
                lines.append(f"{len(hit):,} of {len(self.outcomes):,} held: {why.rstrip('.')}.{remedy}")
        return lines

    def _gaps(self) -> list[Gap]:
        asked = [(text, one) for one in self.outcomes for text in one.not_in_docs]
        if len(asked) > _MAX_GROUPED:
            self.note(f"Of {len(asked):,} questions that the docs lack, the newest {_MAX_GROUPED:,} are grouped.")
        try:
            groups = _grouped(tuple(text for text, _ in asked[:_MAX_GROUPED]))
        except TriageError as error:
            self.note(f"The questions that the docs lack could not be grouped. {error}")
            groups = [[place] for place in range(len(asked))]
        return [[asked[place] for place in group] for group in groups]

    def _page(self) -> str:
        environment = Environment(
            loader=PackageLoader("desk"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        gaps, held = self._gaps(), [one for one in self.outcomes if one.outcome == "held"]
        notes = self.notes
        if len(notes) > _MAX_NOTES:  # the last ones are about the run as a whole
            half = _MAX_NOTES // 2
            notes = [*notes[:half], f"({len(notes) - 2 * half:,} more notes are left out.)", *notes[-half:]]
        page = environment.get_template("backtest.html").render(
            model=self.model,
            made=now(),
            total=len(self.outcomes),
            dates=[one.date for one in self.outcomes if one.date],
            paired=sum(bool(one.real_answer) for one in self.outcomes if one.outcome != "ignored"),
            notes=self._troubles() + notes,
            kinds=self._kinds(),
            of={kind: some for kind, _, some in self._kinds()},
            holds=Counter(name for one in held for name in one.holds).most_common(),
            alone=Counter(one.holds[0] for one in held if len(one.holds) == 1),
            ignored_because=Counter(one.reason for one in self.outcomes if one.reason).most_common(),
            gaps=gaps,
            findings=self._findings(),
            additions=best_additions(self.outcomes, gaps),
            in_words=IN_WORDS,
            share=share,
            explain=explain,
        )
        return clean(page)
