"""Finds one address in text and in stored documents, and takes it out."""

import re
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header
from typing import Any, TypeVar

from pydantic import BaseModel

Document = TypeVar("Document", bound=BaseModel)

ERASED = "[erased]"
NO_SOURCE = b"(The source named a person who was erased. It is still in the mailbox.)"
_ENCODED = re.compile(rb"base64|quoted-printable|=\?", re.IGNORECASE)


class Mentions:
    def __init__(self, address: str) -> None:
        self.address = address.lower()
        local, _, domain = map(re.escape, self.address.rpartition("@"))
        # Whole, so that ann@x.example is not found in joann@x.example or in ann@x.example.org.
        self._pattern = re.compile(rf"(?<![\w+])(?<!\w[.'-]){local}(@|%40){domain}(?!\w|[.-]\w)", re.IGNORECASE)
        self._domain = self.address.rpartition("@")[2]

    def in_text(self, text: str) -> bool:
        return self._domain in text.lower() and bool(self._pattern.search(text))

    def in_mail(self, raw: bytes) -> bool:
        """Also in its encoded parts and headers."""
        if self.in_text(raw.decode(errors="replace")):
            return True
        if not _ENCODED.search(raw):
            return False
        try:
            parts = list(message_from_bytes(raw).walk())
            decoded: list[Any] = [part.get_payload(decode=True) for part in parts]
            decoded += [word for part in parts for value in part.values() for word, _ in decode_header(value)]
        except (MessageError, ValueError, RecursionError):
            return False
        return any(self.in_text(data.decode(errors="replace")) for data in decoded if isinstance(data, bytes))

    def taken_out_of(self, document: Document) -> Document:
        """A field that held only the address is left empty, so that nothing is sent to a placeholder."""
        if self._domain not in document.model_dump_json().lower():
            return document
        return document.model_validate(self._without(document.model_dump()))

    def _without(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._without(name): self._without(item) for name, item in value.items()}
        if isinstance(value, list):
            return [kept for item in value if (kept := self._without(item)) != "" or item == ""]
        if isinstance(value, str) and self.in_text(value):
            return "" if value.lower() == self.address else self._pattern.sub(ERASED, value)
        return value
