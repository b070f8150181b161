import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.builder import PROGRAM, has_mode, needs_links, not_on_windows, run
from tipwatch.core.client import folders
from tipwatch.core.hooks.install import apply_edit, plan_edit

THEIRS = {
    "model": "opus",
    "statusLine": {"type": "command", "command": "mine.sh | tipwatch statusline"},
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo tipwatch hook"}]}], "Stop": []},
}


@pytest.fixture
def settings():
    folders.config_root().mkdir()
    return folders.config_root() / "settings.json"


def test_install_and_uninstall_leave_everything_else_as_it_was(settings):
    settings.write_text(original := json.dumps(THEIRS, indent=4) + "\n")
    settings.chmod(0o640)
    assert "status line was kept" in run("install", "--yes").stdout
    installed = settings.read_text("utf-8")
    assert json.loads(installed)["statusLine"] == THEIRS["statusLine"]
    assert len(json.loads(installed)["hooks"]["SessionStart"]) == 2
    assert "Nothing to change" in run("install", "--yes").stdout
    assert settings.read_text("utf-8") == installed
    assert [backup.read_text() for backup in settings.parent.glob("*before-tipwatch*")] == [original]
    run("uninstall", "--yes")
    assert settings.read_text() == original
    assert has_mode(settings, 0o640)


@pytest.mark.parametrize(("typed", "changed"), [("y\n", True), ("n\n", False), ("", False)])
def test_it_shows_the_change_and_asks(settings, typed, changed):
    done = run("install", stdin=typed)
    assert done.returncode == (0 if changed else 1)
    assert done.stderr == ""
    assert settings.exists() is changed
    run("install", "--yes")
    added = "\n".join(line[1:] for line in done.stdout.splitlines() if line.startswith("+"))
    assert json.loads(added) == json.loads(settings.read_text("utf-8"))


@needs_links
def test_a_linked_file_stays_a_link_and_a_project_has_its_own(settings):
    settings.symlink_to(real := Path("dotfiles.json").absolute())
    real.write_text("{}")
    run("install", "--yes"), run("install", "--yes", "--project")
    assert settings.is_symlink()
    assert real.read_text() == Path(".claude/settings.local.json").read_text()


@pytest.mark.parametrize("text", ["{broken", "[]", '{"hooks": 3}'])
def test_settings_that_do_not_parse_are_left_alone(settings, text):
    settings.write_text(text)
    done = run("install", "--yes")
    assert done.returncode == 2
    assert settings.read_text() == text
    assert "left alone" in done.stderr


@not_on_windows("the command is for sh; tests/system has the one for Windows")
def test_the_command_works_from_an_odd_path_and_blocks_nothing_once_it_is_gone(settings):
    (program := Path("it's my tools/tipwatch").absolute()).parent.mkdir()
    program.symlink_to(PROGRAM)
    apply_edit(plan_edit(settings, program))
    command = json.loads(settings.read_text())["statusLine"]["command"]
    assert subprocess.run(command, shell=True, input=b"", capture_output=True).stdout.startswith(b"tipwatch")
    program.unlink()
    gone = subprocess.run(command, shell=True, input=b"", capture_output=True)
    assert gone.returncode == 0
    assert gone.stdout == b""
    assert gone.stderr == b""
    assert json.loads(plan_edit(settings, None).after) == {}


def test_on_windows_the_hooks_need_no_shell_and_are_known_again(settings, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    program = Path("C:/Users/Zoë O'Brien/bin/tipwatch.EXE")
    settings.write_bytes(plan_edit(settings, program, heals=True).after)
    written = json.loads(settings.read_bytes())
    (handler,) = written["hooks"]["SessionStart"][0]["hooks"]
    assert handler["command"] == program.as_posix()
    assert handler["args"] == ["hook", "--heal"]
    assert written["statusLine"]["command"] == """C:/Users/"Zoë O'Brien"/bin/tipwatch.EXE statusline"""
    again = plan_edit(settings, program)
    assert again.after == again.before
    assert again.heals is True
    assert json.loads(plan_edit(settings, None).after) == {}


@pytest.mark.skipif(sys.platform != "win32", reason="only on Windows are hooks installed with `args`")
def test_an_old_client_that_drops_the_arguments_is_not_blocked(monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", ".")
    assert run(stdin="{}").returncode == 0
