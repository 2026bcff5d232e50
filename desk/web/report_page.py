"""The report, with charts, and its export."""

from datetime import date

from flask import Blueprint, Response, abort, render_template, request

from cases.errors import SettingsError
from desk.report_export import as_csv
from desk.web.current import desk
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
    store = desk().store
    return period, build_report(store, open_bugs(desk().settings, store.redis), period)
