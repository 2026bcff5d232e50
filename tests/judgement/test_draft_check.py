import time

import pytest

from judgement.draft_check import FAULTS, check_draft, support

MAIL = "Hello, how do I share a notebook with my class? My order 55120 says that links last for 90 days."
SOURCE = (
    "Open Notebook > Sharing and click Create Link. Links last for 12 days. Guests cannot edit a notebook. "
    "On Android, tap Send. On iOS, tap Export. A link can be renewed if the notebook is public. "
    "Folders are faster than tags. Type your password to confirm. Refunds are issued within 5 days. "
    "Write to help@jotter.example or read https://jotter.example/sharing.Copy the link before you close the window."
)


def check(draft, ticket=None, sources=(SOURCE,)):
    return check_draft(draft, mail=MAIL, sources=sources, ticket=ticket)


@pytest.mark.parametrize(
    ("fault", "draft"),
    [
        ("empty", " \n"),
        ("too_long", "Links last. " * 600),
        ("placeholder", "Dear [Name],\n\nLinks last for 12 days."),
        ("markup", '{"reply": "Links last for 12 days."}'),
        ("assistant_talk", "The user is asking about links. Links last for 12 days."),
        ("echo", "How do I share a notebook with my class?"),
        ("repetition", "Links last for 12 days. Links last for 12 days."),
        ("cut_off", "Open Notebook > Sharing and"),
        ("wrong_language", "Öffnen Sie das Notizbuch und klicken Sie dann auf die Schaltfläche, um es zu teilen."),
        ("invented_link", "Read https://jotter.example/sharing/class."),
        ("invented_contact", "Write to sales@jotter.example."),
        ("invented_contact", "Call +1 555 010 7788."),
        ("invented_ticket", "Your ticket is BUG-9."),
        ("invented_date", "Links last until Friday."),
        ("invented_number", "Links last for 12 hours."),
        ("invented_number", "Your links last for ninety-one days."),
        ("invented_number", "Links last for 90 days."),
        ("claimed_action", "I have refunded your order."),
        ("claimed_action", "I have passed this to the team."),
        ("promise", "We will call you back."),
        ("asks_secret", "Please send us your password."),
        ("no_answer", "Hi Ann,\n\nThanks for writing. Let us know if you have questions.\n\nBest,\nSam"),
        ("contradiction", "Guests can edit a notebook."),
        ("contradiction", "On Android, tap Export."),
        ("contradiction", "Open Sharing > Notebook and click Create Link."),
        ("contradiction", "Tags are faster than folders."),
        ("contradiction", "Close the window before you copy the link."),
        ("dropped_condition", "A link can be renewed."),
        ("unsupported", "Links last for 12 days. Teachers get a printed poster."),
    ],
    ids=lambda value: value[:30],
)
def test_names_the_fault_and_quotes_the_draft(fault, draft):
    faults = check(draft)
    assert fault in faults
    assert all(name in FAULTS and text in draft for name, text in faults.items())


@pytest.mark.parametrize(
    "draft",
    [
        "Hi Ann,\n\nLinks last for twelve days.\n\nKind regards,\nSam Lee\nJotter Support",
        "1. Open Notebook > Sharing.\n2. Click Create Link.",
        "Thanks for asking about order 55120. Guests can't edit a notebook.",
        "Links last for 12 days. More details: https://jotter.example/sharing.",
        "Type your password to confirm.",
        "We will issue refunds within 5 days.",
    ],
)
def test_passes_a_sound_draft(draft):
    assert check(draft) == {}


def test_a_ticket_makes_only_the_filing_true():
    filed = "I have logged this as BUG-9 and passed it to the team."
    assert check(filed, "BUG-9", []) == {}
    assert "invented_ticket" in check(filed, "BUG-91", [])
    assert "promise" in check(f"{filed} It will be fixed soon.", "BUG-9", [])


def test_a_copy_needs_no_model(monkeypatch):
    monkeypatch.setattr(support, "score_pairs", None)
    monkeypatch.setattr(support, "embed", None)
    assert check("Links last for 12 days.Guests cannot edit a notebook .") == {}


@pytest.mark.parametrize(
    "piece", ["a", " ", "1", "1,", "a.", "a@", "[", "\n", "A ", "1 ", "if ", "a > ", "-", "thanks, "]
)
def test_long_runs_take_little_time(piece):
    start = time.process_time()
    check_draft(
        f"Go {piece * (5000 // len(piece))} [x].", mail=piece * 50_000, sources=[piece * (20_000 // len(piece))]
    )
    assert time.process_time() - start < 2


def test_steps_may_not_be_borrowed_from_another_task():
    source = "To rename a page:\nClick the page. Type its name. Press Enter.\n"
    source += "To delete a page:\nClick the page. Click the bin."
    assert not check_draft("To delete a page, click the page and click the bin.", mail="How?", sources=[source])
    assert check_draft("To delete a page, click the page and press Enter.", mail="How?", sources=[source])


def test_directions_may_not_be_built_from_the_customers_question():
    source = "With Reports you can follow your sales and share the figures with your team."
    draft = "To follow your sales, navigate to the Reports section of your dashboard."
    assert check_draft(draft, mail="Where in my dashboard are the reports?", sources=[source])


def test_a_step_that_deletes_needs_the_customer_to_have_asked_for_it():
    steps = "Open Settings. Click Delete Blog."
    assert list(check_draft(steps, mail="My blog loads slowly.", sources=[steps])) == ["risky_step"]
    assert not check_draft(steps, mail="How do I remove my blog?", sources=[steps])
