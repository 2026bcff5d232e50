"""Paging, filters and search, as the page, the command and the API all use them."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from cases.errors import SettingsError
from cases.events import Happened
from cases.model import UNTIL_RESUMED, UNTIL_THEY_WRITE, Request, Status
from cases.storage.store import CaseStore
from desk.listing import Filters, find_cases, following, other_cases, way_back_to
from tests.support.stored_cases import put


@pytest.fixture
def store(redis_server):
    return CaseStore(redis_server.client)


def found(store, zone=None, **filters):
    page = find_cases(store, Filters(**filters), zone=zone)
    assert page.total == len(page.cases) and not page.warning
    return page.cases


@pytest.mark.parametrize("filters", [Filters(), Filters(assignee="unassigned"), Filters(q="export")])
def test_pages_reach_every_case_once_while_cases_leave_and_lead_back(store, filters):
    ids = {put(store, "export", urgency=["low", "high"][number % 2]).id for number in range(130)}
    pages = [find_cases(store, filters)]
    while pages[-1].next:
        pages.append(find_cases(store, filters, after=pages[-1].next))
    assert [(page.total, page.before, len(page.cases)) for page in pages] == [
        (130, 0, 50),
        (130, 50, 50),
        (130, 100, 30),
    ]
    assert {case.id for page in pages for case in page.cases} == ids
    assert [page.previous for page in pages] == ["", "", pages[0].next]
    middle, behind = pages[1].cases[10:12]
    assert way_back_to(store, filters, middle, 50) == (pages[0].next, middle.id)
    assert following(store, filters, middle) == behind

    store.remove(pages[0].cases[-1].id, lambda _: True)
    assert find_cases(store, filters, after=pages[0].next).cases == pages[1].cases


def test_the_way_back_to_a_closed_case_leads_to_the_one_in_its_place(store):
    for _ in range(5):
        put(store)
    cases = found(store)
    closed = store.update(cases[2].id, lambda case: case.rest(Status.REJECTED))
    after, here = way_back_to(store, Filters(), closed, 2)
    assert here == cases[3].id and find_cases(store, Filters(), after=after).cases == cases[3:]


@pytest.mark.parametrize(
    ("typed", "has", "lacks"),
    [
        ("muller", "Frau Müller", "Frau Miller"),
        ("MÜLLER", "Herr Mueller", "Herr Mull"),
        ("strasse", "Straße", "Strand"),
        ("invoices", "my invoice", "my voice"),
        ("late refund", "the refund is late", "the refund is here"),
        ('"charged twice"', "I was charged\ntwice.", "twice I was charged"),
        ("“was charged twice”", "I was charged twice", "I was charged once, Bo got charged twice"),
        ("BUG-1", "see bug-1.", "see BUG-10 and BUG-19"),
        ("#12", "see acme/app#12", "see #123, or call at 12"),
        ("ann@oak.example", "write to Ann@oak.example", "write to joann@oak.example"),
        ("返金", "すぐに返金してください", "金を返して"),
    ],
)
def test_a_search_finds_a_closed_case_by_what_it_says(store, typed, has, lacks):
    wanted, _ = put(store, has, status=Status.SENT), put(store, lacks)
    assert found(store, q=typed) == [wanted]


def test_a_search_finds_a_forms_customer_an_id_a_note_and_every_ticket(store):
    form = put(store, mail={"sender": "forms@site.example", "customer": "zoe@elm.example"})
    two = put(store, ticket="BUG-7", requests=[Request(text="a", ticket="BUG-7"), Request(text="b", ticket="BUG-1")])
    earlier = put(store, ticket="BUG-10", first_requests=[Request(text="a", ticket="BUG-11")])
    assert found(store, q="zoe@elm.example") == found(store, q=form.id[:6]) == found(store, q="zoe") == [form]
    assert found(store, q="BUG-1") == found(store, ticket="bug-1") == [two]
    assert found(store, q="BUG-11") == [earlier]
    noted = store.update(two.id, lambda case: case.log(Happened.NOTED, "ask the warehouse", "ann"))
    assert found(store, q="warehouse") == [noted] and found(store, q="?!") == []


def test_filters_follow_a_case_as_it_changes(store):
    mine, free = put(store, assignee="Ann"), put(store, mailbox="oak", holds={"billing": ""})
    snoozed = put(store, snoozed_until=UNTIL_THEY_WRITE)
    assert found(store, assignee="ann") == [mine] and found(store, status="snoozed") == [snoozed]
    assert found(store, assignee="unassigned") == found(store, mailbox="oak") == found(store, hold="billing") == [free]
    taken = store.update(free.id, lambda case: setattr(case, "assignee", "Ann"))
    assert found(store, assignee="unassigned") == [] and found(store, assignee="Ann") == [mine, taken]


def test_a_reply_is_stuck_on_a_failing_server_a_pause_or_no_worker(store):
    now = time.time()
    ways = [{"failing_since": now, "wake_at": now + 60}, {"wake_at": UNTIL_RESUMED}, {"wake_at": now - 100}]
    stuck = [put(store, status=Status.SENDING, **way) for way in ways]
    put(store, status=Status.SENDING, wake_at=now)
    assert found(store, status="stuck") == stuck[::-1]


def test_days_are_those_of_the_team(store):
    midnight = datetime(2026, 3, 1, 18, 15, tzinfo=UTC)  # in Kathmandu
    early, late = (put(store, mail={"arrived_at": midnight - timedelta(seconds=s)}) for s in (1, 0))
    zone = ZoneInfo("Asia/Kathmandu")
    assert found(store, zone, until="2026-03-01") == [early]
    assert found(store, zone, since="2026-03-02", until="2026-03-02") == [late]


def test_a_customers_other_cases_come_newest_first(store):
    cases = [put(store, mail={"customer": "zoe@elm.example"}, status=Status.SENT) for _ in range(4)]
    put(store)
    page = other_cases(store, cases[2], limit=2)
    assert (page.cases, page.total) == ([cases[3], cases[1]], 3)


def test_strangers_who_use_one_contact_form_are_not_one_customer(store):
    form = dict.fromkeys(("sender", "customer"), "noreply@forms.example")
    pia, _, again = (put(store, mail=form | {"reply_to": f"{name}@birch.example"}) for name in ("pia", "bo", "pia"))
    page = other_cases(store, again)
    assert (page.cases, page.total) == ([pia], 1)


@pytest.mark.parametrize(
    ("filters", "after", "cause"),
    [
        (Filters(status="open"), "", "Choose from"),
        (Filters(since="soon"), "", "such as 2027-01-31"),
        (Filters(since="2027-02-01", until="2027-01-01"), "", "Swap them"),
        (Filters(), "nonsense", "no place"),
        (Filters(q="a"), "11798559000_abcdef", "another list"),
    ],
)
def test_a_wrong_filter_or_place_is_refused_with_the_cause(store, filters, after, cause):
    with pytest.raises(SettingsError, match=cause):
        find_cases(store, filters, after=after)
