import gzip
import time
from email.utils import formatdate

import pytest

from cases.errors import TriageError
from cases.model import Reply
from cases.storage import keys
from cases.storage.format import require_format
from cases.storage.store import CaseStore
from tests.support.basics import BILLING, BUG, both_savers, make_mail
from worker.insight.history import checkpoint_history
from worker.setup.bugs import open_bugs
from worker.upkeep import backup


@both_savers
def test_nothing_is_answered_twice_after_an_older_backup_is_restored(office, account, smtp, tmp_path):
    office.restart(**account.settings)
    office.poll()
    reported = office.handle(make_mail(BUG, "a@x.example"))
    parked, approved = (office.handle(make_mail(BILLING, f"{name}@x.example")) for name in "bc")
    drafting = office.waiting_for_draft(make_mail(sender="d@x.example"))
    office.reviewer().reply(approved, "Refunded.")
    backup.back_up(office.redis, tmp_path / "backup")
    account.deliver(make_mail(sender="e@x.example"))
    office.poll()
    office.settle()
    assert len(smtp.mails) == 4

    office.redis.flushall()
    assert backup.restore(office.redis, tmp_path / "backup") == backup.Tally(cases=4, open_cases=3)
    office.restart()
    office.poll()
    office.settle()
    held = office.store.needing_person()
    assert len(smtp.mails) == len(held) == 4
    assert all(case.status == "parked" and "restored" in case.holds and case.draft for case in held)
    assert office.store.get(approved.id).draft == "Refunded." and drafting.id in [case.id for case in held]
    assert office.store.get(reported.id).events == reported.events and checkpoint_history(office.redis, reported)
    assert b"a@x.example" in office.store.raw_mail(reported.mail.key)
    assert open_bugs(office.settings, office.redis).find("BUG-1").reporters == 1

    office.reviewer().approve(office.store.get(parked.id))
    assert office.settle(parked).status == "sent"
    crash = ("Calendar colours wrong", "Since the update the calendar shows the wrong colours for every booking.")
    new = office.handle(make_mail(crash, "f@x.example", Date=formatdate(time.time() + 2)))
    assert "restored" not in new.holds and new.ticket == "BUG-1002"


def test_mail_that_comes_during_a_backup_is_in_it_or_is_read_again(office, account, tmp_path, monkeypatch):
    office.restart(**account.settings)
    office.poll()
    first, with_raw_mail = office.receive(make_mail()), CaseStore.with_raw_mail

    def while_mail_comes(store, ids):
        yield from with_raw_mail(store, ids)
        account.deliver(make_mail(("More", "And this?"), In_Reply_To=first.mail.message_id))
        office.poll()

    with monkeypatch.context() as patch:
        patch.setattr(CaseStore, "with_raw_mail", while_mail_comes)
        backup.back_up(office.redis, tmp_path / "backup")
    office.redis.flushall()
    backup.restore(office.redis, tmp_path / "backup")
    office.poll()
    assert [len(case.mails) for case in office.cases()] == [2]


def test_the_commands_move_a_store_into_the_embedded_redis(office, triage, tmp_path):
    case = office.receive(make_mail())
    claim = Reply(answers=case.mail.key, message_id="<1@x>", to=["a@x.example"], text="Hello", by="triage")
    office.store.update(case.id, lambda case: case.replies.append(claim))
    assert triage.json("backup", "file")[0]["cases"] == 1 and (tmp_path / "file").stat().st_mode & 0o777 == 0o600
    del triage.values["redis_url"]
    assert triage("restore", "file").returncode == 0
    assert [(row["id"], row["status"]) for row in triage.json("list")] == [(case.id, "unconfirmed")]


def test_a_bad_file_or_a_store_in_use_is_refused_before_any_write(office, tmp_path):
    office.receive(make_mail())
    backup.back_up(office.redis, path := tmp_path / "backup")
    with pytest.raises(TriageError, match="not empty"):
        backup.restore(office.redis, path)
    office.redis.flushall()
    whole = path.read_bytes()
    text = gzip.decompress(whole)
    for content, words in [
        (b"", "damaged"),
        (b"REDIS0011", "damaged"),
        (whole[:-3], "damaged"),
        (whole[:-8] + b"\0\0\0\0" + whole[-4:], "damaged"),
        (gzip.compress(b"".join(text.splitlines(keepends=True)[:-1])), "damaged"),
        (gzip.compress(text.replace(b'"queued"', b'"lost"')), "damaged"),
        (gzip.compress(text.replace(b'"format": 2', b'"format": 3')), "format 3"),
    ]:
        path.write_bytes(content)
        with pytest.raises(TriageError, match=words):
            backup.restore(office.redis, path)
        assert office.redis.keys() == []


def test_a_restore_that_was_cut_off_blocks_the_store_until_it_is_run_again(office, tmp_path):
    office.receive(make_mail())
    backup.back_up(office.redis, tmp_path / "backup")
    office.redis.set(keys.RESTORING, 1)
    with pytest.raises(TriageError, match="cut off"):
        require_format(office.redis)
    assert backup.restore(office.redis, tmp_path / "backup").cases == 1
    require_format(office.redis)
