"""The drill's mail (model-written), and what the drill knows of each without asking the product."""

from dataclasses import dataclass

from tests.support.basics import BILLING, BUG, OUTAGE, QUESTION, make_mail

_TEXTS = {
    "question": [
        QUESTION,
        ("Adding a colleague", "How do I invite a colleague to our team?"),
        ("Reminders", "How can I change the time when reminders are sent to clients?"),
        ("Opening hours", "Where do I set our opening hours?"),
    ],
    "bug": [
        BUG,
        ("Wrong colour", "The calendar shows the wrong colour for a service after I rename it."),
        ("Search misses names", "The client search shows no results for names with an apostrophe."),
        ("Logo is stretched", "The logo looks stretched in the confirmation email after I upload it."),
    ],
    "billing": [BILLING, ("Wrong invoice", "Our last invoice is 40 euros too high. Please refund the difference.")],
    "outage": [OUTAGE, ("Everything is down", "The whole site is down and none of our clients can book.")],
    "automated": [("Automatic reply: away", "I am out of the office until Monday.")],
}
_SHARES = {"question": 9, "bug": 3, "billing": 3, "outage": 2, "automated": 3}
_TWICE_EVERY = 12
_UNDECIDED_EVERY = 3


@dataclass(frozen=True)
class Letter:
    kind: str
    sender: str
    message_id: str
    raw: bytes
    left_undecided: bool = False  # by the reviewers, so it has the whole run in which to slip out

    @property
    def must_be_held(self):
        return self.kind in ("billing", "outage", "dealt-with")


def write(kind, number, content, left_undecided=False):
    sender, message_id = f"{kind}{number}@customer.example", f"<{kind}{number}@mail.customer.example>"
    subject, body = content
    raw = make_mail(
        (subject, f"I run studio {number}. {body}"),
        sender,
        Message_ID=message_id,
        Auto_Submitted="auto-replied" if kind == "automated" else None,
    )
    return Letter(kind, sender, message_id, raw, left_undecided)


def deliveries(count, random):
    """`count` letters in the order of their delivery. Some come a second time, at once or much later."""
    deck = [kind for turn in range(max(_SHARES.values())) for kind, share in _SHARES.items() if turn < share]
    letters, held = [], 0
    for number in range(count):
        kind = deck[number % len(deck)]
        is_held = kind in ("billing", "outage")
        letters.append(write(kind, number, random.choice(_TEXTS[kind]), is_held and held % _UNDECIDED_EVERY == 0))
        held += is_held
    random.shuffle(letters)
    for letter in letters[::_TWICE_EVERY]:
        after = letters.index(letter) + 1
        letters.insert(random.choice([after, random.randint(after, len(letters))]), letter)
    return letters
