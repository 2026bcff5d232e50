"""Logs in to the mail servers for `triage doctor`, and names the step that fails and its remedy."""

from cases.errors import TriageError
from mail.transport.outbox import SmtpError, SmtpOutbox
from mail.transport.server import MailServer
from worker.setup.settings import Settings, variable


class StepFailed(TriageError):
    def __init__(self, step: str, problem: object, remedy: str) -> None:
        super().__init__(f"{step}: {str(problem).rstrip('.')}. {remedy}")
        self.step = step


def examine_imap(settings: Settings) -> str:
    from mail.transport.imap_session import InboxError  # slow to load, and `triage status` loads this module
    from mail.transport.inbox import open_inbox

    settings.check_ca_file()
    server, logged_in = settings.imap, False
    sent = None
    try:
        with open_inbox(server) as inbox:
            logged_in = True
            inbox.select()
            for sent in (folders := inbox.sent_folders(settings.sent_folder)):
                inbox.select(sent)
    except InboxError as error:
        if sent:
            raise StepFailed("folder", error, "Name the Sent folder in TRIAGE_SENT_FOLDER.") from None
        raise _explained(settings, "imap", server, "folder" if logged_in else error.step, error) from None
    opened = f"logged in to {server}{' with OAuth' if server.tokens else ''} and opened {server.folder}"
    if folders:
        filing = ", where we file replies" if settings.files_in_sent else ""
        others = f"; we also read {', '.join(folders[1:])}" if folders[1:] else ""
        return f"{opened}; the Sent folder is {folders[0]}{filing}{others}"
    return f"{opened}; there is no Sent folder, so colleagues' answers go unseen (TRIAGE_SENT_FOLDER names one)"


def examine_smtp(settings: Settings) -> str:
    if settings.mode == "shadow" and not settings.smtp_url:
        return "not needed in shadow mode"
    settings.check_ca_file()
    server = settings.smtp
    try:
        SmtpOutbox(server).check()
    except SmtpError as error:
        raise _explained(settings, "smtp", server, error.step, error) from None
    limits = [f"{limit} a {'minute' if window == 60 else 'day'}" for window, limit in settings.send_limits.items()]
    pace = f"; replies are paced to {' and '.join(limits)}" if limits else ""
    how = " with OAuth" if server.tokens else ""
    return f"{'logged in' if server.user else 'connected'} to {server}{how}; nothing was sent{pace}"


def _explained(settings: Settings, protocol: str, server: MailServer, step: str, error: Exception) -> StepFailed:
    url, provider = variable(f"{protocol}_url"), settings.provider(protocol)
    rights = f"{getattr(provider, f'{protocol}_remedy')} See {provider.page}." if provider and server.tokens else ""
    if step == "certificate":
        remedy = "The host must be named as in its certificate. For a private authority, set TRIAGE_CA_FILE."
    elif step == "token" and provider:
        reach = "Check the network, and TRIAGE_OAUTH_URL if it is set."
        remedy = f"{provider.token_remedy if ': HTTP 4' in str(error) else reach} See {provider.page}."
    elif step == "login":
        hint = f" {provider.password_remedy} See {provider.page}." if provider else ""
        remedy = rights or f"Check the user in {url}, and {variable(f'{protocol}_password')}.{hint}"
    elif step == "folder":
        # Exchange accepts a token without rights on the mailbox, and objects only when a folder is opened.
        remedy = f"Check the folder at the end of {url}. {rights}".strip()
    else:
        step = "connect"
        remedy = f"Check the host and port in {url}: {protocol}s:// is for a TLS port, {protocol}:// for STARTTLS."
    return StepFailed(step, error, remedy)
