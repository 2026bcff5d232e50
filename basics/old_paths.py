"""Serves released names from where they now live, so that programs written against them keep working.

Our own code never imports an old path. The tests hold the list of released names.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any


def _into(package: str, old_package: str, modules: str) -> dict[str, str]:
    return {f"{old_package}.{module}": f"{package}.{module}" for module in modules.split()}


# A package's entry covers its modules too. An old path that is a package today gains the new module's names.
MODULES = {
    **_into("cases.storage", "cases", "batches checkpoints connection cursor disk dumps examples format health"),
    **_into("cases.storage", "cases", "lease limits packing pause restored reviewers saver shown store threads"),
    **_into("mail.reading", "mail", "addressing attachments automated body bounces charsets fields files headers"),
    **_into("mail.reading", "mail", "html_text isolated mime parse quote_marks quotes robot_marks tnef"),
    **_into("mail.transport", "mail", "imap_session inbox oauth outbox providers server"),
    **_into("backends.encoders", "backends", "bert_to_onnx grouping word_table"),
    **_into("judgement.answering", "graph", "prompts wording"),
    **_into("graph.nodes", "graph", "drafting sending"),
    **_into("worker.setup", "worker", "bugs customers interruptible logs mail_login services settings settings_file"),
    **_into("worker.intake", "worker", "poller sent_folder"),
    **_into("worker.health", "worker", "alerts metrics probes pulses status"),
    **_into("worker.upkeep", "worker", "backup backup_file fixed_notices forgetting housekeeping"),
    **_into("worker.insight", "worker", "backtest history report"),
    **_into("desk.daemon", "desk", "demo preparing"),
    "mail.text": "basics.text",
    "backends.encoder_files": "backends.encoders.files",
    "backends.encoders": "backends.encoders.inference",
    "graph.model": "backends.language_model",
    "graph.classifier": "judgement.intent",
    "graph.classifier.judging": "judgement.intent.classifier",
    "graph.classifier.keeping": "judgement.intent.model_cache",
    "graph.judging": "judgement.verdict",
    "graph.rules": "judgement.holds.rules",
    "graph.sensitive": "judgement.holds",
    "graph.sensitive.sentences": "basics.sentences",
    "graph.splitting": "judgement.requests",
    "graph.splitting.standing": "judgement.requests.stands_alone",
    "graph.draft_check": "judgement.draft_check",
    "graph.nodes": "graph.nodes.classifying",
    "graph.errands": "graph.nodes.consulting",
    "graph.waiting": "graph.nodes.reviewing",
    "worker.intake": "worker.intake.storing",
    "worker.evaluation": "worker.insight.scores",
    "desk.daemon": "desk.daemon.supervising",
    "desk.daemon_part": "desk.daemon.part",
    "desk.commands.keeping": "desk.commands.stored_data",
}

# Single names that were renamed, or that left their module: old module -> old name -> "module:name".
NAMES: dict[str, dict[str, str]] = {
    "graph.drafting": {"prepare": "graph.nodes.preparing:prepare"},
    "graph.state": {"Errand": "graph.state:RequestTask"},
    "worker.bugs": {"sync_bugs": "worker.upkeep.bug_sync:sync_bugs"},
    "mail.server": {"is_loopback": "basics.loopback:is_loopback"},
}


def new_path(old: str) -> str | None:
    package, _, module = old.rpartition(".")
    if old in MODULES or not package:
        return MODULES.get(old)
    # A path that is a package today has its own modules.
    moved = new_path(package)
    return f"{moved}.{module}" if moved and not moved.startswith(f"{package}.") else None


def _look_up(old: str, name: str) -> Any:
    if name in NAMES.get(old, {}):
        return resolve_name(NAMES[old][name])
    path = new_path(old)
    # `from package import module` asks here first, and must not load the rest of the package.
    if not path or name.startswith("__") or PathFinder.find_spec(name, getattr(sys.modules[old], "__path__", [])):
        raise AttributeError(f"module {old!r} has no attribute {name!r}")
    return getattr(import_module(path), name)


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_look_up, self.name)


class _OldPaths:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        moved = new_path(name)
        if not moved and name not in NAMES:
            return None
        if moved and not moved.startswith(f"{name}."):
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _WithOldNames(name, spec.origin)
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """The old path becomes the new module itself, so that patching either patches both."""
        old = module.__name__
        sys.modules[old] = moved = import_module(str(new_path(old)))
        for name, place in NAMES.get(old, {}).items():
            vars(moved).setdefault(name, resolve_name(place))


# Each top-level package imports this module, so the finder is in place before any of their modules is asked for.
sys.meta_path.insert(0, _OldPaths())
