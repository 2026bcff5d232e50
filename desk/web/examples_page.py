"""Calling a hold needless, from a case's page."""

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from cases.errors import Refused
from desk.unlearning import call_needless, called_needless, may_be_needless
from desk.web.case_page import render_case
from desk.web.current import asked_filters, desk, reviewer
from desk.web.wording import without_commands

pages = Blueprint("examples", __name__)
pages.add_app_template_global(may_be_needless)
pages.add_app_template_global(called_needless)


@pages.post("/cases/<case_id>/needless")
def needless(case_id: str) -> ResponseReturnValue:
    case = desk().store.find(case_id)
    if not (hold := request.form.get("hold")):
        abort(400, "The form names no hold. Open the case again.")
    try:
        if request.form.get("mail") != case.mail.key:
            raise Refused("The customer has written again since you opened the case. Read it again.")
        call_needless(desk().store, desk().settings, case, reviewer().name, hold)
    except Refused as error:
        return render_case(case, problem=without_commands(error.plain)), 409
    query: dict[str, object] = {**asked_filters().given}
    return redirect(url_for("case.show", case_id=case.id, **query), 303)  # type: ignore[arg-type]
