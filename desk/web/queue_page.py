"""The queue: its filters, its search, its pages, and one decision on many of its cases."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from cases.errors import SettingsError
from desk.listing import CHOICES, UNASSIGNED, Page, find_cases, way_back_to
from desk.many import Chosen, assign_many, reject_many
from desk.views import snooze_end
from desk.web.current import asked_filters, desk, login, mailboxes, reviewer

pages = Blueprint("queue", __name__)

SHOWN = 25


@pages.get("/")
def queue() -> ResponseReturnValue:
    return _whole_page()


@pages.get("/queue")
def rows() -> ResponseReturnValue:
    """The part of the page that updates by itself."""
    listed, problem = _listed()
    return render_template("rows.html", **listed), 400 if problem else 200


@pages.post("/")
def decide_many() -> ResponseReturnValue:
    action = request.form.get("action")
    try:
        chosen = list(map(Chosen.read, request.form.getlist("case")))
        if action == "reject":
            results = reject_many(reviewer(), chosen, request.form.get("note", ""))
        elif action in ("assign", "take"):
            results = assign_many(reviewer(), chosen, login().name if action == "take" else request.form.get("to", ""))
        else:
            raise SettingsError("Choose whether to assign or to reject them.")
    except SettingsError as error:
        return _whole_page(error.plain)
    return _whole_page(status=409 if results.lost else 200, results=results, rejected=action == "reject")


def _whole_page(refusal: str = "", status: int = 200, **more: object) -> ResponseReturnValue:
    (listed, problem), colleagues = _listed(), desk().accounts.names()
    choices = {**CHOICES, "assignee": [UNASSIGNED, *colleagues], "mailbox": listed["several"]}
    views = {
        "Waiting": {},
        "Mine": {"assignee": login().name},
        "Unassigned": {"assignee": UNASSIGNED},
        **{view.capitalize(): {"status": view} for view in ("snoozed", "stuck", "all")},
    }
    shown = {"choices": choices, "views": views, "colleagues": colleagues, "problem": refusal or problem}
    return render_template("queue.html", **listed, **shown, **more), 400 if refusal or problem else status


def _listed() -> tuple[dict[str, object], str]:
    """`start` names the page. `at` names the case that the reviewer comes back from, and without `start` its page."""
    store, filters, problem = desk().store, asked_filters(), ""
    start, here, zone = request.args.get("start", ""), "", desk().settings.nearest_to(filters.mailbox).zone
    try:
        if case := store.peek(request.args["at"]) if "at" in request.args else None:
            its_page, here = way_back_to(store, filters, case, SHOWN, zone)
            start = request.args.get("start", its_page)
        page = find_cases(store, filters, after=start, limit=SHOWN, zone=zone)
        if start and not page.cases:  # the last page has been cleared
            page = find_cases(store, filters, after=(start := page.previous), limit=SHOWN, zone=zone)
    except SettingsError as error:
        page, start, problem = Page([], 0), "", error.plain
    place = {"page": page, "start": start, "here": here}
    return {**place, "filters": filters, "several": mailboxes(), "snooze_end": snooze_end}, problem
