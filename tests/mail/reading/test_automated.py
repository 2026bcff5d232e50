"""Machines' mail against people's. Every mail here is model-written."""

import base64

import pytest

from mail.reading.addressing import Ours
from mail.reading.parse import parse_headers, parse_mail
from tests.support.basics import ADDRESS, QUESTION, make_mail

FORM = "forms@example.com"
OURS = Ours((ADDRESS,), (FORM,))
MAYA = "maya@customer.example"
GROUP = {"List_Id": "<support.example.com>", "Precedence": "list", "X_BeenThere": ADDRESS}


def read(content=QUESTION, **headers):
    return parse_mail(make_mail(content, **headers), OURS)


def report(action="failed", returned="Content-Type: message/rfc822\n\nMessage-ID: <ours@example.com>\n\nHello"):
    status = f"Final-Recipient: rfc822; {MAYA}\nAction: {action}\nDiagnostic-Code: smtp; 550 no\n such user"
    body = f"--b\n\nSorry.\n--b\nContent-Type: message/delivery-status\n\n{status}\n--b\n{returned}\n--b--"
    kind = "multipart/report; report-type=delivery-status; boundary=b"
    return make_mail(("Returned mail", body), sender="mailer-daemon@customer.example", Content_Type=kind)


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
    body = f"--c\n\nWhat is this?\n--c\nContent-Type: message/rfc822\n\n{report().decode()}\n--c--"
    mail = read(("Fwd: Returned mail", body), Content_Type="multipart/mixed; boundary=c")
    assert (mail.kind, mail.undelivered) == ("human", [])


@pytest.mark.parametrize(
    "returned",
    [
        "Content-Type: message/rfc822\n\nMessage-ID: <ours@example.com>\n\nHello",
        "Content-Type: text/rfc822-headers\n\nMessage-ID: <theirs@relay.example>\nX-Triage-Reply:\n <ours@example.com>",
        "Content-Transfer-Encoding: quoted-printable\n\nMessage-ID: <ours@exa=\nmple.com>",
        "Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
        + base64.b64encode(b"Message-ID: <ours@example.com>\n\nHello").decode(),
    ],
)
def test_a_final_bounce_names_what_it_returns(returned):
    mail = parse_mail(report(returned=returned), OURS)
    assert "<ours@example.com>" in mail.undelivered
    assert mail.bounce_detail == f"{MAYA}: 550 no such user"


def test_a_delay_notice_returns_nothing():
    plain = make_mail(("Warning: message delayed", "Message-ID: <ours@example.com>"), sender="mailer-daemon@x.example")
    for raw in (report("delayed"), plain):
        mail = parse_mail(raw, OURS)
        assert (mail.kind, mail.undelivered) == ("bounce", [])


def carrying(words):
    body = f"--c\n\n{words}\n--c\nContent-Type: message/rfc822\n\nMessage-ID: <ours@example.com>\n\nHello\n--c--"
    return ("Undeliverable: Export", body), {"Content_Type": "multipart/mixed; boundary=c"}


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        carrying("Gateway 7 could not deliver this item."),
        (("Returned mail", "Mailbox full.\n\nReceived: from a by b\nMessage-ID: <ours@example.com>"), {}),
        (("Failed mail", "No match.\nMessage-ID: <ours@example.com>"), {"From": "postmaster@customer.example"}),
        (("Trouble", "Mailbox is full.\nMessage-ID: <ours@example.com>"), {"From": '"Relay" <>'}),
        (("Warning: unknown user", "Message-ID: <ours@example.com>"), {"From": "mailer-daemon@customer.example"}),
        (
            ("Undeliverable: Export", "We could not deliver your note.\nMessage-ID: <ours@example.com>"),
            {"From": "administrator@customer.example"},
        ),
        (
            ("Refused", "--c\n\nNo room.\n--c\n\nOriginal-Message-ID: <ours@example.com>\n--c--"),
            {
                "Auto_Submitted": "auto-replied (rejected)",
                "Content_Type": "multipart/report; report-type=disposition-notification; boundary=c",
            },
        ),
    ],
)
def test_bounces_that_follow_no_standard(content, headers):
    mail = read(content, **headers)
    assert (mail.kind, mail.undelivered) == ("bounce", ["<ours@example.com>"])


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        carrying("Hello, the system could not deliver this one."),
        (("Undeliverable: Export", "I get this:\n550 user unknown\nReceived: from a"), {"In_Reply_To": "<a@b>"}),
        (("Delivery problem with order 12", "The parcel never reached me."), {"From": "admin@customer.example"}),
        (("Delivery failure", "Hello, the parcel is lost."), {"From": "postmaster@customer.example"}),
        (("Delivery failed", "Your email says it could not be delivered. My order 512 is paid."), {}),
        (("Out of office", "I am out of office in June, so please pause the plan."), {}),
        (("Auto reply: an idea", "Please add holiday replies."), {}),
        (("Re: Export", "This is an automated reply, and not what I asked."), {"In_Reply_To": "<a@b>"}),
    ],
)
def test_people_who_use_a_machines_words(content, headers):
    assert read(content, **headers).automated_because == ""


@pytest.mark.parametrize(
    "content",
    [
        ("Re: Export (Out of office)", "I am away until June."),
        ("Abwesenheit: Export", "Ab Juni wieder da."),
        ("Re: Export", "Ceci est une réponse automatique. À bientôt."),
    ],
)
def test_automatic_replies_with_no_telltale_header(content):
    assert read(content, In_Reply_To="<a@b>").kind == "auto_reply"
