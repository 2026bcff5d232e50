"""The whole product in its own processes: IMAP, Celery, Redis and SMTP are all real."""

import json
import re
import signal
import subprocess
import threading
from contextlib import suppress

import psutil
import pytest
import yaml

from cases.errors import NeedsPerson, TriageError
from cases.storage.connection import connect
from desk.model_server import require_answer
from embedded.ollama_server import EmbeddedOllama
from embedded.programs import install_program
from embedded.redis_server import EmbeddedRedis
from judgement.answering.prompts import Labels
from mail.reading.parse import parse_mail
from tests.support.basics import BILLING, QUESTION, ROOT, TINY_MODEL, eventually, make_mail, text_of
from tests.support.command import alive, family, kill_9
from tests.support.dovecot import PASSWORD
from tests.support.loopback import CLOSED_PORT
from tests.support.scripted_ollama import sensible_answer
from worker.intake.storing import take_in
from worker.queues import Waker
from worker.setup.models import open_model
from worker.setup.settings_file import validated


def part(daemon, name):
    return [
        process
        for process in family(daemon)
        if name in command_line(process).split()[-1:] or (alive(process) and process.name() == name)
    ]


def command_line(process):
    """Empty for one that has ended meanwhile, such as the indexer."""
    with suppress(psutil.NoSuchProcess):
        return " ".join(process.cmdline())
    return ""


def test_after_kill_9_of_any_part_or_all_the_daemon_goes_on_with_its_data(triage, account, smtp):
    triage.values |= account.settings
    daemon = triage.start("run")
    triage.wait_for_log("First start")
    account.deliver(make_mail(BILLING))
    [parked] = triage.wait_for("parked")

    with connect(EmbeddedRedis(triage.values["home"]).url) as redis:
        config = redis.config_get("*")
    wanted = {"port": "0", "unixsocketperm": "600", "appendfsync": "always", "maxmemory-policy": "noeviction"}
    assert {name: config[name] for name in wanted} == wanted and config["appendonly"] == "yes"
    assert not any(PASSWORD in command_line(process) for process in family(daemon))

    for number, name in enumerate(["redis-server", "poller", "fast"], 1):
        kill_9(part(daemon, name) or pytest.fail(f"no {name} runs"))
        account.deliver(make_mail(QUESTION, f"c{number}@x.example"))
        triage.wait_for("sent", number)

    kill_9(family(daemon))
    account.deliver(make_mail(QUESTION, "while-down@x.example"))
    assert triage("approve", parked["id"]).returncode == 0
    triage.start("run")
    triage.wait_for("sent", 5)
    assert len({mail["To"] for mail in smtp.mails}) == len(smtp.mails) == 5
    assert PASSWORD not in triage.log.read_text() and "charged" not in triage.log.read_text()


def test_a_draft_whose_worker_is_killed_is_written_by_the_next(triage, account, ollama, smtp):
    asked = threading.Event()
    ollama.answer = lambda request: sensible_answer(request) if asked.is_set() else asked.set()
    triage.values |= account.settings
    account.deliver(make_mail(QUESTION))
    daemon = triage.start("run", "--since", "2000-01-01")
    assert asked.wait(60)
    kill_9(part(daemon, "model"))
    triage.wait_for("sent")
    assert len(smtp.mails) == 1


def test_it_starts_without_a_model_and_ctrl_c_leaves_no_process_even_of_a_killed_predecessor(triage, account):
    triage.values |= account.settings | {"ollama_url": f"http://127.0.0.1:{CLOSED_PORT}"}
    first = triage.start("run")
    triage.wait_for_log("First start")
    processes = family(first)
    first.kill()
    account.deliver(make_mail(QUESTION))
    second = triage.start("run")
    [parked] = triage.wait_for("parked")
    assert parked["holds"] == ["model_unavailable"]
    processes += family(second)
    second.send_signal(signal.SIGINT)
    assert second.wait(60) == 0
    eventually(lambda: not any(map(alive, processes)), 5)
    assert "Traceback" not in triage.log.read_text()


@pytest.mark.parametrize("redis_server", ["modules"], indirect=True)
def test_the_compose_files_commands_work_as_separate_processes(triage, office, account, smtp):
    triage.values |= account.settings
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert triage(*services["model-pull"]["command"]).returncode == 0
    parts = [services[name] for name in ("poller", "worker-fast", "worker-model", "beat")]
    for service in parts:
        triage.start(*service["command"])
    triage.wait_for_log("First start")
    account.deliver(make_mail(QUESTION), make_mail(BILLING, "tom@x.example"))
    [parked] = triage.wait_for("parked")
    assert triage("approve", parked["id"]).returncode == 0
    triage.wait_for("sent", 2)
    assert len(smtp.mails) == 2
    for service in parts:
        eventually(lambda service=service: triage(*service["healthcheck"]["test"][2:]).returncode == 0)


