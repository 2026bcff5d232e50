import html
import re

import pytest

from cases.model import Case, Mail, Status
from tests.desk.web import test_web
from tests.support.basics import BILLING, BUG, UNDOCUMENTED, make_mail

ann, stranger = test_web.ann, test_web.stranger


def listed(client, address):
    page = client.get(html.unescape(address)).text
    older = re.search(r'rel="next" href="([^"]+)"', page)
    return re.findall(r'href="/cases/(\w+)"', page) + (listed(client, older[1]) if older else [])


def test_each_row_links_to_as_many_cases_as_it_counts(office, ann):
    for content in (BILLING, BUG, UNDOCUMENTED):
        office.handle(make_mail(content))
    for number in range(51):
        office.store.add_once(Case(mails=[Mail(key=str(number))], status=Status.IGNORED, wake_at=None))
    rows = re.findall(r'scope="row"><a href="([^"]+)".*?\((\d+) of', ann.get("/report").text, re.DOTALL)
    assert {"outcomes", "intents", "holds", "first_reply", "bugs", "unanswered"} == {a.split("/")[2] for a, _ in rows}
    assert [len(set(listed(ann, address))) for address, _ in rows] == [int(count) for _, count in rows]
    assert "51" in dict(rows).values() and ann.get("/report/intents/gone").status_code == 404


@pytest.mark.parametrize("path", ["/report", "/report.csv"])
@pytest.mark.parametrize(("since", "why"), [("2026-02-01", "first day is after the last"), ("2026-02-30", "no day")])
def test_wrong_days_give_the_form_with_the_reason(ann, path, since, why):
    page = ann.get(path, query_string={"since": since, "until": "2026-01-01"})
    assert page.status_code == 400 and why in page.text and f'name="since" value="{since}"' in page.text
    assert 'formaction="/report.csv"' in page.text
