"""Cases that go straight into the store, for tests of lists."""

from cases.model import Case, Mail, Status, new_id


def put(store, text="Hello", mail=None, **fields):
    sender = dict.fromkeys(("sender", "reply_to"), "maya@customer.example")
    first = Mail(**{"key": new_id(), "subject": text, "text": text} | sender | (mail or {}))
    case = Case(**{"mails": [first], "status": Status.PARKED, "wake_at": None} | fields)
    store.add_once(case)
    return case
