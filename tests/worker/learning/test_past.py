"""`triage learn` with past answers, from a file and from mail."""

import json
import os
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from backends.dates import read_dates
from backends.rows import Row
from cases.errors import SettingsError
from cases.model import now
from cases.storage.lessons import Lessons
from desk import teaching
from desk.cli import build_app
from desk.past_answers import read_taught
from judgement.learned.teaching import Exchange
from tests.support.basics import BILLING, QUESTION, UNDOCUMENTED, make_mail
from tests.worker.insight.test_backtest import answer, ask, write_mbox
from tests.worker.learning.test_daily import ACCOUNTANT, EXPORT, LINK, first
from worker.learning import past

INVITE = "Open Settings, choose Team and click Invite, then pick a role for your colleague."


@pytest.fixture
def values(values, tmp_path_factory):
    """One home, so that the docs are indexed once."""
    return values | {"home": tmp_path_factory.getbasetemp() / "past-home"}


@pytest.fixture
def learn(office, values, tmp_path, monkeypatch):
    """The command in this process, so that the encoders load once."""

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        for name in [name for name in os.environ if name.startswith("TRIAGE_")]:
            monkeypatch.delenv(name)
        for name, value in values.items():
            monkeypatch.setenv(f"TRIAGE_{name.upper()}", str(value))
        result = CliRunner().invoke(build_app(), ["learn", *map(str, arguments)], catch_exceptions=False)
        return json.loads(result.stdout) if "--json" in arguments else " ".join(result.stdout.split())

    return run


def stored(office):
    return list(Lessons(office.redis).each(Lessons(office.redis).ids()))


def row(content, answer, **more):
    return {"subject": content[0], "body": content[1], "answer": answer, "date": str(now().date())} | more


def test_a_file_is_learned_once_and_says_what_was_skipped(learn, office, values, tmp_path, monkeypatch):
    monkeypatch.setattr(teaching.Classifier, "prepare", lambda _: None)
    values["retention_days"] = 30
    rows = [row(ACCOUNTANT, LINK, sender=f"{n} <{n}@X.example>", articles=["reset-password.md"]) for n in "abc"]
    rows += [row(("New colleague", "How does she get in?"), INVITE), row(UNDOCUMENTED, "Sorry, no."), rows[0]]
    rows += [row(BILLING, ""), row(("", ""), LINK), row(QUESTION, LINK, date="1 March 2020")]
    rows += [{"body": "The zorblat broke", "intent": "bug"}]
    (file := tmp_path / "past.jsonl").write_text("\n".join(map(json.dumps, rows)))

    skipped = {"already_known": 1, "no_answer": 1, "no_question": 1, "too_old": 1, "unreadable": 0}
    answers = {"learned": 5, "by_link": 3, "by_wording": 1, "no_article": 1, "skipped": skipped}
    assert learn(file, "--json") == {"rows": 10, "learned": 6, "intents": {"bug": 1}, "answers": answers}
    before = stored(office)
    assert first(office)[0] == EXPORT and "a@x.example" in [lesson.sender for lesson in before]
    assert "Learned: 0. Skipped: 9. 6 already known" in learn(file) and stored(office) == before


def test_a_run_that_is_cut_off_is_taken_up_where_it_ended(office, monkeypatch):
    monkeypatch.setattr(past, "_BATCH", 2)
    exchanges = [Exchange(*ACCOUNTANT, LINK, now(), f"{name}@x.example") for name in "abcd"]

    def cut_off():
        yield from exchanges[:3]
        assert len(stored(office)) == 2  # what a kill would leave
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        past.learn_past(office.redis, office.services.docs, cut_off())
    tally = past.learn_past(office.redis, office.services.docs, exchanges)
    assert (tally.learned, tally.skipped) == ({"link": 1}, {past.Skip.ALREADY_KNOWN: 3})


def test_mail_teaches_only_what_a_person_answered(learn, office, values, account, smtp, tmp_path):
    office.handle(automatic := make_mail(QUESTION, "auto@customer.example"))
    office.restart(mode="review")
    office.settle(office.reviewer().approve(office.handle(approved := make_mail(QUESTION, "ok@customer.example"))))
    office.learn()
    asked, waiting = ask(ACCOUNTANT), ask(BILLING, who="bo")
    inbox = [asked, waiting, automatic, approved]
    sent = [answer(asked, LINK), answer(waiting, "We have received your message.", 0.01)]
    sent += [mail.as_bytes() for mail in smtp.mails]
    account.deliver(*inbox)
    account.deliver(*sent, folder="Sent")
    values |= account.settings

    answers = learn("--mail", "--json")["answers"]

    assert (answers["by_link"], answers["skipped"]["no_answer"], answers["skipped"]["already_known"]) == (1, 2, 1)
    assert [(one.sender, one.articles) for one in stored(office) if not one.case_id] == [
        ("maya@customer.example", [EXPORT])
    ]
    exports = write_mbox(tmp_path / "in.mbox", *inbox), "--sent", write_mbox(tmp_path / "out.mbox", *sent)
    assert "Learned: 0." in learn("--mail", *exports)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [([], "Name one FILE"), (["a.mbox"], "add --mail"), (["--mail", "gone"], "not exist"), (["--mail"], "IMAP_URL")],
)
def test_a_wrong_call_names_its_remedy(learn, arguments, said):
    with pytest.raises(SettingsError, match=said):
        learn(*arguments)


def test_labelled_mail_is_still_learned_if_its_dates_are_unclear(tmp_path, capsys):
    (file := tmp_path / "mail.csv").write_text("body,intent,answer,date\nIt broke,bug,Sorry,1/2/2024\n")
    taught = read_taught(file)
    assert (len(taught.examples), taught.exchanges) == (1, []) and "line 2" in capsys.readouterr().err
    file.write_text("body,intent,answer,date\nIt broke,,Sorry,1/2/2024\n")
    with pytest.raises(SettingsError, match="line 2"):
        read_taught(file)


def dates(*texts):
    return read_dates([Row(f"line {line}", {"date": text}) for line, text in enumerate(texts, 2)], "date")


def test_dates_are_read_as_people_and_spreadsheets_write_them():
    march = datetime(2024, 3, 1, tzinfo=UTC)
    same = ["2024-03-01", "2024/3/1", "1.3.2024", "1 Mar 2024", "March 1st, 2024", "01-Mar-24", "45352", "20240301"]
    same += [1709251200, "1709251200000", "Fri, 1 Mar 2024 01:00:00 +0100", "2024-03-01T00:00:00Z"]
    assert dates(*same, "") == [march] * len(same) + [None]
    assert dates("01/03/2024", "13/03/2024")[0] == dates("3/1/24 12:00 AM", "3/13/24")[0] == march


@pytest.mark.parametrize("text", ["01/03/2024", "soon", "5", "1 March", "31/31/2024", "9" * 30])
def test_a_date_that_is_unclear_is_named_with_its_line(text):
    with pytest.raises(SettingsError, match=r"line 3.*(YYYY-MM-DD|2025-03-31)"):
        dates("2024-03-01", text)
