import csv
import json

from tests.support.basics import BILLING, BUG, QUESTION, UNDOCUMENTED
from worker.insight.scores import Confusion


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_macro_f1_counts_a_label_that_no_row_has_as_a_miss():
    table = Confusion([("bug", "bug"), ("bug", "complex"), ("billing", "bug"), ("billing", "billing")])
    assert table.macro_f1 == (1 / 2 + 2 / 3) / 2 and str(table.accuracy) == "0.50 (2 of 4)"


def test_eval_intent_judges_rows_and_scores_those_with_labels(triage, ollama, tmp_path):
    with (tmp_path / "mail.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [
            ("ID", "Subject", "Body", "Intent"),
            ("a", *BILLING, "Billing"),
            ("b", *BUG, "feature"),
            ("c", *QUESTION, ""),
        ]
        csv.writer(file, delimiter=";").writerows(rows)
    results = triage.json("eval", "intent", "mail.csv", "--no-model")
    assert [(r["id"], r["intent"], bool(r["holds"])) for r in results] == [
        ("a", "billing", True),
        ("b", "bug", False),
        ("c", "question", False),
    ]
    assert "right 0.50 (1 of 2)" in triage("eval", "intent", "mail.csv", "--no-model").stdout
    assert ollama.requests == []


def test_eval_search_ranks_articles_even_when_it_abstains(triage, tmp_path):
    rows = [
        {"id": 1, "question": QUESTION[1], "articles": ["export-bookings.md"]},
        {"id": 2, "question": UNDOCUMENTED[1], "articles": []},
    ]
    file = write_rows(tmp_path / "questions.jsonl", rows)
    found, missed = triage.json("eval", "search", file)
    assert (found["articles"][0], found["answerable"], missed["answerable"]) == ("export-bookings.md", True, False)
    assert missed["articles"] and "hit@3: 1.00 (1 of 1)" in triage("eval", "search", file).stdout


def test_eval_drafts_names_the_faults_and_a_bad_row_is_named(triage, tmp_path):
    row = {"mail": "How long is the link valid?", "sources": ["The link works for 30 minutes."], "ticket": None}
    rows = [{"id": n, "draft": f"The link works for 30 {unit}.", **row} for n, unit in enumerate(["minutes", "days"])]
    results = triage.json("eval", "drafts", write_rows(tmp_path / "drafts.jsonl", rows))
    assert [bool(result["faults"]) for result in results] == [False, True]
    result = triage("eval", "drafts", write_rows(tmp_path / "bad.jsonl", [rows[0], {"id": 9}]))
    assert result.returncode == 2 and "line 2" in result.stderr
