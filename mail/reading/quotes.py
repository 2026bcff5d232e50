"""The sender's new text, without the quoted history. When in doubt, text is kept."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from mail.reading import quote_marks as marks
from mail.reading.notices import without_notices

_BANNER_LENGTHS = range(40, 1000)
_LONGEST_MARK = 400
_LONGEST_OWN_QUOTE = 5  # lines
_QUOTED = re.compile(r"[ \t]{0,8}[>＞](?!From |>> .{1,200} >>>\s?$|[=<_.]|>> \w+[.(=])")
_SEARCHED_LINES = 400
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{1,200}\w")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f"))


@dataclass
class _Piece:
    kind: Literal["own", "quote", "introduction"]
    lines: list[str]


def new_text(text: str, subject: str, *, in_thread: bool) -> str:
    if not is_forward(text, subject):
        is_reply = in_thread or bool(marks.REPLY_SUBJECT.match(subject))
        kept = "\n".join(_without_quotes(_Scanner(text, subject, is_reply).pieces(), is_reply))
        # With no words of the sender's own, what was quoted is the message.
        text = kept if has_words(kept) else text
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.split("\n"))).strip()


def is_forward(text: str, subject: str) -> bool:
    # "VS:" marks a reply in Finnish, but a forward in Danish and Norwegian, whose Outlook writes "Fra:".
    nordic = subject[:3].lower() == "vs:" and re.search(r"(?m)^\*?Fra:", text)
    return bool(nordic or marks.FORWARD_SUBJECT.match(subject))


@dataclass(frozen=True)
class OldMail:
    """A mail under its header lines, inside another's text."""

    above: str
    sender: str
    reply_to: str
    subject: str
    below: str


def old_mail_in(text: str) -> OldMail | None:
    """The first, if it starts near the top."""
    *head, rest = [*text.split("\n", _SEARCHED_LINES), ""][: _SEARCHED_LINES + 1]
    scanner = _Scanner("\n".join(head), "", is_reply=True)
    lines, bare = scanner.lines, scanner.bare
    for start in range(len(lines)):
        if _role(bare[start]) and (end := scanner.header_block(start)):
            break
    else:
        return None
    while end < len(lines) and bare[end - 1].endswith((",", ";", "<")) and marks.ADDRESS.search(bare[end]):
        end += 1  # the last list of recipients was wrapped
    fields: dict[str, str] = {}
    name = ""
    for line in bare[start:end]:
        if (role := _role(line)) and (label := marks.LABEL.match(line)):
            name = "reply-to" if label[1].lower() == "reply-to" else role
            fields.setdefault(name, line[label.end() :].strip("* "))
        elif not marks.LABEL.match(line):
            fields[name] = f"{fields[name]} {line}".strip()
    above, below = lines[:start], [*lines[end:], *rest.split("\n")]
    while above and _is_title(bare[len(above) - 1]):
        above.pop()
    if below and marks.FORWARDED.match(_bare(below[0])):  # Zoho repeats the title
        del below[0]
    # Apple Mail quotes all that it forwards, and Proton and Zoho the text.
    if scanner.quoted[start] or all(_QUOTED.match(line) for line in below if line.strip()):
        below = [re.sub(r"^[ \t]{0,8}> ?", "", line) for line in below]
    sender, reply_to, subject = (fields.get(name, "") for name in ("from", "reply-to", "subject"))
    return OldMail("\n".join(above).strip(), sender, reply_to, subject, "\n".join(below).strip("\n"))


def _is_title(line: str) -> bool:
    return not line or any(mark.match(line) for mark in (marks.FORWARDED, marks.ORIGINAL, marks.CAPTION, marks.RULE))


def quotes_a_mail_by(text: str, own_text: str, is_author: Callable[[str], bool]) -> bool:
    """Whether the history under the sender's own text names such an address as the writer of a mail."""
    own = set(own_text.split("\n"))
    lines = [_bare(line) for line in text.split("\n", _SEARCHED_LINES)[:_SEARCHED_LINES] if line.rstrip() not in own]
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        # "Ann via Support" is a customer, behind our group's address.
        if "@" in line and " via " not in line and any(map(is_author, _ADDRESS.findall(line.lower()))):
            role = _role(line)
            if role == "from" or (not role and marks.WROTE.search(f"{before} {line} {after}")):
                return True
    return False


