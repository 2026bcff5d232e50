"""Reactions, recalls and invitations; and links, pictures and footers beside the text. All are model-written."""

import base64
from email.message import EmailMessage

import pytest

from mail.reading.addressing import Ours
from mail.reading.parse import parse_mail

PICTURE = f'<img src="data:image/png;base64,{base64.b64encode(bytes(3000)).decode()}">'
LONG = "When I export the bookings of our second salon, the last column of the file is always empty."
BANNER = "CAUTION: This email is from an external sender. Do not open attachments unless you know the sender."


def read(text, subject="Export", *, alternative=None, attached=None):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "maya@customer.example", "support@example.com", subject
    message.set_content(text)
    if alternative:
        message.add_alternative(alternative[1], subtype=alternative[0])
    if attached:
        message.add_attachment(attached[1], "application", "octet-stream", filename=attached[0])
    return parse_mail(message.as_bytes(), Ours(("support@example.com",)))


@pytest.mark.parametrize(
    ("text", "alternative", "is_ignored"),
    [
        (f"{BANNER}\n\n[heart] Maya Lind reacted to your message:", None, True),
        ("[like] Maya Lind hat auf Ihre Nachricht reagiert:", None, True),
        ("😮\n\nMaya Lind a réagi depuis Gmail", ("vnd.google.email-reaction+json", '{"emoji": "😮"}'), True),
        ("👍🏽", None, True),
        ("👎", None, False),
        ("My client reacted to your message: she was billed twice.", None, False),
        ("[like] Maya Lind reacted to your message:\nIt still fails.", None, False),
    ],
)
def test_a_reaction_is_automated_mail(text, alternative, is_ignored):
    assert bool(read(text, "Re: Export", alternative=alternative).automated_because) is is_ignored


def test_recalls_and_invitations_are_known_by_their_form():
    calendar = "BEGIN:VCALENDAR\nMETHOD:REQUEST\nEND:VCALENDAR\n"
    assert "no_request" in read('Maya Lind möchte die Nachricht "Export" zurückrufen.', "[EXT] Rückruf: Export").holds
    assert "no_request" in read(LONG, alternative=("calendar", calendar)).holds
    assert "no_request" not in read(LONG, attached=("broken.ics", calendar.encode())).holds
    assert "no_request" not in read("How do I send recall reminders?", "Recall: reminders").holds


def test_a_link_that_only_the_html_has_goes_behind_its_words():
    html = (
        '<a href="https://a.example/1">Here</a> and <a href="https://a.example/2?b=1&amp;c=2">here</a>.'
        '<blockquote><a href="https://old.example">and</a></blockquote>'
    )
    text = read("Here and here.", alternative=("html", html)).text
    assert text == "Here <https://a.example/1> and here <https://a.example/2?b=1&c=2>."


@pytest.mark.parametrize(
    ("text", "html", "is_held"),
    [
        ("See the screenshot.", PICTURE, True),
        ("See the screenshot.", f"<blockquote>{PICTURE}</blockquote>", False),
        ("I get this error when I export.", PICTURE.replace("<img", '<img alt="Our logo"'), False),
        (LONG, PICTURE, False),
    ],
)
def test_a_pasted_picture_is_an_attachment(text, html, is_held):
    assert ("attachment" in read(text, alternative=("html", f"<p>{text}</p>{html}")).holds) is is_held


@pytest.mark.parametrize(("text", "is_held"), [(LONG, False), ("Look.", True)])
def test_a_banner_neither_points_to_an_attachment_nor_counts_as_words(text, is_held):
    assert ("attachment" in read(f"{BANNER}\n\n{text}", attached=("a.pdf", b"%PDF")).holds) is is_held


def test_a_banner_above_an_old_mail_does_not_make_that_history():
    old = "From: Bo <bo@x.example>\nSent: 3 May 2026 10:00\nTo: maya@customer.example\nSubject: Export\n\nIt fails."
    assert "It fails." in read(f"{BANNER}\n\n{old}", "Re: Export").text
