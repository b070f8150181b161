"""Test the tmux integration against a private tmux server with default settings."""

import os
import shutil
import subprocess
import tempfile

import pexpect
import pytest

from tipwatch.tui import desktop, tmux

needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")


def ask(*arguments):
    return subprocess.check_output(["tmux", *arguments], text=True).strip()


@pytest.fixture
def server(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        socket = f"{folder}/socket"
        ask("-f", os.devnull, "-S", socket, "new-session", "-d", "cat")
        monkeypatch.setenv("TMUX", f"{socket},0,0")
        yield socket
        ask("kill-server")


@needs_tmux
def test_copying_reaches_the_buffer(server):
    assert tmux.copy("claude --resume 1; $(x)")
    assert ask("show-buffer") == "claude --resume 1; $(x)"


def test_copying_says_when_it_failed(monkeypatch, tmp_path):
    monkeypatch.setenv("TMUX", f"{tmp_path}/none,0,0")
    assert not tmux.copy("text")


@needs_tmux
def test_a_key_goes_to_the_pane_that_runs_a_process(server):
    pane, pid = ask("new-window", "-d", "-P", "-F", "#{pane_id} #{pane_pid}", "cat").split()
    assert not tmux.go_to_pane_of(os.getpid())
    assert tmux.go_to_pane_of(int(pid))
    assert ask("display-message", "-p", "#{pane_id}") == pane


@needs_tmux
def test_a_notice_reaches_the_terminal_past_tmux(server):
    env = {"PATH": os.environ["PATH"], "TERM": "rxvt"}
    with pexpect.spawn("tmux", ["-S", server, "attach"], env=env, timeout=10) as terminal:
        terminal.expect_exact("[0]")  # Wait for tmux to draw its status line.
        desktop.notify_desktop("api waits", pytest.fail)
        terminal.expect_exact("\x1b]777;notify;tipwatch;api waits\x07")


def test_a_notice_cannot_end_its_own_sequence(monkeypatch):
    monkeypatch.setenv("TERM_PROGRAM", "WezTerm")
    written = []
    desktop.notify_desktop("a\x07\x1b]0;b", written.append)
    (sequence,) = written
    assert sequence[:4] == "\x1b]9;"
    assert sequence.count("\x07") == 1
    assert sequence.count("\x1b") == 1
