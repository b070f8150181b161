"""These helpers build transcripts for tests and run tipwatch on them."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tipwatch.core.check.acknowledgements import acknowledge
from tipwatch.core.check.checker import check_session
from tipwatch.core.check.environment import Environment
from tipwatch.core.client import folders
from tipwatch.core.store import paths
from tipwatch.core.transcript.compose import Composer

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
PROGRAM = Path(sysconfig.get_path("scripts"), "tipwatch.exe" if sys.platform == "win32" else "tipwatch")
HOUR, DAY = 3600, 86_400
needs_shared = pytest.mark.skipif(
    not (SHARED / "score.py").exists(), reason="the reference transcripts are not beside the checkout"
)

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def not_on_windows(reason):
    return pytest.mark.skipif(sys.platform == "win32", reason=reason)


def _can_make_links():
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        Path(folder, "link").symlink_to(folder)
        return Path(folder, "link").is_symlink()
    return False


needs_links = pytest.mark.skipif(not _can_make_links(), reason="this user cannot make symbolic links")


class Transcript(Composer):
    """Extends Composer with a transcript file in the scratch config folder."""

    def __init__(self, folder, seed=0, **options):
        super().__init__(seed, folder=str(folder), **options)
        self.path = (
            folders.projects_in(folders.config_root()) / folders.project_name(Path(folder)) / f"{self.session_id}.jsonl"
        )
        self.number = 0

    def turns(self, count=1):
        for _ in range(count):
            self.number += 1
            self.prompt(f"Prompt {self.number}")
            self.reply(f"Reply {self.number}")
        return self.tip

    def error(self, text):
        message = {"id": self.new_id(), "model": "<synthetic>", "content": [{"type": "text", "text": text}]}
        return self.link("assistant", message=message, isApiErrorMessage=True)

    def command(self, name):
        return self.prompt(f"<command-name>/{name}</command-name>")

    def abandon(self, turns=3):
        """Abandon a one-turn branch and continue from its parent. Return the abandoned tip and the current tip."""
        shared = self.turns(2)
        orphan = self.turns()
        self.tip = shared
        return orphan, self.turns(turns)

    def jump(self, turns=3):
        """Simulate a tip jump by continuing from an abandoned branch. Return the tip that was lost."""
        self.tip, good = self.abandon(turns)
        self.turns()
        return good

    def save(self, extra=b"", *, age=HOUR):
        """Append the unsaved records, and backdate the file by `age` seconds so that it counts as settled."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(self.take() + extra)
        if age:
            os.utime(self.path, (time.time() - age,) * 2)
        return self.path

    def register(self, pid=None, status="", waiting_for="", since=0.0):
        """Register the session as open, as a client does. By default, the test process stands in for the client."""
        (folder := folders.config_root() / "sessions").mkdir(parents=True, exist_ok=True)
        (path := folder / f"{pid or self.session_id}.json").write_bytes(
            self.registration(pid or os.getpid(), status, waiting_for, since)
        )
        return path

    def subagent(self, name="a1"):
        """Return a new transcript for a subagent of this session."""
        agent = Transcript(self.folder, seed=name, clock=self.clock)
        agent.session_id, agent.agent_id = self.session_id, name
        agent.path = self.path.with_suffix("") / "subagents" / f"agent-{name}.jsonl"
        return agent

    def copy(self, seed, **fields):
        """Return a new session that repeats this one's entries under their old uuids, as a fork or a move does."""
        copy = Transcript(self.folder, seed=seed, clock=self.clock, version=self.version)
        entries = (record for record in records_of(self.save()) if "uuid" in record)
        copy.records = [record | {"sessionId": copy.session_id} | fields for record in entries]
        copy.tip, copy.number, copy.tokens = self.tip, self.number, self.tokens
        return copy

    def move_to_background(self, seed="background"):
        """Move the conversation as the left arrow does, and return the new session, which is not saved yet."""
        moved = self.copy(seed, sessionKind="bg")
        self.note("continued-in", continuedInSessionId=moved.session_id)
        self.save()
        return moved

    def acknowledge(self, findings=None):
        acknowledge(Environment().journal(self.session_id), findings or self.examine().health.findings)

    def examine(self):
        return judge(self.save() if self.records else self.path)

    def found(self, rule):
        return [finding for finding in self.examine().health.findings if finding.rule == rule]

    def loud(self):
        """Return the ids of the rules that reported a warning or an alarm."""
        return {finding.rule for finding in self.examine().health.findings if finding.level != "notice"}

    def line_of(self, uuid):
        lines = self.save().read_bytes().split(b"\n")
        return next(number for number, line in enumerate(lines, 1) if f'"uuid":"{uuid}"'.encode() in line)


def judge(path):
    return check_session(Path(path), Environment())


def outline(findings):
    return [(finding.rule, finding.level, finding.line, finding.active) for finding in findings]


def write_settings(text):
    paths.settings_file().parent.mkdir(parents=True, exist_ok=True)
    paths.settings_file().write_text(text, "utf-8")


def has_mode(path, mode):
    """Return whether the file has these permission bits. Windows has no such bits, so any mode matches there."""
    return sys.platform == "win32" or Path(path).stat().st_mode & 0o777 == mode


def run(*arguments, stdin=""):
    """Run the installed program in a subprocess, as a user would."""
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=100)


def run_json(*arguments):
    done = run(*arguments, "--json")
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def records_of(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]
