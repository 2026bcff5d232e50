"""The report, with charts, and its export."""

from datetime import date
from math import ceil
from typing import NoReturn, cast

from flask import Blueprint, Response, abort, current_app, make_response, render_template, request

from cases.errors import SettingsError
from cases.model import Case
from desk.comparing import docs_on_demand
from desk.report_export import as_csv
from desk.reports import period_of, report_on
from desk.web.current import desk
from worker.insight.comparison import Comparison, OpenDocs, comparisons_in, with_their_articles
from worker.insight.report import Period, Section

pages = Blueprint("report", __name__)

_PAGE = 50


@pages.get("/report")
def report() -> str:
    period = _period()
    return render_template("report.html", period=period, asked=_asked(period), sections=_sections(period))


@pages.get("/report.csv")
def export() -> Response:
    period = _period()
    saved_as = f'attachment; filename="report-{period.since}-{period.until}.csv"'
    return Response(as_csv(_sections(period)), mimetype="text/csv", headers={"Content-Disposition": saved_as})


@pages.get("/report/<name>/<key>")
def row(name: str, key: str) -> str:
    """From the very count that the report shows, since the queue's filters know a case only as it is now."""
    period = _period()
    found = ((section, f) for section in _sections(period, name) for f in section.figures if f.key == key)
    if not (pair := next(found, None)):
        _refuse("The report no longer has that row. Show it again.", 404)
    section, figure = pair
    last = max(ceil(figure.count / _PAGE), 1)
    page = min(max(request.args.get("page", 1, type=int), 1), last)
    cases = list(desk().store.each(figure.cases[::-1][(page - 1) * _PAGE : page * _PAGE]))
    shown = {"section": section, "figure": figure, "cases": cases, "page": page, "last": last}
    return render_template("report_row.html", period=period, asked=_asked(period), **shown)


def _period() -> Period:
    try:
        since, until = (request.args.get(name, "").strip() for name in ("since", "until"))
        days = (date.fromisoformat(since) if since else None, date.fromisoformat(until) if until else None)
        return period_of(desk().settings, *days, request.args.get("mailbox", ""))
    except ValueError:
        _refuse("One of those is no day. Write the days as YYYY-MM-DD.", 400)
    except SettingsError as error:
        _refuse(str(error), 400)


def _refuse(problem: str, status: int) -> NoReturn:
    """With the form, as it was filled in."""
    abort(make_response(render_template("report.html", asked=request.args, sections=[], problem=problem), status))


def _asked(period: Period) -> dict[str, object]:
    return {"since": period.since, "until": period.until, "mailbox": request.args.get("mailbox") or None}


def _sections(period: Period, only: str = "") -> list[Section]:
    mailbox = request.args.get("mailbox", "")
    return report_on(desk().store, desk().settings, period, _docs(mailbox), mailbox, only)


@pages.app_template_global()
def comparisons(case: Case) -> list[Comparison]:
    """For a case's own page."""
    return with_their_articles(list(comparisons_in(case)), desk().store.redis, _docs(case.mailbox))


def _docs(mailbox: str) -> OpenDocs:
    settings = desk().settings.nearest_to(mailbox)
    kept = current_app.extensions.setdefault(
        f"docs {settings.mailbox_name}", docs_on_demand(settings, desk().store.redis)
    )
    return cast(OpenDocs, kept)
