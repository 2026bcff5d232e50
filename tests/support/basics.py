import os
import time
from email import message_from_bytes, policy
from email.utils import formatdate
from pathlib import Path
from uuid import uuid4

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
ADDRESS = "support@example.com"
TINY_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"

QUESTION = ("Exporting bookings", "How do I export my bookings to a spreadsheet?")
BILLING = ("Charged twice", "My card was charged twice this month for the same invoice. Please refund one charge.")
OUTAGE = ("URGENT: booking page is down", "The booking page crashes with error 500 and nobody here can work.")
BUG = ("Week view prints blank", "When I print the week view in Firefox, the page comes out blank.")
UNDOCUMENTED = ("Door locks", "How do I pair the smart locks on our doors?")


def make_mail(content=QUESTION, sender="Maya Lind <maya@customer.example>", **headers):
    """Header names use _ for -. A header set to None is left out."""
    subject, body = content
    fields = {
        "From": sender,
        "To": ADDRESS,
        "Subject": subject,
        "Date": formatdate(),
        "Message-ID": f"<{uuid4().hex}@customer.example>",
        "Content-Type": "text/plain; charset=utf-8",
    } | {name.replace("_", "-"): value for name, value in headers.items()}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"{head}\r\n{body}\r\n".encode()


def parse(raw):
    return message_from_bytes(raw, policy=policy.default)


def text_of(mail):
    return mail.get_body(("plain",)).get_content()


def eventually(probe, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.05)
    return result


def lacking(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


both_savers = pytest.mark.parametrize("redis_server", ["plain", "modules"], indirect=True)


def bounce_of(raw, action="failed", status="5.1.1"):
    report = (
        "--b\r\nContent-Type: text/plain\r\n\r\nAbout your mail.\r\n"
        "--b\r\nContent-Type: message/delivery-status\r\n\r\nReporting-MTA: dns; mx.example.com\r\n\r\n"
        f"Final-Recipient: rfc822; maya@customer.example\r\nAction: {action}\r\nStatus: {status}\r\n\r\n"
        f"--b\r\nContent-Type: message/rfc822\r\n\r\n{raw.decode()}\r\n--b--"
    )
    content_type = "multipart/report; report-type=delivery-status; boundary=b"
    return make_mail(("Delivery report", report), "MAILER-DAEMON@mx.example.com", Content_Type=content_type)
