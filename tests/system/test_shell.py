"""Run the commands that tipwatch prints or installs in each real shell available on this machine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.builder import PROGRAM
from tipwatch.core.system.shell import command_in_folder, quote, quote_for_bash_and_powershell

NAMES = ["O'Brien", "app[1]", "Zoë Dev", "a&b (x86)", "$HOME `x`", "100%PATH%", "it’s; so"]
POWERSHELL = shutil.which("pwsh")
SHELLS = [
    pytest.param("posix", marks=pytest.mark.skipif(sys.platform == "win32", reason="Windows has no sh")),
    pytest.param("cmd", marks=pytest.mark.skipif(sys.platform != "win32", reason="only Windows has cmd")),
    pytest.param("powershell", marks=pytest.mark.skipif(not POWERSHELL, reason="pwsh is not installed")),
]


def output_in(shell, line):
    if shell == "powershell":
        return subprocess.run([POWERSHELL, "-NoProfile", "-Command", line], capture_output=True).stdout
    return subprocess.run(line, shell=True, capture_output=True).stdout


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("name", NAMES)
def test_a_command_runs_in_the_folder_with_its_words_intact(tmp_path, monkeypatch, shell, name):
    if shell == "cmd" and "%" in name:
        pytest.skip("Wine's cmd does not read an escaped percent sign as that of Windows does")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=";" if sys.platform == "win32" else ":")
    (folder := tmp_path / name).mkdir()
    (folder / "say.py").write_text("import json, os, sys; print(json.dumps([os.getcwd(), *sys.argv[1:]]))")
    line = command_in_folder(str(folder), [Path(sys.executable).name, "say.py", "opus[1m]"], shell)
    assert json.loads(output_in(shell, line)) == [str(folder.resolve()), "opus[1m]"]


@pytest.mark.parametrize("shell", [SHELLS[0], SHELLS[2]])  # cmd is omitted because Wine's cmd treats && as &.
def test_it_does_not_run_if_the_folder_is_gone(tmp_path, shell):
    assert b"ran" in output_in(shell, command_in_folder(str(tmp_path), ["echo", "ran"], shell)).splitlines()
    assert (
        b"ran" not in output_in(shell, command_in_folder(str(tmp_path / "gone"), ["echo", "ran"], shell)).splitlines()
    )


@pytest.mark.parametrize("shell", [SHELLS[0], SHELLS[2]])
@pytest.mark.parametrize("name", NAMES)
def test_one_status_line_command_suits_both_shells(tmp_path, shell, name):
    (tmp_path / name).mkdir()
    program = tmp_path / name / PROGRAM.name
    # A copy of the launcher that uvx writes would not find its Python.
    (shutil.copy if sys.platform == "win32" else os.symlink)(PROGRAM, program)
    assert output_in(shell, f"{quote_for_bash_and_powershell(program.as_posix())} --version").startswith(b"tipwatch")


def test_quoting_for_windows():
    assert quote("C:\\O'Brien\\app[1]", "powershell") == "'C:\\O''Brien\\app[1]'"
    assert quote("C:\\O'Brien\\app[1]", "cmd") == '"C:\\O\'Brien\\app[1]"'
    assert quote("C:\\app", "powershell") == "C:\\app"
