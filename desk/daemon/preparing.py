"""Does ahead of time, with progress bars, what the first mail would otherwise wait for."""

from backends.encoders.files import encoder_folder
from backends.encoders.inference import IN_USE, MULTILINGUAL
from basics.progress import progress_bar
from desk.site_copy import refresh_sites
from judgement.intent import Classifier
from judgement.warming import warm_up
from worker.setup.services import open_docs
from worker.setup.settings import Settings


def prepare_encoders(settings: Settings, *, accept_shrinking: bool = False) -> None:
    for mailbox in settings.each_mailbox():
        mailbox.check_paths()
    refresh_sites(settings, accept_shrinking=accept_shrinking)
    multilingual = any(mailbox.languages for mailbox in settings.each_mailbox())
    for repository in (*IN_USE, MULTILINGUAL) if multilingual else IN_USE:
        encoder_folder(repository)
    warm_up(Classifier(None))
    with progress_bar() as progress:
        task = progress.add_task("Indexing the articles", total=None)
        for mailbox in settings.each_mailbox():
            open_docs(mailbox).refresh(lambda done, total: progress.update(task, completed=done, total=total))
