import pytest

from basics.courtesies import without_greeting, without_signature


@pytest.mark.parametrize(
    "greeting",
    [
        "",
        "Hi, ",
        "hi bob, ",
        "Dear Mr. O'Brien,\n",
        "Dear [Customer Name], ",
        "Hello Jean-Luc\n",
        "Hi team - ",
        "Hello ",
    ],
)
def test_a_greeting_goes_and_what_follows_stays(greeting):
    assert without_greeting(f"{greeting}export is broken.") == "export is broken."


@pytest.mark.parametrize("text", ["Hi-res export fails.", "History is empty, why?"])
def test_a_word_that_begins_like_a_greeting_stays(text):
    assert without_greeting(text) == text


@pytest.mark.parametrize(
    "ending", ["Thanks, Bob", "Kind regards,\nBob\nBob's Bikes", "Sent from my iPhone", "-- \nBob"]
)
def test_a_signature_goes(ending):
    assert without_signature(f"Export is broken.\n{ending}") == "Export is broken."


@pytest.mark.parametrize(
    "more", ["Can I have a refund?", "P.S. You have also charged my card twice this month, and I want it back."]
)
def test_what_is_said_under_a_sign_off_stays(more):
    text = f"Export is broken.\nThanks,\nBob\n{more}"
    assert without_signature(text) == text
