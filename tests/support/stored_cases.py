"""Cases that go straight into the store, for tests of lists."""

from cases.model import Case, Mail, Status, new_id


def put(store, text="Hello", mail=None, **fields):
    first = Mail(**{"key": new_id(), "sender": "maya@customer.example", "subject": text, "text": text} | (mail or {}))
    case = Case(**{"mails": [first], "status": Status.PARKED, "wake_at": None} | fields)
    store.add_once(case)
    return case
