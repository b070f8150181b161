"""What differs on macOS, with the platform's name simulated."""

import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.builder import not_on_windows
from tipwatch.core.check.environment import Environment
from tipwatch.core.store import paths
from tipwatch.core.system.clipboard import copy_on_macos
from tipwatch.tui import desktop


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    monkeypatch.setattr(subprocess, "run", run := Mock())
    return run


def test_copying_uses_pbcopy_except_over_ssh(run, monkeypatch):
    assert copy_on_macos("claude --resume é")
    assert (run.call_args.args, run.call_args.kwargs["input"]) == ((["pbcopy"],), "claude --resume é".encode())
    run.side_effect = subprocess.CalledProcessError(1, "pbcopy")
    assert not copy_on_macos("text")
    run.side_effect = None
    monkeypatch.setenv("SSH_CONNECTION", "set")
    assert not copy_on_macos("text")


def test_a_notice_in_iterm_goes_through_the_system(run, monkeypatch):
    for name, value in {"TERM": "xterm-256color", "TERM_PROGRAM": "iTerm.app", "LC_TERMINAL": "iTerm2"}.items():
        monkeypatch.setenv(name, value)
    desktop.notify_desktop("api waits", pytest.fail)
    command = run.call_args.args[0]
    assert (command[0], command[-1]) == ("osascript", "api waits")


@not_on_windows("~ is another folder there")
def test_settings_in_dot_config_are_read_or_reported(home, monkeypatch):
    monkeypatch.setattr(paths, "_FOLDERS", Mock(user_config_path=home / "Library", user_state_path=home / "Library"))
    (dot_config := Path("~/.config/tipwatch").expanduser()).mkdir(parents=True, exist_ok=True)
    (dot_config / "settings.toml").write_text('theme = "light"')
    monkeypatch.setattr(sys, "platform", "darwin")
    assert (Environment().settings.theme, Environment().settings_warnings()) == ("light", [])
    (home / "Library").mkdir(exist_ok=True)
    (home / "Library/settings.toml").write_text('theme = "dark"')
    assert Environment().settings.theme == "dark"
    assert ".config/tipwatch/settings.toml: not read" in Environment().settings_warnings()[0]
