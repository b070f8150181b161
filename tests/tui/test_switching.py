"""Test the key that loads a repaired session in tmux, with a stand-in for tmux."""

import subprocess
from unittest.mock import Mock

import pytest

from tests.builder import not_on_windows
from tipwatch.core.check.environment import Environment
from tipwatch.core.recovery.repair import repair
from tipwatch.core.system.shell import command_in_folder, wrap_command
from tipwatch.tui import switching


@pytest.mark.parametrize(
    ("status", "draft", "is_typed"),
    [("idle", "", True), ("busy", "", False), ("waiting", "", False), ("", "", False), ("idle", "first line\n", False)],
)
def test_enter_is_pressed_only_in_an_idle_client_with_no_draft(t, monkeypatch, status, draft, is_typed):
    t.jump()
    t.register(None, status)
    copy = repair(t.examine(), Environment())
    tmux = Mock(**{"text_of.return_value": f"────\n❯ {draft}{copy.switch}\n────\n"})
    monkeypatch.setattr(switching, "tmux", tmux)
    monkeypatch.setattr(switching, "_ECHO_SECONDS", 0.05)
    switching.switch_to(copy, Environment().roots)
    assert any("Enter" in call.args for call in tmux.press.call_args_list) == is_typed
    assert tmux.open_pane.called != is_typed


@not_on_windows("it runs a POSIX shell")
@pytest.mark.parametrize("width", [14, 34, 60, 300])
def test_a_wrapped_command_still_runs(tmp_path, width):
    (folder := tmp_path / "it's a $long && odd name").mkdir()
    wrapped = wrap_command(command_in_folder(str(folder), ["sh", "-c", 'echo "$PWD" "$0"', "opus[1m]"]), width)
    assert max(map(len, wrapped.splitlines())) <= width
    assert subprocess.check_output(["sh", "-c", wrapped], text=True) == f"{folder} opus[1m]\n"
