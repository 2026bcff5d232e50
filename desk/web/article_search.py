"""The search for an article on a case's page."""

from threading import Lock
from typing import TYPE_CHECKING, cast

from flask import Blueprint, current_app, render_template, request

from cases.decisions import is_decidable
from cases.errors import TriageError
from cases.holds import explain
from cases.model import Case
from desk.articles import find_articles
from desk.web.current import desk
from desk.web.wording import without_commands

if TYPE_CHECKING:
    from backends.knowledge import KnowledgeBase

pages = Blueprint("articles", __name__)

_opening = Lock()


@pages.get("/cases/<case_id>/articles")
def results(case_id: str) -> str:
    case = desk().store.find(case_id)
    search = searched(case, request.args.get("words", ""))
    return render_template("case_found.html", decidable=is_decidable(case), **search)


def searched(case: Case, words: str) -> dict[str, object]:
    """For case_found.html."""
    try:
        found = find_articles(_docs(case), words)
    except TriageError as error:
        why = explain(getattr(error, "hold", ""), without_commands(error.plain))
        return {"found": [], "not_found": why}
    return {"found": found, "not_found": "" if found else "No article or saved answer was found."}


def _docs(case: Case) -> "KnowledgeBase":
    from worker.setup.services import open_docs  # slow to load

    settings = desk().settings.nearest_to(case.mailbox)
    with _opening:
        if (name := f"articles {settings.mailbox_name}") not in current_app.extensions:
            docs = current_app.extensions[name] = open_docs(settings, desk().store.redis)
            docs.index_apart()  # or searches that wait for a new index would take all the page's threads
    return cast("KnowledgeBase", current_app.extensions[name])
