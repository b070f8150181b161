"""A lab with a scripted model and one session, which any number of client processes can open."""

import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from tests.lab.editor import Editor
from tests.lab.lab import Lab
from tests.lab.model import Model
from tests.lab.sandbox import CONFIG, OUT, PROJECT, TRANSCRIPTS
from tests.lab.terminal import Terminal

ALLOWED = "Bash,Edit,Write,Read,mcp__wiki"


def permissions(allowed=ALLOWED):
    return "--permission-mode", "default", "--allowedTools", allowed


class Rig(Lab):
    def __init__(self, version):
        self.model = Model()
        self.session = str(uuid.uuid4())
        self.terminals = []
        self.editors = []
        super().__init__(version, self.model)

    def __exit__(self, *error):
        for client in (*self.terminals, *self.editors):
            client.kill()
        self.stop_background_processes()
        super().__exit__(*error)

    def stop_background_processes(self):
        """Kill the supervisor and the workers that outlive a terminal. Only this run's are in its mount namespace."""
        while running := [process for process in psutil.process_iter() if self._is_own_client(process)]:
            for process in running:  # The supervisor may start another worker before it is killed.
                with suppress(psutil.Error):
                    process.kill()
            psutil.wait_procs(running, timeout=1)

    def _is_own_client(self, process):
        with suppress(psutil.Error, OSError):
            return process.exe() == self.client[0] and Path(f"/proc/{process.pid}/ns/mnt").samefile("/proc/self/ns/mnt")
        return False

    @property
    def path(self):
        return TRANSCRIPTS / f"{self.session}.jsonl"

    def attach(self):
        return ["--resume" if self.path.exists() else "--session-id", self.session]

    def headless(self, prompt, *arguments, **env):
        """One `-p` process, which starts the session or resumes it."""
        done = self.run(*self.client, "-p", prompt, *self.attach(), *arguments, *permissions(), **env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def terminal(self, *arguments, attach=True, allowed=ALLOWED, ready="❯", launcher=(), **env):
        """One interactive process, ready for a prompt."""
        command = [*launcher, *self.client, *(self.attach() if attach else []), *arguments, *permissions(allowed)]
        terminal = Terminal(command, self.env | env, self.model)
        self.terminals.append(terminal)
        terminal.until(ready)
        terminal.pump(1)
        return terminal

    def editor(self, *arguments, allowed=ALLOWED, **env):
        command = [*self.client, *self.attach(), *arguments, *permissions(allowed)]
        self.editors.append(Editor(command, self.env | env, self.model))
        return self.editors[-1]

    def save(self, name):
        """Copy out the transcript, and beside it the project and config folders."""
        folder = OUT / self.version / name
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(PROJECT, folder / "project")
        shutil.copytree(CONFIG, folder / "config", symlinks=True)
        if self.path.exists():
            shutil.copy(self.path, folder.with_suffix(".jsonl"))
