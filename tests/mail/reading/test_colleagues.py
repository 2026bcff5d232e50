"""Who counts as a colleague, what their forwards hold, and whom a mail is for. The mails are model-written."""

from dataclasses import replace

import pytest

from mail.reading.addressing import MAX_COPIES, Ours
from mail.reading.parse import parse_mail
from tests.support.basics import ADDRESS, QUESTION, make_mail

OURS = Ours((ADDRESS, "help@example.com"), ("form@example.com",), other_mailboxes=("billing@brand.example",))
THEO, NORA, ASKS, NOTE = "theo@example.com", "nora@salon.example", QUESTION[1], "Can you take this?"
WHEN = "24 Dec 2026 16:02"
BLOCK = f"From: Nora Quist <{NORA}>\nDate: {WHEN}\nSubject: Export\nTo: {THEO}\n\n{ASKS}"


def read(content=QUESTION, ours=OURS, **headers):
    return parse_mail(make_mail(content, **headers), ours)


@pytest.mark.parametrize(
    ("address", "changes", "expected"),
    [
        (THEO, {}, True),
        ("theo@eu.example.com", {}, False),
        ("theo@eu.example.com", {"colleagues": ("example.com",)}, True),
        ("theo@brand.example", {}, True),
        (THEO, {"addresses": ("help@support.example.com",)}, True),
        ("theo@xn--bcher-kva.example", {"addresses": ("hilfe@Bücher.example",)}, True),
        ("hilfe+x@xn--bcher-kva.example", {"addresses": ("hilfe@Bücher.example",)}, False),
        ("theo@notexample.com", {}, False),
        ("theo@example.com.other.example", {}, False),
        ("form@example.com", {}, False),
        ("billing@brand.example", {}, False),
        ("ann@gmail.com", {"addresses": ("shop@gmail.com",)}, False),
        ("ann@mailbox.org", {"addresses": ("shop@mailbox.org",)}, False),
        ("ann+x@gmail.com", {"colleagues": ("ann@gmail.com",)}, True),
        (THEO, {"not_colleagues": ("example.com",)}, False),
        (THEO, {"not_colleagues": ("example.com",), "colleagues": (THEO,)}, True),
        (THEO, {"not_colleagues": (THEO,), "colleagues": ("example.com",)}, False),
    ],
)
def test_who_is_a_colleague(address, changes, expected):
    assert replace(OURS, **changes).is_colleague(address) is expected


FORWARDS = {
    "Gmail": ("Fwd: Export", f"---------- Forwarded message ---------\n{BLOCK}"),
    "Gmail, wrapped": (
        "Fwd: Export",
        f"---------- Forwarded message ---------\nFrom: Nora Quist <\n{NORA}>\nDate: {WHEN}\nSubject: Export\n"
        f"To: {THEO}, Dana <\ndana@example.com>\n\n{ASKS}",
    ),
    "Outlook": (
        "FW: Export",
        f"{'_' * 32}\nFrom: Nora Quist <{NORA}<mailto:{NORA}>>\nSent: {WHEN}\nTo: Theo\nSubject: Export\n\n{ASKS}",
    ),
    "old Outlook": (
        "FW: Export",
        f"-----Original Message-----\nFrom: Nora Quist [mailto:{NORA}]\nSent: {WHEN}\nSubject: Export\n\n{ASKS}",
    ),
    "bold labels": ("FW: Export", f"*From:* Nora Quist <{NORA}>\n*Sent:* {WHEN}\n*Subject:* Export\n\n{ASKS}"),
    "Apple": ("Fwd: Export", "Begin forwarded message:\n\n" + "\n".join(f"> {line}" for line in BLOCK.split("\n"))),
    "Thunderbird": (
        "Fwd: Export",
        f"-------- Forwarded Message --------\nSubject: \tExport\nDate: \t{WHEN}\nFrom: \tNora Quist <{NORA}>\n"
        f"To: \t{THEO}\n\n\n{ASKS}",
    ),
    "Outlook for Mac": ("FW: Export", f'On 24/12/2026, 16:02, "Nora Quist" <{NORA}> wrote:\n\n    {ASKS}'),
    "Outlook, through a list": (
        "FW: Export",
        BLOCK.replace("From:", "From: all@x.example <all@x.example> on behalf of"),
    ),
    "Yahoo": (
        "Fw: Export",
        f"  ----- Forwarded Message ----- From: Nora Quist <{NORA}>To: <{THEO}>Sent: {WHEN}Subject: Export\n {ASKS}",
    ),
    "Samsung": (
        "Fwd: Export",
        f"-------- Original message --------From: Nora Quist <{NORA}> Date: {WHEN} To: {THEO} Subject: Export {ASKS}",
    ),
    "Zoho": (
        "Fwd: Export",
        "==== Forwarded message ====\n" + BLOCK.replace("\n\n", "\n==== Forwarded message ====\n\n > "),
    ),
    "German": ("WG: Export", f"Von: Nora Quist <{NORA}>\nGesendet: {WHEN}\nAn: Theo\nBetreff: Export\n\n{ASKS}"),
    "French": ("TR : Export", f"De : Nora Quist <{NORA}>\nEnvoyé : {WHEN}\nÀ : Theo\nObjet : Export\n\n{ASKS}"),
    "Danish": ("VS: Export", f"Fra: Nora Quist <{NORA}>\nSendt: {WHEN}\nTil: Theo\nEmne: Export\n\n{ASKS}"),
    "Chinese": ("转发: Export", f"发件人： Nora Quist <{NORA}>\n发送时间： {WHEN}\n主题： Export\n\n{ASKS}"),
    "a new subject": ("One for you", f"---------- Forwarded message ---------\n{BLOCK}"),
    "twice": ("FW: FW: Export", f"From: dana@example.com\nSent: {WHEN}\nSubject: FW: Export\n\n{BLOCK}"),
    "a form's mail": ("Fwd: Export", BLOCK.replace("From:", "From: form@example.com\nReply-To:")),
}


