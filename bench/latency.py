"""Seconds from a mail's arrival in IMAP to its being listed with its holds, through the real daemon and Dovecot.

Fifty drafts are queued first. Without --model they wait behind a scripted model that never answers; with it, a real
model writes them on the same cores meanwhile.

python -m bench.latency [--model hf:OWNER/NAME]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import trustme

from cases.storage.connection import connect
from cases.storage.store import CaseStore
from embedded import sample
from embedded.redis_server import EmbeddedRedis
from tests.support.basics import ADDRESS, BILLING, QUESTION, eventually, make_mail
from tests.support.command import Command
from tests.support.dovecot import Dovecot
from tests.support.scripted_ollama import ScriptedOllama
from tests.support.smtp_sink import SmtpSink

QUEUED, TIMED = 50, 40


def measure(triage, account):
    triage.start("run")
    triage.wait_for_log("First start")
    store = CaseStore(connect(EmbeddedRedis(triage.values["home"]).url))
    questions = [(QUESTION[0], f"I run studio {n}. {QUESTION[1]}") for n in range(QUEUED + 20)]
    account.deliver(*(make_mail(content, f"q{n}@x.example") for n, content in enumerate(questions)))
    eventually(lambda: not store.due(float("inf"), 1) and len(store.model_queue(999)) >= QUEUED, 300)
    seconds = []
    with account.client() as client:
        for number in range(TIMED):
            sender = f"b{number}@x.example"
            raw = make_mail((BILLING[0], f"This is account {number}. {BILLING[1]}"), sender)
            started = time.monotonic()
            client.append("INBOX", raw)
            eventually(lambda sender=sender: any(case.mail.sender == sender for case in store.needing_person()))
            seconds.append(time.monotonic() - started)
            time.sleep(0.7)
    return seconds, len(store.model_queue(999))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    model = parser.parse_args().model
    certificate = trustme.CA().issue_cert("127.0.0.1")
    with (
        tempfile.TemporaryDirectory() as folder,
        Dovecot(certificate) as dovecot,
        SmtpSink() as smtp,
        ScriptedOllama() as ollama,
    ):
        ollama.answer, account = lambda request: None, dovecot.account()
        values = {
            "home": Path(folder) / "home",
            "address": ADDRESS,
            "docs": sample.DOCS,
            "smtp_url": smtp.url,
            "model_timeout": 800,
        }
        with Command(
            Path(folder), values | account.settings | ({"model": model} if model else ollama.settings)
        ) as triage:
            triage("pull").check_returncode()
            seconds, waiting = measure(triage, account)
            triage.log.write_text("")
    median, p95 = statistics.median(seconds), statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    print(f"{TIMED} mails: median {median:.2f} s, p95 {p95:.2f} s, most {max(seconds):.2f} s; {waiting} drafts wait")


if __name__ == "__main__":
    main()
