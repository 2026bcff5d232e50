"""The real graph and runner, in memory, through whatever can happen to a case. Only the judgement is scripted."""

import ast
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from langgraph.checkpoint.memory import InMemorySaver

from backends.bugs import RecordingBugs
from cases import conversation, decisions, teamwork
from cases.errors import NeedsPerson, Refused
from cases.holds import Hold
from cases.lifecycle import CLOSED, IN_PROGRESS, IllegalMove, Move, Status
from cases.model import SYSTEM, UNTIL_THEY_WRITE, Case, Decision, Mail, Reply
from cases.records import MemoryRecords
from graph.context import OpenGate
from graph.nodes import classifying, consulting, drafting
from graph.runner import Runner
from graph.wiring import build_graph
from tests.support.basics import ADDRESS, ROOT
from worker.setup.services import Services
from worker.setup.settings_file import validated

CUSTOMER = "maya@customer.example"
NEWS = st.sampled_from(["follow-up", "held follow-up", "colleague", "colleague, on the first mail", "bounce"])
ENDINGS = st.sampled_from(["takes it", "takes it", "refuses", "dies before", "dies, unsent", "dies, sent"])


class Died(BaseException):
    """The worker is gone, so no handler runs."""


def classify(state, runtime):
    labels = {"intent": "question", "urgency": "low"}
    holds = {"money": ""} if "refund" in state["text"] else {}
    request = {"number": 1, "confidence": 1, "sure": True, **labels}
    return {**labels, "holds": holds, "requests": [request], "topic": "", "summary": ""}


def search_docs(state, runtime):
    source = {"article": "a.md", "title": "A", "text": "Click Export."}
    return {"requests": [{"number": 1, "sources": [source], "strong_match": True}]}