def has_words(text: str) -> bool:
    """Other than a signature or a gateway's banner."""
    if len(text) in _BANNER_LENGTHS:
        text = without_notices(text)
    own = re.split(r"(?im)^(?:-- ?|sent from my .{0,30}|get outlook for .{0,80})$", text, maxsplit=1)[0]
    return bool(own.strip(" \t\n\xa0-_=*"))


def _without_quotes(pieces: list[_Piece], is_reply: bool) -> list[str]:
    introduced = next((i for i, piece in enumerate(pieces) if piece.kind == "introduction"), len(pieces))
    worded = [i for i, piece in enumerate(pieces) if piece.kind == "own" and has_words("\n".join(piece.lines))]
    lines: list[str] = []
    for index, piece in enumerate(pieces):
        keep = piece.kind == "own"
        if piece.kind == "quote" and index < introduced:
            # No client introduced it, so it may be something that the sender pasted.
            after_words = bool(worded) and worded[0] < index
            before_words = bool(worded) and index < worded[-1]
            announced = next((line for line in lines[:-4:-1] if line.strip()), "").rstrip().endswith(":")
            short = len(piece.lines) <= _LONGEST_OWN_QUOTE
            keep = not is_reply or (
                after_words and ((before_words and short) or (announced and (short or before_words)))
            )
        lines += piece.lines if keep else [""]
    return lines


