"""What colleagues do in the mailbox, and rules that come while a reply waits."""

import pytest

from cases.errors import NeedsPerson
from tests.support.basics import QUESTION, make_mail
from worker.late_rules import LateRules


def customers_mail(name, **headers):
    return make_mail(sender=f"{name}@customer.example", **headers)


def outcomes(office):
    office.settle()
    return {case.mail.sender.partition("@")[0]: " ".join(case.holds) or case.status for case in office.cases()}


def test_mail_that_someone_has_dealt_with_gets_no_automatic_answer(read, office, account, smtp):
    flags = {"deleted": rb"\Deleted", "junk": b"$Junk", "answered": rb"\Answered", "seen": rb"\Seen"}
    read()
    with account.client() as client:
        client.create_folder("Done")
        for name, flag in flags.items():
            client.append("INBOX", customers_mail(name), flags=[flag])
    account.deliver(*(customers_mail(f"later-{name}") for name in (*flags, "moved", "back")))
    read()
    assert sum("dealt_with" in case.mail.holds for case in office.cases()) == 3
    with account.opened() as client:
        client.move([9, 10], "Done")
        for uid, flag in enumerate(flags.values(), 5):
            client.add_flags([uid], [flag])
        client.select_folder("Done")
        client.move([2], "INBOX")
    found = outcomes(office)
    assert {name for name in found if found[name] != "dealt_with"} == {"seen", "later-seen", "later-back"}
    assert len(smtp.mails) == 3

    case = next(case for case in office.cases() if "moved" in case.mail.sender)
    office.reviewer().approve(case)
    assert office.settle(case).status == "sent"


def test_a_renumbered_folder_does_not_make_waiting_mail_look_moved(read, office, account):
    account.deliver(customers_mail("gone"))
    read()
    account.deliver(customers_mail("ann"))
    read()
    with account.opened() as client:
        client.delete_messages([1])
        client.expunge()
    account.renumber()
    assert outcomes(office) == {"ann": "sent"}


def test_flagged_spam_in_the_inbox_reaches_a_person_where_the_server_has_a_junk_folder(read, office, account):
    read()
    account.deliver(customers_mail("spammer", X_Spam_Flag="YES"))
    read()
    with account.client() as client:
        client.create_folder("Junk")
    account.deliver(customers_mail("rescued", X_Spam_Flag="YES"))
    read()
    assert outcomes(office) == {"spammer": "ignored", "rescued": "no_auto_reply"}


@pytest.mark.parametrize(
    ("rule", "hold"),
    [
        ({"hold_senders": "maya@customer.example"}, "own_rule"),
        ({"hold_domains": "customer.example"}, "own_rule"),
        ({"hold_phrases": "spreadsheet"}, "own_rule"),
        ({"hold_tiers": "Key Account"}, "tier"),
        ({"colleagues": "customer.example"}, "colleague"),
        ({"mailboxes": {"billing": {"address": "billing@example.com", "hold_phrases": "export"}}}, "other_mailbox"),
        ({"hold_phrases": "audit", "hold_tiers": "gold"}, "sent"),
    ],
)
def test_a_rule_that_is_added_while_a_reply_waits_stops_it(office, smtp, tmp_path, rule, hold):
    office.restart(settle_seconds=600)
    case = office.handle(make_mail(Cc="billing@example.com"))
    assert case.status == "sending"
    (customers := tmp_path / "customers.csv").write_text("id,email,tier\n1,maya@customer.example,key_account\n")
    office.restart(settle_seconds=0, customers_file=customers, **rule)
    office.skip_back_off(case)
    assert outcomes(office) == {"maya": hold} and len(smtp.mails) == (hold == "sent")


def test_a_hold_that_is_switched_back_on_stops_the_waiting_replies_that_it_fits(office, smtp):
    office.restart(settle_seconds=600, holds_off=["upset"])
    asking = (QUESTION[0], f"{QUESTION[1]} I want to speak to a human.")
    cases = [office.handle(make_mail()), office.handle(make_mail(asking, "lee@customer.example"))]
    assert [case.status for case in cases] == ["sending", "sending"]
    office.restart(settle_seconds=0, holds_off=[])
    for case in cases:
        office.skip_back_off(case)
    assert outcomes(office) == {"maya": "sent", "lee": "upset"} and len(smtp.mails) == 1


def test_a_language_that_is_taken_off_the_list_while_a_reply_waits_stops_it(office):
    case = office.receive(make_mail()).model_copy(update={"language": "de"})
    LateRules(office.settings.for_all({"languages": ("de",)})).apply(case)
    with pytest.raises(NeedsPerson, match="de"):
        LateRules(office.settings).apply(case)
