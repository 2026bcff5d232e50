"""Saved answers and proposals. One form adds, edits, approves, and saves a case's reply."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from flask import Blueprint, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from basics.text import clean
from cases.errors import Refused, SettingsError, TriageError
from cases.events import Happened
from cases.model import FIRST_MAILBOX
from cases.storage.answers import SavedAnswer
from desk.web.current import desk, login
from worker.setup.settings import Settings

if TYPE_CHECKING:
    from desk.answers import AnswerDesk, Changes, Wording
    from judgement.proposals.proposing import Proposal

pages = Blueprint("answers", __name__)


@pages.app_template_global()
def just_replied() -> str:
    """The case that the reviewer has come from, if they wrote its reply."""
    case = desk().store.peek(request.args["after"]) if "after" in request.args else None
    mine = [event.kind for event in case.events if event.by == login().name] if case else []
    return case.id if case and mine[-1:] == [Happened.REPLY] else ""


@pages.get("/answers")
def listing() -> str:
    answers, done = _desk().answers, ""
    with suppress(Refused):
        changed = answers.get(request.args.get("changed", ""))
        done = f'"{changed.title}" is {"retired" if changed.retired else "saved, and in use"}.'
    return render_template(
        "answers.html",
        answers=answers.listed(retired_too=True),
        proposals=_desk().proposals(),
        decided=done,
        mailbox=_mailbox().mailbox_name,
    )


@pages.route("/answers/new", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    return _form("New saved answer", lambda: None, _desk().add)


@pages.route("/answers/<id_>", methods=["GET", "POST"])
def edit(id_: str) -> ResponseReturnValue:
    revision = request.form.get("revision", 0, type=int)
    return _form(
        "Edit a saved answer",
        lambda: _desk().answers.get(id_),
        lambda changes, by: _desk().edit(id_, changes, by, revision),
    )


@pages.post("/answers/<id_>/retire")
def retire(id_: str) -> ResponseReturnValue:
    return _done(_desk().set_retired(id_, "undo" not in request.form, login().name))


@pages.route("/answers/proposals/<id_>", methods=["GET", "POST"])
def approve(id_: str) -> ResponseReturnValue:
    return _form(
        "Approve a proposal", lambda: _desk().proposal(id_), lambda changes, by: _desk().approve(id_, changes, by)
    )


@pages.post("/answers/proposals/<id_>/dismiss")
def dismiss(id_: str) -> ResponseReturnValue:
    _desk().dismiss(id_)
    return redirect(url_for(".listing"), 303)


@pages.route("/cases/<case_id>/answer", methods=["GET", "POST"])
def save_reply(case_id: str) -> ResponseReturnValue:
    case = desk().store.find(case_id)
    return _form(
        "Save the reply as an answer",
        lambda: _desk().from_case(case),
        lambda changes, by: _desk().save_reply(case, changes, by),
    )


def _form(
    heading: str,
    offered: Callable[[], "Wording | SavedAnswer | Proposal | None"],
    save: Callable[["Changes", str], SavedAnswer],
) -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("answer_form.html", heading=heading, answer=offered())
    form = request.form
    questions = clean(form.get("questions", "")).split("\n")
    typed = {"title": form.get("title", ""), "text": form.get("text", ""), "questions": questions}
    try:
        return _done(save(typed, login().name))
    except TriageError as error:
        kept = typed | {"revision": form.get("revision", "")}
        page = render_template("answer_form.html", heading=heading, answer=kept, problem=error.plain)
        return page, 400 if isinstance(error, SettingsError) else 409


def _done(answer: SavedAnswer) -> ResponseReturnValue:
    return redirect(url_for(".listing", changed=answer.id), 303)


@pages.url_defaults
def _keep_mailbox(_: str, values: dict[str, str]) -> None:
    if request.blueprint == pages.name and (mailbox := _mailbox().mailbox_name) != FIRST_MAILBOX:
        values.setdefault("mailbox", mailbox)


def _mailbox() -> Settings:
    case_id, settings = (request.view_args or {}).get("case_id"), desk().settings
    return settings.nearest_to(desk().store.find(case_id).mailbox if case_id else request.args.get("mailbox", ""))


def _desk() -> "AnswerDesk":
    from desk.answers import AnswerDesk  # slow to load

    if (name := f"answers {(settings := _mailbox()).mailbox_name}") not in current_app.extensions:
        current_app.extensions[name] = AnswerDesk(desk().store, settings)
    return cast(AnswerDesk, current_app.extensions[name])
