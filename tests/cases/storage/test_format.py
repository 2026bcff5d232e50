import json

import pytest

from cases.errors import TriageError
from cases.storage import keys
from cases.storage.examples import Examples
from cases.storage.format import FORMAT
from graph.wiring import build_graph
from tests.support.basics import both_savers
from tests.support.stored_data import CUSTOMERS, FIXTURES, every_key, fixture_path, load
from worker.insight.history import checkpoint_history
from worker.setup.bugs import open_bugs
from worker.upkeep.backup import Tally, restore
from worker.upkeep.backup_file import read_backup


def holds_all_of(now, then):
    """Fields may be added, but none may be lost or changed."""
    if isinstance(then, dict):
        return all(name in now and holds_all_of(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds_all_of, now, then))
    return now == then


each_format = pytest.mark.parametrize("version", range(1, FORMAT + 1))


@both_savers
@each_format
def test_data_of_each_format_opens_whole_and_resumes(office, redis_server, smtp, tmp_path, version):
    fixture = json.loads(fixture_path(redis_server.modules, version).read_text())
    office.redis.delete(keys.STEPS_DONE)
    load(office.redis, fixture["keys"])
    (tmp_path / "customers.csv").write_text(CUSTOMERS)
    office.restart(customers_file=tmp_path / "customers.csv")
    cases = {name: office.store.get(then["id"]) for name, then in fixture["cases"].items()}
    for name, case in cases.items():
        assert holds_all_of(case.model_dump(mode="json"), fixture["cases"][name]), name
        assert case.mail.message_id.encode() in office.store.raw_mail(case.mail.key)
    stops = {name: checkpoint_history(office.redis, case)[-1]["next"] for name, case in cases.items()}
    assert stops == {
        "review": ["review"],
        "ask_customer": ["ask_customer"],
        "several": ["review"],
        "sent": [],
        "ticket": [],
        "model": ["draft"],
    }
    assert len(cases["several"].requests) == 2
    assert [(bug.ticket, bug.reporters) for bug in open_bugs(office.settings, office.redis).tickets()] == [("BUG-1", 1)]
    examples = Examples(office.redis)
    assert [example.intent for example in examples.all()] == ["billing"]
    office.redis.delete("triage:examples:version")  # training is slow, and has tests of its own

    office.reviewer().approve(cases["review"])
    office.reviewer().approve(cases["several"])
    office.reviewer().provide(cases["ask_customer"], "C-1")
    office.settle()
    after = {name: office.store.get(case.id) for name, case in cases.items()}
    assert [name for name, case in after.items() if case.status != "sent"] == ["ask_customer"]
    assert after["ask_customer"].draft and {case.run for case in after.values()} == {1} and len(smtp.mails) == 3


@both_savers
@each_format
def test_a_backup_of_each_format_opens_whole_and_resumes(office, smtp, version):
    path = FIXTURES / f"format-{version}.backup"
    assert restore(office.redis, path) == Tally(cases=6, open_cases=4)
    office.redis.delete(keys.EXAMPLES_VERSION)
    office.restart()
    for then in (line["case"] for line in read_backup(path) if "case" in line):
        now = office.store.get(then["id"]).model_dump(mode="json")
        now["events"] = now["events"][: len(then["events"])]
        assert holds_all_of(now, {name: then[name] for name in ("mails", "replies", "events", "draft", "ticket")})
    office.settle()
    drafted = [case for case in office.store.needing_person() if case.draft]
    for case in drafted:
        office.reviewer().approve(case)
    assert {office.settle(case).status for case in drafted} == {"sent"} and len(smtp.mails) == len(drafted) >= 3
    assert office.redis.get(keys.FORMAT) == b"2"


def test_the_names_that_checkpoints_store_never_change():
    assert {name for name in build_graph(None).nodes if not name.startswith("__")} >= {
        *("read", "plan", "classify", "search_docs", "track_bug", "look_up_customer", "prepare"),
        *("consult", "rephrase", "ask_customer", "draft", "check", "review", "send"),
    }


def test_a_newer_format_is_refused_and_left_alone(office, triage):
    assert office.redis.get("triage:format") == b"2"
    office.redis.set("triage:format", 3)
    before = every_key(office.redis)
    result = triage("list")
    assert result.returncode == 1 and "format 3" in result.stderr and "Upgrade" in result.stderr
    with pytest.raises(TriageError, match="format 3"):
        office.restart()
    assert every_key(office.redis) == before