def test_the_compose_file_is_valid_and_publishes_no_redis_port():
    compose = install_program("docker-compose", "docker-compose")
    services = yaml.safe_load(subprocess.check_output([compose, "config"], cwd=ROOT))["services"]
    assert "ports" not in services["redis"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["model-pull"]


def test_a_real_model_redrafts_the_reply_that_a_reviewer_sends(triage, account, smtp):
    del triage.values["ollama_url"]
    triage.values |= account.settings | {"model": TINY_MODEL, "mode": "review", "model_timeout": 600}
    assert triage("pull").returncode == 0
    account.deliver(make_mail(QUESTION))
    daemon = triage.start("run", "--since", "2000-01-01")
    [parked] = triage.wait_for("parked", seconds=600)
    [first] = triage.json("show", parked["id"])
    assert "Export CSV" in first["draft"]

    assert triage("redraft", first["id"], "--note", "Say in one sentence how to export.").returncode == 0
    triage.wait_for("parked", seconds=600)
    [case] = triage.json("show", parked["id"], "--history")
    assert ["draft"] in [step["next"] for step in case["history"]]
    earlier, redrafted = case["drafts"]
    assert (earlier["text"], earlier["outcome"]) == (first["draft"], "redrafted")
    assert (redrafted["writer"], redrafted["model"], redrafted["text"]) == ("model", TINY_MODEL, case["draft"])
    assert not [hold for hold in case["holds"] if hold.startswith("model_")]
    assert triage("approve", case["id"]).returncode == 0
    triage.wait_for("sent")
    assert text_of(smtp.mails[0]).split() == case["draft"].split()

    # The same model, which is loaded by now, through Ollama's own OpenAI endpoint.
    served = {"openai_url": EmbeddedOllama(triage.values["home"]).url, "model_timeout": 600}
    model = open_model(validated(served | {"model": validated({"model": TINY_MODEL}).ollama_model}))
    assert model.ask([("user", "Give this mail's intent, in JSON: I was charged twice.")], Labels, 40).intent
    with pytest.raises(NeedsPerson, match="cut off"):
        model.ask([("user", "Give this mail's intent, in JSON: It is broken.")], Labels, 3)
    with pytest.raises(TriageError, match=r"(?i)404.*does not list absent, but .*smollm2-135m"):
        require_answer(validated(served | {"model": "absent"}))

    processes = family(daemon)
    assert any(process.name() == "ollama" for process in processes)
    daemon.send_signal(signal.SIGINT)
    daemon.wait(60)
    eventually(lambda: not any(map(alive, processes)), 5)


def test_the_demo_runs_without_a_terminal_and_ignores_the_users_own_services(triage, smtp):
    result = triage("demo", TRIAGE_REDIS_URL=f"redis://127.0.0.1:{CLOSED_PORT}", TRIAGE_MODE="shadow")
    assert result.returncode == 0, result.stderr
    outcomes = re.findall(r"s\] (\w+):", result.stdout)
    assert {"SENT", "PARKED", "IGNORED"} == set(outcomes)
    assert "PARKED: Year end" in result.stdout and "SENT: Figures for the tax return" in result.stdout
    assert f"SMTP server: {outcomes.count('SENT')}\n" in result.stdout
    assert smtp.mails == [] and "Traceback" not in result.stderr


def test_workers_that_share_only_redis_and_settings_judge_alike_with_what_was_learned(triage, office, tmp_path):
    lesson = {"subject": "Zorbing", "body": "Our zorb quota is wobbly.", "intent": "billing"}
    (path := tmp_path / "examples.jsonl").write_text(json.dumps(lesson))
    assert triage("learn", path).returncode == 0
    triage.start("beat")  # whose sweep wakes a mail that has waited for a new machine's first index
    results = []
    for machine in ("one", "two"):
        triage.values |= {"home": tmp_path / machine, "mode": "review", "fast_workers": 1}
        worker = triage.start("work")
        mails = [make_mail(text, f"{machine}@x.example") for text in (QUESTION, ("Zorbing", "Our zorb quota wobbles."))]
        ids = [
            take_in(office.store, Waker(office.values["redis_url"]), parse_mail(raw, office.settings.ours), raw).id
            for raw in mails
        ]
        eventually(lambda ids=ids: all(case.status == "parked" for case in office.store.each(ids)), 120)
        results.append([(case.intent, case.holds, case.sources, case.draft) for case in office.store.each(ids)])
        worker.terminate()
        worker.wait(60)
    assert results[0] == results[1] and [intent for intent, *_ in results[0]] == ["question", "billing"]
