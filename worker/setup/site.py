"""Opens the copy of the help site, for a mailbox that has an address and no folder."""

from functools import partial

from backends.site.mirror import Mirror
from mail.transport.server import tls_context
from worker.setup.settings import Settings


def open_mirror(settings: Settings) -> Mirror | None:
    if not (settings.mirrors_site and settings.articles_folder):
        return None
    return Mirror(settings.docs_url, settings.articles_folder, partial(tls_context, settings.ca_file))


def mirrors_of(settings: Settings) -> dict[Mirror, list[str]]:
    """Each site once, with the mailboxes that use it."""
    mirrors: dict[str, Mirror] = {}
    users: dict[Mirror, list[str]] = {}
    for mailbox in settings.each_mailbox():
        if mirror := open_mirror(mailbox):
            users.setdefault(mirrors.setdefault(mirror.url, mirror), []).append(mailbox.mailbox_name)
    return users
