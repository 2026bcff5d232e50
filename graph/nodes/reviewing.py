"""The interrupts, at which a run waits for a person. Either takes any decision.

A resumed node runs again from its first line, so nothing may happen before its interrupt.
"""

from typing import Any

from langgraph.types import interrupt

from cases.holds import Hold, for_new_pass
from cases.model import SENDING_BACK, Decision
from graph.state import State


def review(state: State) -> State:
    return _taken(state, interrupt({"draft": state.get("draft", ""), "holds": state.get("holds", {})}))


def ask_customer(state: State) -> State:
    return _taken(state, interrupt({"ask": "customer_id", "why": state["customer_missing"]}))


def _taken(state: State, answer: object) -> State:
    decision = Decision.model_validate(answer)
    taken: State = {"decision": decision.model_dump()}
    if decision.action == "redraft":
        chosen_before = "" if Hold.NO_SUCH_ARTICLE in state["holds"] else state.get("article", "")
        taken["note"], taken["article"] = decision.text, decision.article or chosen_before
    if decision.action in SENDING_BACK:
        # LangGraph's way past the reducer, in the form that a checkpoint can hold.
        holds: Any = {"__overwrite__": for_new_pass(state["holds"])}
        return {**taken, "draft": "", "faults": {}, "holds": holds}
    return taken if decision.action == "reject" else {**taken, "draft": decision.text}
