"""Generate the benchmark's transcripts. The same arguments always produce the same bytes."""

import os
import random
import time

from tipwatch.core.transcript.compose import Composer

DAY = 86_400
SOURCE = "".join(
    f'    if (cursor_{n} != NULL) {{ draw("{"état" if n % 130 == 0 else "frame"}", {n}); }}\n' for n in range(20_000)
)


class Heavy(Composer):
    """Writes the turns of a long coding session. Each has a read, an edit and a build, and takes about 58 kB."""

    def __init__(self, file, seed=1):
        super().__init__(seed, version="2.1.87")
        self.file, self.lines, self.pace = file, 0, 35

    def text(self, mean):
        size = min(int(self.random.lognormvariate(-0.5, 1) * mean) + 20, 200_000)
        start = self.random.randrange(len(SOURCE) - size)
        return SOURCE[start : start + size]

    def backups(self, count, owner=None):
        backup = {"backupFileName": "0123abcd@v1", "version": 1, "backupTime": "2026-03-01T12:00:00.000Z"}
        for _ in range(count):
            snapshot = {
                "messageId": owner or self.new_id(),
                "trackedFileBackups": {f"src/part_{n}.c": backup for n in range(60)},
            }
            self.records.append(
                {"type": "file-history-snapshot", "messageId": snapshot["messageId"], "snapshot": snapshot}
            )

    def step(self, name, output, recorded, **arguments):
        self.reply(self.thought(self.text(900)), call := self.use(name, **arguments))
        self.result(call, output, toolUseResult=recorded)

    def turn(self):
        path, body, log = f"{self.folder}/src/part_{self.lines % 61}.c", self.text(11_050), self.text(2_500)
        self.backups(1, self.prompt(f"Fix the cursor at {self.lines}."))
        self.step("Read", body, {"type": "text", "file": {"content": body}}, file_path=path)
        self.step(
            "Edit", "Updated.", {"originalFile": body}, file_path=path, old_string="old", new_string=self.text(400)
        )
        self.step("Bash", log, {"stdout": log}, command=f"make BUILD={self.lines}")
        self.reply("The build is done.")
        self.flush()

    def flush(self):
        self.lines += len(self.records)
        self.file.write(self.take())

    def work(self, until_line):
        while self.lines < until_line:
            if self.tokens > 940_000:
                self.compact()
            self.turn()


class Ordinary(Heavy):
    """Writes turns that resemble the 683 real sessions in docs/figures.md.

    Lines average 2.8 kB, and a third of them are progress records.
    """

    def step(self, name, output, recorded, **arguments):
        self.reply(self.thought(self.text(500)), call := self.use(name, **arguments))
        for hook in ("PreToolUse", "PostToolUse"):
            self.link("progress", data={"type": "hook_progress", "hookName": f"{hook}:{name}"}, toolUseID=call["id"])
        self.result(call, output, toolUseResult=recorded)

    def text(self, mean):
        return super().text(mean * 3 // 4)

    def backups(self, count, owner=None):
        self.snapshots(count)


def folder(root, count=1400):
    """Write `count` sessions sized like the real ones: a median of 620 kB, a mean of 900 kB, and at most 4 MB."""
    sizes = random.Random(1)
    for number in range(count):
        (project := root / "projects" / f"-home-dev-project-{number % 16}").mkdir(parents=True, exist_ok=True)
        size = min(620_000 * sizes.lognormvariate(0, 0.95), 4_200_000)
        with (draft := project / "draft").open("wb") as file:
            session = Ordinary(file, seed=number)
            while file.tell() < size:
                session.turn()
        os.utime(draft.rename(project / f"{session.session_id}.jsonl"), (time.time() - DAY - number * 60,) * 2)


def with_subagents(path, count):
    """Write a one-turn session with `count` finished subagents of 200 lines each."""
    session = Composer()
    session.prompt("Go")
    session.reply("Done")
    path.write_bytes(session.take())
    (subagents := path.with_suffix("") / "subagents").mkdir(parents=True)
    for number in range(count):
        agent = session.subagent(f"a{number}")
        for _ in range(100):
            agent.prompt("Go")
            agent.reply("Done. " * 160)
        (subagents / f"agent-a{number}.jsonl").write_bytes(agent.take())


def small_turn(session):
    """Add a four-line turn to the session and return its bytes."""
    session.prompt("Write it.")
    session.write(f"part_{session.random.randrange(50)}.c", "int main;")
    session.reply("Done.")
    return session.take()


def incident(path, scale=1.0):
    """Write about 204,000 lines (1 GB) that end with four jumps to a reply 20,000 lines earlier.

    Return the writer, the UUID of that reply, and the UUID of the tip that was lost.
    """
    with path.open("wb") as file:
        session = Heavy(file)
        session.work(181_400 * scale)
        shared = session.tip
        session.prompt("Hold on.")
        orphan, session.tip = session.reply("Waiting."), shared
        session.work(201_100 * scale)
        session.prompt("Is the zeppelin sprite done?")
        good = session.reply("It is.")
        for number in range(1, 5):
            session.backups(75)
            session.tip, session.tokens = orphan, 604_000
            session.turn()
            session.work((201_100 + 700 * number) * scale)
    return session, orphan, good


def ordinary(path, megabytes):
    with path.open("wb") as file:
        (session := Heavy(file)).work(megabytes * 207)
    return session


def short_lines(path, lines):
    session = Composer()
    session.growth = 0
    with path.open("wb") as file:
        for _ in range(lines // 2):
            session.prompt("Go")
            session.reply("Done")
            file.write(session.take())


def crowd(root, count):
    """Write `count` sessions of 2 MB each. Six are open, and the oldest of those contains a tip jump."""
    (root / "sessions").mkdir(parents=True)
    model = ordinary(template := root / "template", 2)
    data = template.read_bytes()
    for number in range(count):
        session = Composer(number + 2)
        (folder := root / "projects" / f"-home-dev-project-{number % 40}").mkdir(parents=True, exist_ok=True)
        session.tip, extra = model.tip, b""
        if number == 0:
            session.prompt("Aside")
            orphan, session.tip = session.reply("Yes"), model.tip
            for tip in (model.tip, orphan):
                session.tip = tip
                session.prompt("Go")
                session.reply("Done")
            extra = session.take()
        if number < 6:
            status = ("idle", "busy", "waiting")[number % 3]
            entry = session.registration(os.getpid(), status, since=time.time() - 600)
            (root / "sessions" / f"{number}.json").write_bytes(entry)
        path = folder / f"{session.session_id}.jsonl"
        path.write_bytes(data.replace(model.session_id.encode(), session.session_id.encode()) + extra)
        os.utime(path, (time.time() - DAY - (count - number) * 60,) * 2)