class Desk(RuleBasedStateMachine):
    def __init__(self, services, graph):
        super().__init__()
        self.services, self.graph, self.numbers = services, graph, count()
        self.delivered, self.offered, self.decided = [], set(), set()
        self.further, self.snoozed_at = Counter(), None  # by mail, the further replies that a reviewer has allowed
        self.ending, self.meanwhile, self.before, self.read = "takes it", None, None, None

    @initialize(held=st.booleans())
    def receive(self, held):
        self.read = Case(mails=[self.mail(held)])
        self.records, self.mails = MemoryRecords(self.read), 1
        context = self.services.context(self.records, RecordingBugs(), self, OpenGate())
        self.context = replace(context, model=self)

    @property
    def case(self):
        return self.records.get(self.read.id)

    def mail(self, held):
        key, text = f"mail-{next(self.numbers)}", "I want a refund." if held else "How do I export?"
        return Mail(key=key, message_id=f"<{key}@x>", sender=CUSTOMER, customer=CUSTOMER, reply_to=CUSTOMER, text=text)

    def ask(self, messages, shape, max_tokens):
        return SimpleNamespace(part=1, reply=f"Click Export {next(self.numbers)} times.")

    def send(self, outgoing, handover):
        if self.ending == "dies before":
            raise Died
        handover.claim()
        case = self.case
        reply = case.replies[-1]
        assert reply.answers == case.mail.key
        if reply.by == SYSTEM:
            assert not case.holds and not any("refund" in mail.text for mail in case.mails)
        else:
            assert (reply.answers, reply.text) in self.decided
        if self.ending in ("takes it", "dies, sent"):
            self.delivered.append(reply)
        if self.meanwhile:
            self.news(self.meanwhile)
            self.meanwhile = None
        if self.ending.startswith("dies"):
            raise Died
        if self.ending == "refuses":
            handover.declined()
            raise NeedsPerson(Hold.SEND_FAILED, "550")
        handover.accepted()

    @rule(queue=st.sampled_from([None, "fast", "model"]), ending=ENDINGS, meanwhile=st.none() | NEWS)
    def work(self, queue=None, ending="takes it", meanwhile=None):
        self.ending, self.meanwhile = ending, meanwhile
        with suppress(Died):
            Runner(self.graph, self.context, queue=queue, patience=0).advance(self.case.id)

    @rule(what=NEWS)
    def news(self, what):
        case = self.case
        if "follow-up" in what:
            mail, self.mails = self.mail("held" in what), self.mails + 1
            self.records.update(case.id, lambda case: conversation.add_follow_up(case, mail))
        elif "colleague" in what:
            named = [case.mails[0 if "first" in what else -1].message_id]
            id_ = f"<{next(self.numbers)}@team>"
            reply = Reply(answers="", message_id=id_, to=[CUSTOMER], text="Hi", by="bo", state="sent", references=named)
            self.records.update(case.id, lambda case: conversation.add_colleagues_reply(case, reply))
        elif self.delivered:
            lost = self.delivered.pop().message_id
            self.records.update(case.id, lambda case: conversation.add_bounce(case, lost, "550"))

    @rule()
    def thank(self):
        before, mail = self.case, self.mail(held=False).model_copy(update={"only_thanks": True})
        self.mails += 1
        case = self.records.update(before.id, lambda case: conversation.add_follow_up(case, mail))
        if before.status in (Status.SENT, Status.HANDLED):
            assert case.model_dump(exclude={"mails", "events"}) == before.model_dump(exclude={"mails", "events"})
            assert (case.mail, case.events[-1].kind) == (before.mail, "thanked us")
        else:
            assert case.status not in CLOSED and case.mail.key == mail.key

    @rule(
        action=st.sampled_from(["approve", "reply", "redraft", "reject"]),
        reads_first=st.booleans(),
        keep_open=st.booleans(),
        again=st.sampled_from([False, False, True]),
    )
    def decide(self, action, reads_first, keep_open, again):
        read = self.read = self.case if reads_first else self.read
        text = read.draft if action == "approve" else f"My own words, {next(self.numbers)}."
        with suppress(Refused):
            decision = Decision(action=action, by="ann", revision=read.revision, text=text)
            if action == "reply":
                decision.keep_open, decision.again = keep_open, again
            case = decisions.decide(self.records, read.id, decision)
            assert case.mail.key == read.mail.key
            self.decided.add((read.mail.key, text))
            self.further[read.mail.key] += decision.keep_open + decision.again

    @rule(what=st.sampled_from([decisions.reopen, decisions.undo]))
    def think_again(self, what):
        with suppress(Refused):
            case = what(self.records, self.case.id, "ann")
            self.further[case.mail.key] += what is decisions.reopen

    @rule()
    def snooze(self):
        with suppress(Refused):
            self.records.update(
                self.case.id, lambda case: teamwork.snooze(case, UNTIL_THEY_WRITE, "ann", case.revision)
            )
            self.snoozed_at = self.case.mail.key

    @rule()
    def look_in_the_servers_log(self):
        if (case := self.case).status is Status.UNCONFIRMED:
            reply = [reply for reply in case.replies if reply.state == "unconfirmed"][-1]
            self.decided.add((reply.answers, reply.text))
            went = any(reply.message_id == out.message_id for out in self.delivered)
            decisions.resolve(self.records, case.id, "ann", was_sent=went)

    @invariant()
    def no_reply_is_sent_twice(self):
        for key, replies in Counter(reply.answers for reply in self.delivered).items():
            assert replies <= 1 + self.further[key]
        assert len({(reply.answers, reply.text) for reply in self.delivered}) == len(self.delivered)

    @invariant()
    def no_mail_is_lost(self):
        case = self.case
        assert len(case.mails) == self.mails and case.status is not Status.FAILED, case.error
        if case.status in IN_PROGRESS or case.has_claim:
            assert case.wake_at or case.model_wait_since
        if case.snoozed_until:
            assert case.status is Status.PARKED and case.mail.key == self.snoozed_at
        if case.status is Status.PARKED:
            assert case.holds
        if case.status in CLOSED and case.status is not Status.REJECTED:
            assert any(reply.answers == case.mail.key for reply in case.replies)

    @invariant()
    def no_draft_is_lost(self):
        case = self.case
        self.offered |= {case.draft} - {""}
        assert self.offered <= {draft.text for draft in case.drafts}
        assert all(draft.outcome != "open" for draft in (case.drafts if case.status in CLOSED else case.drafts[:-1]))

    @invariant()
    def the_revision_rises_with_each_mail(self):
        before, self.before = self.before or self.case, self.case
        new = [mail for mail in self.before.mails[len(before.mails) :] if not mail.only_thanks]
        assert self.before.revision >= before.revision + len(new)

    def teardown(self):
        if self.read:
            self.work()
            case = self.case
            assert case.finished or case.snoozed_until or (case.needs_person and case.status not in IN_PROGRESS)


def test_the_promises_hold_whatever_happens_to_a_case(monkeypatch, tmp_path):
    monkeypatch.setattr(classifying, "split_requests", lambda *_: [])
    monkeypatch.setattr(classifying, "why_no_request", lambda _: "")
    monkeypatch.setattr(classifying, "classify", classify)
    monkeypatch.setattr(consulting, "search_docs", search_docs)
    monkeypatch.setattr(drafting, "check_draft", lambda *_, **__: {})
    services = Services(validated({"home": tmp_path, "address": ADDRESS}), None, model=object())
    graph = build_graph(InMemorySaver())
    run_state_machine_as_test(lambda: Desk(services, graph), settings=settings(max_examples=80, stateful_step_count=16))


def test_a_move_that_the_table_lacks_is_refused():
    case = Case(mails=[Mail(key="k")], status=Status.SENT)
    with pytest.raises(IllegalMove, match="sent"):
        case.move(Move.APPROVED)
    assert (case.status, case.revision) == (Status.SENT, 1)


def test_only_the_table_assigns_a_status_or_a_revision():
    found = set()
    for path in (path for top in ("cases", "desk", "graph", "worker") for path in (ROOT / top).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Attribute):
                assigns = isinstance(node.ctx, ast.Store) and node.attr in ("status", "revision")
                if assigns or node.attr in ("start_over", "park_afresh", "rest"):
                    found.add(path.relative_to(ROOT).as_posix())
    assert found == {"cases/lifecycle.py", "cases/storage/answers.py"}  # a saved answer has a revision of its own
