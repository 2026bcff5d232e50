"""One case, and every decision on it."""

from hashlib import sha256
from typing import cast, get_args

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from backends.bugs.records import BugRecords
from basics.text import clean
from cases.decisions import is_decidable
from cases.errors import Refused, SettingsError, TriageError
from cases.model import Case, Intent, Status
from cases.storage import health
from desk.actions import Reviewer
from desk.views import customer_fields, earlier_drafts
from desk.web import marking
from desk.web.current import current_settings, desk, just_decided, reviewer
from desk.web.queue_page import Filters
from judgement.draft_check import FAULTS

pages = Blueprint("case", __name__)


@pages.get("/cases/<case_id>")
def show(case_id: str) -> str:
    return render_case(desk().store.find(case_id))


@pages.get("/cases/<case_id>/stamp")
def stamp(case_id: str) -> dict[str, str]:
    """Lets an open page notice that its case has moved on."""
    case = desk().store.find(case_id)
    return {"stamp": _stamp(case), "what": _last_event(case)}


@pages.post("/cases/<case_id>")
def act(case_id: str) -> ResponseReturnValue:
    store, action = desk().store, request.form.get("action", "redraft" if "article" in request.form else "")
    case, revision = store.find(case_id), request.form.get("revision", type=int)
    if revision is None:
        abort(400, "The form names no revision. Open the case again.")
    following = _following(case)
    try:
        _carry_out(reviewer(), case, revision, action)
    except TriageError as error:
        return render_case(store.get(case.id), problem=str(error)), 400 if isinstance(error, SettingsError) else 409
    if action == "correct":  # the case still waits
        case = store.get(case.id)
        moved_on = "The case changed meanwhile. Read it again." if case.revision != revision else ""
        return render_case(case, problem=moved_on, notice=f"The intent is now {case.intent}.")
    done = {"done": "1"} if action in ("send", "reject") else {}  # tells the browser to drop the text that it kept
    return redirect(_address(following, after=case.id, **done), 303)


def _carry_out(person: Reviewer, case: Case, revision: int, action: str) -> None:
    form, to_all = request.form, "to_all" in request.form
    # A new hold, or a colleague's mail to the customer, leaves the revision as it is.
    still_waits = case.status is Status.UNCONFIRMED or (is_decidable(case) and case.revision == revision)
    if action in ("send", "sent", "resend") and still_waits and _stamp(case) != form.get("stamp"):
        raise Refused(f"The case changed since you opened it ({_last_event(case)}). Read it again.")
    match action:
        case "send" if _typed() == _as_a_browser_sends(case.draft):
            person.approve(case, revision, to_all=to_all)
        case "send":
            person.reply(case, _typed(), revision, to_all=to_all)
        case "redraft":
            person.redraft(case, form.get("note", ""), revision, article=form.get("article", ""))
        case "file":
            person.file(case, revision)
        case "reject":
            person.reject(case, form.get("why", ""), revision)
        case "provide":
            person.provide(case, form.get("customer", ""), revision)
        case "sent" | "resend":
            person.resolve(case, was_sent=action == "sent")
        case "retry":
            person.retry(case)
        case "correct" if form.get("intent") in get_args(Intent):
            from desk.teaching import correct  # slow to load

            correct(person.store, case, person.name, cast(Intent, form["intent"]))
        case _:
            abort(400, "The form asks for something that the desk cannot do. Open the case again.")


def render_case(case: Case, problem: str = "", notice: str = "") -> str:
    # Only the reviewer's own words are kept. An untouched draft gives way to the case's new one.
    edited = "text" in request.form and _fingerprint(_typed()) != request.form.get("drafted")
    return render_template(
        "case.html",
        case=case,
        decidable=is_decidable(case),
        typed=_typed() if edited else "",
        drafted=_fingerprint(_as_a_browser_sends(case.draft)),
        stamp=_stamp(case),
        faulty_draft=marking.with_faults(case.draft, case.faults.values()),
        sources=[(source, marking.with_support(source.text, case.draft)) for source in case.sources],
        earlier_drafts=earlier_drafts(case),
        fault_meanings=FAULTS,
        tickets=BugRecords(desk().store.redis).of_tickets(case.tickets),
        customer=customer_fields(case),
        intents=get_args(Intent),
        can_send=current_settings().nearest_to(case.mailbox).mode != "shadow",
        can_look_up=bool((own := desk().settings.nearest_to(case.mailbox)).customers_file or own.customers_url),
        filters=Filters.of_request(),
        following=_address(_following(case)),
        warnings=health.warnings(desk().store.redis, desk().settings.mailbox_names),
        problem=problem,
        decided=notice or ("" if problem else just_decided()),
    )


def _following(case: Case) -> Case | None:
    """The next one down the reviewer's list that needs a person, and after the last the first."""
    store, filters = desk().store, Filters.of_request()
    listed = filters.ids(store)
    place = listed.index(case.id) if case.id in listed and filters.admits(case) else -1
    waiting = set(store.needing_person_ids() if filters.status else listed) - {case.id}
    ids = (id_ for id_ in listed[place + 1 :] + listed[: place + 1] if id_ in waiting)
    others = filter(filters.admits, store.each(ids, at_once=10))
    # One whose new draft a reviewer has asked for can wait until it is written.
    return next((other for other in others if not (other.decision and other.status is Status.DRAFTING)), None)


def _address(case: Case | None, **more: str) -> str:
    query: dict[str, object] = {**Filters.of_request().given, **more}
    return url_for("case.show", case_id=case.id, **query) if case else url_for("queue.queue", **query)  # type: ignore[arg-type]


def _typed() -> str:
    return _as_a_browser_sends(request.form.get("text", ""))


def _as_a_browser_sends(text: str) -> str:
    return clean(text).strip()


def _fingerprint(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def _stamp(case: Case) -> str:
    return f"{case.revision} {is_decidable(case)} {len(case.holds)} {len(case.replies)}"


def _last_event(case: Case) -> str:
    return next((f"{event.by}: {event.kind}" for event in reversed(case.events)), "")
