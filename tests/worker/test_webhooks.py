"""What other systems are told, and what happens when they do not listen."""

import hmac
import json
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler

import pytest
from standardwebhooks import Webhook

from cases.errors import SettingsError
from cases.lifecycle import Move
from cases.model import Status
from cases.storage import keys, webhooks
from desk.actions import Sending
from tests.support.basics import BILLING, eventually, make_mail
from tests.support.loopback import LoopbackServer
from worker.health.status import read_status
from worker.setup.logs import secrets_of
from worker.upkeep.backup import back_up, restore
from worker.upkeep.forgetting import forget
from worker.webhooks.delivering import Courier, note_health, subscribe
from worker.webhooks.receivers import receivers_of

KEY = b"0123456789abcdefghijklmn"
SECRET = f"whsec_{b64encode(KEY).decode()}"


class Listener(LoopbackServer):
    """`answer` gives the status for an event."""

    def __init__(self):
        self.requests, self.answer = [], lambda event: 204
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                outer.requests.append((dict(self.headers), body))
                self.send_response(outer.answer(json.loads(body)))
                self.send_header("Location", "/elsewhere")
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__(Handler)
        self.url = f"http://127.0.0.1:{self.port}/hook?key=s3cret"

    def take(self):
        requests, self.requests = self.requests, []
        return [Webhook(SECRET).verify(body, headers) for headers, body in requests]


@pytest.fixture
def hook(office):
    with Listener() as listener:
        office.restart(mode="review", webhook_urls=listener.url, webhook_secret=SECRET)
        subscribe(office.redis, office.settings)
        yield listener


def couriers(office):
    return [Courier(office.redis, office.settings, receiver) for receiver in receivers_of(office.settings)]


def heard(office, hook, later=0):
    [courier] = couriers(office)
    while not courier.step(time.time() + later):
        pass
    return hook.take()


def kinds(office, hook):
    return [event["type"].removeprefix("case.") for event in heard(office, hook)]


def health(office, courier):
    note_health(office.redis, [courier])
    return next(check for check in read_status(office.redis, office.settings).checks if check.name == "webhooks")


def test_each_turn_of_a_case_is_told_once(office, hook, smtp):
    ann, case = office.reviewer(), office.handle(make_mail(Message_ID="<first@customer.example>"))
    assert kinds(office, hook) == ["parked"]
    ann.note(case, "Mine."), ann.assign(case, "ann"), ann.snooze(case), ann.end_snooze(case)
    case = office.store.update(case.id, lambda case: case.move(Move.RERUN))
    assert kinds(office, hook) == []
    case = office.settle(ann.reply(case, "We are looking.", how=Sending(keep_open=True)))
    sent, parked = heard(office, hook)
    assert (sent["type"], sent["data"]["kept_open"], parked["type"]) == ("case.sent", True, "case.parked")
    smtp.at_data = ["cut"]
    case = office.settle(ann.approve(case))
    assert kinds(office, hook) == ["unconfirmed"]
    office.settle(ann.resolve(case, was_sent=True))
    assert kinds(office, hook) == ["sent"]
    office.handle(make_mail(BILLING, In_Reply_To="<first@customer.example>"))
    assert kinds(office, hook) == ["parked"]
    office.store.update(office.receive(make_mail(sender="bo@customer.example")).id, lambda case: case.move(Move.BROKE))
    assert kinds(office, hook) == ["failed"]


def test_an_event_is_signed_and_has_customers_words_only_if_asked_and_never_after_forget(office, hook):
    office.restart(mode="auto")
    case = office.handle(make_mail())
    couriers(office)[0].step(time.time())
    [(headers, body)] = hook.requests
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert headers["webhook-signature"] == f"v1,{b64encode(hmac.digest(KEY, signed, 'sha256')).decode()}"
    assert not any(word in body.lower() for word in (b"maya", b"customer.example", b"export"))
    assert hook.take()[0]["data"].items() >= {"id": case.id, "status": "sent", "automatic": True}.items()

    office.restart(webhook_details=True)
    office.handle(make_mail(BILLING))
    assert heard(office, hook)[0]["data"]["details"]["text"] == BILLING[1]
    office.handle(make_mail(BILLING, "Bo Berg <bo@customer.example>"))
    assert (
        b"customer.example" not in office.redis.zrange(next(office.redis.scan_iter(keys.webhook_events("*"))), 0, 0)[0]
    )
    forget(office.redis, office.settings, "bo@customer.example")
    assert "details" not in heard(office, hook)[0]["data"]


