"""Machines' mail against people's. Every mail here is model-written."""

import pytest

from mail.reading.addressing import Ours
from mail.reading.parse import parse_headers, parse_mail
from tests.support.basics import ADDRESS, QUESTION, make_mail
from tests.support.mail_fixtures import each_mail_in, saved_mail

FORM = "forms@example.com"
OURS = Ours((ADDRESS,), (FORM,))
MAYA = "maya@customer.example"
GROUP = {"List_Id": "<support.example.com>", "Precedence": "list", "X_BeenThere": ADDRESS}


def read(content=QUESTION, **headers):
    return parse_mail(make_mail(content, **headers), OURS)


@pytest.mark.parametrize(
    ("kind", "headers"),
    [
        ("auto_reply", {"Auto_Submitted": "auto-replied; owner=x"}),
        ("auto_reply", {"Subject": "Réponse automatique : Export", "In_Reply_To": "<a@b>"}),
        ("auto_reply", {"Auto_Submitted": "auto-replied", **GROUP}),
        ("bounce", {"X_Failed_Recipients": MAYA}),
        ("bulk", {"List_Id": "<users.other.example>"}),
        ("bulk", {"From": "no-reply@shop.example", "Reply_To": MAYA, "List_Unsubscribe": "<mailto:u@shop.example>"}),
        ("notice", {"From": "do-not-reply@shop.example"}),
        ("notice", {"From": "noreply@shop.example", "Reply_To": "support@shop.example"}),
        ("notice", {"Auto_Submitted": "auto-generated"}),
        ("own", {"From": ADDRESS}),
        ("own", {"X_Triage_Reply": "<a@b>", "From": ADDRESS, "Reply_To": MAYA, **GROUP}),
        ("spam", {"X_Spam_Flag": "YES"}),
    ],
)
def test_automated_mail(kind, headers):
    raw = make_mail(**headers)
    for mail in (parse_mail(raw, OURS), parse_headers(raw, OURS)):
        assert (mail.kind, bool(mail.automated_because)) == (kind, True)
        assert "no_auto_reply" not in mail.holds


@pytest.mark.parametrize(
    "headers",
    [
        GROUP,
        {"From": ADDRESS, "Reply_To": MAYA, **GROUP},
        {"From": FORM, "Reply_To": MAYA, "Auto_Submitted": "auto-generated"},
        {"From": "no-reply@forms.example", "Reply_To": MAYA},
        {"From": ADDRESS, "Reply_To": MAYA},
        {"From": "bruno.reply@customer.example"},
        {"Auto_Submitted": "no", "X_Spam_Status": "No, tests=BAYES_00"},
    ],
)
def test_customers_mail(headers):
    mail = read(**headers)
    assert (mail.kind, mail.automated_because) == ("human", "")
    assert "no_auto_reply" not in mail.holds


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        (QUESTION, {"X_Auto_Response_Suppress": "All"}),
        (("Auto reply: how do I turn it on", "I cannot find the switch."), {}),
        (("Out of office: wrong dates", "The calendar shows the wrong dates for my staff."), {}),
        (("Undeliverable reminders", "Reminders could not be delivered to my guests."), {}),
        (("Your reminders", "Why are they undeliverable here?"), {"From": "postmaster@customer.example"}),
    ],
)
def test_doubtful_mail_is_a_persons_and_held(content, headers):
    mail = read(content, **headers)
    assert (mail.automated_because, list(mail.holds)) == ("", ["no_auto_reply"])


def test_a_person_who_forwards_a_bounce_is_a_person():
    mail = parse_mail(saved_mail("forwarded-bounce"), OURS)
    assert (mail.kind, mail.undelivered) == ("human", [])


@each_mail_in("delivery-reports")
def test_a_final_bounce_names_what_it_returns(raw):
    mail = parse_mail(raw, OURS)
    assert "<ours@example.com>" in mail.undelivered
    assert mail.bounce_detail == f"{MAYA}: 550 no such user"


@pytest.mark.parametrize("name", ["delay-report", "delay-warning"])
def test_a_delay_notice_returns_nothing(name):
    mail = parse_mail(saved_mail(name), OURS)
    assert (mail.kind, mail.undelivered) == ("bounce", [])


@each_mail_in("odd-bounces")
def test_bounces_that_follow_no_standard(raw):
    mail = parse_mail(raw, OURS)
    assert (mail.kind, mail.undelivered) == ("bounce", ["<ours@example.com>"])


@each_mail_in("people-who-sound-automated")
def test_people_who_use_a_machines_words(raw):
    assert parse_mail(raw, OURS).automated_because == ""


@each_mail_in("unmarked-automatic-replies")
def test_automatic_replies_with_no_telltale_header(raw):
    assert parse_mail(raw, OURS).kind == "auto_reply"
