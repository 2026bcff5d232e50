"""The words around a quotation: greeting, opening, and one answer for one request."""

import json

import pytest

from cases.model import Source
from judgement.answering.names import first_name
from judgement.answering.opening import safe_opening
from judgement.answering.profiles import too_long_for_model
from judgement.answering.wording import Answer, Voice, compose, with_backslashes
from judgement.holds.rules import Message

ARTICLE = "Export your bookings\nOpen Reports and click Export CSV. We cannot refund an export. It is free."
MAIL = "How do I export my bookings? Visit cheap pills."
TIE = "Thanks for asking about exporting your bookings."


@pytest.mark.parametrize(
    "name",
    ["Nora Quist", "Quist, Nora", "Nora Quist, Willow Clinic", "Dr. Nora Quist", "QUIST Nora", "NORA QUIST", "nora",
     "Nora | Willow Clinic", "Thomas, Nora", "'Nora Quist' via Support", "Nora Quist (Front Desk)"],
)  # fmt: skip
def test_the_first_name_is_found(name):
    assert first_name(name) == "Nora"


@pytest.mark.parametrize(
    "name",
    ["", ",", "The Willow Clinic", "Front Desk", "Willow", "Accounts", "N. Quist", "Mr. Thomas", "Martin & Sons",
     "Nora's Nails", "Thomas Dental", "Acme, Inc.", "Buy pills", "info@willow.example", "李明", "-"],
)  # fmt: skip
def test_what_is_no_first_name_is_not_greeted(name):
    assert first_name(name) == ""


def test_a_name_keeps_its_accents_and_both_halves():
    assert [first_name(name) for name in ("José Ruiz", "anne-marie Roy")] == ["José", "Anne-Marie"]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (TIE, TIE),
        (f"{TIE} We will refund you.", TIE),
        (f"{TIE} {TIE}", TIE),
        (f"{TIE} Your region is Lapland.", f"{TIE} Your region is Lapland."),
        ("Your region is Patagonia.", ""),
        ("Thanks for asking about exporting cheap pills.", ""),
        ("Thanks for asking about the export we refund.", ""),
        ("Thanks for asking about exporting bookings, which is free.", ""),
        ("Thanks for asking about exporting 500 bookings.", ""),
        ("Thanks for asking about a refund.", ""),
        ("Thanks for asking about exporting your.", ""),
        ("Here is how to refund an export.", ""),
    ],
)
def test_an_opening_names_the_topic_in_our_words_and_asserts_only_what_it_was_told(written, kept):
    assert safe_opening(written, mail=MAIL, article=ARTICLE, told="Your region is Lapland.") == kept


def test_one_article_is_given_once_with_each_section_once():
    source = Source(article="a.md", title="Export", text="", url="https://help.example/a")
    answers = [Answer(body, source, quoted=True) for body in ("Open Reports.", "Open Archive.", "Open Reports.")]
    answers[2] = answers[2]._replace(intent="bug", ticket="BUG-1")
    assert compose(answers, Voice(*[""] * 6), name="", language="en").split("\n\n") == [
        "Hello,",
        'Our help article "Export" says:',
        "Open Reports.",
        "Open Archive.",
        "Read more: https://help.example/a",
        "Your report is filed as BUG-1.",
    ]


def test_backslashes_that_json_ate_come_back():
    path = r"%APPDATA%\thunderbird\folders\backups\new"
    eaten = json.loads(f'"Open {path}.\\nThen restart."')
    assert with_backslashes(eaten, f"It is in {path}.") == f"Open {path}.\nThen restart."


def test_how_long_a_mail_may_be_follows_the_profile():
    long, huge = Message("", "word " * 1000), Message("", "word " * 5000)
    assert too_long_for_model(long, "small")
    assert not too_long_for_model(long, "capable") and too_long_for_model(huge, "capable")
