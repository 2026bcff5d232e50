"""What has earned the right to be sent unseen, and withdrawing it."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from cases.mistakes import called_wrong, sent_draft
from desk.autonomy_view import overview
from desk.web.current import asked_mailbox, current_settings, desk, reviewer

pages = Blueprint("autonomy", __name__)
pages.add_app_template_global(sent_draft)
pages.add_app_template_global(called_wrong)
pages.add_app_template_global(lambda case: current_settings().nearest_to(case.mailbox).mode, "current_mode")


@pages.get("/autonomy")
def show() -> str:
    return render_template("autonomy.html", seen=overview(desk().store.redis, asked_mailbox()))


@pages.post("/cases/<case_id>/wrong")
def wrong(case_id: str) -> ResponseReturnValue:
    reviewer().wrong(case := desk().store.find(case_id), request.form.get("wrong_note", ""))
    return redirect(url_for("case.show", case_id=case.id), 303)