class _Scanner:
    def __init__(self, text: str, subject: str, is_reply: bool) -> None:
        self.topic = subject.rpartition(": ")[2].strip()
        self.lines = [piece for line in text.split("\n") for piece in _unjoined(line)]
        self.is_reply = is_reply
        self.quoted = [bool(_QUOTED.match(line)) for line in self.lines]
        self.bare = [_bare(line) for line in self.lines]
        self.found: list[_Piece] = []

    def pieces(self) -> list[_Piece]:
        index = 0
        while index < len(self.lines):
            if self.quoted[index]:
                index = self.quote(index)
            elif not self.bare[index]:
                index = self.take("own", index, index + 1)
            elif self.forwards(index):
                index = self.take("own", index, len(self.lines))
            elif end := self.old_headers(index) or self.captioned(index) or self.attribution(index):
                index = self.history(index, end)
            else:
                index = self.take("own", index, index + 1)
        return self.found

    def take(self, kind: Literal["own", "quote", "introduction"], start: int, end: int) -> int:
        if not self.found or self.found[-1].kind != kind:
            self.found.append(_Piece(kind, []))
        self.found[-1].lines += self.lines[start:end]
        return end

    def next_filled(self, index: int) -> int | None:
        return next((i for i in range(index, min(index + 8, len(self.lines))) if self.lines[i].strip()), None)

    def quote(self, start: int) -> int:
        end = start
        while (following := self.next_filled(end)) is not None and self.quoted[following]:
            end = following + 1
        first = next((i for i in range(start, end) if self.bare[i]), start)
        before = self.found[-1].lines[-3:] if self.found else []
        if self.forwards(first) and not any(piece.kind != "own" for piece in self.found[-2:]):
            return self.take("own", start, end)
        # Apple Mail and Hotmail put the introduction inside the quotation.
        introduced = self.header_block(first) or self.attribution(first)
        pasted = not self.is_reply and "".join(before).rstrip().endswith(":")
        return self.take("introduction" if introduced and not pasted else "quote", start, end)

    def history(self, start: int, end: int) -> int:
        """What follows an introduction: marked lines, between which answers may stand, or all the rest."""
        line = self.lines[start]
        run_on = None if marks.OPENER.match(self.bare[start]) else marks.RUN_ON.search(line[:_LONGEST_MARK])
        if run_on and line[: run_on.start()].strip("-_ ") and not marks.LABEL.match(self.bare[start]):
            self.found.append(_Piece("own", [line[: run_on.start()]]))
        following = self.next_filled(end)
        if following is None or self.quoted[following]:
            self.drop_rule()
            return self.take("introduction", start, end)
        own = "\n".join(line for piece in self.found if piece.kind == "own" for line in piece.lines)
        shown = not self.is_reply and marks.SHOWS_A_MAIL.search(own.rstrip()[-2000:].rstrip("-_\n "))
        if shown or not has_words(own) or marks.ANSWERS_INSIDE.search(own[:2000]):
            return self.take("own", start, len(self.lines))
        self.drop_rule()
        return self.take("introduction", start, len(self.lines))

    def drop_rule(self) -> None:
        """The line that a client draws above the old mail."""
        last = self.found[-1].lines if self.found else []
        while last and (not last[-1].strip() or marks.RULE.match(last[-1].strip())):
            last.pop()

    def forwards(self, index: int) -> bool:
        """Whether a forwarded mail starts here. Outside a thread, so does any mail under an unknown title."""
        line = self.bare[index]
        if marks.FORWARDED.match(line):
            return True
        if not marks.CAPTION.match(line) or marks.ORIGINAL.match(line):
            return False
        below = self.next_filled(index + 1)
        if below is None or not marks.LABEL.match(self.bare[below]):
            return False
        # Thunderbird puts the subject first in a forward, and writes no header lines in a reply.
        likely = not self.is_reply or _role(self.bare[below]) == "subject"
        return bool(marks.FORWARD_WORD.search(line) or (likely and self.header_block(below)))

    def captioned(self, start: int) -> int:
        """Where header lines end that stand under a title which we do not list, or 0."""
        below = self.next_filled(start + 1) if marks.CAPTION.match(self.bare[start]) else None
        return self.old_headers(below) if below and not self.quoted[below] else 0

    def old_headers(self, start: int) -> int:
        return self.header_block(start) or self.foreign_block(start) or self.notes_block(start)

    def notes_block(self, start: int) -> int:
        """Lotus Notes: an unlabelled sender and time, then "To" and "Subject" with no colons."""
        if not (self.is_reply and self.topic and start + 1 < len(self.lines)):
            return 0
        when = self.bare[start + 1]
        if len(when) > 30 or not (marks.DATE.search(when) and marks.TIME.search(when)):
            return 0
        below = [(i, self.bare[i]) for i in range(start + 2, min(start + 20, len(self.lines))) if self.bare[i]]
        roles = [marks.LABELS.get(line.split()[0].lower().rstrip(":")) for _, line in below]
        if "to" not in roles[:3] or "subject" not in roles or not re.search(r"[@/]", self.bare[start]):
            return 0
        return next((i + 1 for i, line in below[roles.index("subject") :][:2] if line.endswith(self.topic)), 0)

    def foreign_block(self, start: int) -> int:
        """Header lines in a language that we do not list: an address first, then a time and this mail's subject."""
        if not (self.is_reply and self.topic and "@" in self.bare[start]):
            return 0
        block = list(takewhile(marks.LABEL.match, self.bare[start : start + 6]))
        dated = any(marks.DATE.search(line) and marks.TIME.search(line) for line in block)
        return start + len(block) if len(block) >= 4 and dated and block[-1].endswith(self.topic) else 0

    def header_block(self, start: int) -> int:
        """Where the old mail's header lines end, or 0 if none start here."""
        line = self.bare[start]
        separated = bool(marks.ORIGINAL.match(line) or marks.REPLY_ABOVE.match(line))
        if not separated and not _role(line):
            return 0
        roles: set[str] = set()
        end, strays, dated, addressed = start + 1, 0, False, False
        for index in range(start + separated, min(start + 24, len(self.lines))):
            line = self.bare[index]
            if role := _role(line):
                if role in roles and role == "from":
                    break
                roles.add(role)
                end, strays = index + 1, 0
                dated |= role == "date" and bool(marks.DATE.search(line) or marks.TIME.search(line))
            elif (strays := strays + 1) > (6 if marks.ADDRESS.search(line) else 2):
                break
            addressed |= bool(marks.ADDRESS.search(line))
        # A journey or a form also has From, To and Date, but neither a subject nor an address with them.
        complete = {"from", "subject"} <= roles and (dated or (addressed and self.is_reply and "to" in roles))
        partial = "from" in roles and dated and addressed and self.is_reply
        return end if separated or complete or partial else 0

    def attribution(self, start: int) -> int:
        """Where an "On Monday, Ann wrote:" ends, which may be wrapped over three lines, or 0."""
        text = self.bare[start].strip("-_ ")
        if self.is_reply and re.fullmatch(r"-{4} [^-].{0,80} (wrote|schrieb|a écrit|escribió) -{4}", self.bare[start]):
            return start + 1  # Sony's and LG's phones give no date
        opens = bool(marks.OPENER.match(text))
        for end in range(start + 1, min(start + 3, len(self.lines)) + 1):
            if end > start + 1:
                line = self.bare[end - 1]
                if not line or self.quoted[end - 1] != self.quoted[start] or not _goes_on(text, opens, line):
                    break
                if marks.OPENER.match(line) and marks.DATE.search(line) and marks.DATE.search(text):
                    break
                text = f"{text} {line}".strip("-_ ")
            if self.introduces(text, opens, end):
                return end
        return 0

    def introduces(self, text: str, opens: bool, end: int) -> bool:
        if text.startswith(">>>") and text.endswith(">>>"):  # GroupWise
            return bool(marks.TIME.search(text))
        colon = text.endswith((":", "："))
        if not colon and not text.endswith((">", "wrote", "wrote.", "작성", "写道")) and not opens:
            return False
        wrote, dated = bool(marks.WROTE.search(text)), bool(marks.DATE.search(text))
        timed, addressed = bool(marks.TIME.search(text)), bool(marks.ADDRESS.search(text))
        following = self.next_filled(end)
        if following is not None and self.quoted[following] and not self.quoted[end - 1]:
            if wrote and (colon or text.endswith((">", "wrote", "wrote."))):
                return addressed or (timed and dated) or (self.is_reply and (opens or len(text.split()) <= 6))
            if addressed and (colon or text.endswith(">")):
                return dated or timed or (self.is_reply and len(text.split()) <= 6)
            return colon and dated and timed and self.is_reply and (opens or len(text.split()) <= 10)
        # Nothing marks where such a quotation ends, so all the rest would go: ask for more.
        if wrote and (colon or text.endswith("wrote")):
            stamped = (dated and (timed or addressed)) or (timed and addressed)
            return stamped or (self.is_reply and ((text.count("<") == 1 and addressed) or (opens and dated and colon)))
        return opens and dated and timed and addressed and text.endswith((">:", "> :", ">", ">："))


