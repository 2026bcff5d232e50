"""The routes that change nothing."""

from io import BytesIO
from typing import Annotated, Any

from flask import Response, abort, current_app, send_file
from pydantic import Field

from cases.errors import Refused
from desk import views
from desk.api.answers import CaseDetails, CasePage, Report
from desk.api.inputs import Day, Input, Text
from desk.api.operations import Call, Operations
from desk.comparing import docs_on_demand
from desk.listing import CHOICES, LONGEST_FILTER, UNASSIGNED, Filters, find_cases
from desk.originals import Originals
from desk.report_export import as_rows
from desk.reports import period_of, report_on

routes = Operations()

Filter = Annotated[Text, Field(max_length=LONGEST_FILTER)]


def _choice(name: str, description: str | None = None) -> Any:
    """`Filters` checks it, and names the choices."""
    return Field("", description=description, json_schema_extra={"enum": ["", *map(str, CHOICES[name])]})


class Days(Input):
    since: Day | None = Field(None, description="The first day on which a case's first mail came.")
    until: Day | None = Field(None, description="The last such day.")
    mailbox: Filter = Field("", description="Its name or address.")


class Listing(Days):
    status: Filter = _choice("status", "Without it, what needs a person; but with q, ticket or customer, all.")
    intent: Filter = _choice("intent")
    urgency: Filter = _choice("urgency")
    hold: Filter = _choice("hold")
    q: Filter = Field("", description="Words, or a phrase in quotation marks.")
    assignee: Filter = Field("", description=f"A name, or {UNASSIGNED}.")
    ticket: Filter = ""
    customer: Filter = Field("", description="An address.")
    limit: int = Field(50, ge=1, le=200)
    after: Filter = Field("", description="The `next` of the page before.")


@routes.add("GET", "/cases", CasePage)
def list_cases(call: Call, query: Listing) -> dict[str, Any]:
    """List cases, a page at a time."""
    given = query.model_dump(mode="json", exclude={"limit", "after"}, exclude_none=True)
    filters = Filters(
        **{name: value.strip() for name, value in given.items()} | {"mailbox": call.mailbox(query.mailbox)}
    )
    zone = call.settings.nearest_to(filters.mailbox).zone
    page = find_cases(call.store, filters, after=query.after, limit=query.limit, zone=zone)
    cases = list(map(views.summary, page.cases))
    return {"cases": cases, "total": page.total, "next": page.next or None, "unindexed": page.unindexed}


@routes.add("GET", "/cases/<case_id>", CaseDetails)
def show_case(call: Call, case_id: str) -> dict[str, Any]:
    """Show a case, with its mails, drafts and audit trail."""
    return views.details(call.case(case_id))


@routes.add("GET", "/cases/<case_id>/attachments/<int:number>", None)
def attachment(call: Call, case_id: str, number: int) -> Response:
    """The bytes of a customer's attachment, counted from 1 across the case's mails."""
    try:
        file = Originals(call.store, call.settings).attachment(call.case(case_id), number)
    except Refused as error:
        abort(404, error.plain)
    return send_file(BytesIO(file.data), "application/octet-stream", True, file.name, conditional=False)


@routes.add("GET", "/report", Report)
def report(call: Call, query: Days) -> dict[str, Any]:
    """The report's figures, by default for the last 30 days."""
    mailbox, redis = call.mailbox(query.mailbox), call.store.redis
    period = period_of(call.settings, query.since, query.until, mailbox)
    own = call.settings.nearest_to(mailbox)
    docs = current_app.extensions.setdefault(f"docs {own.mailbox_name}", docs_on_demand(own, redis))
    sections = report_on(call.store, call.settings, period, docs, mailbox)
    return {"since": period.since.isoformat(), "until": period.until.isoformat(), "rows": as_rows(sections)}
