"""Simulates a session that works on real files, and records what Claude Code would record."""

import subprocess
from datetime import UTC, datetime
from pathlib import Path

from tests.builder import Transcript, judge
from tipwatch.core.check.environment import Environment
from tipwatch.core.client import folders
from tipwatch.core.recovery.restore import restore_files, undo_restore
from tipwatch.core.recovery.restore_plan import default_restore_point, plan_restore


def numbered(count=30):
    return "".join(f"line {number}\n" for number in range(count))


class Project:
    def __init__(self, folder, seed=0):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.t = Transcript(self.folder, seed)
        self._aside = None

    def __truediv__(self, name):
        return self.folder / name

    def start_good_branch(self):
        self._aside, _ = self.t.abandon()
        self.t.prompt("Good work")

    def jump(self):
        """Finish the good branch, and continue from the old aside."""
        good = self.t.reply("Done")
        self.t.tip = self._aside
        self.t.prompt("Carry on")
        return good

    def write(self, name, text):
        path = self / name
        recorded = {"originalFile": path.read_text()} if path.exists() else {"type": "create"}
        self.t.reply(call := self.t.use("Write", file_path=str(path), content=text))
        self.t.result(call, toolUseResult=recorded)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def edit(self, name, old, new, encoding="utf-8", is_recorded=True):
        path = self / name
        text = path.read_bytes().decode(encoding, "replace")
        self.t.reply(call := self.t.use("Edit", file_path=str(path), old_string=old, new_string=new))
        self.t.result(call, toolUseResult={"originalFile": text.replace("\r\n", "\n") if is_recorded else None})
        path.write_bytes(text.replace(old, new, 1).encode(encoding))

    def by_hand(self, name, old, new):
        (self / name).write_bytes((self / name).read_bytes().replace(old.encode(), new.encode(), 1))

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "core.autocrlf=false"]
        subprocess.run(["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True)

    def commit_everything(self):
        for arguments in (["init"], ["add", "-A"], ["commit", "-m", "Start"]):
            self.git(*arguments)

    def back_up(self, name):
        """Copy a file as Claude Code does for /rewind."""
        t = self.t
        t.clock += 1
        backup = folders.config_root() / "file-history" / t.session_id / f"{t.new_id()[:8]}@v1"
        backup.parent.mkdir(parents=True, exist_ok=True)
        backup.write_bytes((self / name).read_bytes())
        backup.chmod((self / name).stat().st_mode)
        entry = {"backupFileName": backup.name, "backupTime": datetime.fromtimestamp(t.clock, UTC).isoformat()}
        t.records.append({"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": {name: entry}}})
        t.clock += 1

    def plan(self):
        if self.t.records:
            self.t.reply("Done")
        self.checked = judge(self.t.save())
        return plan_restore(self.checked.analysis, default_restore_point(self.checked))

    def restore(self, plan=None):
        plan = plan or self.plan()
        results = restore_files(self.checked.session, plan, plan.recommended, Environment())
        return {result.file.name: result for result in results}

    def undo(self):
        return {result.file.name: result for result in undo_restore(self.checked.session, Environment())}


def contents_of(folder):
    """Return the bytes and mode of every file under a folder, and None for every folder."""
    paths = (path for path in Path(folder).rglob("*") if ".git" not in path.parts)
    return {path: (path.read_bytes(), path.stat().st_mode) if path.is_file() else None for path in paths}
