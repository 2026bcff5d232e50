"""The real daemon: its status, metrics and log, and what SIGTERM does to a send and a draft in flight."""

import asyncio
import json
import re
import shutil
import subprocess
import threading

import httpx
import pytest

from cases.model import Status
from cases.storage.lease import lease_key, leased
from embedded.ports import free_port
from tests.support.basics import QUESTION, ROOT, eventually, make_mail
from tests.support.command import TRIAGE, alive, family
from tests.support.dovecot import PASSWORD
from tests.support.scripted_ollama import sensible_answer
from tests.support.smtp_sink import SmtpSink


class SlowSink(SmtpSink):
    def __init__(self):
        super().__init__()
        self.reached, self.go_on = threading.Event(), threading.Event()

    async def handle_DATA(self, server, session, envelope):
        self.reached.set()
        await asyncio.to_thread(self.go_on.wait, 60)
        return await super().handle_DATA(server, session, envelope)


def test_sigterm_finishes_the_send_gives_the_draft_back_and_the_log_stays_clean(triage, office, account, ollama):
    ollama.answer = lambda request: sensible_answer(request) if len(ollama.requests) == 1 else None
    port = free_port()
    account.deliver(make_mail(QUESTION), make_mail(QUESTION, "Tom Berg <tom@customer.example>"))
    with SlowSink() as slow:
        triage.values = triage.values | account.settings | {"smtp_url": slow.url, "metrics_port": port}
        daemon = triage.start("run", "--since", "2000-01-01")
        assert slow.reached.wait(90)
        eventually(lambda: len(ollama.requests) == 2)
        [sending], [drafting] = (office.store.with_status(status) for status in (Status.SENDING, Status.DRAFTING))
        scrape = lambda: httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text  # noqa: E731
        eventually(lambda: "triage_healthy 1.0" in scrape())
        assert 'triage_cases{status="sending"} 1.0' in scrape() and "customer.example" not in scrape()

        processes = family(daemon)
        daemon.terminate()
        eventually(lambda: not office.redis.exists(lease_key(drafting.id)))
        slow.go_on.set()
        assert daemon.wait(60) == 0
    eventually(lambda: not any(map(alive, processes)), 5)
    assert office.store.get(sending.id).status is Status.SENT and len(slow.mails) == 1
    with leased(office.redis, drafting.id) as lease:
        assert lease.crashes == 0
    ollama.answer = sensible_answer
    assert office.settle(drafting).status is Status.SENT

    log = triage.log.read_text()
    lines = [json.loads(line) for line in log.splitlines()]
    assert all({"time", "level", "part", "message"} <= line.keys() for line in lines)
    assert {line["case"] for line in lines if "case" in line} == {sending.id, drafting.id}
    assert [line for line in lines if line["level"] in ("error", "critical")] == []
    assert [word for word in ("export", "maya", "berg", "@", PASSWORD.lower()) if word in log.lower()] == []


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_the_documented_systemd_unit_is_valid(tmp_path):
    [unit] = re.findall(r"```ini\n(.*?)```", (ROOT / "docs" / "running.md").read_text(), re.S)
    path = tmp_path / "support-triage.service"
    path.write_text(unit.replace("/opt/support-triage/bin/triage", TRIAGE))
    result = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert result.returncode == 0 and path.name not in result.stderr, result.stderr
