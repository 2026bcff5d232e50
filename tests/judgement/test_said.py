"""The texts are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgement.requests import split_requests
from judgement.said import Said, is_plain_thanks, what_was_said, why_no_request

ASKED = "Hi,\n\nHow do I export my bookings?"


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("WARNING: This email is from an external sender. Be careful with\nlinks and attachments.\n", ""),
        ("[You don't often get email from a@b.example. Learn why this is important at https://c.example/d ]\n\n", ""),
        ("ACHTUNG: Diese Nachricht stammt von einem externen Absender.\n\n", "\n\nVon meinem iPhone gesendet"),
        ("", "\n\n-- \nLaila Hassan\nليلى حسن، مديرة صالون الياسمين، دبي\nمع أطيب التحيات"),
        ("", "\n\nKind regards,\nAnn Lee\nData Protection Officer\nTel: 0113 496 0000\nwww.lee.example"),
        ("", "\n\n*****\nThis message is confidential. If you received it in error, please delete it.\n*****"),
    ],
)
def test_trimmings_are_set_apart(above, below):
    said = what_was_said("Re: [EXT] Export", above + ASKED + below)
    assert (said.subject, said.text) == ("Re: Export", ASKED) and said.apart


@pytest.mark.parametrize(
    "own",
    [
        "Our account has been hacked.",
        "Legal Action Follows",
        "stolen password",
        "If you are not the intended recipient, note that your system leaked our client list.",
        "Personal data was disclosed to the wrong recipient.",
        "تم اختراق حسابنا",
    ],
)
@pytest.mark.parametrize(
    "dress", ["-- \nAnn Lee\n{}", "This email is confidential. {} If it is not for you, delete it."]
)
def test_nothing_hides_in_a_footer(own, dress):
    assert own in what_was_said("Export", f"{ASKED}\n\n{dress.format(own)}").text


def test_a_banner_that_the_customer_shows_us_stays():
    text = "Your reminders reach our clients with this on top:\n\nThis email came from an external sender."
    assert what_was_said("External calendars", text) == Said("External calendars", text)


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["\n", "\n\n", "-- ", "Thanks,", "Ann", "[EXT]", " ", "…", "Confidential.", "0", "ي"])))
def test_any_text_is_judged_and_no_word_is_made_up(pieces):
    said = what_was_said("", text := "".join(pieces))
    assert set(said.text) <= {*text, "\n"}
    assert not is_plain_thanks(said) or "Thanks" in text


@pytest.mark.parametrize(
    ("text", "after", "is_plain"),
    [
        ("Perfect, thank you Sam!", "", True),
        ("Thanks,\nNora\n\nSent from my iPhone", "", True),
        ("Great, thanks.", "Shall I cancel the plan for you?", False),
        ("That works, thanks!", "Shall I refund the month?", False),
        ("Thanks, that worked.", "Would you like me to call?", True),
        ("Thanks. It didn't work.", "", False),
        ("Thanks for the irrelevant article.", "", False),
        ("Thanks. The file is blank.", "", False),
        ("Danke. Die Datei ist leer.", "", False),
        ("Cheers. It opens as gibberish in Excel.", "", False),
        ("Ok.", "", False),
    ],
)
def test_only_a_plain_thank_you_needs_nobody(text, after, is_plain):
    assert is_plain_thanks(what_was_said("Re: Export", text), after) is is_plain


def test_a_request_may_stand_in_the_subject_over_a_mere_thanks():
    assert not why_no_request(Said("Week view prints blank", "Thank you"))
    assert why_no_request(Said("Thank you", "Thanks for your help!"))


@pytest.mark.parametrize(
    "lead", ["I looked there and cannot see it.", "I've clicked around for an hour and I'm stuck."]
)
def test_what_only_leads_up_to_a_question_is_no_request_of_its_own(lead):
    assert split_requests("Exporting bookings", f"{lead} How do I export my bookings?") == []
