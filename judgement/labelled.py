"""Reads shipped examples: one text a line, under a `[label]`."""

from pathlib import Path


def labelled_lines(*paths: Path) -> dict[str, str]:
    labelled, label = {}, ""
    for line in (line for path in paths for line in path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("[") and line.endswith("]"):
            label = line.strip("[]")
        elif line and not line.startswith("#"):
            labelled[line] = label
    return labelled
