import pytest

from tests.support.basics import BUG, QUESTION, both_savers, make_mail, text_of
from tests.support.github import REPOSITORY, TOKEN, GitHub
from tests.support.loopback import CLOSED_PORT
from worker.setup.bugs import open_bugs

REWORDED = ("Empty page when printing", "I tried to print the week view and only got an empty page. I use Firefox.")
OTHER = ("Logo upload", "Uploading a logo shows the error 'unsupported format' for a PNG file.")


def on_github(office, url, **more):
    office.restart(github_repo=REPOSITORY, github_token=TOKEN, github_url=url, **more)


@pytest.fixture
def nowhere():
    return f"http://127.0.0.1:{CLOSED_PORT}"


def test_reports_of_one_bug_share_a_ticket_and_another_bug_gets_its_own(office, triage):
    cases = [office.handle(make_mail(text, f"c{n}@x.example")) for n, text in enumerate((OTHER, BUG, REWORDED))]
    assert [case.ticket for case in cases] == ["BUG-1", "BUG-2", "BUG-2"]
    assert [(row["ticket"], row["reporters"]) for row in triage.json("bugs")] == [("BUG-2", 2), ("BUG-1", 1)]


def test_an_incident_holds_its_reports_even_those_that_came_first_but_no_other_mail(office, smtp):
    office.restart(incident_reporters=3, settle_seconds=600)
    cases = [office.handle(make_mail(BUG, f"c{n}@x.example")) for n in range(3)]
    office.restart(settle_seconds=0)
    for case in cases[:2]:
        office.skip_back_off(case)
    assert [list(office.settle(case).holds) for case in cases] == [["incident"]] * 3 and smtp.mails == []
    assert office.handle(make_mail(QUESTION)).status == "sent"


@both_savers
def test_with_the_tracker_down_a_report_waits_and_is_answered_when_it_is_back(office, smtp, nowhere):
    on_github(office, nowhere)
    case = office.handle(make_mail(BUG))
    assert case.failing_since and (case.ticket, smtp.mails) == (None, [])
    with GitHub() as github:
        on_github(office, github.url)
        office.skip_back_off(case)
        assert office.settle(case).status == "sent" and "GH-1" in text_of(smtp.mails[0])


@both_savers
def test_with_the_tracker_down_for_long_a_person_gets_the_report_and_no_ticket_is_named(office, smtp, nowhere):
    on_github(office, nowhere, retry_seconds=0.001)
    office.skip_back_off(case := office.handle(make_mail(BUG)))
    case = office.settle(case)
    assert (case.status, list(case.holds), case.ticket, case.draft) == ("parked", ["tracker_unavailable"], None, "")
    office.reviewer().reply(case, "Thank you.")
    assert office.settle(case).status == "sent" and len(smtp.mails) == 1


def test_a_security_report_gets_a_ticket_without_its_words(office):
    hole = ("Booking page bug", "The booking page has an XSS vulnerability: it crashes and runs any script in a name.")
    with GitHub() as github:
        on_github(office, github.url)
        case = office.handle(make_mail(hole))
        assert (case.ticket, case.status) == ("GH-1", "parked") and "security" in case.holds
        assert case.id in str(github.issues) and "ooking" not in str(github.issues)
    assert open_bugs(office.settings, office.redis).tickets()[0].title == hole[0]


@both_savers
def test_with_the_lookup_down_too_the_report_still_waits_for_its_ticket(office, nowhere):
    on_github(office, nowhere, customers_url=nowhere)
    case = office.handle(make_mail(BUG))
    with GitHub() as github:
        on_github(office, github.url)
        office.skip_back_off(case)
        case = office.settle(case)
    assert (case.status, case.ticket, list(case.holds)) == ("parked", "GH-1", ["customers_unavailable"])


def test_a_tracker_that_refuses_us_holds_the_mail_but_its_other_request_is_answered(office):
    with GitHub() as github:
        office.restart(**github.settings | {"github_token": "expired"})
        case = office.handle(make_mail(("Two things", f"1. {QUESTION[1]}\n2. {BUG[1]}")))
    assert list(case.holds) == ["tracker_unavailable"] and "Export CSV" in case.draft and "GH-" not in case.draft