def test_a_refused_event_is_tried_again_with_its_id_ever_later_and_blocks_no_other(office, hook, caplog):
    first, now, [courier] = office.handle(make_mail()), time.time(), couriers(office)
    hook.answer = lambda event: 307 if event["data"]["id"] == first.id else 200
    assert [courier.step(now + later) for later in (0, 1, 10, 15, 30)] == [1, 0.5, 2, 0.5, 4]
    assert len({event["id"] for event in hook.take()}) == 1
    check = health(office, courier)
    assert check.state == "down" and "owed 1 " in check.detail and "redirects are not followed" in check.detail
    second = office.handle(make_mail(sender="bo@customer.example"))
    assert [event["data"]["id"] for event in heard(office, hook)] == [second.id]
    hook.answer = lambda event: 200
    assert courier.step(now - 86_400) == 0  # the clock has stepped back
    assert health(office, courier).state == "ok"
    assert "tried again" in caplog.text and "s3cret" not in caplog.text
    assert {hook.url, SECRET} <= secrets_of(office.settings)


def test_past_the_bound_the_oldest_are_dropped_and_both_sides_are_told(office, hook, monkeypatch):
    monkeypatch.setattr(webhooks, "MOST_OWED", 2)
    ids = [office.handle(make_mail(BILLING, f"p{n}@customer.example")).id for n in range(4)]
    assert "2 of its events were dropped" in health(office, couriers(office)[0]).detail
    events = heard(office, hook)
    assert [event["data"].get("id") for event in events] == [*ids[2:], None]
    assert (events[2]["type"], events[2]["data"]) == ("events.dropped", {"count": 2})
    assert health(office, couriers(office)[0]).state == "down"


def test_a_restore_announces_nothing_anew_and_keeps_what_was_owed(office, hook, tmp_path):
    office.handle(make_mail())
    assert kinds(office, hook) == ["parked"]
    owed = office.handle(make_mail(BILLING, "bo@customer.example"))
    back_up(office.redis, tmp_path / "backup")
    office.redis.flushall()
    subscribe(office.redis, office.settings)
    restore(office.redis, tmp_path / "backup")
    office.settle()
    assert [event["data"]["id"] for event in heard(office, hook)] == [owed.id]


def test_nothing_is_kept_without_a_receiver(office, hook, caplog):
    office.handle(make_mail())
    office.restart(webhook_urls="")
    subscribe(office.redis, office.settings)
    assert office.handle(make_mail(BILLING, "bo@customer.example")).status is Status.PARKED
    assert office.redis.keys("*webhooks*") == [] and "1 events are dropped" in caplog.text


def test_the_daemon_delivers_to_one_receiver_while_another_hangs(office, hook, triage):
    with Listener() as hanging:
        hanging.answer = lambda event: hanging.closing.wait() and 500
        office.restart(webhook_urls=f"{hanging.url}, {hook.url}")
        triage.start("beat")
        eventually(lambda: office.redis.scard(keys.WEBHOOK_RECEIVERS) == 2)
        office.handle(make_mail()), office.handle(make_mail(BILLING, "bo@customer.example"))
        eventually(lambda: len(hook.requests) == 2 and hanging.requests)
        assert len(hanging.requests) == 1


def test_the_command_and_the_doctor_try_the_settings(office, hook, triage):
    assert triage("webhooks", "test").returncode == 0 and hook.take()[0]["type"] == "test"
    hook.answer = lambda event: 500
    failed = triage("webhooks", "test")
    assert failed.returncode == 1 and "it answers 500" in failed.stdout
    assert "1 set, without customers' words" in triage("doctor", "webhooks").stdout
    assert "TRIAGE_WEBHOOK_SECRET is not set" in triage("doctor", "webhooks", TRIAGE_WEBHOOK_SECRET="").stdout
    office.handle(make_mail())
    (courier := couriers(office)[0]).step(time.time())
    note_health(office.redis, [courier])
    for command in ("doctor", "status"):
        assert (told := triage(command, "webhooks")).returncode == 1 and "answers 500" in told.stdout
    hook.__exit__()
    assert "Webhook 1 is down" in triage("doctor", "webhooks").stdout
    for wrong in ({"webhook_urls": "http://crm.example/s3cret"}, {"webhook_urls": "", "webhook_secret": "s3cret"}):
        with pytest.raises(SettingsError, match=r"https|base64") as refusal:
            office.restart(**wrong)
        assert "s3cret" not in str(refusal.value)
