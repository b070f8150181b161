"""A lab with a scripted model and one session, which any number of client processes can open."""

import shutil
import uuid

from tests.lab.lab import Lab
from tests.lab.model import Model
from tests.lab.sandbox import CONFIG, OUT, PROJECT, TRANSCRIPTS
from tests.lab.terminal import Terminal

PERMISSIONS = ("--permission-mode", "default", "--allowedTools", "Bash,Edit,Write,Read,mcp__wiki")


class Rig(Lab):
    def __init__(self, version):
        self.model = Model()
        self.session = str(uuid.uuid4())
        self.terminals = []
        super().__init__(version, self.model)

    def __exit__(self, *error):
        for terminal in self.terminals:
            terminal.kill()
        super().__exit__(*error)

    @property
    def path(self):
        return TRANSCRIPTS / f"{self.session}.jsonl"

    def attach(self):
        return ["--resume" if self.path.exists() else "--session-id", self.session]

    def headless(self, prompt, *arguments, **env):
        """One `-p` process, which starts the session or resumes it."""
        done = self.run(*self.client, "-p", prompt, *self.attach(), *arguments, *PERMISSIONS, **env)
        assert done.returncode == 0, done.stdout + done.stderr

    def terminal(self, *arguments, attach=True, **env):
        """One interactive process, ready for a prompt."""
        command = [*self.client, *(self.attach() if attach else []), *arguments, *PERMISSIONS]
        terminal = Terminal(command, self.env | env, self.model)
        self.terminals.append(terminal)
        terminal.until("❯")
        terminal.pump(1)
        return terminal

    def save(self, name):
        """Copy out the transcript, and beside it the project and config folders."""
        folder = OUT / self.version / name
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(PROJECT, folder / "project")
        shutil.copytree(CONFIG, folder / "config", symlinks=True)
        if self.path.exists():
            shutil.copy(self.path, folder.with_suffix(".jsonl"))
