import csv
import io

from desk.report_export import as_csv
from tests.support.basics import BILLING, BUG, QUESTION, UNDOCUMENTED, make_mail
from worker.insight.report import Figure, Section


def test_the_report_counts_what_happened(office, triage):
    def handle(content, name, **headers):
        return office.handle(make_mail(content, f"{name}@x.example", **headers))

    answered = handle(QUESTION, "a")
    handle(("Re: Exporting", "Thanks. Who can export bookings?"), "a", In_Reply_To=answered.mail.message_id)
    handle(BUG, "b"), handle(BUG, "c"), handle(QUESTION, "robot", Auto_Submitted="auto-replied")
    ann = office.reviewer()
    ann.approve(handle(BILLING, "d"))
    ann.reply(untouched := handle(BILLING, "e"), untouched.draft)
    ann.reply(handle(BILLING, "f"), "We have refunded it.")
    ann.reject(handle(BILLING, "g"))
    ann.reply(handle(UNDOCUMENTED, "h"), "Written from a blank page.")
    handle(("Smart locks", "How can I pair our smart door locks?"), "i")
    office.settle()

    rows = triage.json("report")
    found = {(row["section"], row["group"], row["label"]): (row["count"], row["total"]) for row in rows if row["count"]}
    expected = {
        ("outcomes", "", "sent automatically"): (3, 10),
        ("outcomes", "", "held"): (6, 10),
        ("outcomes", "", "ignored"): (1, 10),
        ("intents", "", "billing"): (4, 9),
        ("holds", "", "billing"): (4, 7),
        ("first_reply", "", "still waiting"): (1, 8),
        ("wrote_back", "", "wrote back"): (1, 3),
        ("bugs", "", "BUG-1"): (2, 2),
    }
    assert {key: found.get(key) for key in expected} == expected
    drafts = {key[1:]: figure for key, figure in found.items() if key[0] == "drafts"}
    assert drafts == {
        ("billing", "approved unedited"): (2, 4),
        ("billing", "edited"): (1, 4),
        ("billing", "rejected"): (1, 4),
    }
    [(question, figure)] = [(key[2], figure) for key, figure in found.items() if key[0] == "unanswered"]
    assert "lock" in question and figure == (2, 2)
    assert "30%  3 of 10" in triage("report").stdout
    exported = list(csv.DictReader(io.StringIO(triage("report", "--csv", "-").stdout)))
    assert [row["count"] for row in exported] == [str(row["count"]) for row in rows]


def test_an_empty_period_is_no_error_and_a_backward_one_is(office, triage):
    office.handle(make_mail(BILLING))
    assert not any(row["count"] for row in triage.json("report", "--until", "2020-01-01"))
    assert triage("report", "--since", "2020-02-01", "--until", "2020-01-01").returncode == 2


def test_no_cell_of_the_export_is_a_formula_whatever_the_separator():
    words = ["=1+1", " +cmd|x", "-2", "@SUM(A1)", "a;=1+1", 'b";=1', "＝1", "\t=1"]
    text = as_csv([Section("s", "t", [Figure(word, 1, 2, note=word) for word in words])]).decode("utf-8-sig")
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert len(cells) > len(words) and not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))]
