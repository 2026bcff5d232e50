"""Does ahead of time, with progress bars, what the first mail would otherwise wait for."""

from backends.encoders.files import encoder_folder
from backends.encoders.inference import IN_USE
from basics.progress import progress_bar
from judgement.holds import find_sensitive
from judgement.intent import Classifier
from worker.setup.services import open_docs
from worker.setup.settings import Settings


def prepare_encoders(settings: Settings) -> None:
    settings.check_paths()
    for repository in IN_USE:
        encoder_folder(repository)
    # Both train on first use, and cache the result.
    Classifier(None).prepare()
    find_sensitive("", "How do I change my name?")
    with progress_bar() as progress:
        task = progress.add_task("Indexing the articles", total=None)
        open_docs(settings).refresh(lambda done, total: progress.update(task, completed=done, total=total))
