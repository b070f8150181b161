"""Imports point one way, and one package knows the client's field names."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from tests.builder import ROOT

# A part may import only those before it.
LAYERS = [
    "errors",
    "words",
    "transcript",
    "model",
    "resume",
    "store",
    "settings",
    "rules",
    "views",
    "engine",
    "report",
    "recovery",
    "guard",
    "demo",
    "api",
]
FIELD_NAMES = re.compile(
    r"parentUuid|leafUuid|isSidechain|sessionId|toolUseResult|compactMetadata|tool_use_id|_input_tokens|hookSpecificOutput|file_path"
)
SOURCES = sorted(path.relative_to(ROOT) for folder in ("core", "tui") for path in (ROOT / folder).rglob("*.py"))


def imports_of(source):
    package = ".".join(("tipwatch", *source.parent.parts))
    for node in ast.walk(ast.parse((ROOT / source).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    wrong = []
    for source in (source for source in SOURCES if source.parts[0] == "core" and source.name != "__init__.py"):
        allowed = LAYERS[: LAYERS.index(source.parts[1].removesuffix(".py")) + 1]
        for name in imports_of(source):
            inside = name.startswith("tipwatch.core.")
            if name.startswith(("tipwatch.tui", "textual", "rich", "plotext")) or (
                inside and name.split(".")[2] not in allowed
            ):
                wrong.append(f"{source} imports {name}")
    assert wrong == []


def test_panes_see_only_frozen_values():
    allowed = (
        "tipwatch.core.words",
        "tipwatch.core.views",
        "tipwatch.core.engine.board",
        "tipwatch.core.engine.health",
    )
    names = {name for source in SOURCES if "panes" in source.parts for name in imports_of(source)}
    assert [name for name in names if name.startswith("tipwatch.core") and not name.startswith(allowed)] == []


def test_nothing_is_imported_by_its_folder_name_or_reaches_the_network():
    banned = {"core", "tui", "socket", "urllib", "http", "pickle"}
    assert [(source, name) for source in SOURCES for name in imports_of(source) if name.split(".")[0] in banned] == []


def test_only_the_transcript_package_knows_the_clients_field_names():
    others = (source for source in SOURCES if "transcript" not in source.parts)
    assert [source for source in others if FIELD_NAMES.search((ROOT / source).read_text("utf-8"))] == []


@pytest.mark.parametrize("command", ["check", "watch", "export", "statusline"])
def test_commands_do_not_load_textual(command):
    script = f"import sys, tipwatch.tui.cli.{command}; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