@pytest.mark.parametrize("client", FORWARDS)
def test_a_forward_is_read_as_its_authors_mail(client):
    subject, text = FORWARDS[client]
    mail = read((subject, f"{NOTE}\n\n{text}"), sender=THEO)
    assert (mail.sender_name, mail.customer, mail.reply_to, mail.subject) == ("Nora Quist", NORA, NORA, "Export")
    assert (mail.text, mail.note, mail.forwarded_by, list(mail.holds)) == (ASKS, NOTE, THEO, ["forwarded"])


def test_an_attached_mail_is_read_likewise():
    inner = make_mail(("Export", ASKS), NORA, Message_ID="<n@salon.example>").decode()
    body = f"--b\n\n{NOTE}\n--b\nContent-Type: message/rfc822\nContent-Disposition: attachment\n\n{inner}\n--b--"
    mail = read(("For you", body), sender=THEO, Content_Type="multipart/mixed; boundary=b")
    assert (mail.reply_to, mail.text, mail.note, mail.references) == (NORA, ASKS, NOTE, ["<n@salon.example>"])
    assert (mail.attachments, list(mail.holds)) == ([], ["forwarded"])


def test_a_forward_from_another_of_our_mailboxes_is_not_ignored_as_our_own():
    assert read(sender="billing@brand.example", To=NORA, Cc=ADDRESS).kind == "own"
    assert "colleague" in read(sender="billing@brand.example").holds
    mail = read(("Fwd: Export", BLOCK), sender="billing@brand.example")
    assert (mail.kind, mail.reply_to, mail.copies) == ("human", NORA, [])


@pytest.mark.parametrize(
    ("subject", "text", "headers"),
    [
        ("Fwd: Export", BLOCK.replace(NORA, "no-reply@bank.example"), {}),
        ("FW: Export", f"From: Ann Lee\nSent: {WHEN}\nSubject: Re: Export\n\nSee below.\n\n{BLOCK}", {}),
        ("RE: Export", BLOCK, {}),
        ("Export", BLOCK, {"To": f"{NORA}, {ADDRESS}"}),
        ("Fwd: Export", BLOCK, {"To": "vendor@other.example", "Cc": ADDRESS}),
    ],
    ids=["a robot's mail", "no address", "a reply", "a reply with no prefix", "to somebody else"],
)
def test_otherwise_it_stays_the_colleagues(subject, text, headers):
    mail = read((subject, f"{NOTE}\n\n{text}"), sender=THEO, **headers)
    assert mail.reply_to == THEO and "colleague" in mail.holds


def test_a_customers_forward_stays_theirs():
    mail = read(("Fwd: Export", f"{NOTE}\n\n{BLOCK}"))
    assert (mail.reply_to, mail.holds) == ("maya@customer.example", {})


