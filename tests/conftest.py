import os
import time

import pytest
from hypothesis import settings

from tests.builder import Transcript

INHERITED = ("XDG_", "CLAUDE_", "NO_COLOR", "FORCE_COLOR", "TMUX")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the real home, config folder, settings or cache."""
    (home := tmp_path / "home").mkdir()
    for name in [
        name for name in os.environ if name.startswith(("XDG_", "CLAUDE_", "NO_COLOR", "FORCE_COLOR", "TMUX"))
    ]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("CLAUDE_CODE_MANAGED_SETTINGS_PATH", str(home / "managed"))
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    monkeypatch.chdir(tmp_path)
    return home


@pytest.fixture
def t(tmp_path):
    """An empty session of the current project."""
    return Transcript(tmp_path)
