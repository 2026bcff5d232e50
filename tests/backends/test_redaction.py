"""Text that leaves for an outside tracker keeps what engineers need, and nothing personal or secret."""

import base64
import random
import re

import phonenumbers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from backends.bugs.redaction import fenced, inert_title, redact

PRIVATE = {
    "[email]": "ann.o'lee+x@mail.example.org|jörg@müller.example|用户@例子.example|संपर्क@डाटामेल.भारत|ann%40shop.example|"
    "ann [at] shop [dot] example|ann(at)shop.example|ann dot lee at shop dot example|ann @ shop.example",
    "[phone]": "+44 20 7946 0958|+1 (415) 555-0132|(415) 555-0132|415.555.0132|4155550132|020 7946 0958|030/12345678|"
    "+49 (0)30 1234567|06.12.34.56.78|0044 20 7946 0958|+919876543210|98765 43210|612 345 678|٠٢٠ ٧٩٤٦ ٠٩٥٨",
    "[card]": "4111 1111 1111 1111|5555-5555-5555-4444|378282246310005|3782 822463 10005|4111 1111 1111 1111 12/29 123|"
    "4111 1111\n1111 1111|4111–1111–1111–1111",
    "[iban]": "DE89 3704 0044 0532 0130 00|GB82WEST12345698765432|nl91 abna 0417 1643 00|BE68 5390 0754 7034",
    "[ip]": "203.0.113.7|2001:db8::8a2e:370:7334",
    "[address]": "221B Baker Street, London NW1 6XE|12 Elm St., Apt 4, Springfield, IL 62704|12 rue de la Paix|"
    "Hauptstraße 5, 10115 Berlin|PO Box 123|Calle Mayor 14|14 acacia avenue",
    "[secret]": f"ghp_{'a1B2' * 9}|sk_live_{'abcd' * 4}|AKIA{'ABCD' * 4}|eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln|"
    f"{'9f86d081' * 4}|-----BEGIN RSA PRIVATE KEY-----\nMIIB\nabc\n-----END RSA PRIVATE KEY-----",
}
DETAILS = [(detail, marker) for marker, details in PRIVATE.items() for detail in details.split("|")]
KEPT = """\
Version 4.2.1 (build 20240312), Chrome/120.0.6099.109, Windows 10.0.19045.3803, version 1.2.3.4
Error 0x80070005, E102, HTTP 500, error code 2147942405, ORA-00942, errno -1073741819
On 2026-03-14 09:26:53.589 +0100, 03/04/2026 10:15, 01.02.2026 and 2026-03-14T09:26:53Z, at 1710408413589
File "/usr/lib/python3.11/site-packages/app/export_v2.py", line 1204, in render
at com.example.reports.AbstractPdfExportFactoryBean.create(AbstractPdfExportFactoryBean.java:88)
C:\\Program Files\\Plankly\\logs\\app-2026-03-14.log and std::vector::at and logo@2x.png and react@18.2.0
https://app.example.com/reports/quarterly-sales-2026?page=2&sort=name on 127.0.0.1:8080
My password is not accepted. The password reset link is broken. The token is expired. Basic authentication fails.
I changed my password to log in, and the password field is greyed out. The password is 12 characters long.
Order 4155550132 of 1,299.00 EUR, 1920x1080, 3.14159265358979, request 123e4567-e89b-12d3-a456-426614174000
It broke in commit 9fceb02d0ae598e95dc970b74767f19372d61af8 with 2 Google Drive folders
Pack 1000.26100.36.0, 138.0a1 (2025-03-17) (64-bit), images/2023-07-17-06-46-25-8664e0.png
SyntaxError: Unexpected token '<' in base64ToUtf8ArrayBufferView""".splitlines()
quick = settings(max_examples=60)
SYNTAX = (
    "@|ann|org/team|#|12|GH-|gh-|https://|github.com/o/r/issues/1|deadbee|f|`|```|~~~|\n|\r| |\u200b|＠|&#64;|\ud800"
)
markup = st.lists(st.sampled_from(SYNTAX.split("|")) | st.text(max_size=3), max_size=50).map("".join)


