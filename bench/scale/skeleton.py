"""The bare skeleton: our Celery settings, Redis, saver and graph shape, with empty nodes and no case store."""

import sys
from functools import cache
from typing import TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from cases.storage.checkpoints import open_saver
from cases.storage.connection import connect
from graph.wiring import build_graph
from worker import queues

DONE, TASK = "skeleton:done", "skeleton.advance"
_JUDGED = ["read", "plan", "classify", "search_docs", "prepare"]
# The way that each kind of mail takes through the real graph.
WAYS = {
    "question": [*_JUDGED, "draft", "check", "send"],
    "bug": [*_JUDGED, "check", "send"],
    "feature": [*_JUDGED, "check", "send"],
    "billing": [*_JUDGED, "check", "review"],
    "automated": ["read"],
}


class State(TypedDict):
    kind: str
    mail: str


def build(saver):
    def following(node):
        def route(state):
            if node == "classify" and state["kind"] == "bug":
                return ["search_docs", "track_bug"]
            way = [*WAYS[state["kind"]], END]
            return "prepare" if node == "track_bug" else way[way.index(node) + 1]

        return route

    builder = StateGraph(State)
    for node in (name for name in build_graph(None).nodes if not name.startswith("__")):
        builder.add_node(node, (lambda state: interrupt("review")) if node == "review" else (lambda state: {}))
        builder.add_conditional_edges(node, following(node))
    builder.add_edge(START, "read")
    return builder.compile(checkpointer=saver)


def work(url, queue, processes):
    app, redis = queues.make_app(url), connect(url)
    graph = cache(lambda: build(open_saver(redis)))

    @app.task(name=TASK)
    def advance(thread, state):
        config = {"configurable": {"thread_id": thread}}
        graph().invoke(state, config, durability="sync", interrupt_before=["draft" if queue == queues.FAST else "send"])
        if state and state["kind"] == "question":
            app.send_task(TASK, [thread, None], queue=queues.MODEL)
        elif queue == queues.MODEL:
            app.send_task(TASK, [thread, None], queue=queues.FAST)
        else:
            redis.incr(DONE)

    app.set_default()
    quietly = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True, "quiet": True}
    app.Worker(queues=[queue], hostname=queue, pool_cls="prefork", concurrency=processes, **quietly).start()


if __name__ == "__main__":
    work(sys.argv[1], sys.argv[2], int(sys.argv[3]))
