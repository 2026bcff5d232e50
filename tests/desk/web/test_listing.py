"""Whatever lists the cases that need a person loads only those that it needs."""

import io

import pytest

from cases.model import Case, Mail, Status
from cases.storage import store as storing
from cases.storage.reviewers import Reviewers
from desk.review import review_queue
from desk.web import queue_page
from desk.web.app import create_app
from tests.desk.web.test_web import PASSWORD, log_in
from worker.health.alerts.watch import Watch
from worker.upkeep.fixed_notices import waiting_notices


@pytest.fixture
def ids(office):
    for number in range(40):
        mail = Mail(key=str(number), fixed_ticket="BUG-1" if number == 30 else "")
        office.store.add_once(Case(id=f"{number:010}", mails=[mail], status=Status.PARKED, wake_at=None))
    return office.store.needing_person_ids()


@pytest.fixture
def loaded(ids, monkeypatch):
    seen, from_document = [], storing.from_document

    def noted(stored):
        seen.append((case := from_document(stored)).id)
        return case

    monkeypatch.setattr(storing, "from_document", noted)
    return seen


def test_the_pages(office, ids, loaded, monkeypatch):
    Reviewers(office.redis).add("Ann", PASSWORD)
    log_in(ann := create_app(office.store, office.settings).test_client())
    monkeypatch.setattr(queue_page, "SHOWN", 5)
    assert ids[4] in ann.get("/queue").text and loaded == ids[:6]
    loaded.clear()
    assert f"/cases/{ids[21]}" in ann.get(f"/cases/{ids[20]}").text and set(loaded) <= {ids[0], *ids[20:23]}
    assert f"/cases/{ids[0]}" in ann.get(f"/cases/{ids[-1]}").text


def test_the_review_command(office, ids, loaded, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("s\nq\n"))
    assert not review_queue(office.reviewer())
    assert set(loaded) == set(ids[:2]) and "39 to go" in capsys.readouterr().out


def test_the_alerts(office, ids, loaded):
    watch = Watch(office.redis, office.settings)
    assert [case.id for case in watch._needing_person()] == ids
    office.store.update(ids[7], lambda case: setattr(case, "urgency", "critical"))
    office.store.remove(ids[8], lambda _: True)
    loaded.clear()
    waiting = watch._needing_person()
    assert loaded == [ids[7]] and waiting == office.store.needing_person()


def test_the_notices(office, ids, loaded):
    assert [case.id for case in waiting_notices(office.store)] == loaded == [ids[30]]
