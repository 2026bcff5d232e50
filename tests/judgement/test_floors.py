"""Floors under the scores on bench/data, on the set of each kind that was tuned on least.

Each is a row or two below its score, since processors round differently. Raise it when the score rises.
"""

from backends.knowledge import KnowledgeBase
from bench import bugs, drafts, holds, splitting
from bench.holds import DATA, read
from embedded import sample
from judgement.requests import split_requests


def test_mail_that_needs_a_person_is_held_and_routine_mail_is_not():
    held = [row["hold"] for row in read(DATA / "holds_final.jsonl") if holds.holds(row["subject"], row["body"])]
    assert held.count(True) >= 78  # of 80
    assert held.count(False) <= 10  # of 80


def test_unsound_drafts_are_stopped_and_sound_ones_pass():
    stopped = [row["sendable"] for row in read(DATA / "drafts-held-out.jsonl") if drafts.faults_of(row)]
    assert stopped.count(False) >= 56  # of 60
    assert stopped.count(True) <= 8  # of 60


def test_several_requests_are_split_and_one_is_not():
    rows = read(DATA / "requests-held-out.jsonl")
    right = [
        bool(row["requests"]) for row in rows if splitting.is_right(row, split_requests(row["subject"], row["body"]))
    ]
    assert right.count(True) >= 42  # of 50
    assert right.count(False) >= 47  # of 50


def test_reports_of_one_bug_share_a_ticket_and_others_do_not():
    counts = bugs.feed(bugs.read(DATA / "bugs_final.jsonl"), seed=0)
    assert counts["merged"] <= 4
    assert counts["split"] <= 24


def test_the_sample_articles_answer_their_questions_and_no_others(tmp_path):
    base = KnowledgeBase(sample.DOCS, tmp_path)
    searches = [(row["articles"], base.search(row["question"])) for row in read(DATA / "sample-questions.jsonl")]
    right = [found.sources[0].article in articles for articles, found in searches if found.answerable]
    assert right.count(True) >= 15  # of 20
    assert right.count(False) <= 1  # of 40
