"""How a mail's bytes become text and attachments. Every mail here is model-written."""

import base64
import struct

import pytest
from compressed_rtf import compress

from bench import reading
from mail.reading.addressing import Ours
from mail.reading.headers import header_key, mail_key
from mail.reading.parse import MAX_BYTES, parse_mail
from tests.support.basics import ADDRESS, SHARED, make_mail
from tests.support.mail_fixtures import saved_mail

OURS = Ours((ADDRESS,))
HEAD = b"From: maya@customer.example\nSubject: Help\n"
LONG = b"How do I move every booking from one room to another room without telling each of the guests?"


def read(raw):
    return parse_mail(raw, OURS)


def mixed(*parts):
    return read(HEAD + reading.multipart(list(parts)))


def file_part(headers, data=b"data"):
    return headers + b"\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(data)


@pytest.mark.parametrize("label", ["right", "", "utf-8", "us-ascii", "nonsense"])
@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("cp1252", "Où est ma facture? Le système a été très lent, et ça coûte 5 €."),
        ("cp1252", "Könnten Sie die Größe ändern? Grüße"),
        ("cp1252", "¿Dónde está mi reserva? Não consigo a confirmação."),
        ("cp1250", "Dzień dobry, nie mogę się zalogować, hasło nie działa."),
        ("cp1251", "Здравствуйте, я не могу войти в свой аккаунт уже второй день."),
        ("koi8-r", "Здравствуйте, я не могу войти в свой аккаунт уже второй день."),
        ("cp1253", "Καλημέρα, δεν μπορώ να συνδεθώ στον λογαριασμό μου από χθες."),
        ("shift_jis", "こんにちは。昨日からログインできません。パスワードを教えてください。"),
        ("iso-2022-jp", "こんにちは。昨日からログインできません。"),
        ("gb2312", "你好，我从昨天开始就不能登录我的账户了，请问这是什么问题？"),
        ("euc-kr", "안녕하세요. 어제부터 로그인이 되지 않습니다. 확인 부탁드립니다."),
        ("utf-16", "Où est ma facture?"),
        ("utf-8", "Où est ma facture? 😀"),
    ],
)
def test_text_survives_a_wrong_or_missing_charset(codec, text, label):
    kind = f"Content-Type: text/plain; charset={codec if label == 'right' else label}"
    assert read(HEAD + file_part(kind.encode(), text.encode(codec))).text == text


@pytest.mark.parametrize(
    ("value", "sender", "name"),
    [
        ("Lind, Maya <Maya@Customer.example>", "maya@customer.example", "Lind, Maya"),
        ("other@home.example <maya@customer.example>", "maya@customer.example", "other@home.example"),
        ('"Maya <boss@home.example>" <maya@customer.example>', "maya@customer.example", "Maya <boss@home.example>"),
        ("maya@customer.example (Maya)", "maya@customer.example", "Maya"),
        ('"Maya <maya@customer.example>', "maya@customer.example", "Maya"),
        ("=?utf-8?q?M=C3?= =?utf-8?q?=A5ns?= <m@customer.example>", "m@customer.example", "Måns"),
        ("=?utf-8?q?Maya_=3Cm=40customer.example=3E?=", "m@customer.example", "Maya"),
        ("a@", "", ""),
    ],
)
def test_senders(value, sender, name):
    mail = read(make_mail(sender=value))
    assert (mail.sender, mail.sender_name) == (sender, name)


def test_headers_go_on_after_a_fold_that_lost_its_indent():
    mail = read(saved_mail("fold-without-indent"))
    assert (mail.subject, mail.sender, mail.text) == ("one two", "maya@customer.example", "Hello")


def test_keys_ignore_what_a_delivery_adds():
    raw = b"Subject: caf\xe9\nFrom: maya@customer.example\n\nHello\n"
    again = b"Received: by \xc3\xa9\r\n" + raw.replace(b"\n", b"\r\n")
    assert (header_key(raw), mail_key(raw)) == (header_key(again), mail_key(again))
    assert mail_key(raw) != mail_key(raw + b"again")


def test_html_keeps_what_a_reader_sees():
    html = b'<style>p{}</style><div style="display:none">hidden</div><p>1 < 2 &amp; <a href="https://x.example/a">this'
    assert read(HEAD + b"Content-Type: text/html\n\n" + html + b"</a>").text == "1 < 2 & this <https://x.example/a>"
    assert read(HEAD + b"Content-Type: text/html\n\n" + b"<div>" * 20_000 + b"Hello").text == "Hello"


