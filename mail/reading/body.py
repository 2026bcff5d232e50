"""A mail's parts as one text, with quoted history still in it, and a list of attachments."""

import mimetypes
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from html import unescape
from itertools import islice

from basics.text import clean, one_line
from mail.reading import tnef
from mail.reading.attachments import Attachment
from mail.reading.charsets import decode_bytes
from mail.reading.headers import decode_words
from mail.reading.html_text import read_html
from mail.reading.mime import MAX_PARTS, MESSAGE_TYPES, Part, PastLimit, uudecode

MAX_TEXT = 2_000_000  # characters, with the quoted history
MAX_LINES = 100_000

_TEXT_TYPES = ("text/plain", "text/html", "text/enriched", "text/richtext", "text/markdown", "text/rtf")
_SIGNATURE = re.compile(r"application/(x-)?(pkcs7|pgp)-signature|application/applefile")
_ENCRYPTED = re.compile(r"multipart/encrypted|application/(x-)?(pkcs7-mime|microsoft-rpmsg)")
_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}?charset\s?=\s?[\"']?([\w-]{1,40})", re.IGNORECASE)
_HTML_START = re.compile(r"\s*+<(!doctype html|html[\s>])", re.IGNORECASE)
_STUB = re.compile(
    r"(not|n't|cannot|unable to) (support|display|read|view|show).{0,30}\bhtml|html[- ](capable|compatible|enabled)"
    r"|(message|mail) (is|was) (sent |written |formatted )?in (html|mime)|(view|see) the html|no (plain.)?text version"
    r"|^(null|undefined|none)$",
    re.IGNORECASE,
)
_UUENCODED = re.compile(r"^begin [0-7]{3,4} ([^\n]{1,255})\n(?:[ -`]*+\n)++end$", re.MULTILINE)
_ENTITY = re.compile(r"&(lt|gt|quot|nbsp|amp|#39);")
_CHECKED_TEXT = 5000
_HAS_EXTRAS = re.compile(rb"href|data:image", re.IGNORECASE)
_MAX_LINKS, _LINKED_TEXT = 50, 20_000


@dataclass
class Body:
    texts: list[str] = field(default_factory=list)
    forwarded: list[str] = field(default_factory=list)  # the text of attached mails
    attachments: list[Attachment] = field(default_factory=list)
    problem: str = ""  # why a person should read the original
    links: list[tuple[str, str]] = field(default_factory=list)  # the words, and the address behind them

    @property
    def text(self) -> str:
        return "\n".join("\n\n".join(self.texts)[:MAX_TEXT].split("\n", MAX_LINES)[:MAX_LINES])

    def add(self, other: "Body") -> None:
        self.texts += other.texts
        self.forwarded += other.forwarded
        self.attachments += other.attachments
        self.links += other.links
        self.problem = self.problem or other.problem


def read_body(root: Part) -> Body:
    return _Reader().message(root)


