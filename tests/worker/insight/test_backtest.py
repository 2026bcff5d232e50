import json
import mailbox
import os
import signal
from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime

import lxml.html
import pytest
from typer.testing import CliRunner

from backends.encoders.grouping import group_questions
from cases.errors import SettingsError, TriageError
from cases.storage.lessons import Lessons
from desk.cli import build_app
from mail.reading.files import locate_mail
from mail.reading.isolated import IsolatedParser
from mail.reading.parse import parse_mail
from tests.support.basics import ADDRESS, BILLING, BUG, QUESTION, UNDOCUMENTED, eventually, make_mail, parse
from tests.worker.learning.test_daily import ACCOUNTANT, EXPORT, LINK, teach
from worker.insight.backtest import archives

START = datetime(2024, 3, 1, 9, tzinfo=UTC)
ANSWER = "Open Reports and press Export."


def ask(content=QUESTION, hour=0, who="maya", to=None, **headers):
    headers = {"Date": format_datetime(START + timedelta(hours=hour))} | headers
    if to:
        headers["References"] = f"{parse(to).get('References', '')} {parse(to)['Message-ID']}"
    return make_mail(content, who if "@" in who else f"{who}@customer.example", **headers)


def answer(question, text=ANSWER, hour=1, who=ADDRESS, threaded=True, **headers):
    asked = parse(question)
    headers = {"To": asked["Reply-To"] or asked["From"]} | headers
    return ask((f"Re: {asked['Subject']}", text), hour, who, question if threaded else None, **headers)


def write_mbox(path, *mails):
    path.write_bytes(b"".join(b"From x@y Fri Mar  1 09:00:00 2024\n" + raw + b"\n" for raw in mails))
    return path


def answers(rows):
    return [row["real_answer"] and row["real_answer"]["text"] for row in rows]


@pytest.fixture
def values(values, tmp_path_factory):
    """One home, so that the docs are indexed once."""
    return values | {"home": tmp_path_factory.getbasetemp() / "backtest-home"}