@pytest.mark.parametrize(
    ("headers", "holds"),
    [
        ({"To": "omar@customer.example", "Cc": ADDRESS}, ["only_copied"]),
        ({"To": THEO, "Cc": "help@example.com"}, ["only_copied"]),
        ({"sender": THEO, "Reply_To": "crm@vendor.example", "In_Reply_To": "<a@x>"}, ["reply_to_differs", "colleague"]),
        ({"To": NORA, "Bcc": ADDRESS}, ["only_copied"]),
        ({"To": "omar@customer.example"}, ["only_copied"]),
        ({"To": NORA, "Cc": "unlisted-alias@example.com"}, ["only_copied"]),
        ({"sender": "ann@gmail.com", "To": "our-old-shop@gmail.com"}, []),
        ({"To": THEO, "Resent_From": THEO, "Resent_To": ADDRESS}, ["forwarded"]),
        ({"To": "help@example.com", "Resent_From": "help@example.com"}, []),
        ({"To": f"omar@customer.example, {ADDRESS}"}, []),
        ({"To": "undisclosed-recipients:;"}, []),
        ({"To": None, "Cc": ADDRESS}, []),
        ({"To": "maya@customer.example", "Cc": ADDRESS}, []),
        ({"To": "info@old-name.example"}, []),
        ({"To": "billing@brand.example", "Cc": ADDRESS}, []),
        ({"sender": "form@example.com", "Reply_To": NORA, "To": THEO, "Cc": ADDRESS}, []),
        ({"sender": "wordpress@example.com", "Reply_To": NORA}, ["reply_to_differs"]),
        ({"To": "help@example.com", "X_Auto_Response_Suppress": "DR, OOF, AutoReply"}, []),
        ({"X_Auto_Response_Suppress": "DR, OOF, AutoReply"}, ["no_auto_reply"]),
    ],
)
def test_whom_a_mail_is_for(headers, holds):
    assert list(read(**headers).holds) == holds


@pytest.mark.parametrize(
    ("history", "held"),
    [
        (f"On {WHEN}, Support <\n{ADDRESS}> wrote:\n> Open Reports.", True),
        (f"Von: Support <{ADDRESS}>\nGesendet: {WHEN}\nBetreff: Re: Export\n\nOpen Reports.", True),
        ("> Open Reports.\n>\n> A robot wrote this, so\n> write back.", True),
        (f"From: maya@customer.example\nSent: {WHEN}\nTo: {ADDRESS}\nSubject: Export\n\nHello?", False),
        (f"I wrote to {ADDRESS} last week.", False),
    ],
)
def test_a_mail_that_quotes_ours_is_held(history, held):
    ours = replace(OURS, automatic_notice="A robot wrote this, so write back.")
    assert ("wrote_back" in read(("Re: Export", f"{ASKS}\n\n{history}"), ours).holds) is held


@pytest.mark.parametrize(
    ("group", "sender", "kind", "holds"),
    [
        (ADDRESS, NORA, "human", []),
        ("info@example.com", NORA, "human", ["no_auto_reply"]),
        ("info@example.com", "no-reply@shop.example", "notice", []),
        ("everyone@example.com", THEO, "bulk", ["colleague"]),
        ("users@lists.example", NORA, "bulk", []),
    ],
)
def test_a_customers_mail_through_a_group_of_ours_is_not_ignored_as_list_mail(group, sender, kind, holds):
    mail = read(sender=sender, To=group, List_Id=f"Us <{group.replace('@', '.')}>", Precedence="list")
    assert (mail.kind, list(mail.holds)) == (kind, holds)


def test_a_reply_to_all_reaches_everybody_or_the_reviewer_is_told():
    def copied(count, name=""):
        return read(Cc=", ".join(f'"{name}" <p{number}@x.example>' for number in range(count)))

    whole, too_many, too_long = copied(MAX_COPIES), copied(MAX_COPIES + 1), copied(MAX_COPIES, "N" * 200)
    assert (len(whole.copies), whole.holds, too_many.copies) == (MAX_COPIES, {}, whole.copies)
    assert "many_copies" in too_many.holds and "many_copies" in too_long.holds


@pytest.mark.parametrize(
    ("subject", "headers", "kind"),
    [
        ("Export", {"Resent_From": "info@old-name.example"}, "human"),
        ("Export", {"X_MS_Exchange_Inbox_Rules_Loop": "help@example.com"}, "human"),
        ("FW: Export", {"X_MS_Exchange_Inbox_Rules_Loop": THEO, "sender": THEO}, "human"),
        ("Away", {"X_MS_Exchange_Inbox_Rules_Loop": THEO, "sender": THEO}, "notice"),
        ("Away", {"X_MS_Exchange_Inbox_Rules_Loop": "maya@customer.example"}, "notice"),
        ("Your invoice", {"Resent_From": THEO, "sender": "no-reply@bank.example"}, "notice"),
        ("Automatic reply: Export", {"Resent_From": THEO}, "auto_reply"),
    ],
)
def test_a_persons_mail_that_an_exchange_rule_passed_on_is_held_and_not_ignored(subject, headers, kind):
    mail = read((subject, ASKS), Auto_Submitted="auto-generated", X_Auto_Response_Suppress="All", **headers)
    assert mail.kind == kind and (kind != "human" or "no_auto_reply" in mail.holds)


@pytest.mark.parametrize("servers", [(), ("icloud.com",), ("dmarc.icloud.com",)])
def test_iclouds_dmarc_verdict_is_found_below_its_other_checks(servers):
    results = "bimi.icloud.com; bimi=none\r\nAuthentication-Results: dmarc.icloud.com; dmarc=fail header.from=x.example"
    assert list(read(ours=replace(OURS, mail_servers=servers), Authentication_Results=results).holds) == [
        "dmarc_failed"
    ]
