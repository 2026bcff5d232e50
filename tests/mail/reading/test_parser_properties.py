"""No bytes crash the parser, or get a control character through it."""

import re

from hypothesis import given
from hypothesis import strategies as st

from mail.reading.addressing import Ours
from mail.reading.parse import parse_headers, parse_mail

NAMES = b"From Reply-To To Subject Message-ID References Content-Type Content-Disposition Content-Transfer-Encoding"
SYNTAX = (
    b'\n|\n\n|\r|"|(|)|<|>|;|,|:|=|@|\\|\x00|\x1b$B|\x1b[2J|\xff\xfe|\xed\xa0\x80|=?utf-8?b?|=?utf-7?q?+2AA-?=|?=|=0A|=1B'
    b"|\n--b\n|\n--b--\n|multipart/mixed; boundary=b|multipart/report; boundary=b|message/rfc822|text/html|text/rtf"
    b"|application/ms-tnef|; charset=|utf-16|utf-7|punycode|iso-2022-jp|; name*0*=|; name*=x''%0A|base64|x-uuencode"
    b"|quoted-printable|<blockquote>|<!--|&#27;|&#xd800;|\n> |On 1 May 2026 a@b wrote:"
    b"|mailer-daemon@b.example|a@b.example"
)
noise = st.lists(st.sampled_from(SYNTAX.split(b"|")) | st.binary(max_size=6), max_size=8).map(b"".join)
header = st.tuples(st.sampled_from(NAMES.split()), noise).map(lambda pair: b"%s: %s\n" % pair)
part = st.tuples(st.lists(header, max_size=6).map(b"".join), noise).map(b"\n".join)
mails = st.lists(part, min_size=1, max_size=3).map(b"\n--b\n".join)


@given(st.binary() | mails)
def test_any_bytes_give_a_mail_that_is_safe_to_store_and_show(raw):
    whole, headers_only = parse_mail(raw, Ours()), parse_headers(raw, Ours())
    assert whole.key == headers_only.key
    assert "structure is broken" not in whole.holds.get("unreadable", "")  # the last resort was not needed
    for mail in (whole, headers_only):
        mail.model_dump_json()
        lines = [mail.subject, mail.sender, mail.sender_name, mail.reply_to, mail.message_id, mail.bounce_detail]
        lines += [*mail.references, *mail.attachments, *mail.holds.values()]
        assert not re.search("[\x00-\x1f\x7f-\x9f\u2028]", "".join(lines))
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", mail.text)
