"""`triage reprocess` as a user runs it, with real Celery workers and with none."""

import signal
import threading

from cases.storage.batches import Batches
from cases.storage.lease import lease_key
from tests.support.basics import BILLING, QUESTION, eventually, make_mail
from tests.support.command import family, kill_9
from tests.support.scripted_ollama import sensible_answer


def test_with_no_worker_the_command_does_the_steps_itself(office, triage):
    office.handle(make_mail(QUESTION))
    parked = office.handle(make_mail(BILLING))
    office.waiting_for_draft(make_mail(QUESTION))  # live mail that nobody will take out of the way
    result = triage("reprocess", TRIAGE_SIGNATURE="Yours, Fernleaf")
    assert result.returncode == 0 and "does the work itself" in result.stderr
    assert f"{parked.id}: would change" in result.stdout and "+ Yours, Fernleaf" in result.stdout
    assert "1 of 1 done" in result.stdout and office.store.get(parked.id) == parked


def test_a_batch_outlives_ctrl_c_and_a_killed_worker(office, triage, ollama):
    office.restart(model_profile="capable")  # a small model is not asked about held mail
    triage.values["model_profile"] = "capable"
    ollama.answer = lambda _: 404
    cases = [office.handle(make_mail(BILLING, f"c{n}@x.example")) for n in range(3)]
    ollama.requests.clear()
    hanging = threading.Event()
    ollama.answer = lambda request: hanging.set() if len(ollama.requests) == 2 else sensible_answer(request)
    worker = triage.start("work", "--queue", "model")
    eventually(lambda: office.redis.hexists("triage:health", "model-worker"))
    command = triage.start("reprocess", "--apply")
    assert hanging.wait(60)
    command.send_signal(signal.SIGINT)
    assert command.wait(60) == 130

    [batch] = Batches(office.redis).unfinished()
    assert batch.done == 1
    kill_9([family(worker)[-1]])  # the pool's child, which Celery replaces
    office.redis.delete(*(lease_key(f"rerun-{case.id}") for case in cases))  # as they would expire
    rows = triage.json("reprocess", "--apply")
    assert [(row["id"], row["batch"], row["outcome"]) for row in rows] == [
        (case_id, batch.id, "changed") for case_id in sorted(case.id for case in cases)
    ]
    assert triage.log.read_text().count("outcome=changed") == 3 and len(ollama.requests) == 4
    for case in office.cases():
        assert case.draft and [event.kind for event in case.events].count("reprocessed") == 1
    assert triage.json("reprocess", "--batch", batch.id) == rows
