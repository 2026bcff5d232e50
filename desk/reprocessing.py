"""Follows a batch to its end, and prints its report."""

import time
from contextlib import ExitStack
from difflib import ndiff
from typing import TYPE_CHECKING

from redis import Redis
from rich.progress import MofNCompleteColumn

from basics.progress import progress_bar
from cases.storage.batches import Batch, Batches, Difference, Result
from cases.storage.health import read_pulse
from desk import terminal
from worker.queues import Waker
from worker.reprocessing.waking import wake_batches
from worker.setup.settings import Settings

if TYPE_CHECKING:
    from worker.reprocessing.steps import Reprocessor

_LOOK_SECONDS = 0.25
_WORDS = {"unchanged": "no change", "released": "nothing holds it any more, so the workers send it"}


def follow(redis: Redis, settings: Settings, batch_id: str) -> Batch:
    batches, waker = Batches(redis), Waker(settings.redis_url.get_secret_value())
    own: Reprocessor | None = None
    with ExitStack() as stack, progress_bar(MofNCompleteColumn()) as bar:
        task = bar.add_task("", total=None)
        while (batch := batches.get(batch_id)).left:
            bar.update(task, total=batch.total, completed=batch.done)
            if read_pulse(redis, "model-worker").overdue:
                own = own or _own_reprocessor(stack, redis, settings, waker)
                if own.step(only=batch.id):
                    continue
            else:
                wake_batches(redis, waker)  # the sweep does so too, but only where beat runs
            time.sleep(_LOOK_SECONDS)
    return batch


def _own_reprocessor(stack: ExitStack, redis: Redis, settings: Settings, waker: Waker) -> "Reprocessor":
    from desk.offline import offline_services
    from worker.reprocessing.steps import Reprocessor

    terminal.warn("No model worker is running, so this command does the work itself.")
    return Reprocessor(stack.enter_context(offline_services(settings)), redis, waker, behind_live_mail=False)


def print_report(batch: Batch, results: list[Result], *, as_json: bool) -> None:
    is_dry = batch.kind == "dry_run"
    if as_json:
        for result in results:
            terminal.print_json({**result.model_dump(), "batch": batch.id, "dry_run": is_dry})
        terminal.warn(batch.line())
        return
    words = _WORDS | ({"changed": "would change"} if is_dry else {})
    for result in results:
        heading = f"{result.id}: {words.get(result.outcome, result.outcome)}. {result.reason}".strip()
        lines = [line for name, change in result.changes.items() for line in _lines(name, change)]
        terminal.say(heading, "bold" if lines else "")
        for line in lines:
            terminal.say(f"  {line}")
    terminal.say(f"\n{batch.line()}")
    if is_dry:
        terminal.say("This was a dry run: no case was changed, and nothing was filed or sent.")


def _lines(name: str, change: Difference) -> list[str]:
    if name == "draft":
        lines = ndiff(str(change.before).splitlines(), str(change.after).splitlines())
        return ["draft:", *(f"  {line}" for line in lines if line[0] in "+-" and line[1:].strip())]
    before, after = (", ".join(side) if isinstance(side, list) else side for side in (change.before, change.after))
    return [f"{name}: {before} (new text)" if before == after else f"{name}: {before or 'none'} -> {after or 'none'}"]
