import pytest

from judgement.requests import split_requests, stands_alone


@pytest.mark.parametrize(
    ("text", "requests"),
    [
        (
            "how do I export, the calendar is broken, and why was I charged?",
            ["how do I export", "the calendar is broken", "why was I charged?"],
        ),
        (
            "Hi team,\n\nTwo quick questions:\n1. How do I invite a colleague?\n2. Where are my invoices?\n\n"
            "Thanks,\nMaria Lopez\nAcme Ltd",
            ["How do I invite a colleague?", "Where are my invoices?"],
        ),
        (
            "- can I change my username\n- is there an Android app",
            ["can I change my username", "is there an Android app"],
        ),
        (
            "The sync stopped on Monday. Can you help?\n\nAlso, could you send the receipt for March?\n\n"
            "Best,\nBo\n\nP.S. Please add a dark mode.",
            [
                "The sync stopped on Monday. Can you help?",
                "could you send the receipt for March?",
                "Please add a dark mode.",
            ],
        ),
        (
            "How do I reset my password?\n\nOur designers work in Figma. Is there an integration?",
            ["How do I reset my password?", "Our designers work in Figma. Is there an integration?"],
        ),
        (
            "Saving fails.\n\nSteps:\n1. Open a task\n2. Click Save\n\nSeparately, when does our contract renew?",
            ["Saving fails.\nSteps:\n1. Open a task\n2. Click Save", "when does our contract renew?"],
        ),
    ],
)
def test_each_request_comes_with_its_context_and_without_the_frame(text, requests):
    assert split_requests("Help", text) == requests


@pytest.mark.parametrize(
    "text",
    [
        "The app crashes on start. How can I fix it? Is this a known issue?",
        "I was charged twice. Can you refund one?",
        "Do you support SSO? If so, how do I set it up?",
        "How do I export my tasks? Is there a way to download all my tasks?",
        "1. Go to a board\n2. Click Filter\n3. The page goes blank\n4. Reloading doesn't help",
        "Sync fails.\n\n2026-01-02 10:00:01 ERROR disk missing\n```\nwhy is the printer offline?\n```",
        "I can't log in. The reset email never arrives. I also checked my spam folder. Could someone call me?",
        "How do I remove a user?\n\nThanks,\nAnn\n\nIf you are not the intended recipient, please delete this email.",
    ],
)
def test_one_request_stays_whole(text):
    assert split_requests("Help", text) == []


def test_a_request_in_the_subject_counts_when_the_text_adds_to_it():
    assert split_requests("How do I export?", "Also, why was I charged?") == ["How do I export?", "why was I charged?"]


def test_a_request_that_leans_on_the_subject_takes_it_along():
    first, _ = split_requests("Calendar", "It crashes on Mondays.\n\nSeparately, can I pay by bank transfer?")
    assert first == "Calendar\nIt crashes on Mondays."


@pytest.fixture
def embedded_texts(monkeypatch):
    split_requests("", "How do I export? Why was I charged?")  # loads the examples
    seen, embed = [], stands_alone.embed
    monkeypatch.setattr(stands_alone, "embed", lambda texts, *rest: seen.extend(texts) or embed(texts, *rest))
    return seen


@pytest.mark.parametrize("text", ["", "?", "Hi,\n\nWe run a bakery. How do I print the rota?\n\nThanks,\nAl"])
def test_a_mail_that_asks_at_most_once_embeds_nothing(text, embedded_texts):
    assert split_requests("Rota", text) == []
    assert embedded_texts == []


def test_a_huge_mail_takes_limited_work_and_keeps_its_end(embedded_texts):
    text = "How do I export? Why was I charged? " * 20_000 + "Where is my parcel?"
    assert split_requests("", text)[-1].endswith("Where is my parcel?")
    assert len(embedded_texts) < 300
