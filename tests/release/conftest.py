"""Installs the files that a release wrote. They are that release's own output, so never edit them."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

SESSION_IDS = {
    session.parent.name: re.search(r'"sessionId": ?"(.+?)"', session.read_text("utf-8"))[1]
    for session in sorted(Path(__file__).parent.glob("*/session.jsonl"))
}
_STATE_FOLDER = {"win32": "AppData", "darwin": "Library/Application Support"}.get(sys.platform, ".local/state")


class Release:
    def __init__(self, version):
        self.version = version
        self.folder = Path(__file__).with_name(version)
        self.session_id = SESSION_IDS[version]

    def text(self, name):
        return (self.folder / name).read_text("utf-8")

    def json(self, name):
        return json.loads(self.text(name))

    def install_transcript(self, name="session.jsonl", session_id=""):
        folder = Path.home() / ".claude" / "projects" / "-home-dev-app"
        path = self._copy(name, folder / f"{session_id or self.session_id}.jsonl")
        os.utime(path, (1_772_400_000,) * 2)
        return path

    def install_journal(self, name="journal.ndjson", session_id=""):
        folder = Path.home() / _STATE_FOLDER / "tipwatch" / "sessions"
        return self._copy(name, folder / f"{session_id or self.session_id}.ndjson")

    def _copy(self, name, target):
        target.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(self.folder / name, target))


@pytest.fixture(params=SESSION_IDS)
def release(request):
    return Release(request.param)


@pytest.fixture
def session(release):
    return release.install_transcript()


def shape_of(value, path=""):
    """Return the path of each key, with the type of its value."""
    if isinstance(value, dict):
        return {pair for key, item in value.items() for pair in shape_of(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {pair for item in value for pair in shape_of(item, f"{path}[]")}
    return {(path, type(value).__name__)}
