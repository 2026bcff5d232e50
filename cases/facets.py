"""What lists can be filtered by. A facet is a name and a value that a case has."""

from cases.model import UNTIL_RESUMED, Case, Status

UNASSIGNED = "unassigned"
TIME_STEP = 900  # seconds; a day begins at a multiple of this in every time zone
TIME_BITS = 22  # enough until 2089

Facet = tuple[str, str]


def is_held_up(case: Case) -> bool:
    """Its reply waits on a failing server or a pause."""
    return case.status is Status.SENDING and (case.failing_since is not None or case.wake_at == UNTIL_RESUMED)


def tickets_of(case: Case) -> list[str]:
    """Also those of its earlier mails, which a follow-up has replaced."""
    earlier = [*(request.ticket for request in case.first_requests), *(event.ticket for event in case.events)]
    return list(dict.fromkeys([*case.tickets, *filter(None, earlier)]))


def facets_of(case: Case) -> set[Facet]:
    facets = {("status", "all"), ("status", case.status.value), ("mailbox", case.mailbox.casefold())}
    facets |= {("intent", case.intent or ""), ("urgency", case.urgency or "")}
    facets |= {("assignee", case.assignee.casefold() or UNASSIGNED), *(("hold", name) for name in case.holds)}
    facets |= {("ticket", ticket.casefold()) for ticket in tickets_of(case)}
    facets |= {("customer", (mail.customer or mail.sender).casefold()) for mail in case.mails if not mail.aside}
    if case.needs_person:
        facets.add(("rank", str(case.rank)))
    if case.snoozed_until:
        facets.add(("status", "snoozed"))
    if is_held_up(case):
        facets.add(("status", "stuck"))
    # A facet for each binary digit of the time, so that any period takes the same few look-ups.
    came = time_step(case.began_at.timestamp())
    facets |= {("came", str(bit)) for bit in range(TIME_BITS) if came >> bit & 1}
    return {facet for facet in facets if facet[1]}


def time_step(moment: float) -> int:
    return min(max(int(moment // TIME_STEP), 0), (1 << TIME_BITS) - 1)
