"""The parser's score on a labelled corpus, and its time at 1x and 10x: python bench/reading.py [CORPUS_FOLDER]"""

import base64
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mail.reading.addressing import Ours
from mail.reading.files import read_mail_file
from mail.reading.parse import parse_mail

HEAD = b"From: ann@customer.example\nSubject: Re: Export\n"
HTML = HEAD + b"Content-Type: text/html\n\n"


def multipart(parts: list[bytes], boundary: bytes = b"b") -> bytes:
    inside = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b"Content-Type: multipart/mixed; boundary=%s\n\n%s--%s--\n" % (boundary, inside, boundary)


def nested(depth: int) -> bytes:
    part = b"\nHello"
    for level in range(depth):
        part = multipart([part], b"b%d" % level)
    return HEAD + part


def with_file(size: int) -> bytes:
    file = b"Content-Type: application/pdf; name=a.pdf\nContent-Transfer-Encoding: base64\n\n"
    return HEAD + multipart([b"\nHello", file + base64.encodebytes(bytes(size))])


SHAPES: dict[str, Callable[[int], bytes]] = {
    "Attachment": lambda n: with_file(3_500_000 * n),
    "Quoted history": lambda n: HEAD + b"\nYes\n\nAnn wrote:\n" + b"> an old line of the thread\n" * 6000 * n,
    "Inline answers": lambda n: HEAD + b"\n" + b"On 1 May 2026, 10:00, Ann wrote:\n> Why?\nSo.\n" * 1000 * n,
    "Header-like lines": lambda n: HEAD + b"\n" + b"To: a\n" * 1500 * n,
    "One long line": lambda n: HEAD + b"\n" + b"On a@b <" * 20_000 * n,
    "HTML table": lambda n: HTML + b"<tr><td>a</td><td>b</td></tr>" * 2000 * n,
    "Deep HTML": lambda n: HTML + b"<div><blockquote>" * 5000 * n + b"Hello" + b"</span>" * 5000 * n,
    "Unclosed tags": lambda n: HTML + b'<a x="<style><!' * 5000 * n,
    "Parts (100, 1,000)": lambda n: HEAD + multipart([b"\nHello"] * 100 * n),
    "Depth (5, 50)": lambda n: nested(5 * n),
    "Undeclared charset": lambda n: HEAD + b"\n" + "Не могу войти в систему.\n".encode("cp1251") * 400 * n,
}
PAST_LIMITS: dict[str, Callable[[], bytes]] = {
    "Size": lambda: with_file(45_000_000),
    "Parts": lambda: HEAD + multipart([b"\nHello"] * 1_000_000),
    "Depth": lambda: nested(2000),
    "Headers": lambda: HEAD + b"X: y\n" * 5_000_000,
    "Text": lambda: HEAD + b"\n" + b"a\n" * 20_000_000,
    "Tags": lambda: HTML + b"<b>" * 10_000_000,
}


def faults(folder: Path, row: dict[str, Any]) -> list[str]:
    """Read with no settings, as `triage parse` does in a bare folder. A label of null is not judged."""
    mail = parse_mail(next(read_mail_file(folder / row["file"])), Ours())
    read = mail.model_dump() | {"automated": bool(mail.automated_because)}
    text = " ".join(mail.text.split())
    if row.get("subject"):
        row = row | {"subject": " ".join(row["subject"].split())}
    names = ("automated", "kind", "sender", "subject", "attachments", "reply_to")
    found = [f"{name} is {read[name]!r}" for name in names if row.get(name) not in (None, read[name])]
    found += [f"lost {phrase!r}" for phrase in row["text_has"] or [] if " ".join(phrase.split()) not in text]
    return found + [f"kept {phrase!r}" for phrase in row["text_lacks"] or [] if " ".join(phrase.split()) in text]


def score(folder: Path) -> dict[str, list[str]]:
    rows = map(json.loads, (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines())
    return {row["file"]: faults(folder, row) for row in rows}


def milliseconds(raw: bytes) -> float:
    """Processor time, best of seven."""
    times = []
    for _ in range(7):
        start = time.process_time()
        parse_mail(raw, Ours())
        times.append(time.process_time() - start)
    return 1000 * min(times)


def main() -> None:
    if len(sys.argv) > 1:
        results = score(Path(sys.argv[1]))
        for file, found in results.items():
            if found:
                print(f"{file}: {'; '.join(found)}")
        print(f"Wholly right: {sum(not found for found in results.values())} of {len(results)}\n", flush=True)
    print("| Shape | Size at 10x | 1x | 10x | Ratio |\n| --- | --- | --- | --- | --- |")
    for name, make in SHAPES.items():
        small, large = milliseconds(make(1)), milliseconds(raw := make(10))
        print(f"| {name} | {len(raw) / 1000:,.0f} kB | {small:.1f} ms | {large:.0f} ms | {large / small:.1f} |")
    print("\n| Past the limit on | Held after |\n| --- | --- |")
    for name, build in PAST_LIMITS.items():
        print(f"| {name} | {milliseconds(build()):.0f} ms |")


if __name__ == "__main__":
    main()