def _goes_on(text: str, opens: bool, following: str) -> bool:
    """Whether this may be the first part of a wrapped introduction, and not a sentence of the sender's."""
    if re.search(r"([?!:]|\b[a-z]{5,}\.)$", text[-30:]):
        return False
    dated, timed = bool(marks.DATE.search(text)), bool(marks.TIME.search(text))
    if dated and "@" not in text and re.match(r"<[^\s@]{1,64}@", following):  # wrapped between name and address
        return True
    if opens:
        return timed or text.endswith("<") or (dated and (len(text) > 40 or "," in text))
    return text.endswith("<") or ("<" in text and "@" in text and (dated or bool(marks.WROTE.search(text))))


def _unjoined(line: str) -> list[str]:
    found = marks.RUN_ON_ORIGINAL.search(line) if "--------" in line and not _QUOTED.match(line) else None
    return [line[: found.start()], found[0], line[found.end() :]] if found else [line]


def _bare(line: str) -> str:
    """The line as patterns see it; empty if it is too long to be a mark."""
    if len(line) > 2 * _LONGEST_MARK:
        return ""
    words = " ".join(line.translate(_INVISIBLE).split())
    return words.lstrip("> ") if _QUOTED.match(line) else words


def _role(line: str) -> str:
    label = marks.LABEL.match(line)
    return marks.LABELS.get(label[1].lower().strip(), "") if label else ""
