import re

import typer

from cases.holds import Hold
from cases.model import Status
from desk.cli import build_app
from graph.wiring import diagram
from tests.support.basics import ROOT
from worker.setup.settings import Settings


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def test_the_architecture_page_shows_the_graph_as_it_is():
    assert f"```mermaid\n{diagram()}\n```" in page("architecture")


def test_every_setting_is_documented():
    assert [name for name in Settings.model_fields if f"`{name}`" not in page("settings")] == []


def test_every_command_status_and_hold_is_documented():
    names = [*typer.main.get_command(build_app()).commands, *Status, *Hold]
    assert [name for name in names if not re.search(f"`{name}[` ]", page("commands"))] == []
