"""New text against quoted history. Every mail here is model-written."""

import pytest

from mail.reading.addressing import Ours
from mail.reading.parse import parse_mail
from tests.support.basics import make_mail

WHO = "Desk <desk@example.com>"


def text_of(body, subject="Re: Export", **headers):
    return parse_mail(make_mail((subject, body), **headers), Ours()).text


@pytest.mark.parametrize("mark", ["> ", ""])
@pytest.mark.parametrize(
    "introduction",
    [
        f"On Mon, 4 May 2026 at 10:02, {WHO} wrote:",
        "On Mon, 4 May 2026 at 10:02, Desk <\ndesk@example.com>\nwrote:",
        f"On Monday, {WHO} wrote:",
        f"Am 04.05.26 um 10:02 schrieb {WHO}:",
        f"Le lun. 4 mai 2026 à 10:02, {WHO} a\nécrit\xa0:",
        f"El lun, 4 may 2026 a las 10:02, {WHO} escribió:",
        f"ma 4. toukok. 2026 klo 10.02 {WHO}\nkirjoitti:",
        f"{WHO} ezt írta (időpont: 2026. máj. 4., H,\n10:02):",
        f"{WHO} schrieb am Mo., 4. Mai 2026,\n10:02:",
        f"{WHO}, 4 May 2026 Pzt, 10:02 tarihinde şunu\nyazdı:",
        f"пн, 4 мая 2026 г. в 10:02, {WHO}:",
        f"Понедельник, 4 мая 2026, 10:02 +03:00 от {WHO}:",
        f"2026-05-04 10:02 GMT+02:00 {WHO}:",
        f"2026年5月4日(月) 10:02 {WHO}:",
        f"{WHO} 于2026年5月4日周一 10:02写道：",
        f"2026년 5월 4일 (월) 오전 10:02, {WHO}님이 작성:",
        f"Quoting {WHO}:",
        f"Zitat von {WHO}:",
        f">>> {WHO} 05/04/26 10:02 AM >>>",
        f"{WHO} wrote on 04/05/2026 10:02:11:",
        f"________________\nFrom: {WHO}\nSent: Monday, May 4, 2026 10:02\nTo: Maya\nSubject: Export",
        f"De : {WHO}\n\nEnvoyé : lundi 4 mai 2026 10:02\n\nÀ : Maya\n\nObjet : Export",
        f"发件人：{WHO}\n发送时间：2026年5月4日 10:02\n收件人：Maya\n主题：Export",
        f"Sūtītājs: {WHO}\nNosūtīts: 2026. gada 4. maijs 10:02\nKam: maya@customer.example\nTēma: Export",
        "-------- Ursprüngliche Nachricht --------",
        f"---- On Mon, 04 May 2026 10:02:00 +0200 {WHO} wrote ----",
        f"------- Original Message -------\nOn Monday, May 4th, 2026 at 10:02, {WHO} wrote:",
    ],
)
def test_history_is_removed(introduction, mark):
    assert text_of(f"It works now.\n\n{introduction}\n\n{mark}Try the menu.") == "It works now."


@pytest.mark.parametrize(
    "body",
    [
        "The page says:\n\n> Export failed\n\nWhat now?",
        "Your guide says\n> Press Export",
        "I booked this:\nFrom: Oslo\nTo: Bergen\nDate: 4 May 2026\n\nCan I change it?",
        f"I got the mail below.\n\nFrom: {WHO}\nDate: 4 May 2026\nSubject: Reset\n\nIs it yours?",
        f"Is this real?\n\n---------- Forwarded message ---------\nFrom: {WHO}\nDate: 4 May 2026\nSubject: Pay\n\nPay.",
        "On 4 May 2026 I wrote:\nplease move my booking. Nobody answered.",
    ],
)
def test_a_first_message_keeps_its_quotations(body):
    assert text_of(body, "Export") == body


