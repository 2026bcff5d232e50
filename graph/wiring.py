"""The graph's shape and its retry policies. Node names are stored in checkpoints: never rename one."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import RetryPolicy, Send
from redis import exceptions as redis_errors

from cases.errors import NeedsPerson, TimedOut, Transient
from cases.model import SENDING_BACK
from graph.context import Context
from graph.nodes import classifying, consulting, drafting, preparing, reviewing
from graph.nodes.sending import send
from graph.state import Request, RequestTask, State

Graph = CompiledStateGraph[State, Context, State, State]
Node = TypeVar("Node", bound=Callable[..., State])

MODEL_NODES = ("consult", "rephrase", "draft")


def is_transient(error: Exception) -> bool:
    """LangGraph's default retries what it should not (bugs, task time limits) and skips SMTP's errors."""
    if isinstance(error, TimedOut):
        return False
    return isinstance(error, Transient | redis_errors.ConnectionError | redis_errors.TimeoutError)


RETRY = RetryPolicy(max_attempts=3, initial_interval=0.5, jitter=False, retry_on=is_transient)


def _or_held(node: Node, *, waits_for_the_service: bool = False) -> Node:
    """A service's failure becomes a hold, never a source, and what the other nodes found still counts.

    Not an `error_handler`: when a run goes on from its checkpoint, that gets the error back as a string.
    """

    @wraps(node)
    def run(state: Any, runtime: Runtime[Context]) -> State:
        try:
            return node(state, runtime)
        except NeedsPerson as error:
            last_try = not runtime.execution_info or runtime.execution_info.node_attempt >= RETRY.max_attempts
            if (waits_for_the_service and isinstance(error, Transient)) or (is_transient(error) and not last_try):
                raise
            return {"holds": {error.hold.value: str(error)}}

    return cast(Node, run)


def _after_read(state: State) -> str:
    return END if state.get("ignored_because") else "plan"


def _sent_to(node: str, requests: list[Request], state: State) -> list[Send | str]:
    case_id, alone, holds = state["case_id"], len(state["requests"]) == 1, list(state["holds"])
    whole = "" if alone else f"{state['subject']}\n{state['text']}"
    return [
        Send(
            node,
            RequestTask(
                case_id=case_id, request=r, alone=alone, holds=holds, whole=whole, article=state.get("article", "")
            ),
        )
        for r in requests
    ]


def _after_classify(state: State, runtime: Runtime[Context]) -> list[Send | str]:
    lookup: list[Send | str] = ["look_up_customer"] if runtime.context.customers else []
    return _sent_to("search_docs", state["requests"], state) + lookup


def _after_prepare(state: State) -> list[Send | str]:
    reports = [request for request in state["requests"] if request.get("to_file")]
    return _sent_to("track_bug", reports, state) if state["route"] == "track_bug" else [state["route"]]


def _as_routed(state: State) -> str:
    return state["route"]


def _as_decided(state: State) -> str:
    # A new draft starts over from the mail: the step that parked the case may have been any before this one.
    action = state["decision"]["action"]
    return "read" if action in SENDING_BACK else END if action == "reject" else "send"


def build_graph(saver: BaseCheckpointSaver[Any] | None) -> Graph:
    builder = StateGraph(State, context_schema=Context)
    builder.add_node("read", classifying.read, retry_policy=RETRY)
    builder.add_node("plan", classifying.plan, retry_policy=RETRY)
    builder.add_node("classify", classifying.classify, retry_policy=RETRY)
    builder.add_node("search_docs", _or_held(consulting.search_docs), retry_policy=RETRY)
    builder.add_node("track_bug", _or_held(consulting.track_bug, waits_for_the_service=True), retry_policy=RETRY)
    builder.add_node("look_up_customer", _or_held(consulting.look_up_customer), retry_policy=RETRY)
    builder.add_node("prepare", preparing.prepare)
    builder.add_node("consult", classifying.consult, retry_policy=RETRY)
    builder.add_node("rephrase", consulting.rephrase, retry_policy=RETRY)
    builder.add_node("ask_customer", reviewing.ask_customer)
    builder.add_node("draft", drafting.draft, retry_policy=RETRY)
    builder.add_node("check", drafting.check)
    builder.add_node("review", reviewing.review)
    builder.add_node("send", send, retry_policy=RETRY)

    builder.add_edge(START, "read")
    builder.add_conditional_edges("read", _after_read, ["plan", END])
    builder.add_edge("plan", "classify")
    builder.add_conditional_edges("classify", _after_classify, ["search_docs", "look_up_customer"])
    for node in ("search_docs", "track_bug", "look_up_customer", "consult", "rephrase"):
        builder.add_edge(node, "prepare")
    builder.add_conditional_edges(
        "prepare", _after_prepare, ["consult", "track_bug", "ask_customer", "rephrase", "check"]
    )
    builder.add_edge("draft", "check")
    builder.add_conditional_edges("check", _as_routed, ["draft", "review", "send"])
    for node in ("review", "ask_customer"):
        builder.add_conditional_edges(node, _as_decided, ["send", "read", END])
    builder.add_edge("send", END)
    return builder.compile(checkpointer=saver)


def diagram() -> str:
    """Every edge of the graph, in Mermaid."""
    edges = build_graph(None).get_graph().edges
    names = {START: "START([mail])", END: "END([done])"}
    lines = [
        f"    {names.get(edge.source, edge.source)} {'-.->' if edge.conditional else '-->'} "
        f"{names.get(edge.target, edge.target)}"
        for edge in edges
    ]
    return "\n".join(["flowchart LR", *sorted(lines)])
