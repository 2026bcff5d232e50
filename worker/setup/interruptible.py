"""Lets a stop, or a task's time limit, cut a call to the model short."""

import contextvars
import threading
from concurrent.futures import Future

from backends.language_model import Answer, Messages, Model


class InterruptibleModel:
    """LangChain calls the model in a thread and waits for it even while a signal unwinds the stack. The worker would
    be killed holding its lease, which counts as a crash against the mail. So we wait for a thread that we can leave."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def ask(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer:
        answer: Future[Answer] = Future()

        def call() -> None:
            try:
                answer.set_result(self._model.ask(messages, shape, max_tokens))
            except BaseException as error:
                answer.set_exception(error)

        # The context carries the switch that keeps mail from being traced to LangSmith.
        threading.Thread(target=contextvars.copy_context().run, args=[call], daemon=True).start()
        return answer.result()
