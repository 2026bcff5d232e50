"""What is quoted of an article: whole sections, which make sense without the rest."""

import pytest

from backends.encoders.files import REVISIONS
from backends.encoders.inference import IN_USE
from backends.knowledge import KnowledgeBase
from backends.knowledge.passages import cut
from backends.knowledge.reading import read
from backends.knowledge.sections import GOES_ON, LIMIT, sections_of

FILLER = "Vouchers are a lovely way to win clients, and many salons sell them at Christmas. " * 8


@pytest.fixture
def sections(tmp_path):
    def of(text, suffix=".md"):
        (path := tmp_path / f"a{suffix}").write_text(text)
        return [section.text for section in sections_of(cut(read(path).blocks))]

    return of


def steps(count):
    return "\n".join(f"{n}. Click the next of the many buttons that this long form has." for n in range(1, count + 1))


def test_steps_that_fill_several_passages_stay_together(sections):
    assert sections(f"# Vouchers\n\n{FILLER}\n\n## Create\n\n{steps(40)}")[1] == f"Create\n{steps(40)}"


def test_too_many_steps_are_left_to_the_link_rather_than_cut(sections):
    (text,) = sections(f"# Vouchers\n\n## Create\n\nOnly owners can.\n\n{steps(90)}")
    assert text == f"Create\nOnly owners can.\n\n{GOES_ON}"


def test_a_huge_section_is_divided_between_its_tasks(sections):
    tasks = [f"To do task {name}:\n{steps(20)}" for name in "ABCD"]
    assert sections("# Vouchers\n\n" + "\n\n".join(tasks)) == tasks


def test_prose_without_headings_is_divided_and_nothing_is_lost(sections):
    texts = sections("# Vouchers\n\n" + FILLER * 20)
    assert max(map(len, texts)) <= LIMIT and " ".join(texts).split() == (FILLER * 20).split()


def test_headings_that_are_steps_stay_together(sections):
    (text,) = sections(f"# Vouchers\n\n## Step 1: Design\n\n{FILLER}\n\n## Step 2: Sell\n\n{FILLER}")
    assert text.startswith("Step 1: Design\n") and "\n\nStep 2: Sell\n" in text


def test_nothing_points_at_what_was_left_out(sections):
    texts = sections(f"# V\n\n## Make\n\n{FILLER}\n\n## Copy\n\nFollow the steps above. It looks like this:")
    assert texts[1] == "Copy\nFollow the steps in the full article. It looks like this (see the full article)."


def test_a_scraped_article_gets_back_its_headings_and_its_list(sections):
    scraped = "Adding a voucherTo add a voucher:\nGo to Shop. Click New . Enter a sum. Click Save. It is sold at on"
    assert sections(f"# Vouchers\n\n{FILLER}{scraped}")[1] == (
        f"Adding a voucher\nTo add a voucher:\n- Go to Shop.\n- Click New.\n- Enter a sum.\n- Click Save.\n\n{GOES_ON}"
    )


def test_names_in_code_are_not_taken_for_glued_headings(sections):
    text = "Set connectionTimeout to 5, and put the replyTo header in PayPal settings."
    assert sections(f"# Settings\n\n{text}") == [text]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"Open **%APPDATA%\App\Profiles\** now.", "Open %APPDATA%\\App\\Profiles\\ now."),
        (r"Open C:\Users\<your name>\.app now.", r"Open C:\Users\<your name>\.app now."),
        (r"Open \\server\share now.", r"Open \\server\share now."),
        (r"Open C:\\Users\\me and a\_b \* now.", r"Open C:\Users\me and a_b * now."),
        ("Ask [support](https://support.example/).", "Ask support (https://support.example/)."),
        ("See [prices](../prices) or [this](#top).", "See prices (https://help.example/prices) or this."),
        ("Write to [us](mailto:hi@help.example).", "Write to us (hi@help.example)."),
        ("1. Open it.\n   1. Look.\n   2. Wait.\n2. Close it.", "1. Open it.\na) Look.\nb) Wait.\n2. Close it."),
        ("Paste:\n\n```\n{\n  a: 1\n}\n```", "Paste:\n{\n  a: 1\n}"),
    ],
)
def test_paths_links_and_numbers_survive(sections, written, shown):
    assert sections(f"# Title\n\n{written}\n\nSource: https://help.example/kb/a") == [shown]


def test_the_remedy_is_preferred_to_the_section_that_repeats_the_complaint(tmp_path):
    (docs := tmp_path / "docs").mkdir()
    complaint = "Printing the week view gives a blank page."
    (docs / "a.md").write_text(
        f"# Blank printouts\n\n## Symptom\n\n{complaint} {FILLER}\n\n## Resolution\n\nBackground graphics must be on."
    )
    found = KnowledgeBase(docs, tmp_path / "index").search(f"Printing\n{complaint}")
    assert found.sources[0].text == "Resolution\nBackground graphics must be on."


def test_every_encoder_has_a_pinned_revision():
    assert set(IN_USE) <= set(REVISIONS)
