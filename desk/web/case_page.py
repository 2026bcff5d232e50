"""One case, and where each decision on it leads."""

from contextlib import suppress
from datetime import datetime
from typing import get_args

from flask import Blueprint, abort, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from backends.bugs.records import BugRecords
from cases.decisions import is_decidable
from cases.errors import Refused, SettingsError, TriageError
from cases.events import Happened
from cases.model import CLOSED, SENDING_BACK, Case, Event, Intent
from cases.storage.viewers import forget_viewer, note_viewer, viewers, who_is_here
from desk.actions import MAX_INTERNAL_NOTE
from desk.listing import following, other_cases, same_customer
from desk.views import confidence_of, customer_fields, earlier_drafts, snooze_end
from desk.web import case_form, marking
from desk.web.article_search import searched
from desk.web.attaching import form_files
from desk.web.current import asked_filters, current_settings, desk, login, reviewer
from desk.web.outcome import remember_reply, why_it_waits
from judgement.draft_check import FAULTS

pages = Blueprint("case", __name__)

_BESIDE_THE_REPLY = ("correct", "note", "assign", "end_snooze", "search")  # the reviewer goes on writing it
_BACK_TO_THE_CASE = ("undo", "reopen")


@pages.get("/cases/<case_id>")
def show(case_id: str) -> str:
    return render_case(desk().store.find(case_id))


@pages.get("/cases/<case_id>/stamp")
def stamp(case_id: str) -> dict[str, str]:
    """Lets an open page notice that its case has moved on."""
    case = desk().store.find(case_id)
    seen = {"stamp": case_form.stamp_of(case), "what": case_form.what_changed(case)}
    return seen | {"progress": _progress(case), "viewers": _also_here(case)}


@pages.post("/cases/<case_id>/leave")
def leave(case_id: str) -> ResponseReturnValue:
    forget_viewer(desk().store.redis, case_id, login().name)
    return "", 204


@pages.post("/cases/<case_id>")
def act(case_id: str) -> ResponseReturnValue:
    store, action = desk().store, case_form.asked_action()
    case, revision = store.find(case_id), request.form.get("revision", type=int)
    if revision is None:
        abort(400, "The form names no revision. Open the case again.")
    stays = action in (*_BESIDE_THE_REPLY, *_BACK_TO_THE_CASE) or "article" in request.form
    next_case = case if stays else _following(case)
    try:
        case_form.carry_out(reviewer(), case, revision, action)
    except TriageError as error:
        return render_case(store.get(case.id), problem=error.plain), 400 if isinstance(error, SettingsError) else 409
    if action in _BESIDE_THE_REPLY:
        return _go_on_writing(store.get(case.id), action)
    if note := request.form.get("internal", "").strip():  # such as why it is snoozed
        with suppress(Refused):
            reviewer().note(case, note[:MAX_INTERNAL_NOTE])
    if not stays:
        forget_viewer(store.redis, case.id, login().name)
    done = {"done": "1"} if action in (*case_form.SENDING, "reject") else {}  # the browser drops the text that it kept
    copies = {"to_all": "1"} if action == "undo" and case.decision and case.decision.to_all else {}
    response = make_response(redirect(_address(next_case, after=case.id, **done, **copies), 303))
    if action in (*case_form.SENDING, "resend"):
        remember_reply(response, case)
    return response


def _go_on_writing(case: Case, action: str) -> ResponseReturnValue:
    # The page comes back with a new stamp, so a change must not slip in unannounced.
    changed = "The case changed meanwhile. Read it again." if case_form.has_changed(case) else ""
    chosen = "to_all" in request.form or any(form_files().values())
    unsaved = case_form.own_words() or chosen or (action != "note" and request.form.get("internal"))
    if action not in ("correct", "search") and not changed and not unsaved:
        return redirect(_address(case) + ("#notes" if action == "note" else ""), 303)
    notice = f"The intent is now {case.intent}." if action == "correct" else ""
    found = searched(case, request.form.get("words", "")) if action == "search" else {}
    return render_case(case, changed, notice, note_saved=action == "note", **found)


def render_case(case: Case, problem: str = "", notice: str = "", **more: object) -> str:
    own, frame = desk().settings.nearest_to(case.mailbox), case_form.frame(case)
    return render_template(
        "case.html",
        case=case,
        decidable=is_decidable(case),
        closed=case.status in CLOSED,
        awaits_draft=bool(case.decision and case.decision.action in SENDING_BACK and case.decision.by == login().name),
        typed=case_form.own_words(),
        drafted=case_form.fingerprint(case_form.as_a_browser_sends(frame or case.draft)),
        frame=frame,
        stamp=case_form.stamp_of(case),
        progress=_progress(case),
        also_here=_also_here(case),
        notes_until=_Notes(case).until,
        longest_note=MAX_INTERNAL_NOTE,
        last_failure=next((e.detail for e in reversed(case.events) if e.kind == Happened.WILL_RETRY), ""),
        snooze_end=snooze_end(case),
        colleagues=desk().accounts.names(),
        faulty_draft=marking.with_faults(case.draft, case.faults.values()),
        sources=[(source, marking.with_support(source.text, case.draft)) for source in case.sources],
        earlier_drafts=earlier_drafts(case),
        confidence=confidence_of(case),
        fault_meanings=FAULTS,
        tickets=BugRecords(desk().store.redis).of_tickets(case.tickets),
        customer=customer_fields(case),
        others=other_cases(desk().store, case),
        same_customer=same_customer(case),
        intents=get_args(Intent),
        can_send=current_settings().nearest_to(case.mailbox).mode != "shadow",
        can_look_up=bool(own.customers_file or own.customers_url),
        undo_seconds=desk().settings.undo_seconds,
        zone_name=datetime.now().astimezone(desk().settings.zone).tzname(),
        filters=asked_filters(),
        following=_address(_following(case)),
        problem=problem,
        decided=notice,
        **more,
    )


class _Notes:
    """Hands each note out once, so that the template can put them between the mails."""

    def __init__(self, case: Case) -> None:
        self._left = case.notes

    def until(self, moment: datetime | None = None) -> list[Event]:
        count = next((n for n, note in enumerate(self._left) if moment and note.at >= moment), len(self._left))
        due, self._left = self._left[:count], self._left[count:]
        return due


def _following(case: Case) -> Case | None:
    filters = asked_filters()
    return following(desk().store, filters, case, desk().settings.nearest_to(filters.mailbox).zone)


def _also_here(case: Case) -> str:
    note_viewer(desk().store.redis, case.id, login().name)
    return who_is_here(viewers(desk().store.redis, case.id, but=login().name))


def _progress(case: Case) -> str:
    """What the page says of a case that is out of the reviewer's hands."""
    return "" if is_decidable(case) else f"{case.status} {why_it_waits(case)}"


def _address(case: Case | None, **more: str) -> str:
    query: dict[str, object] = {**asked_filters().given, **more}
    return url_for("case.show", case_id=case.id, **query) if case else url_for("queue.queue", **query)  # type: ignore[arg-type]
