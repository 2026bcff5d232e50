import csv
import io
from datetime import UTC, date, datetime
from functools import partial

import pytest

from cases.conversation import add_colleagues_reply
from cases.model import Case, Mail, Reply, Status
from cases.storage import keys
from desk.actions import Sending
from desk.report_export import as_csv
from desk.reports import period_of, report_on
from tests.support.basics import BILLING, BUG, QUESTION, UNDOCUMENTED, make_mail
from worker.insight.report import Figure, Section


def test_the_report_counts_what_happened(office, triage):
    def handle(content, name, **headers):
        return office.handle(make_mail(content, f"{name}@x.example", **headers))

    answered = handle(QUESTION, "a")
    handle(("Re: Exporting", "Thanks. Who can export bookings?"), "a", In_Reply_To=answered.mail.message_id)
    handle(BUG, "b"), handle(BUG, "c"), handle(QUESTION, "robot", Auto_Submitted="auto-replied")
    ann = office.reviewer()
    ann.approve(handle(BILLING, "d"))
    ann.reply(untouched := handle(BILLING, "e"), untouched.draft)
    ann.reply(handle(BILLING, "f"), "We have refunded it.")
    ann.reject(handle(BILLING, "g"))
    ann.reply(handle(UNDOCUMENTED, "h"), "Written from a blank page.")
    handle(("Smart locks", "How can I pair our smart door locks?"), "i")
    office.settle()

    rows = triage.json("report")
    found = {(row["section"], row["group"], row["label"]): (row["count"], row["total"]) for row in rows if row["count"]}
    expected = {
        ("outcomes", "", "sent automatically"): (3, 10),
        ("outcomes", "", "held"): (6, 10),
        ("outcomes", "", "ignored"): (1, 10),
        ("intents", "", "billing"): (4, 9),
        ("holds", "", "billing"): (4, 7),
        ("first_reply", "", "still waiting"): (1, 8),
        ("wrote_back", "", "wrote back"): (1, 3),
        ("bugs", "", "BUG-1"): (2, 2),
    }
    assert {key: found.get(key) for key in expected} == expected
    drafts = {key[1:]: figure for key, figure in found.items() if key[0] == "drafts"}
    assert drafts == {
        ("billing", "approved unedited"): (2, 4),
        ("billing", "edited"): (1, 4),
        ("billing", "rejected"): (1, 4),
    }
    [(question, figure)] = [(key[2], figure) for key, figure in found.items() if key[0] == "unanswered"]
    assert "lock" in question and figure == (2, 2)
    assert "30%  3 of 10" in triage("report").stdout
    exported = list(csv.DictReader(io.StringIO(triage("report", "--csv", "-").stdout)))
    assert [row["count"] for row in exported] == [str(row["count"]) for row in rows]


def test_an_empty_period_is_no_error_and_a_backward_one_is(office, triage):
    office.handle(make_mail(BILLING))
    assert not any(row["count"] for row in triage.json("report", "--until", "2020-01-01"))
    assert triage("report", "--since", "2020-02-01", "--until", "2020-01-01").returncode == 2


def test_no_cell_of_the_export_is_a_formula_whatever_the_separator():
    words = ["=1+1", " +cmd|x", "-2", "@SUM(A1)", "a;=1+1", 'b";=1', "＝1", "\t=1"]
    text = as_csv([Section("s", "t", [Figure(word, 1, 2, note=word) for word in words])]).decode("utf-8-sig")
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert len(cells) > len(words) and not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))]


def counted(office, since=None, until=None):
    sections = report_on(office.store, office.settings, period_of(office.settings, since, until), None)
    return {(section.name, f.label): f.count for section in sections for f in section.figures if f.count}


@pytest.mark.parametrize("released", [False, True])
def test_a_follow_up_changes_neither_the_intent_nor_the_unanswered_questions(office, released):
    def as_released(case):
        for event in case.events:
            event.intent = None

    def topics():
        return {key: count for key, count in counted(office).items() if key[0] in ("intents", "unanswered")}

    case = office.handle(make_mail(UNDOCUMENTED))
    before = topics()
    office.settle(office.reviewer().reply(case, "We do not support those."))
    case = office.handle(make_mail(("Re: Door locks", BILLING[1]), In_Reply_To=case.mail.message_id))
    if released:
        office.store.update(case.id, as_released)
    assert case.intent == "billing" and topics() == before and len(before) == 2


def test_one_request_among_several_stays_unanswered_after_a_follow_up(office):
    case = office.handle(make_mail(("Two things", f"1. {QUESTION[1]}\n2. {UNDOCUMENTED[1]}")))
    office.handle(make_mail(("Re: Two things", "Any news?"), In_Reply_To=case.mail.message_id))
    [(question, count)] = [(label, n) for (name, label), n in counted(office).items() if name == "unanswered"]
    assert "locks" in question and count == 1


def test_a_held_case_counts_for_whoever_answered_it_first(office):
    theirs, ours = (office.handle(make_mail(BILLING, f"{name}@x.example")) for name in "ab")
    office.settle(office.reviewer().reply(ours, "We are looking into it.", how=Sending(keep_open=True)))
    for case in (theirs, ours):
        reply = Reply(answers="", message_id=f"<{case.id}@x>", to=[], text="Refunded.", by="bo", state="sent")
        reply.references = [case.mail.message_id]
        assert office.store.update(case.id, partial(add_colleagues_reply, reply=reply)).status == "handled"
    found = counted(office)
    assert (found["outcomes", "answered from a mail client"], found["outcomes", "held"]) == (1, 1)
    assert ("holds", "kept_open") not in found


@pytest.mark.parametrize("indexed", [True, False])
def test_mail_counts_on_the_teams_day_that_it_came_and_waits_in_business_hours(office, triage, indexed):
    office.restart(time_zone="Asia/Tokyo", business_hours="Mon-Fri 9-17")
    saturday, monday = datetime(2021, 1, 1, 20, tzinfo=UTC), datetime(2021, 1, 4, 0, 30, tzinfo=UTC)
    reply = Reply(answers="k", message_id="<1@x>", to=[], text="Yes.", by="bo", state="sent", at=monday)
    receipt = reply.model_copy(update={"at": saturday, "by": "triage"})
    case = Case(mails=[Mail(key="k", arrived_at=saturday)], replies=[reply], receipt=receipt, status=Status.SENT)
    office.store.add_once(case)
    if not indexed:
        office.redis.delete(keys.ARRIVALS)
    assert counted(office) == counted(office, date(2021, 1, 1), date(2021, 1, 1)) == {}
    assert counted(office, date(2021, 1, 2), date(2021, 1, 2))["first_reply", "15 to 60 min"] == 1
    if indexed:
        rows = triage.json("report", "--since", "2021-01-01", "--ids")
        assert [row["cases"] for row in rows if row["count"]] == [[case.id]] * 3
