"""Reports of one bug match, and its near neighbours do not. The encoders are the real ones."""

import numpy as np
import pytest

from backends.bugs.sameness import Wording, same_bug, vector

KNOWN = [
    ("pdf", Wording("Export crashes", "The app crashes when I export a report as PDF.")),
    ("login", Wording("Can't log in", "I get Error 500 when I try to log in.")),
    ("login", Wording("Login broken", "Logging in fails with an error.")),
    ("calendar", Wording("Bug", "Every event appears twice in my calendar.")),
    ("pin", Wording("", "I cannot pin a chat message, I get an error.")),
    ("vague", Wording("Bug", "It doesn't work. Please fix it.")),
]


def match(title, description):
    return same_bug(Wording(title, description), [(bug, wording, vector(wording)) for bug, wording in KNOWN])


@pytest.mark.parametrize(
    ("title", "description", "bug"),
    [
        ("Help", "Hi team,\nExporting my report to PDF makes the application quit.\n\nThanks,\nAnn Lee", "pdf"),
        ("Re: Export crashes", "", "pdf"),
        ("", "Signing in gives me a 500 Internal Server Error.", "login"),
        ("Duplicates", "My calendar shows each event two times.", "calendar"),
    ],
)
def test_other_words_for_a_known_bug_match_it(title, description, bug):
    assert match(title, description) == bug


@pytest.mark.parametrize(
    ("title", "description"),
    [
        ("Export crashes", "The app crashes when I export a report as CSV."),
        ("Export", "Exporting a report as PDF is very slow."),
        ("Crash", "The app crashes when I open the calendar."),
        ("Can't log in", "I get Error 403 when I try to log in."),
        ("Bug", "The invoice shows the wrong tax rate."),
        ("", "I cannot forward a chat message, I get an error."),
    ],
)
def test_a_near_neighbour_is_another_bug(title, description):
    assert match(title, description) is None


def test_reports_that_say_nothing_are_not_merged():
    assert match("Bug", "It doesn't work. Please fix it.") is None


def test_the_first_report_matches_nothing():
    assert same_bug(KNOWN[0][1], []) is None


@pytest.mark.parametrize("text", ["", "\ud800\x00", "导出时崩溃", "log line " * 100_000], ids=range(4))
def test_any_text_has_a_unit_vector(text):
    found = vector(Wording(text, text))
    assert found.dtype == np.float32
    assert np.linalg.norm(found) == pytest.approx(1, abs=1e-5)
