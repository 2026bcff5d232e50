from base64 import b64encode
from pathlib import Path

import pytest

from cases.errors import Refused
from cases.mentions import Mentions
from cases.storage.examples import Example, Examples
from cases.storage.health import note_pulse
from cases.storage.lease import lease_key, leased
from cases.storage.limits import Limit, take_place
from cases.storage.shown import Shown
from tests.support.basics import BILLING, BUG, QUESTION, both_savers, bounce_of, make_mail
from tests.support.scripted_ollama import sensible_answer
from tests.support.stored_data import keys_holding
from worker.health.alerts.memory import Told, load_told, save_told
from worker.reprocessing.marks import Marks
from worker.setup.bugs import open_bugs
from worker.upkeep.bug_sync import sync_bugs
from worker.upkeep.forgetting import forget

MAYA, BO = "maya@customer.example", "Bo <bo@elsewhere.example>"


@both_savers
def test_forget_leaves_no_trace_and_other_peoples_cases_go_on(office, redis_server, triage, smtp):
    first = make_mail((QUESTION[0], QUESTION[1] + " Quokka"))
    office.handle(first)
    office.handle(bounce_of(smtp.mails[0].as_bytes()))
    office.handle(make_mail(BUG))
    office.handle(make_mail((BUG[0], f"{BUG[1]} So does {MAYA}."), BO))
    ledger = open_bugs(office.settings, office.redis)
    ledger.close("BUG-1", "fixed")
    sync_bugs(ledger, office.settings, office.redis)
    naming = office.handle(make_mail((BILLING[0], f"{BILLING[1]} Ask Maya@Customer.example."), BO, Cc=MAYA))
    hidden = ("Refund", b64encode(f"{BILLING[1]}\n\nMaya <{MAYA}> wrote:\n> Quokka".encode()).decode())
    quoting = office.handle(make_mail(hidden, BO, Content_Transfer_Encoding="base64"))
    waiting = office.waiting_for_draft(make_mail(("Export", QUESTION[1])))
    Examples(office.redis).add([Example("Quokka", "Hers", "bug", sender=MAYA), Example("Hi", f"To {MAYA}", "bug")])
    assert len(keys_holding(office.redis, MAYA)) > 10

    [erased] = triage.json("forget", MAYA.upper())
    assert (erased["cases"], erased["examples"], erased["bug_reports"], erased["disk_problem"]) == (5, 2, 1, "")
    office.advancer.advance(waiting.id)
    assert keys_holding(office.redis, MAYA, "quokka", "maya lind", hidden[1].lower()) == []
    files = [path for path in Path(redis_server.folder).rglob("*") if path.is_file()]
    assert files and not any(MAYA.encode() in path.read_bytes() for path in files)
    assert office.receive(first) is None

    office.redis.delete("triage:examples:version")  # training is slow
    for case in (naming, quoting):
        office.reviewer().approve(office.store.get(case.id), to_all=True)
        assert office.settle(case).status == "sent"
    assert [(mail["To"].addresses[0].username, mail["Cc"]) for mail in smtp.mails[-2:]] == [("bo", None)] * 2


def test_forget_reaches_a_backlogs_limits_and_the_notes_on_their_cases(office):
    case = office.handle(make_mail(BILLING))
    names = [f"sender:{MAYA}", f"sender:{MAYA}:20813", f"sender:{MAYA}.org:20813"]
    take_place(office.redis, case.mail.key, [Limit(name, 86_400, 5) for name in names])
    Shown(office.redis, "ann").note(case)
    Marks(office.redis).note_try(case)
    save_told(office.redis, "gone", Told(in_digest={case.id: 1, "other": 1}))
    note_pulse(office.redis, "send", 60, f"554 <{MAYA}> is refused")
    forget(office.redis, office.settings, MAYA)
    assert keys_holding(office.redis, MAYA, case.id) == [f"triage:limit:{names[2]}"]
    assert load_told(office.redis, "gone").in_digest == {"other": 1}


def test_a_case_that_a_worker_holds_is_not_reported_as_erased(office):
    case = office.receive(make_mail())
    with leased(office.redis, case.id), pytest.raises(Refused, match=case.id):
        forget(office.redis, office.settings, MAYA, patience=0)
    assert forget(office.redis, office.settings, MAYA).cases == 1


def test_a_worker_that_was_frozen_leaves_nothing_behind(office, ollama, smtp):
    case = office.waiting_for_draft(make_mail())

    def forgotten_meanwhile(request):
        office.redis.delete(lease_key(case.id))
        forget(office.redis, office.settings, MAYA)
        return sensible_answer(request)

    ollama.answer = forgotten_meanwhile
    office.settle()
    assert (keys_holding(office.redis, MAYA, case.id), smtp.mails) == ([], [])


def test_an_approved_text_that_named_them_goes_back_to_the_reviewer(office, smtp):
    case = office.handle(make_mail(BILLING, BO))
    office.reviewer().reply(case, f"We told {MAYA}.")
    forget(office.redis, office.settings, MAYA)
    assert (office.settle(case).status, office.settle(case).draft, smtp.mails) == ("parked", "We told [erased].", [])


def test_a_redis_that_refuses_to_rewrite_its_file_is_reported(office):
    office.redis.execute_command("ACL", "SETUSER", "default", "-bgrewriteaof")
    try:
        assert "bgrewriteaof" in forget(office.redis, office.settings, MAYA).disk_problem
    finally:
        office.redis.execute_command("ACL", "SETUSER", "default", "+@all")


def test_only_the_whole_address_is_a_mention():
    ann = Mentions("ann@x.example")
    assert all(map(ann.in_text, ["'ANN@x.example'", "Ask ann@x.example.", "?to=ann%40x.example", "-ann@x.example"]))
    assert not any(map(ann.in_text, ["joann@x.example", "jo.ann@x.example", "ann@x.example.org", "ann@x.examples"]))
