"""What a reviewer can do, whichever way they reach the desk."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from basics.text import clean, one_line
from cases import teamwork
from cases.decisions import decide, reopen, require_open, resolve, retry, undo
from cases.errors import NeedsPerson, Refused, SettingsError
from cases.evidence import grounds_to_withdraw
from cases.facets import UNASSIGNED
from cases.holds import Hold
from cases.mistakes import call_wrong, sent_draft
from cases.model import UNTIL_THEY_WRITE, Action, Case, Decision, Upload
from cases.records import Change
from cases.storage.reviewers import Reviewers
from cases.storage.shown import Shown
from cases.storage.store import CaseStore
from cases.storage.uploads import drop_uploads, missing_uploads, put_upload
from desk.article_names import require_article
from desk.attaching import File, described, require_within_limit, still_attached
from desk.frames import require_more_than_frame
from worker.queues import Waker
from worker.setup.settings import Settings

_MAX_NOTE_CHARACTERS = 1000
_MAX_ID_CHARACTERS = 200
MAX_INTERNAL_NOTE = 5000
_LONGEST_SNOOZE_DAYS = 366


@dataclass(frozen=True)
class Sending:
    """How a reply goes out."""

    keep_open: bool = False
    again: bool = False  # on a closed case
    undoable: bool = False  # it waits for `undo_seconds`
    files: tuple[File, ...] = ()
    detach: tuple[str, ...] = ()  # by name, from the files of an earlier reply that did not go out


_AT_ONCE = Sending()


class Reviewer:
    def __init__(self, store: CaseStore, settings: Settings, name: str = "") -> None:
        self.store = store
        self.name = one_line(name or settings.reviewer_name)
        self.shown = Shown(store.redis, self.name)
        self.settings = settings
        self._waker = Waker(settings.redis_url.get_secret_value())

    def approve(
        self, seen: Case, revision: int | None = None, *, to_all: bool = False, how: Sending = _AT_ONCE
    ) -> Case:
        return self._send(seen, revision, "approve", seen.draft, to_all, how)

    def reply(
        self, seen: Case, text: str, revision: int | None = None, *, to_all: bool = False, how: Sending = _AT_ONCE
    ) -> Case:
        return self._send(seen, revision, "reply", clean(text).strip(), to_all, how)

    def undo(self, seen: Case, decision_id: str = "") -> Case:
        return undo(self.store, seen.id, self.name, decision_id)

    def reopen(self, seen: Case) -> Case:
        return reopen(self.store, seen.id, self.name)

    def assign(self, seen: Case, to: str, require: Change = lambda _: None) -> Case:
        """To nobody, if `to` is empty. `require` may refuse the case as it is at that moment."""
        if len(to := one_line(to)) > _MAX_ID_CHARACTERS:
            raise SettingsError(f"Give the reviewer's name, in at most {_MAX_ID_CHARACTERS} characters.")
        stranger = "" if to.casefold() in (UNASSIGNED, "nobody") else to  # the words that lists and the page use
        known = (self.name, *Reviewers(self.store.redis).names())
        name = next((name for name in reversed(known) if name.casefold() == to.casefold()), stranger)

        def change(case: Case) -> None:
            require(case)
            teamwork.assign(case, name, self.name)

        return self.store.update(seen.id, change)

    def note(self, seen: Case, text: str) -> Case:
        if not 0 < len(text := clean(text).strip()) <= MAX_INTERNAL_NOTE:
            raise SettingsError(f"Write the note, in at most {MAX_INTERNAL_NOTE:,} characters.")
        return self.store.update(seen.id, lambda case: teamwork.add_note(case, text, self.name))

    def snooze(self, seen: Case, until: datetime | None = None, revision: int | None = None) -> Case:
        """Without `until`, it lasts until the customer writes. That also ends any other."""
        end = until.timestamp() if until else UNTIL_THEY_WRITE
        if until and not 0 < end - time.time() <= _LONGEST_SNOOZE_DAYS * 86_400:
            raise SettingsError(f"A snooze must end in the future, and within {_LONGEST_SNOOZE_DAYS} days.")
        read = seen.revision if revision is None else revision
        return self.store.update(seen.id, lambda case: teamwork.snooze(case, end, self.name, read))

    def end_snooze(self, seen: Case) -> Case:
        return self.store.update(seen.id, lambda case: teamwork.end_snooze(case, self.name))

    def redraft(self, seen: Case, note: str, revision: int | None = None, *, article: str = "") -> Case:
        if article := one_line(article):
            require_article(article, seen, self.settings, self.store.redis)
        if not (0 if article else 1) <= len(note := one_line(note)) <= _MAX_NOTE_CHARACTERS:
            raise SettingsError(f"The note must say what to change, in at most {_MAX_NOTE_CHARACTERS} characters.")
        return self._decide(seen, revision, "redraft", note, article=article)

    def provide(self, seen: Case, customer_id: str, revision: int | None = None) -> Case:
        if not 0 < len(customer_id := one_line(customer_id)) <= _MAX_ID_CHARACTERS:
            raise SettingsError(f"Give the customer's id, in at most {_MAX_ID_CHARACTERS} characters.")
        from worker.setup.customers import open_customers  # slow to load

        customers = open_customers(self._settings_of(seen))
        if not customers and Hold.UNKNOWN_CUSTOMER not in seen.holds:
            problem = "No customer lookup is set."
            raise Refused(f"{problem} Set TRIAGE_CUSTOMERS_FILE or TRIAGE_CUSTOMERS_URL.").on_a_page(problem)
        # A reviewer's machine may not reach the records. The worker looks again, and parks the case if it must.
        with suppress(NeedsPerson):
            if customers and not customers.by_id(customer_id):
                raise Refused(f"No customer has the id {customer_id}. Check it, or answer or reject the case.")
        return self._decide(seen, revision, "provide", customer_id)

    def file(self, seen: Case, revision: int | None = None) -> Case:
        self._refuse_in_shadow(seen, "In shadow mode nothing is filed. Set TRIAGE_MODE to review or auto to file bugs.")
        return self._decide(seen, revision, "file", "")

    def reject(self, seen: Case, note: str = "", revision: int | None = None) -> Case:
        return self._decide(seen, revision, "reject", one_line(note))

    def resolve(self, seen: Case, *, was_sent: bool) -> Case:
        if not was_sent:
            self.require_sending(seen)
        return self._woken(resolve(self.store, seen.id, self.name, was_sent=was_sent))

    def retry(self, seen: Case) -> Case:
        return self._woken(retry(self.store, seen.id, self.name))

    def wrong(self, seen: Case, note: str = "") -> list[str]:
        """Returns the topics that this withdraws."""
        if len(note := one_line(note)) > _MAX_NOTE_CHARACTERS:
            raise SettingsError(f"The note must say what was wrong in at most {_MAX_NOTE_CHARACTERS} characters.")
        case = self.store.update(seen.id, lambda case: call_wrong(case, self.name, note))
        return list(grounds_to_withdraw(case, case.drafts[sent_draft(case) or 0]).topics)

    def zone_of(self, case: Case) -> tzinfo | None:
        return self._settings_of(case).zone

    def require_sending(self, case: Case | None = None) -> None:
        self._refuse_in_shadow(
            case, "In shadow mode nothing is sent. Set TRIAGE_MODE to review or auto to send replies."
        )

    def _refuse_in_shadow(self, case: Case | None, refusal: str) -> None:
        settings = self._settings_of(case) if case else self.settings
        if settings.mode == "shadow" if case else settings.all_in_shadow:
            raise Refused(settings.in_its_terms(refusal)).on_a_page(refusal.partition(" Set ")[0])

    def _settings_of(self, case: Case) -> Settings:
        return self.settings.nearest_to(case.mailbox)

    def _send(self, seen: Case, revision: int | None, action: Action, text: str, to_all: bool, how: Sending) -> Case:
        self.require_sending(seen)
        require_more_than_frame(text, seen, self.settings)
        wait = self.settings.undo_seconds if how.undoable else 0
        terms = {"to_all": to_all, "keep_open": how.keep_open, "again": how.again}
        new = list(map(described, how.files))
        files = [*self._still_attached(seen, revision, new, how), *new]
        require_within_limit(files)
        for upload, file in zip(new, how.files, strict=True):
            put_upload(self.store.redis, upload, file.data)
        try:
            not_before = wait and time.time() + wait
            return self._decide(seen, revision, action, text, not_before=not_before, files=files, **terms)
        except Refused:
            drop_uploads(self.store.redis, new)
            raise

    def _still_attached(self, seen: Case, revision: int | None, new: list[Upload], how: Sending) -> list[Upload]:
        if seen.files or how.detach:  # a case that has moved on is the better reason to give
            require_open(seen, seen.revision if revision is None else revision, again=how.again)
        kept = still_attached([] if how.again else seen.files, new, how.detach)
        if gone := ", ".join(missing_uploads(self.store.redis, kept)):
            problem = f"{gone} went with this reply, and is no longer stored. Nothing was sent. Attach it again, or"
            raise Refused(f"{problem} leave it out with --detach.").on_a_page(f"{problem} leave it out.")
        return kept

    def _decide(self, seen: Case, revision: int | None, action: Action, text: str, **terms: Any) -> Case:
        if revision is not None and revision > seen.revision:
            raise Refused(f"Case {seen.id} is at revision {seen.revision}, not {revision}.")
        revision = seen.revision if revision is None else revision
        decision = Decision(action=action, by=self.name, revision=revision, text=text, **terms)
        return self._woken(decide(self.store, seen.id, decision))

    def _woken(self, case: Case) -> Case:
        self.shown.forget(case, mails_too=True)
        self._waker.case_under_way(case.id)
        return case
