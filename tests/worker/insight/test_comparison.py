"""In shadow mode, the report and the page put each draft beside what a colleague sent."""

import csv
import io
from functools import partial

from cases.conversation import add_colleagues_reply
from cases.model import Reply
from cases.storage.reviewers import Reviewers
from desk.comparing import print_comparisons
from desk.report_export import as_csv, as_rows
from desk.web.app import create_app
from tests.desk.web.test_web import PASSWORD, log_in
from tests.support.basics import QUESTION, make_mail
from tests.worker.learning.test_daily import LINK
from worker.insight.report import Period, build_report
from worker.setup.bugs import open_bugs

SENT = [LINK, "https://help.fernleaf.example/reset-password", "=Ring me <b>now</b>."]


def test_drafts_are_compared_with_what_was_really_sent(office, capsys):
    office.restart(mode="shadow")
    for number, text in enumerate(SENT):
        case = office.handle(make_mail(QUESTION, f"{number}@customer.example"))
        named = [case.mail.message_id]
        reply = Reply(answers="", message_id=f"<{number}@t>", to=[], text=text, by="bo", references=named, state="sent")
        office.store.update(case.id, partial(add_colleagues_reply, reply=reply))
    report = partial(build_report, office.store, open_bugs(office.settings, office.redis), Period.of(None, None))

    assert [(f.label, f.count) for f in report()[-1].figures if f.count] == [("the articles could not be read", 3)]
    sections = report(lambda: office.services.docs)
    assert [figure.count for figure in sections[-1].figures] == [1, 1, 1, 0]
    pairs = {row["instead"]: row["count"] for row in as_rows(sections) if row["section"] == "shadow_drafts"}
    assert pairs == dict(zip(SENT, [1, 0, 0], strict=True))
    exported = csv.DictReader(io.StringIO(as_csv(sections).decode("utf-8-sig")))
    assert f"'{SENT[2]}" in [row["instead"] for row in exported]
    print_comparisons(sections[-1].comparisons)
    assert SENT[2] in capsys.readouterr().out

    Reviewers(office.redis).add("Ann", PASSWORD)
    log_in(client := create_app(office.store, office.settings).test_client())
    for address in ("/report", f"/cases/{case.id}"):
        page = client.get(address).text.partition('class="beside"')[2]
        assert "Export CSV" in page and "Ring me &lt;b&gt;" in page and "Article: export-bookings.md" in page
    office.learn()
    assert report()[-1] == sections[-1]  # from the lessons, with no search
