"""Smoke-test an installed tipwatch on a real pseudo-terminal, outside the checkout.

Run it with `python -m tests.tools.smoke PROGRAM`.
"""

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
    terminal.send("\x03")
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert terminal.exitstatus == 0
    assert demo.exists() is False
    print("The installed program ran the dashboard, the demo, a repair and an export.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        smoke(sys.argv[1], scratch)