def test_an_empty_or_stub_plain_part_gives_way_to_the_html():
    for plain in (b"\n", b"\nYour client does not support HTML mail."):
        parts = reading.multipart([plain, b"Content-Type: text/html\n\n<p>Hello"])
        assert read(HEAD + parts.replace(b"mixed", b"alternative")).text == "Hello"


def test_a_bare_attached_mail_is_the_text():
    mail = read(saved_mail("only-an-attached-mail"))
    assert (mail.text, mail.attachments) == ("It is lost.", ["Parcel.eml"])


def winmail(*attributes):
    data = b"".join(struct.pack("<BII", 1, name, len(value)) + value + b"\0\0" for name, value in attributes)
    return file_part(b"Content-Type: application/ms-tnef; name=winmail.dat", b"\x78\x9f\x3e\x22\0\0" + data)


def test_winmail_gives_its_body_and_its_files():
    rtf = compress(rb"{\rtf1\ansi Caf\'e9 is closed.}")
    properties = struct.pack("<IHHII", 1, 0x102, 0x1009, 1, len(rtf)) + rtf + bytes(-len(rtf) % 4)
    mail = mixed(winmail((0x9003, properties), (0x9002, b""), (0x8010, b"plan.xls\0")))
    assert (mail.text, mail.attachments) == ("Café is closed.", ["plan.xls"])
    assert "damaged" in mixed(winmail((0x9003, b"\xff" * 9))).holds["unreadable"]


@pytest.mark.parametrize(
    ("text", "headers", "held"),
    [
        (b"", b"Content-Type: application/pdf; name*=utf-8''caf%C3%A9.pdf", True),
        (LONG + b" The list is attached.", b"Content-Type: text/csv; name=rooms.csv", True),
        (LONG + b" See the screenshot.", b"Content-Type: image/png; name=image001.png\nContent-ID: <1>", True),
        (b"Thanks!\n[cid:image001.png]", b"Content-Type: image/png; name=image001.png\nContent-ID: <1>", False),
        (LONG + b"\nThis mail and any attachments are private.", b"Content-Type: image/png; name=a.png", False),
        (b"Thanks!", b"Content-Type: text/vcard; name=maya.vcf", False),
    ],
)
def test_an_attachment_holds_a_mail_only_when_it_carries_the_point(text, headers, held):
    mail = mixed(b"\n" + text, file_part(headers))
    assert len(mail.attachments) == 1
    assert list(mail.holds) == ["attachment"] * held


def test_a_question_may_stand_in_the_subject():
    assert not read(make_mail(("How do I export bookings?", ""))).holds
    assert "unreadable" in read(make_mail(("Hello", ""))).holds


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: HEAD + b"\n" + bytes(MAX_BYTES), "50 MB"),
        (lambda: reading.nested(51), "50 deep"),
        (lambda: HEAD + reading.multipart([b"\na"] * 1001), "1,000 parts"),
        (lambda: HEAD + b"\n" + b"word " * 20_001, "100,000 characters"),
        (lambda: HEAD + b"\nHi" + b"\n" * 100_001 + b"end", "too long"),
        (lambda: HEAD + b"X: y\n" * 6000 + b"\nHello", "headers"),
        (lambda: HEAD + file_part(b"Content-Type: application/pkcs7-mime"), "encrypted"),
        (lambda: HEAD + b"\n-----BEGIN PGP MESSAGE-----\nabc", "encrypted"),
    ],
)
def test_what_cannot_be_read_is_held_with_the_reason(make, reason):
    mail = read(make())
    assert reason in mail.holds["unreadable"]
    assert mail.sender
    assert len(mail.text) <= 100_000


def test_mail_at_the_limits_is_read():
    assert not read(reading.nested(50)).holds
    assert not mixed(*[b"\na"] * 1000).holds


def test_the_corpus():
    if not (corpus := SHARED / "mail-corpus").is_dir():
        pytest.skip(f"needs the labelled corpus in {corpus}")
    results = reading.score(corpus)
    wrong = {file: found for file, found in results.items() if found}
    assert len(wrong) <= 0.03 * len(results), wrong
    assert not [file for file, found in wrong.items() if "automated is True" in found]
