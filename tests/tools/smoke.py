"""Smoke-test an installed tipwatch on a real pseudo-terminal, outside the checkout.

Run it with `python -m tests.tools.smoke PROGRAM`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pexpect


def smoke(program, home):
    environment = {"PATH": os.environ["PATH"], "HOME": home, "CLAUDE_CONFIG_DIR": home, "TMPDIR": home}
    environment |= {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    terminal = pexpect.spawn(program, cwd=home, env=environment, dimensions=(40, 120), encoding="utf-8", timeout=60)
    script = [("No Claude Code sessions", "d"), ("TIP JUMPED", "\r"), ("Where you were", "r")]
    script += [("Write a repaired copy", "\r"), ("claude --resume", "")]
    for expected, keys in script:
        terminal.expect_exact(expected)
        terminal.send(keys)
    (demo,) = Path(home).glob("tipwatch-demo-*")
    page = subprocess.check_output([program, "export", demo, "--format", "html"], cwd=home, env=environment)
    assert b"<svg" in page
    _run_commands(program, demo, environment)
    terminal.send("\x03")
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert terminal.exitstatus == 0
    assert demo.exists() is False
    print("The installed program ran the dashboard, the demo, a repair, export, usage, doctor and resume.")


def _run_commands(program, config, environment):
    """Run `usage`, `doctor` and `resume` on the demo's sessions. `resume` starts a stand-in for Claude Code."""
    home = Path(environment["HOME"])
    (stand_in := home / "claude").write_text('#!/bin/sh\necho "started with $*"\n')
    stand_in.chmod(0o700)
    environment = environment | {"CLAUDE_CONFIG_DIR": str(config), "PATH": f"{home}:{environment['PATH']}"}

    def output_of(*arguments):
        done = subprocess.run([program, *arguments], cwd=home, env=environment, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    assert json.loads(output_of("usage", "--json"))["total"]["usd"] > 0
    assert "The hooks are not installed" in output_of("doctor")
    is_open = {each["path"] for each in json.loads(output_of("status", "--json"))["sessions"]}
    sessions = json.loads(output_of("check", "--json"))["sessions"]
    closed = next(each for each in sessions if each["path"] not in is_open and each["next_resume"] == "safe")
    assert "started with --resume" in output_of("resume", closed["path"], "--here")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        smoke(sys.argv[1], scratch)
