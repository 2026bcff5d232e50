import re

import typer

from cases.holds import Hold
from cases.lifecycle import diagram
from cases.model import Status
from desk.cli import build_app
from graph.wiring import build_graph
from tests.support.basics import ROOT
from worker.setup.settings import Settings


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def test_the_architecture_page_shows_the_lifecycle_as_it_is_and_every_node():
    assert f"```mermaid\n{diagram()}\n```" in page("architecture")
    drawn = set(re.findall(r"\w+", page("architecture").split("```")[1]))
    assert build_graph(None).nodes.keys() - drawn == {"__start__"}


def test_every_file_that_the_docs_name_exists():
    text = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    assert [name for name in re.findall(r"`(\w+/[\w/]+\.py)`", text) if not (ROOT / name).exists()] == []


def test_every_setting_is_documented():
    assert [name for name in Settings.model_fields if f"`{name}`" not in page("settings")] == []


def test_every_command_status_and_hold_is_documented():
    names = [*typer.main.get_command(build_app()).commands, *Status, *Hold]
    assert [name for name in names if not re.search(f"`{name}[` ]", page("commands"))] == []