def test_each_kind_of_detail_gives_way_to_its_marker():
    found = {detail: redact(f"Mine: {detail} and more") for detail, _ in DETAILS}
    assert found == {detail: f"Mine: {marker} and more" for detail, marker in DETAILS}


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("My password is {}.", "sunshine"),
        ("the password for the admin account is {} and it fails", "Tr0ub4dor&3"),
        ("password {} is refused", "hunter2"),
        ("I set the password to {}", "hunter2"),
        ("Password:\n{}", "hunter2"),
        ("My passphrase is {}. It fails.", "purple horse battery staple"),
        ('{{"password": {}, "page": 2}}', '"two words"'),
        ("Password: {}", "amazing"),
        ("It says my password is wrong: {}", "hunter2"),
        ("SECRET_KEY_BASE={}", "abcdef"),
        ("passwordConfirm: {}", "Hunter22"),
        ("DB_PASSWORD={}", "letmein"),
        ("my PIN is {}, CVV missing", "4821"),
        ("X-Api-Key: {}", "abc123"),
        ("Authorization: {}\nAccept: */*", "Basic YW5uOnB3"),
        ("Cookie: {}", "sid=abc; theme=dark"),
        ("I sent Bearer {} with it", "abc123def456"),
        ("curl -u {} example.com", "ann:pw"),
        ("postgres://{}@db.example:5432/shop", "ann:p@ss/word"),
        ("https://shop.example/a?page=2&access_token={}&b=1", "abc"),
        ("https://shop.example/reset-password/{}", "k3jx9a"),
        ("https://shop.example/s/{}/view", "a8Kx2Pq9Zr4T"),
    ],
)
def test_a_secret_is_known_by_what_stands_around_it(around, secret):
    assert redact(around.format(secret)) == around.format("[secret]")


@pytest.mark.parametrize("text", KEPT)
def test_what_engineers_need_is_kept(text):
    assert redact(text) == text


def test_a_number_of_no_known_form_goes_when_it_is_called_a_phone():
    assert redact("Call me on 22 34 56 78 at 10:30") == "Call me on [phone] at 10:30"


@pytest.mark.parametrize("region", ["US", "GB", "DE", "FR", "ES", "IT", "PL", "BR", "IN", "CN", "JP", "AU"])
def test_a_mobile_number_goes_as_it_is_written_at_home(region):
    number = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    written = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
    assert redact(f"Mine: {written} and 078-05-1120") == "Mine: [phone] and [phone]"


def test_nearly_all_random_keys_go_without_a_label():
    keys = [base64.b64encode(random.Random(seed).randbytes(30)).decode() for seed in range(300)]
    assert sum(redact(key) == "[secret]" for key in keys) >= 295


@quick
@given(st.sampled_from(DETAILS), st.integers())
def test_invisible_and_wide_characters_hide_nothing(pair, seed):
    (detail, marker), chance = pair, random.Random(seed)
    wide = (chr(ord(sign) + 0xFEE0) if "!" <= sign <= "~" and chance.random() < 0.3 else sign for sign in detail)
    hidden = "".join(sign + chance.choice(["", "\u200b", "\xad", "\u2060", "\ufe0f", "\u202e"]) for sign in wide)
    assert redact(f"Mine: {hidden} and more") == f"Mine: {marker} and more"


@quick
@given(st.lists(st.sampled_from(DETAILS), min_size=2, max_size=5), st.sampled_from([", ", "\n", " or "]))
def test_details_in_a_row_all_go(pairs, between):
    left = redact(between.join(detail for detail, _ in pairs))
    assert not re.sub(r"\[\w+\]|or|[,\s]", "", left)


@quick
@given(markup)
def test_a_title_is_one_short_line_that_neither_mentions_nor_links(text):
    title = inert_title(text)
    assert 0 < len(title) <= 120
    assert title.splitlines() == [title.strip()]
    assert not re.search(r"(?i)[@#]|gh-\d|://|github\.com|\b[0-9a-f]{7,40}\b", title.encode().decode())


@quick
@given(markup, st.integers(1, 200))
def test_no_text_gets_out_of_its_fence(text, limit):
    block, *after = MarkdownIt().parse(fenced(text, limit) + "\n\nafter")
    assert block.type == "fence"
    assert len(block.content) <= limit + 1
    assert [token.content for token in after] == ["", "after", ""]


def test_a_cut_leaves_no_half_of_a_secret():
    assert fenced("My card 4111 1111 1111 1111 fails every time", 20) == "```text\nMy card [card] fail…\n```"
