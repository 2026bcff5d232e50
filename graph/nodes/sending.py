"""The send node, and the claim that makes it send at most once."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from langgraph.runtime import Runtime
from redis import RedisError

from cases.conversation import mark_unconfirmed, withdraw_claim
from cases.errors import NeedsPerson, Postponed, Superseded
from cases.events import Happened
from cases.holds import Hold
from cases.model import LONGEST_UNDO, SYSTEM, Case, Decision, Grounds, Reply, Status
from cases.records import Records
from graph.context import Context
from graph.nodes.classifying import require_no_hold_back_on
from graph.nodes.consulting import require_current_articles
from graph.state import State
from judgement.answering.wording import language_of_reply
from mail.compose import Outgoing, compose_reply
from mail.transport.outbox import OnlyAscii, OutcomeUnknown

_RECORDING_SECONDS = 60


def send(state: State, runtime: Runtime[Context]) -> State:
    context, team = runtime.context, runtime.context.team
    decision = Decision.model_validate(state["decision"]) if "decision" in state else None
    # The mode may have changed since `check` ran.
    if team.mode == "shadow":
        raise NeedsPerson(Hold.SHADOW_MODE, "")
    if team.mode == "review" and not decision:
        raise NeedsPerson(Hold.REVIEW_MODE, "")
    if decision and 0 < decision.not_before - time.time() <= LONGEST_UNDO:  # more means that the clock stepped back
        raise Postponed(decision.not_before)

    def require_grounds() -> None:
        if team.mode == "earned" and not decision:
            grounds = Grounds.model_validate(state["grounds"]) if state.get("grounds") else None
            for hold, why in context.autonomy.holds(state["case_id"], grounds).items():
                raise NeedsPerson(hold, why)
        if not decision:
            require_current_articles(state, context)

    def last_call() -> None:
        context.gate.last_call()
        require_grounds()  # the topic may have been withdrawn while the mail server kept us waiting

    require_grounds()  # before it takes a place under any limit
    if not decision:
        require_no_hold_back_on(state, context)
    case = context.records.get(state["case_id"])
    context.gate.admit(case, automatic=not decision)
    # The first reports of an incident are filed before anyone knows that it is one.
    for ticket in [] if decision else filter(None, (request.get("ticket") for request in state["requests"])):
        if context.bugs.in_incident(ticket):
            raise NeedsPerson(Hold.INCIDENT, f"See {ticket}.")
    files = context.gate.files(decision.files) if decision and decision.files else []
    to_all, keep_open = bool(decision and decision.to_all), bool(decision and decision.keep_open)
    # Added only now, so that a draft which ends up with a reviewer does not call itself automatic.
    voice, language = context.policy.voice, state.get("language") or case.language
    texts = voice.speaking(language)
    text = state["draft"] if decision else f"{state['draft']}\n\n{texts.automatic_notice}".strip()

    def hand_over(*, ascii_copies: bool) -> None:
        outgoing = compose_reply(
            case,
            text,
            address=team.address,
            name=team.name,
            automatic=not decision,
            to_all=to_all,
            ascii_copies=ascii_copies,
            files=files,
            keep_open=keep_open,
            language=language_of_reply(text, voice, language),
            no_subject=texts.subject,
        )
        reply = Reply(
            answers=case.mail.key,
            message_id=outgoing.message_id,
            to=outgoing.recipients,
            text=text,
            by=decision.by if decision else SYSTEM,
            draft=case.open_draft,
            final=not keep_open,
            files=[upload for upload, _ in files],
        )
        claim = _Claim(context.records, last_call, case.id, state["run"], decision, reply, outgoing)
        context.outbox.send(outgoing, claim)

    try:
        try:
            hand_over(ascii_copies=False)
        except OnlyAscii:  # perhaps only a copy's address is in the way
            hand_over(ascii_copies=True)
    except OutcomeUnknown as error:
        detail = str(error)
        context.records.update(case.id, lambda case: mark_unconfirmed(case, detail))
    except NeedsPerson as error:
        context.gate.note_outcome(error)
        raise
    else:
        context.gate.note_outcome(None)
    return {}


@dataclass
class _Claim:
    records: Records
    last_call: Callable[[], None]
    case_id: str
    run: int
    decision: Decision | None
    reply: Reply
    outgoing: Outgoing

    def claim(self) -> None:
        self.reply.refused = self.outgoing.receipt.refused
        self.reply.to = [to for to in self.outgoing.recipients if to not in self.reply.refused]

        def change(case: Case) -> None:
            if self._ours(case):
                return  # our own write, seen again after a broken connection
            # The store has the last word, whatever a checkpoint says.
            current = case.status is Status.SENDING and case.run == self.run and case.decision == self.decision
            earlier = [r for r in case.replies if r.answers == self.reply.answers and r.state != "bounced"]
            # A reply that kept the case open ended its run and its decision, so only a new decision can follow it.
            answered = any(reply.final or reply.state != "sent" or not self.decision for reply in earlier)
            if not current or answered:
                raise Superseded
            if case.holds and not self.decision:
                raise NeedsPerson(Hold.WROTE_BACK, case.holds.get(Hold.WROTE_BACK, ""))  # the only hold added this late
            self.last_call()
            case.replies.append(self.reply)

        self.records.update(self.case_id, change)

    def accepted(self) -> None:
        def change(case: Case) -> None:
            if not (reply := self._ours(case)):
                return
            reply.known_as = list(dict.fromkeys([*reply.known_as, *self.outgoing.receipt.known_as]))
            if reply.state in ("claimed", "unconfirmed"):
                detail = f"to {', '.join(reply.to)}" + ("" if self.decision else ", automatically")
                case.log(Happened.SENT, detail, message_id=reply.message_id)
                case.note_delivery(reply)
                reply.unfiled = self.outgoing.without_files.decode()

        # Only this process knows that the reply went out, so it waits for a Redis that is restarting.
        for _ in range(_RECORDING_SECONDS):
            with suppress(RedisError):
                self.records.update(self.case_id, change, even_if_late=True)
                return
            time.sleep(1)

    def declined(self) -> None:
        self.records.update(self.case_id, lambda case: withdraw_claim(case, self.reply.message_id))

    def _ours(self, case: Case) -> Reply | None:
        return next((reply for reply in case.replies if reply.message_id == self.reply.message_id), None)