class _Reader:
    def __init__(self) -> None:
        self.room = 3 * MAX_TEXT  # for all parts together, alternatives and attached mails too
        self.tags = 1_000_000

    def message(self, root: Part) -> Body:
        body = self.part(root)
        if not body.texts:
            # A few clients give the body itself a file name.
            for part in root.walk(into_messages=False):
                if part.type in ("text/plain", "text/html") and not (part.is_attached and part.name):
                    body.texts = self.text(part).texts
                    if body.texts:
                        body.attachments = [] if part is root else body.attachments
                        break
        if len("\n\n".join(body.texts)) > len(body.text):
            body.problem = "Its text is too long to read."
        return body

    def part(self, part: Part, *, read: bool = True) -> Body:
        """Without `read`, only for its attachments."""
        if _ENCRYPTED.match(part.type):
            signed = part.parameters.get("smime-type", "").lower() == "signed-data"
            problem = "Its text is sealed inside an S/MIME signature." if signed else "It is encrypted."
            return Body(attachments=[_attachment(part)] if part.name else [], problem=problem)
        if part.type in MESSAGE_TYPES:
            inner = self.message(part.children[0]) if read else Body()
            return Body(forwarded=inner.texts + inner.forwarded, attachments=[_attachment(part)])
        if part.type == "multipart/alternative":
            return self.alternatives(part, read)
        if part.children:
            body = Body()
            for child in part.children:
                body.add(self.part(child, read=read))
            return body
        if _SIGNATURE.match(part.type):
            return Body()
        if "ms-tnef" in part.type or part.name.lower() == "winmail.dat":
            return self.winmail(part)
        if part.type in _TEXT_TYPES and not part.name and not part.is_attached:
            return self.text(part) if read else Body()
        if not part.name and (not part.content or part.type.startswith(("message/", "text/rfc822"))):
            return Body(problem="It is one piece of a mail that was split." if part.type == "message/partial" else "")
        return Body(attachments=[_attachment(part)])

    def alternatives(self, part: Part, read: bool) -> Body:
        """The plain one, unless it is empty or only points to the HTML. Files may hang on any of them."""
        body = Body()
        for child in sorted(part.children, key=lambda child: child.type != "text/plain"):
            if body.texts and not child.name and child.type.startswith("text/") and child.type not in _TEXT_TYPES:
                continue  # the same words again, for a calendar or a watch
            text = body.texts[0] if len(body.texts) == 1 else ""
            stub = len(text) < 300 and bool(_STUB.search(one_line(text)))
            other = self.part(child, read=read and (stub or not body.texts))
            if other.texts:
                body.texts = []
            elif read and body.texts:
                extras = self.only_in_html(child)
                body.texts[0] = _with_links(body.texts[0], extras.links)
                other.attachments += extras.attachments
            body.add(other)
        return body

    def only_in_html(self, alternative: Part) -> Body:
        """Its links and pasted pictures. The plain text is at hand, so a limit costs only these."""
        body = Body()
        if self.spare.room < 0 or self.spare.tags < 0:
            return body
        for part in alternative.walk(into_messages=False):
            if part.type == "text/html" and not part.is_attached and not part.name:
                with suppress(PastLimit):
                    if _HAS_EXTRAS.search(part.data()):
                        body.add(self.spare.text(part))
        return body

    @cached_property
    def spare(self) -> "_Reader":
        return _Reader()

    def winmail(self, part: Part) -> Body:
        try:
            if not (data := part.data()).startswith(tnef.SIGNATURE):
                raise ValueError("not TNEF")
            found = tnef.read_tnef(data)
        except PastLimit:
            raise
        except Exception:  # the RTF libraries raise bare exceptions on damaged data
            return Body(attachments=[_attachment(part)], problem="Its winmail.dat is damaged.")
        self.spend(len(found.text) + min(len(data), 1_000_000))  # its rich text is slow to unpack
        text = clean(found.text).strip()
        files = [
            Attachment(one_line(name)[:255], load=partial(found.contents.__getitem__, place))
            for place, name in enumerate(found.files)
        ]
        return Body([text] if text else [], attachments=files)

    def text(self, part: Part) -> Body:
        data, charset = part.data(), part.parameters.get("charset")
        if part.type == "text/html" and not charset and (declared := _META_CHARSET.search(data[:5000])):
            charset = declared[1].decode()
        self.spend(len(data) if part.type == "text/rtf" else 0)
        text = tnef.read_rtf(data) if part.type == "text/rtf" else decode_bytes(data, charset)
        body = Body()
        sample = text[:_CHECKED_TEXT]
        if len(re.findall("[\x01-\x08\x0e-\x1a\ufffd]", sample)) > max(len(sample) // 10, 3):
            body.problem = "Its text is garbled."
        if part.type == "text/html" or _HTML_START.match(text):
            self.tags -= text.count("<")
            self.spend(text.count("\n") // 4 + text.count("&"))
            html = read_html(text)
            text, body.links, body.attachments = html.text, html.links, html.pictures[:MAX_PARTS]
        elif part.type in ("text/enriched", "text/richtext"):
            text = re.sub(r"<param>[^<]*+</param>|(<)<|</?[\w-]{1,60}>", r"\1", text)
        if "begin " in text:
            body.attachments += [
                Attachment(one_line(found[1]), load=partial(uudecode, found[0].encode()))
                for found in islice(_UUENCODED.finditer(clean(text)), MAX_PARTS)
            ]
            text = _UUENCODED.sub("", clean(text))
        self.spend(len(text))
        text = clean(text)
        if part.parameters.get("format", "").lower() == "flowed":
            text = _unflow(text, part.parameters.get("delsp", "").lower() == "yes")
        if re.search(r"&lt;[^\s@&]{1,64}@[\w.-]{1,200}&gt;", text):  # a web client's careless plain version
            text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)
        if re.search(r"^-----BEGIN PGP MESSAGE-----", text, re.MULTILINE):
            body.problem = "It is encrypted."
        if text.strip(" \t\n\xa0\u200b\ufffc"):
            body.texts = [text.strip("\n")]
        return body

    def spend(self, characters: int) -> None:
        self.room -= characters
        if self.room < 0 or self.tags < 0:
            raise PastLimit("Its text is too long to read.")


def _with_links(text: str, links: list[tuple[str, str]]) -> str:
    """Each address that the text lacks goes behind its words, in their order, as in text that is made from HTML."""
    head, place = text[:_LINKED_TEXT], 0
    for words, address in links[:_MAX_LINKS]:
        if words and address.rstrip("/") not in head:
            pattern = re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, words.split())) + r"(?!\w)")
            if found := pattern.search(head, place):
                link = f" <{one_line(address)}>"
                head, place = head[: found.end()] + link + head[found.end() :], found.end() + len(link)
    return head + text[_LINKED_TEXT:]


def _unflow(text: str, delete_space: bool) -> str:
    """RFC 3676: a line that ends in a space goes on in the next, if that is quoted as deeply."""
    pieces: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        content = line.lstrip(">")
        depth = len(line) - len(content)
        content = content.removeprefix(" ")
        if depth != open_depth or not content or content == "-- ":
            pieces.append("\n" + ">" * depth + " " * bool(depth))
        open_depth = depth if content.endswith(" ") and content.strip() and content != "-- " else None
        pieces.append(content[:-1] if delete_space and open_depth is not None else content)
    return "".join(pieces)


def _name(part: Part) -> str:
    if part.type in MESSAGE_TYPES and not part.name:
        return f"{decode_words(str(part.children[0].headers.get('Subject', ''))[:200]) or 'unnamed'}.eml"
    return part.name or f"unnamed{mimetypes.guess_extension(part.type) or ''}"


def _attachment(part: Part) -> Attachment:
    embedded = "Content-ID" in part.headers and not part.is_attached
    return Attachment(_name(part), part.type, len(part.content) * 3 // 4, embedded, part.data)
