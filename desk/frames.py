"""What a reviewer starts from when there is no draft."""

from backends.language import detect_language
from cases.errors import Refused
from cases.model import Case
from judgement.answering.framing import frame, is_only_frame
from worker.setup.settings import Settings


def frame_for(case: Case, settings: Settings) -> str:
    texts = settings.nearest_to(case.mailbox).voice.speaking(case.language or detect_language(case.mail.text))
    return frame(texts, case.mail.sender_name)


def require_more_than_frame(text: str, case: Case, settings: Settings) -> None:
    if is_only_frame(text, settings.nearest_to(case.mailbox).voice):
        raise Refused(
            "The reply is only a greeting and a signature, so nothing was sent. Write the answer between them."
        )
