"""The commands and the graph, with either kind of server."""

import json
import socket

import pytest

from cases.errors import TriageError
from desk.doctor import examine
from desk.model_server import probe_model, require_answer, where_mail_goes
from mail.reading.parse import parse_mail
from tests.support.basics import QUESTION, eventually, make_mail
from tests.support.command import family
from tests.support.scripted_openai import Raw, ScriptedOpenAI, completion, error
from worker.intake.storing import take_in
from worker.queues import Waker
from worker.reprocessing.freshness import last_change
from worker.setup.settings_file import validated

KEY = "sk-Zebra0123456789"


@pytest.fixture
def server(values):
    with ScriptedOpenAI(KEY) as server:
        del values["ollama_url"]
        values |= server.settings
        yield server


def doctor(values, **more):
    [finding] = examine(validated(values | more), ["model"])
    return finding


def test_the_workers_use_such_a_server_with_no_ollama_and_keep_the_key_to_themselves(server, office, triage):
    def handled(sender, status):
        raw = make_mail(QUESTION, sender)
        case = take_in(office.store, Waker(office.values["redis_url"]), parse_mail(raw, office.settings.ours), raw)
        eventually(lambda: [found.status for found in office.store.each([case.id])] == [status], 180)
        return next(iter(office.store.each([case.id])))

    triage.values["fast_workers"] = 1
    assert "Ready" in triage("pull").stdout and len(server.requests) == 1
    worker = triage.start("work")
    assert handled("a@x.example", "sent").drafts[-1].model == "Org/Scripted Model@q4"
    assert triage("status", "model").returncode == 0

    server.answer = lambda request: error(403, f"{KEY} is blocked")
    parked = handled("b@x.example", "parked")
    assert "*** is blocked" in parked.holds["model_unavailable"] and "Export CSV" in parked.draft
    assert not (triage.values["home"] / "ollama").exists()
    assert not any(KEY in " ".join(process.cmdline()) for process in family(worker))
    assert KEY not in triage.log.read_text() + triage("show", parked.id, "--history", "--json").stdout


def test_mail_that_the_model_refuses_goes_to_a_person_with_the_quotation(server, office, smtp):
    server.answer = lambda request: completion("", "content_filter")
    case = office.handle(make_mail(QUESTION))
    assert "content filter" in case.holds["model_nonsense"] and "Export CSV" in case.draft and not smtp.mails


def test_pull_names_a_wrong_key_without_repeating_it(server, values):
    with pytest.raises(TriageError, match="TRIAGE_OPENAI_KEY") as caught:
        require_answer(validated(values | {"openai_key": "sk-wr0ng"}))
    assert "wr0ng" not in str(caught.value)


def test_the_probe_asks_the_model_nothing_and_needs_no_list(server, values):
    assert "refused the key" in probe_model(validated(values | {"openai_key": "other"}))
    for server.listing, problem in ((Raw(404, ""), ""), (Raw(403, ""), ""), (Raw(503, ""), "answered 503.")):
        assert probe_model(validated(values))[-13:] == problem
    assert not server.requests


def test_reprocessing_takes_another_server_for_another_model(office):
    def seen(**more):
        return last_change(office.redis, validated({"docs": office.settings.docs, "model": "same"} | more))

    hosted = {"openai_url": "http://127.0.0.1:1/v1"}
    assert seen() < seen(**hosted) == seen(**hosted, openai_key="renewed") < seen(openai_url="http://127.0.0.1:2/v1")


def test_doctor_shows_a_checked_draft_and_its_time(server, values):
    finding = doctor(values)
    assert (finding.ok, finding.warnings) == (True, ())
    assert all(words in finding.detail for words in ("click Export CSV", " s, and", "on this machine"))
    assert not (values["home"] / "ollama").exists()


@pytest.mark.parametrize("profile", ["small", "capable"])
@pytest.mark.parametrize("answer", [json.dumps({"reply": "Call us on 555 0100 123."}), "banana"])
def test_doctor_fails_a_model_that_cannot_do_the_job(ollama, values, profile, answer):
    ollama.answer = lambda request: answer
    finding = doctor(values, model_profile=profile)
    assert not finding.ok and "cannot do the job" in finding.detail


def test_doctor_warns_of_a_model_that_can_do_only_a_part(ollama, values):
    ollama.answer = lambda request: json.dumps({"reply": "Thanks for asking about exporting your bookings."})
    finding = doctor(values)
    assert finding.ok and "redraft" in finding.warnings[0]


def test_doctor_lists_the_servers_names_for_one_that_it_does_not_know(server, values):
    server.answer = lambda request: error(404, "No such model", code="model_not_found")
    assert "does not list typo, but Org/Scripted Model@q4" in doctor(values, model="typo").detail


def test_doctor_says_that_mail_leaves_even_if_the_check_fails(ollama, values, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: resolve("127.0.0.1", *rest))
    finding = doctor(values, ollama_url=f"http://ann:secret@gpu.internal:{ollama.port}", model="missing")
    [warning] = finding.warnings
    assert not finding.ok and warning.startswith("Mail leaves this machine")
    assert warning.endswith(f"go to gpu.internal:{ollama.port}, unencrypted.")


def test_mail_leaves_for_a_hosted_server_and_for_ollamas_cloud(ollama):
    def goes(**values):
        return where_mail_goes(validated(values))

    ollama.models.append({"model": "copy:latest", "remote_host": "https://ollama.com:443"})
    assert goes() == goes(**ollama.settings) == goes(openai_url=ollama.url) == ""
    assert goes(openai_url="https://api.example.com/v1").endswith("go to api.example.com.")
    for values in ({"ollama_url": ollama.url, "model": "copy"}, {"openai_url": ollama.url, "model": "big:120b-cloud"}):
        assert "Ollama's cloud" in goes(**values)
