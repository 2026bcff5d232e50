"""No header or body can add a header to our reply, or an escape sequence to a reviewer's terminal."""

import base64
import io
import re
from contextlib import redirect_stdout

from hypothesis import given
from hypothesis import strategies as st

from cases.model import Case
from desk.terminal import print_case, print_cases
from mail.compose import compose_reply
from mail.reading.addressing import Ours
from mail.reading.parse import parse_mail
from tests.support.basics import ADDRESS, make_mail, parse

FRAGMENTS = ["\r\n", "\n", "\r", "\x85", "\u2028", "\x00", "\x1b[2J", "\x9b", "\u202e", "Bcc: eve@evil.example", " "]
FRAGMENTS += ["=?utf-8?q?=0D=0ABcc:_eve@evil.example?=", "<", ">", "@", '"', ",", "a@b.example", "[/bold]", "&#27;"]
hostile = st.lists(st.sampled_from(FRAGMENTS) | st.text(st.characters(codec="utf-8"), max_size=30), max_size=8).map(
    "".join
)


def encoded(text):
    return f"=?utf-8?b?{base64.b64encode(text.encode()).decode()}?="


value = hostile.map(encoded) | hostile.map(encoded).map(encoded) | hostile.map(lambda t: re.sub("[\r\n]", "", t))
address = value.map(lambda v: f"{v} <maya@customer.example>") | value.map(lambda v: f"<m{v}@customer.example>")
ids = value.map(lambda v: f"<{v}@x>")
mails = st.builds(
    make_mail,
    st.tuples(value, hostile),
    address,
    Reply_To=st.none() | address,
    Cc=address,
    Message_ID=ids,
    References=ids,
    Content_Type=st.sampled_from(["text/plain", "text/html"]) | value.map(lambda v: f'image/png; name="{v}"'),
)

OURS = {"From", "To", "Cc", "Subject", "Date", "Message-ID", "X-Triage-Reply", "In-Reply-To", "References"}
OURS |= {"Content-Type", "Content-Transfer-Encoding", "MIME-Version"}


@given(mails, hostile)
def test_no_mail_or_draft_adds_a_header_to_our_reply(raw, draft):
    case = Case(mails=[parse_mail(raw, Ours((ADDRESS,)))])
    outgoing = compose_reply(case, draft, address=ADDRESS, name="Support", automatic=False, to_all=True)
    head = outgoing.raw.split(b"\r\n\r\n")[0]
    names = [line.split(b":")[0].decode() for line in head.splitlines() if line[:1] not in b" \t"]
    assert set(names) <= OURS and len(names) == len(set(names)) and "MIME-Version" in names
    assert "\n" not in parse(outgoing.raw)["Subject"]
    assert not re.search(r"[\s\x00-\x1f<>,]", "".join(outgoing.recipients))


@given(mails, hostile)
def test_no_mail_or_draft_reaches_the_terminal_as_an_escape_sequence(raw, draft):
    case = Case(mails=[parse_mail(raw, Ours((ADDRESS,)))], draft=draft, holds={"unreadable": draft})
    with redirect_stdout(io.StringIO()) as screen:
        print_cases([case])
        print_case(case)
    assert case.id in screen.getvalue()
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]", screen.getvalue())
