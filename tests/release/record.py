"""Save what the installed release writes and promises, for the tests to hold later releases to.

Run it with `python -m tests.release.record`. It starts from the session, settings and command lines of the latest
recorded release. Afterwards, add any new setting to the new folder's settings.toml by hand.
"""

import json
import os
import subprocess
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from tests.builder import PROGRAM, ROOT
from tipwatch.core.rules.registry import RULES
from tipwatch.tui.cli import commands

from .conftest import SESSION_IDS, Release

JSON_COMMANDS = (
    *("check SESSION", "predict SESSION", "repair --dry-run SESSION", "files SESSION", "compare SESSION"),
    *("context SESSION", "resume SESSION", "usage --since all SESSION", "doctor"),
)


def arguments_of(command):
    actions = commands.parser_for(command)._actions
    positional = [action for action in actions if not action.option_strings]
    return {
        " ".join(action.option_strings) or f"#{positional.index(action)}": {
            "nargs": action.nargs,
            "choices": list(action.choices) if action.choices else None,
        }
        for action in actions
    }


def record(previous, home):
    """Return the text of each file of the release."""
    session = previous.install_transcript()

    def run(line, event=None):
        arguments = [session if word == "SESSION" else word for word in line.split()]
        given = json.dumps({"session_id": previous.session_id, "transcript_path": str(session)} | (event or {}))
        return subprocess.run([PROGRAM, *arguments], input=given, capture_output=True, encoding="utf-8")

    exits = {line: run(line).returncode for line in previous.json("exits.json")}
    output = {
        line.removesuffix(" SESSION"): {"json": json.loads(run(f"{line} --json").stdout)} for line in JSON_COMMANDS
    }
    files = {
        "commands.json": json.dumps({name: arguments_of(name) for name in ("dashboard", *commands.COMMANDS)}),
        "rules.json": json.dumps({name: rule.level for name, rule in RULES.items()}),
        "exits.json": json.dumps(exits),
        "output.json": json.dumps(previous.json("output.json") | output),
        "export.json": run("export SESSION").stdout,
        "skeleton.jsonl": run("export SESSION --format skeleton").stdout,
        "snapshot.schema.json": (ROOT / "core/report/snapshot.schema.json").read_text("utf-8"),
        "session.jsonl": previous.text("session.jsonl"),
        "settings.toml": previous.text("settings.toml"),
    }
    os.environ["CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"] = "80"
    (home / ".claude/settings.json").write_text('{"model": "opus"}')
    run("install --yes")
    run("hook", {"hook_event_name": "SessionStart", "source": "resume"})
    run("hook", {"hook_event_name": "UserPromptSubmit", "prompt": "Go on"})
    run("statusline", {"rate_limits": {"five_hour": {"used_percentage": 42, "resets_at": int(time.time()) + 3600}}})
    run("context SESSION --pin 2")
    run("check SESSION --acknowledge")
    stored = {"claude-settings.json": "settings.json", "journal.ndjson": "*.ndjson", "limits.json": "limits-*.json"}
    return files | {name: next(home.rglob(pattern)).read_text("utf-8") for name, pattern in stored.items()}


def main():
    previous = Release(max(SESSION_IDS, key=lambda name: [*map(int, name.split("."))]))
    folder = previous.folder.with_name(version("tipwatch"))
    if folder.exists():
        raise SystemExit(f"{folder} exists, and a release's files are never replaced")
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(HOME=home, CLAUDE_CONFIG_DIR=f"{home}/.claude", PATH=os.defpath, TZ="UTC")
        files = record(previous, Path(home))
    folder.mkdir()
    for name, text in files.items():
        portable = text.replace(home, "/home/dev").replace(str(PROGRAM), "/opt/tipwatch/bin/tipwatch")
        (folder / name).write_text(portable, "utf-8")


if __name__ == "__main__":
    main()
