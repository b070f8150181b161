"""The world that a client sees: a loopback-only network, an empty home, a made-up key and nothing inherited."""

import json
import os
import shutil
import sys
from pathlib import Path

from tests.lab.clients import CLIENTS

HOME = Path("/home/dev")
PROJECT = HOME / "app"
CONFIG = HOME / ".claude"
TRANSCRIPTS = CONFIG / "projects/-home-dev-app"
SCRATCH = HOME / "scratch"
OUT = Path(os.environ.get("LAB_OUT", "lab-out")).resolve()
FAKE_KEY = "made-up-key-for-the-mock-server"
USER = {"HOME": str(HOME), "CLAUDE_CONFIG_DIR": str(CONFIG), "LANG": "C.UTF-8"}
USER |= {"CLAUDE_CODE_MANAGED_SETTINGS_PATH": str(HOME / "managed")}


def isolate():
    """Run this program again, in namespaces of its own."""
    if os.environ.get("LAB_ISOLATED"):
        return
    for path in (Path(__file__), Path(sys.executable), CLIENTS, OUT):
        if path.is_relative_to(HOME.parent):
            raise SystemExit(f"the lab hides {HOME.parent}, so it could not reach {path}")
    setup = 'ip link set lo up && mount -t tmpfs lab /home && exec "$@"'
    env = {name: value for name, value in os.environ.items() if name == "PATH" or name.startswith("LAB_")}
    env |= {**USER, "LAB_CLIENTS": str(CLIENTS), "LAB_ISOLATED": "1"}
    os.execvpe("unshare", ["unshare", "-nm", "sh", "-c", setup, "-", sys.executable, "-u", *sys.orig_argv[1:]], env)


def empty_home():
    """A new home, in which the client's first-run questions are already answered."""
    if not os.environ.get("LAB_ISOLATED"):
        raise SystemExit("call isolate() first")
    shutil.rmtree(HOME, ignore_errors=True)
    PROJECT.mkdir(parents=True)
    TRANSCRIPTS.mkdir(parents=True)
    SCRATCH.mkdir(mode=0o700)
    answers = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": [FAKE_KEY[-20:]], "rejected": []},
        "projects": {str(PROJECT): {"hasTrustDialogAccepted": True}},
    }
    (CONFIG / ".claude.json").write_text(json.dumps(answers))


def environment(api_url):
    return {
        **USER,
        "PATH": "/usr/bin:/bin",
        "SHELL": "/bin/bash",
        "TERM": "xterm-256color",
        "TMPDIR": str(SCRATCH),
        "XDG_RUNTIME_DIR": str(SCRATCH),
        "CLAUDE_CODE_TMPDIR": str(SCRATCH),
        "ANTHROPIC_API_KEY": FAKE_KEY,
        "ANTHROPIC_BASE_URL": api_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
    }


def clock(offset):
    """The environment that shifts a client's wall clock. Calling again moves the clock under a running client."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if library is None:
        raise SystemExit("this scenario needs libfaketime")
    (HOME / "clock").write_text(offset)
    return {
        "LD_PRELOAD": str(library),
        "FAKETIME_TIMESTAMP_FILE": str(HOME / "clock"),
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }
