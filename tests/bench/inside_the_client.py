"""Measure the latency of the hook and the status line, which Claude Code waits for."""

import json
import sys
from functools import partial
from statistics import median

from tests.bench import data
from tests.bench.probes import PROGRAM, show, timed

_ROUNDS = 31


def _call(name, **arguments):
    return {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": arguments, "tool_use_id": "t"}


PUSH = _call("Bash", command="git push")
_EVENTS = {
    "at a prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Go on."},
    "before a shell command": _call("Bash", command="git status && npm test"),
    "before an MCP read": _call("mcp__wiki__get_page", page_id="7"),
    "before an edit": _call("Edit", file_path="/app/a.py", old_string="a", new_string="b"),
    "before a push": PUSH,
    "at a resume": {"hook_event_name": "SessionStart", "source": "resume"},
}


def hook(path, verb="hook", **fields):
    event = {"session_id": path.stem, "transcript_path": str(path), **fields}
    return timed(PROGRAM, verb, stdin=json.dumps(event).encode(), codes=[0])


def measure(root):
    data.ordinary(path := root / "ten.jsonl", 10)
    bare_start = partial(timed, sys.executable, "-c", "pass")
    for what, event in _EVENTS.items():
        _compare(f"hook {what}, 10 MB", "python -c pass", partial(hook, path, **event), bare_start)
    data.with_subagents(none := root / "none.jsonl", 0)
    data.with_subagents(many := root / "many.jsonl", 500)
    _compare(
        "status line, 500 subagents", "with none", lambda: hook(many, "statusline"), lambda: hook(none, "statusline")
    )


def _compare(what, against, work, base):
    pairs = [(work(), base()) for _ in range(_ROUNDS)]
    ratio, seconds = median(own / other for own, other in pairs), median(own for own, _ in pairs)
    show(what, f"{ratio:.2f} times {against} ({seconds * 1000:.0f} ms)")