@pytest.fixture
def backtest(values, tmp_path, monkeypatch):
    """The command in this process, so that the encoders load once. Mail given as bytes goes into one mbox."""
    # Starting the parser's child is most of a short run. The Ctrl-C test has the real one.
    monkeypatch.setattr(IsolatedParser, "parse", lambda parser, raw: parse_mail(raw, parser._ours))

    def run(*given):
        monkeypatch.chdir(tmp_path)
        for name in [name for name in os.environ if name.startswith("TRIAGE_")]:
            monkeypatch.delenv(name)
        for name, value in values.items():
            monkeypatch.setenv(f"TRIAGE_{name.upper()}", str(value))
        mails = [item for item in given if isinstance(item, bytes)]
        arguments = [str(item) for item in given if not isinstance(item, bytes)]
        arguments += [str(write_mbox(tmp_path / "all.mbox", *mails))] if mails else []
        result = CliRunner().invoke(build_app(), ["backtest", "--json", *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        run.said = result.stderr
        run.page = lxml.html.parse(tmp_path / "backtest.html").getroot()
        run.text = " ".join(run.page.text_content().split())
        return [json.loads(line) for line in reversed(result.stdout.splitlines())]

    return run


def test_an_account_is_judged_as_in_auto_mode_and_left_as_it_was(backtest, values, account, smtp):
    values |= account.settings | {"mode": "shadow"}
    question = ask()
    robot = ask(("Away", "I am away."), 5, "ann", Auto_Submitted="auto-replied")
    account.deliver(question, ask(BUG, 2, "bo"), ask(BILLING, 3, "cy"), ask(UNDOCUMENTED, 4, "di"), robot)
    quoting = f"{ANSWER}\n\nOn Fri, 1 Mar 2024, Maya <maya@customer.example> wrote:\n> {QUESTION[1]}"
    account.deliver(answer(question, quoting, who="anna@example.com"), folder="Sent")
    before = account.contents(), account.contents("Sent")

    rows = backtest()

    outcomes = [row["reply_kind"] or row["outcome"] for row in rows]
    assert outcomes == ["article", "acknowledgement", "held", "held", "ignored"]
    assert answers(rows) == [ANSWER, None, None, None, None]
    assert "Export CSV" in rows[0]["draft"]
    assert [bool(row["not_in_docs"]) for row in rows] == [False, False, False, True, False]
    assert (account.contents(), account.contents("Sent")) == before
    assert not smtp.envelopes
    assert "2 of 4 questions from people (50%)" in backtest.text
    assert "It is about billing.1 (50%)" in backtest.text


def test_a_burst_is_one_question_and_mail_after_the_answer_is_held(backtest):
    first = ask()
    second = ask((f"Re: {QUESTION[0]}", "I mean as CSV."), 0.5, to=first)
    third = ask((QUESTION[0], "For all of March."), 0.7)
    reply = answer(first)
    later = ask((f"Re: {QUESTION[0]}", QUESTION[1]), 2, to=reply)

    rows = backtest(later, reply, first, first, third, second, answer(later, "As before.", 3), answer(later, "PS", 4))

    assert [row["mail_count"] for row in rows] == [3, 1]
    assert answers(rows) == [ANSWER, "As before."]
    assert (rows[1]["outcome"], rows[1]["holds"]) == ("held", ["wrote_back"])


def test_receipts_drafts_forwards_and_mail_to_others_are_not_the_answer(backtest):
    question = ask(BILLING)
    rows = backtest(
        question,
        answer(question, "Back on Monday.", 0.01, Auto_Submitted="auto-replied"),
        answer(question, "We have received your request, number 12.", 0.02),
        answer(question, "Half a thought", 0.2, X_Gmail_Labels="Drafts"),
        answer(question, "Can you look at this?", 0.3, To="books@example.com"),
        answer(question, "Refunded.", 2, who="anna@example.com", X_Gmail_Labels="Archived,Sent"),
    )
    assert answers(rows) == ["Refunded."]


def test_pairing_survives_lost_references_wrong_clocks_and_forms(backtest):
    plain, other, ahead = ask(BILLING), ask(BILLING, 0.1, "bo"), ask(BILLING, 9, "cy")
    form = ask(BILLING, 10, ADDRESS, Reply_To="di@customer.example")
    replies = answer(plain, "One.", threaded=False), answer(ahead, "Two.", 8), answer(form, "Three.", 11)
    assert answers(backtest(plain, other, ahead, form, *replies)) == ["One.", None, "Two.", "Three."]


def test_a_maildir_needs_no_address_if_it_has_a_sent_folder(backtest, values, tmp_path):
    del values["address"]
    question, box = ask(BILLING), mailbox.Maildir(tmp_path / "Maildir")
    box.add(question)
    box.add(ask(BILLING, 5, ADDRESS, To="bo@customer.example"))
    box.add_folder("Sent").add(answer(question))
    box.add_folder("Junk").add(ask(who="spammer"))

    assert answers(backtest(tmp_path / "Maildir")) == [ANSWER]
    assert f"the senders in Sent count as the team: {ADDRESS}" in backtest.text

    assert answers(backtest(question, "--sent", write_mbox(tmp_path / "ours", answer(question)))) == [ANSWER]
    backtest(question)
    assert "every mail counts as a customer's" in backtest.text


def test_the_limit_and_the_date_keep_the_newest_questions(backtest):
    mails = [ask(BILLING, 24 * day, f"day{day}") for day in (2, 0, 1)]
    newsletter = ask(hour=99, who="news", Precedence="bulk")
    rows = backtest(*mails, newsletter, "--limit", 2)
    assert [row["sender"].partition("@")[0] for row in rows] == ["day1", "day2", "news"]
    assert "newest 2 only" in backtest.text
    assert len(backtest(*mails, "--since", date(2024, 3, 3))) == 1
    with pytest.raises(TriageError, match="No customer's mail from 2025-01-01 on"):
        backtest(*mails, "--since", "2025-01-01")


def test_a_day_begins_in_the_teams_time_zone(backtest, values):
    values["time_zone"] = "Pacific/Auckland"
    assert len(backtest(ask(BILLING, 0, "early"), ask(BILLING, 3, "late"), "--since", "2024-03-02")) == 1


def test_bad_files_huge_mail_and_a_missing_model_show_in_the_report(backtest, ollama, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 2**20)
    ollama.answer = lambda request: 404
    (tmp_path / "old.pst").write_bytes(b"!BDN")

    rows = backtest(ask(("Logs", "line\n" * 300_000), who="bo"), ask(hour=1), tmp_path / "old.pst")

    assert "unreadable" in rows[0]["holds"]
    assert rows[1]["holds"] == ["model_unavailable"]
    for words in ("larger than 1 MB", "Ollama answered 404", "may be too low", "an Outlook .pst archive"):
        assert words in backtest.text


def test_the_report_is_private_and_keeps_markup_as_text(backtest, tmp_path):
    markup = '</div><script>alert(1)</script><img src="x.png">'
    question = ask((markup, f"{UNDOCUMENTED[1]} {markup}"))
    (tmp_path / "backtest.html").touch(0o644)

    backtest(question, answer(question, markup))

    assert (tmp_path / "backtest.html").stat().st_mode & 0o777 == 0o600
    assert backtest.text.count(markup) >= 3
    assert not backtest.page.xpath("//script | //*[@src] | //*[@href and not(starts-with(@href, '#'))]")
    assert "default-src 'none'" in backtest.page.xpath("//meta[@http-equiv]/@content")[0]


@pytest.mark.parametrize("output", ["missing/report.html", "all.mbox", "."])
def test_a_wrong_output_is_refused_before_any_work(backtest, ollama, output):
    with pytest.raises(SettingsError, match="--output is wrong"):
        backtest(ask(), "--output", output)
    assert not ollama.requests


def test_ctrl_c_during_a_draft_still_writes_what_is_done(triage, ollama, tmp_path):
    ollama.answer = lambda request: None
    process = triage.start("backtest", write_mbox(tmp_path / "all.mbox", ask(), ask(BUG, 1, "bo")))
    eventually(lambda: ollama.requests)

    process.send_signal(signal.SIGINT)

    assert process.wait(30) == 130
    page = (tmp_path / "backtest.html").read_text()
    assert "stopped after 1 of 2" in page
    assert BUG[1] in page


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_message_of_an_mbox_is_found_again_by_its_offset(tmp_path, encoding):
    path = write_mbox(tmp_path / "all.mbox", ask(), ask(("Quoted", ">From here\nFrom there")), ask(BUG))
    path.write_bytes(("\n" + path.read_bytes().decode()).encode(encoding))
    found = list(locate_mail(path))
    assert len(found) == 3
    assert [next(locate_mail(path, offset)) for offset, _ in found] == found


def test_questions_are_grouped_by_meaning_with_the_largest_group_first():
    texts = [
        "Is there a gift voucher that clients can buy?",
        "Door locks\nHi team,\n\nHow do I pair the smart locks on our doors?\n\nThanks,\nMaya",
        "Can I sell gift cards?",
        "Do you support smart door locks?",
        "Can the smart lock on our front door open for a booking?",
        "Which languages does the app come in?",
    ]
    groups = group_questions(texts)
    assert [sorted(group) for group in groups] == [[1, 3, 4], [0, 2], [5]]
    assert (group_questions([]), group_questions([""]), group_questions(["a", "a"])) == ([], [[0]], [[0, 1]])


def test_each_question_is_judged_with_the_earlier_answers_only(backtest, office):
    teach(office, ACCOUNTANT, LINK, "uvwxyz")  # stored, and so perhaps made of the judged answers
    asked = [ask(ACCOUNTANT, 24 * day, f"day{day}") for day in range(7)]
    mails = [*asked, *(answer(question, LINK, 24 * day + 1) for day, question in enumerate(asked))]
    mails += [locks := ask(UNDOCUMENTED, -9), answer(locks, "Sorry, no.", -8)]
    before = Lessons(office.redis).ids()

    _, *rows = backtest(*mails)

    assert [row["learned_from"] for row in rows] == [1, 2, 3, 4, 5, 6, 7]
    assert "no_docs" in rows[0]["holds"] and rows[0]["team_articles"] == [EXPORT]
    assert (rows[-1]["articles"][0], rows[-1]["likeness"]) == (EXPORT, "same_article")
    for words in ("up to 7", "(100%) rest on the same article", f"words into {EXPORT}", "Save the team's answer"):
        assert words in backtest.text and words in backtest.said
    assert backtest(*mails, "--limit", 1) == rows[-1:]
    assert Lessons(office.redis).ids() == before
