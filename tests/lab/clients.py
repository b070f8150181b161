"""Client releases from npm, each in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

CLIENTS = Path(os.environ.get("LAB_CLIENTS", Path(tempfile.gettempdir()) / "lab-clients")).resolve()


def install(version):
    if command(version):
        return
    flags = ["--prefix", CLIENTS / version, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run(["npm", "install", *flags, f"@anthropic-ai/claude-code@{version}"], stdout=subprocess.DEVNULL)
    if not command(version):
        raise SystemExit(f"could not install client {version}")


def command(version):
    """How to start the client, or None if it is not installed. Later releases are native, earlier ones Node."""
    scope = CLIENTS / version / "node_modules/@anthropic-ai"
    if binaries := sorted(scope.glob("claude-code-linux-*/claude")):
        return [str(binaries[0])]
    script = scope / "claude-code/cli.js"
    return [shutil.which("node") or "node", str(script)] if script.exists() else None