@pytest.mark.parametrize(
    "body",
    [
        f"On Mon, 4 May 2026 at 10:02, {WHO} wrote:\n> Nothing but the old mail.",
        f"My answers are below in red.\n\nFrom: {WHO}\nSent: 4 May 2026\nSubject: Export\n\nWhich version? 4.2",
        "Now it says:\n> Export failed\nWhat next?",
        ">>> export(rooms)\nTypeError",
    ],
)
def test_a_reply_keeps_what_may_be_new(body):
    assert text_of(body) == body


def test_inline_answers_are_kept():
    body = f"On 4 May 2026, {WHO} wrote:\n> Which version?\n4.2\n> Which browser?\nFirefox\n> Regards"
    assert text_of(body).split() == ["4.2", "Firefox"]


def test_an_introduction_that_runs_on_from_the_answer():
    assert text_of(f"It works.  On Monday, 4 May 2026, 10:02, {WHO} wrote:\n\nTry the menu.") == "It works."


def test_a_dated_line_of_the_answer_is_no_part_of_the_introduction():
    assert text_of(f"On 3 May 2026 it failed again.\n{WHO} wrote:\n> Try it.") == "On 3 May 2026 it failed again."


def test_html_quotations():
    html = f"<div>Yes</div><div>On 4 May 2026, {WHO} wrote:</div><blockquote>Old<p>older</blockquote>And more"
    assert text_of(html, Content_Type="text/html").split() == ["Yes", "And", "more"]


def test_flowed_lines_are_joined():
    assert text_of("It wor \nks.\n> old \n> text", Content_Type="text/plain; format=flowed; delsp=yes") == "It works."


OLD_HEADERS = f"From: {WHO}\nDate: 4 May 2026 10:02\nTo: Maya\nSubject: Export"


@pytest.mark.parametrize("mark", ["> ", ""])
@pytest.mark.parametrize(
    "introduction",
    [
        "ti 5. toukokuuta 2026 klo 9.15 Desk\n<desk@example.com> kirjoitti:",
        "wt., 5 maj 2026 o 09:15 Desk\n<desk@example.com> napisał(a):",
        "In a message dated 5/4/2026 10:02:11 A.M. Central Time,\ndesk@example.com writes:",
        "---- Desk wrote ----",
        f"------ Sākotnējais ziņojums ------\n{OLD_HEADERS}",
        f"{WHO}\n05/04/2026 10:02 AM\n\nTo\nmaya@customer.example\ncc\n\nSubject\nExport",
    ],
)
def test_rarer_introductions(introduction, mark):
    assert text_of(f"It works now.\n\n{introduction}\n\n{mark}Try the menu.") == "It works now."


def test_history_that_is_run_into_one_line():
    old = f"-------- Original message --------From: {WHO} Date: 5/4/26 Subject: Export " + "Try the menu. " * 100
    assert text_of(f"It works now.{old}") == "It works now."


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        ("Look at this", "----- Ujumbe uliotumwa -----\n"),
        ("Re: Export", "----- Mesaj redirecționat -----\n"),
        ("Re: Export", "===== Препратено писмо =====\n"),
    ],
)
def test_a_forward_is_kept_in_any_language(subject, title):
    body = f"Is this yours?\n\n{title}{OLD_HEADERS}\n\nPay today."
    assert text_of(body, subject) == body


@pytest.mark.parametrize(("label", "kept"), [("Fra", True), ("Lähettäjä", False)])
def test_vs_is_a_forward_in_danish_and_a_reply_in_finnish(label, kept):
    body = f"Hm.\n\n{OLD_HEADERS.replace('From', label)}\n\nPay today."
    assert text_of(body, "VS: Export") == (body if kept else "Hm.")


def test_a_heading_of_the_senders_own_stays():
    body = "Here you are.\n\n--- My trip ---\nFrom: Oslo\nTo: Bergen\n\nThanks"
    assert text_of(body) == body
