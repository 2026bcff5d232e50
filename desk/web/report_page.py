"""The report, with charts, and its export."""

from datetime import date
from typing import cast

from flask import Blueprint, Response, abort, current_app, render_template, request

from cases.errors import SettingsError
from cases.model import Case
from desk.comparing import docs_on_demand
from desk.report_export import as_csv
from desk.web.current import desk
from worker.insight.comparison import Comparison, OpenDocs, comparisons_in, with_their_articles
from worker.insight.report import Period, Section, build_report
from worker.setup.bugs import open_bugs

pages = Blueprint("report", __name__)


@pages.get("/report")
def report() -> str:
    period, sections = _built()
    return render_template("report.html", period=period, sections=sections)


@pages.get("/report.csv")
def export() -> Response:
    period, sections = _built()
    saved_as = f'attachment; filename="report-{period.since}-{period.until}.csv"'
    return Response(as_csv(sections), mimetype="text/csv", headers={"Content-Disposition": saved_as})


def _built() -> tuple[Period, list[Section]]:
    try:
        days = [date.fromisoformat(day) if (day := request.args.get(name)) else None for name in ("since", "until")]
        period = Period.of(*days)
    except ValueError:
        abort(400, "Write the days as YYYY-MM-DD.")
    except SettingsError as error:
        abort(400, str(error))
    store, mailbox = desk().store, request.args.get("mailbox", "")
    return period, build_report(store, open_bugs(desk().settings, store.redis), period, _docs(mailbox), mailbox)


@pages.app_template_global()
def comparisons(case: Case) -> list[Comparison]:
    """For a case's own page."""
    return with_their_articles(list(comparisons_in(case)), desk().store.redis, _docs(case.mailbox))


def _docs(mailbox: str) -> OpenDocs:
    settings = desk().settings.nearest_to(mailbox)
    kept = current_app.extensions.setdefault(f"docs {settings.docs}", docs_on_demand(settings, desk().store.redis))
    return cast(OpenDocs, kept)
