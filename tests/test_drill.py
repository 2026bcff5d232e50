"""The drill in short. Most of its time goes on waiting for leases to run out, so the runs share it."""

import re
import subprocess
import sys

import pytest
from redis import ConnectionError as LostConnection

from bench.drill.faults import KINDS
from bench.drill.letters import write
from bench.drill.reviewers import Attempt
from bench.drill.site import Triage
from bench.drill.smtp_server import Arrival
from bench.drill.verdict import problems
from cases.model import Case, Mail, Reply, Status
from cases.storage.lease import lease_key, leased
from tests.support.basics import BILLING, QUESTION, ROOT, eventually, make_mail

# The faults that depend most on how checkpoints are written. The plain saver gets all.
OFFICIAL = ["kill_redis", "redis_refuses_writes", "kill_in_data", "kill_child", "smtp_cut"]
SEED = 26  # it starts with the longest faults
RUNS = {
    "plain": ["--mails", 30, "--faults", len(KINDS), "--seed", SEED, "--then"],
    "official": ["--mails", 12, "--faults", len(OFFICIAL), "--only", *OFFICIAL, "--saver", "official"],
    "without-claim": ["--mails", 2, "--faults", 1, "--only", "kill_in_data", "--without-claim"],
}


@pytest.fixture(scope="module")
def drills(tmp_path_factory):
    # The limit is only a timeout here: the bench checks the real one.
    command = [sys.executable, "-m", "bench.drill", "--pool", "1", "--pace", "1.5", "--limit", "240"]
    how = {"cwd": ROOT, "stdout": subprocess.PIPE, "text": True}
    started = {
        name: subprocess.Popen([*command, *map(str, options), "--folder", tmp_path_factory.mktemp(name)], **how)
        for name, options in RUNS.items()
    }
    yield started
    for drill in started.values():
        drill.terminate()
        drill.wait(60)


@pytest.mark.usefixtures("drills")  # which run while this one waits
def test_a_mail_that_kills_its_worker_fails_after_three_tries_and_can_be_retried(office, values, account, tmp_path):
    (deaths := tmp_path / "deaths").touch()
    settings = values | account.settings | {"fast_workers": 1}

    def outcomes():
        return {case.mail.sender: case.status for case in office.store.with_status(*Status)}

    with Triage(tmp_path, settings, DRILL_POISON=str(deaths)) as triage:
        account.deliver(make_mail((QUESTION[0], f"We sell rat poison. {QUESTION[1]}"), "bad@x.example"))
        triage.start("run", "--since", "2000-01-01")
        eventually(deaths.read_text, 240)
        account.deliver(make_mail(QUESTION, "good@x.example"))
        eventually(lambda: outcomes() == {"bad@x.example": "failed", "good@x.example": "sent"}, 300)
        [failed], [sent] = office.store.with_status(Status.FAILED), office.store.with_status(Status.SENT)
        assert len(set(deaths.read_text().split())) == 3 and "died 3 times" in failed.holds["error"]
        assert sent.replies and not failed.replies

        deaths.unlink()
        assert triage("retry", failed.id).returncode == 0
        [parked] = eventually(lambda: office.store.with_status(Status.PARKED), 120)
        assert parked.id == failed.id and "Reports" in parked.draft


@pytest.mark.parametrize(("saver", "kinds"), [("plain", list(KINDS)), ("official", OFFICIAL)])
def test_every_mail_has_one_outcome_under_each_kind_of_fault(drills, saver, kinds):
    output = drills[saver].communicate(timeout=900)[0]
    assert drills[saver].returncode == 0, output
    assert re.findall(r"^(\w+) +1 +[\d.]+ s$", output, re.MULTILINE) == kinds


def test_without_the_claim_the_drill_catches_a_duplicate(drills):
    output = drills["without-claim"].communicate(timeout=900)[0]
    assert drills["without-claim"].returncode == 1 and "a reply arrived twice" in output, output


@pytest.mark.parametrize("refusal", ["maxmemory", "min-replicas-to-write"])
def test_a_lease_that_ends_while_redis_refuses_writes_is_given_back_and_is_no_crash(redis_server, refusal):
    redis = redis_server.client
    try:
        with leased(redis, "abc", seconds=600):
            redis.config_set(refusal, 1)
    finally:
        redis.config_set(refusal, 0)
    eventually(lambda: not redis.exists(lease_key("abc")))
    with leased(redis, "abc") as successor:
        assert successor.crashes == 0


@pytest.mark.parametrize("redis_server", ["modules"], indirect=True)
def test_a_lost_connection_inside_the_official_saver_fails_no_case(office, monkeypatch):
    def lose_connection(*_, **__):
        raise LostConnection

    case = office.receive(make_mail(QUESTION))
    with monkeypatch.context() as patch, pytest.raises(LostConnection):
        patch.setattr("redisvl.index.storage.BaseStorage.write", lose_connection)
        office.advancer.advance(case.id)
    assert office.store.get(case.id).status is Status.QUEUED


def approval(at=1, text="Hello", result="taken"):
    return Attempt("approve", 1, text, at, result)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({}, None),
        ({"copies": 0}, "stored 0 times"),
        ({"copies": 2}, "stored 2 times"),
        ({"status": Status.SENDING}, "ended as sending"),
        ({"arrived": 0}, "the mail server took 0"),
        ({"arrived": 2}, "arrived twice"),
        ({"attempts": []}, "undecided"),
        ({"attempts": [approval(result="refused")]}, "undecided"),
        ({"attempts": [approval(at=3)]}, "undecided"),
        ({"attempts": [approval(text="Other words")]}, "undecided"),
        ({"attempts": [approval(), approval()]}, "2 decisions"),
    ],
)
def test_the_verdict_names_each_broken_promise(change, problem):
    run = {"copies": 1, "status": Status.SENT, "arrived": 1, "attempts": [approval()]} | change
    sender = (letter := write("billing", 1, BILLING)).sender
    reply = Reply(answers="key", message_id="<id>", to=[sender], text="Hello", by="ana", state="sent")
    cases = [Case(mails=[Mail(key="key", sender=sender)], status=run["status"], replies=[reply])] * run["copies"]
    arrivals = [Arrival(2, "<id>", "Hello", automatic=False)] * run["arrived"]
    found = " ".join(problems({sender: letter}, cases, {sender: arrivals}, {sender: run["attempts"]}, {}))
    assert problem in found if problem else not found
