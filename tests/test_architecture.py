"""Test that imports follow the layer order and that each package keeps its implementation details to itself."""

import ast
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from tests.builder import ROOT
from tipwatch import core
from tipwatch.core.store.saved_index import SAVED_INDEXES

# A layer may import only the layers listed before it.
LAYERS = [
    "errors",
    "words",
    "dates",
    "system",
    "settings",
    "shell",
    "transcript",
    "reader",
    "client",
    "redact",
    "model",
    "context",
    "resume",
    "store",
    "analysis",
    "rules",
    "check",
    "usage",
    "views",
    "monitor",
    "recovery",
    "handoff",
    "hooks",
    "doctor",
    "report",
    "demo",
    "api",
]
FIELD_NAMES = re.compile(
    r"parentUuid|leafUuid|isSidechain|sessionId|toolUseResult|compactMetadata|tool_use_id|_input_tokens|hookSpecificOutput|file_path"
)
SOURCES = {
    ".".join(("tipwatch", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__"): path
    for folder in ("core", "tui")
    for path in sorted((ROOT / folder).rglob("*.py"))
}


@cache
def imports_of(module):
    """Return every module that `module` imports, including imports inside functions and for type checking."""
    package = module if SOURCES[module].name == "__init__.py" else module.rpartition(".")[0]
    found = set()
    for node in ast.walk(ast.parse(SOURCES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            found |= {
                f"{source}.{alias.name}" if f"{source}.{alias.name}" in SOURCES else source for alias in node.names
            }
    return found


def modules_in(package):
    return [module for module in SOURCES if module.startswith(f"tipwatch.{package}.")]


def test_imports_point_one_way():
    wrong = []
    for module in modules_in("core"):
        allowed = LAYERS[: LAYERS.index(module.split(".")[2]) + 1]
        for name in imports_of(module):
            is_upward = name.startswith("tipwatch.core.") and name.split(".")[2] not in allowed
            if is_upward or name.startswith(("tipwatch.tui", "textual", "rich", "plotext")):
                wrong.append(f"{module} imports {name}")
    assert wrong == []


def test_no_imports_run_in_a_circle():
    order = TopologicalSorter({module: imports_of(module) & SOURCES.keys() for module in SOURCES}).static_order()
    assert set(order) == SOURCES.keys()


def test_nothing_imports_a_rules_file():
    rules = {module for module in modules_in("core.rules") if "\nRULE = " in SOURCES[module].read_text("utf-8")}
    assert len(rules) > 20
    assert [module for module in SOURCES if imports_of(module) & rules] == []


def test_the_saved_index_depends_on_all_code_that_shapes_it():
    shaping = {"tipwatch.core.reader.workers", "tipwatch.core.model.index", "tipwatch.core.model.tree"}
    while more := {name for module in shaping for name in imports_of(module) if name in SOURCES} - shaping:
        shaping |= more
    only_words_errors = {"tipwatch.core.errors"}
    installed = Path(core.__file__).parent  # It is the checkout only in an editable install.
    hashed = {ROOT / "core" / path.relative_to(installed) for path in SAVED_INDEXES.sources}
    assert {SOURCES[module] for module in shaping - only_words_errors} <= hashed


def test_panes_import_only_frozen_values():
    allowed = (
        "tipwatch.core.words",
        "tipwatch.core.views",
        "tipwatch.core.monitor.state",
        "tipwatch.core.check.health",
    )
    names = {name for module in modules_in("tui.panes") for name in imports_of(module)}
    assert [name for name in names if name.startswith("tipwatch.core") and not name.startswith(allowed)] == []


def test_nothing_is_imported_by_its_folder_name_or_reaches_the_network():
    banned = {"core", "tui", "socket", "urllib", "http", "pickle"}
    assert [(module, name) for module in SOURCES for name in imports_of(module) if name.split(".")[0] in banned] == []


def test_only_the_packages_that_read_the_clients_files_know_its_field_names():
    knowing = {*modules_in("core.transcript"), *modules_in("core.client"), *modules_in("core.redact")}
    assert [name for name in SOURCES.keys() - knowing if FIELD_NAMES.search(SOURCES[name].read_text("utf-8"))] == []


@pytest.mark.parametrize("command", ["check", "watch", "export", "statusline"])
def test_commands_do_not_load_textual(command):
    script = f"import sys, tipwatch.tui.cli.{command}; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text("utf-8")) for path in SOURCES.values())
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_report_package_builds_json_with_a_schema():
    building = [name for name, path in SOURCES.items() if '"schema":' in path.read_text("utf-8")]
    assert set(building) <= set(modules_in("core.report"))
