"""The queue's pages and its decisions on many cases, on the page and in the command."""

import html
import re

from playwright.sync_api import expect

from cases.model import Status
from desk.web import queue_page
from tests.desk.web import test_web
from tests.desk.web.test_web import hidden_fields
from tests.support.stored_cases import put

ann, stranger = test_web.ann, test_web.stranger


def queue_of(office, count):
    return [put(office.store, f"Mail {number}", id=f"{number:010}") for number in range(count)]


def ticks(page):
    return re.findall(r'name="case" value="([^"]*)"', page.text)


def link(page, name):
    found = re.search(rf'rel="{name}" href="([^"]*)"', page.text)
    return found and html.unescape(found[1])


def test_the_next_links_reach_every_case_and_a_wrong_filter_keeps_the_form(office, ann):
    cases, address, seen = queue_of(office, 120), "/?assignee=unassigned", []
    while address:
        page = ann.get(address)
        seen += [tick.partition(":")[0] for tick in ticks(page)]
        address = link(page, "next")
    assert seen == [case.id for case in cases] and "101 to 120 of 120" in page.text
    assert "76 to 100 of 120" in ann.get(link(page, "prev")).text
    refused = ann.get("/?q=mail&since=2027-02-01&until=2027-01-01")
    assert refused.status_code == 400 and "Swap them" in refused.text and 'value="mail"' in refused.text


def test_rejecting_many_spares_and_names_those_that_moved_on(office, ann):
    fine, changed, taken, removed = queue_of(office, 4)
    page = ann.get("/")
    office.store.update(changed.id, lambda case: setattr(case, "revision", 2))
    office.reviewer("bob").reply(taken, "It is on its way.")
    office.store.remove(removed.id, lambda _: True)
    answer = ann.post("/", data=hidden_fields(page) | {"action": "reject", "note": "Spam", "case": ticks(page)})
    assert answer.status_code == 409 and "You rejected 1 case." in answer.text
    lost = re.search(r'id="lost".*?</ul>', answer.text, re.DOTALL)[0]
    assert all(words in lost for words in ("3 were not", "Mail 1", "revision 2", "Mail 2", "bob", "no longer"))
    assert office.settle(fine).status is Status.REJECTED and office.store.get(changed.id).decision is None


def test_assigning_many_takes_none_from_a_colleague_who_was_first(office, ann):
    cases, page = queue_of(office, 2), ann.get("/")
    office.reviewer("bob").assign(cases[1], "bob")
    answer = ann.post("/", data=hidden_fields(page) | {"action": "take", "case": ticks(page)})
    assert "assigned to bob meanwhile" in answer.text
    assert [office.store.get(case.id).assignee for case in cases] == ["ann", "bob"]
    for bad in ({"action": "take"}, {"action": "send", "case": ticks(page)}, {"action": "take", "case": "a:b"}):
        assert ann.post("/", data=hidden_fields(page) | bad).status_code == 400


def test_the_command_pages_searches_and_decides_many(office, triage):
    ids, closed = [case.id for case in queue_of(office, 3)], put(office.store, "Frau Müller", status=Status.SENT)
    first = triage("list", "--limit", "2").stderr
    assert "1 to 2 of 3" in first
    assert [row["id"] for row in triage.json("list", "--after", re.search(r"--after (\S+)", first)[1])] == ids[2:]
    assert [row["id"] for row in triage.json("list", "--search", "muller")] == [closed.id]
    assert triage.json("show", closed.id)[0]["other_cases"] == ids[::-1]
    triage("assign", ids[0], f"{ids[1]}:1")
    assert [row["id"] for row in triage.json("list", "--mine")] == ids[:2]
    office.store.update(ids[1], lambda case: setattr(case, "revision", 2))
    result = triage("reject", *(f"{id_}:1" for id_ in ids))
    assert result.returncode == 1 and f"Nothing was done to 1 of 3: {ids[1]}" in result.stderr
    assert [bool(office.store.get(id_).decision) for id_ in ids] == [True, False, True]


def test_going_back_keeps_ones_place(office, visit, monkeypatch):
    monkeypatch.setattr(queue_page, "SHOWN", 20)
    cases, page = queue_of(office, 50), visit()
    page.keyboard.type("n")
    page.get_by_text("21 to 40 of 50").wait_for()
    page.wait_for_load_state()
    page.keyboard.type("j" * 18)
    row = page.locator(f"#case-{cases[37].id}")
    for go_back in (page.go_back, lambda: page.keyboard.type("q")):
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Mail 37")
        page.wait_for_load_state()
        go_back()
        expect(row).to_be_focused()
        expect(row).to_be_in_viewport()
        page.wait_for_load_state()


def test_many_are_rejected_by_keyboard_and_taken_on_a_phone(office, visit):
    cases, page = queue_of(office, 12), visit()
    page.keyboard.type("jxjjxrSpam\n")
    expect(page.locator(".banner.good")).to_have_text("You rejected 2 cases.")
    assert [bool(office.store.get(case.id).decision) for case in cases[:4]] == [True, False, True, False]

    phone = visit(viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True)
    phone.get_by_label("Tick: Mail 3").tap()
    expect(take := phone.get_by_role("button", name="Take them")).to_be_in_viewport()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 360
    take.tap()
    expect(phone.locator(".banner.good")).to_have_text("You assigned 1 case to ann.")
    phone.get_by_role("link", name="Mine").tap()
    expect(phone.locator(".subject")).to_have_text(["Mail 3"])
