"""Measure tipwatch on a 1 GB transcript that reproduces tip jumps after a power loss."""

import os
import time
from statistics import median

from tests.bench import data
from tests.bench.inside_the_client import PUSH, hook
from tests.bench.probes import PROGRAM, Terminal, against_f, ccusage, forget, p95, peak_memory, show, timed

_ROUNDS = 9
_TURN = rb"turn [\d,]+ of"


def measure(root):
    incident = Incident(root)
    incident.commands()
    incident.dashboard()


class Incident:
    def __init__(self, root):
        self.root = root
        (folder := root / "config" / "projects" / "-home-dev-app").mkdir(parents=True)
        self.writer, self.orphan, self.good = data.incident(draft := folder / "draft")
        self.path = draft.rename(folder / f"{self.writer.session_id}.jsonl")
        os.sync()
        show("the incident", f"{self.writer.lines:,} lines, {self.path.stat().st_size / 1e6:.0f} MB")

    def append(self, tip):
        self.writer.tip = tip
        self.writer.snapshots(10)
        self.writer.prompt("Carry on.")
        self.writer.reply("Yes.")
        with self.path.open("ab") as file:
            file.write(self.writer.take())
        return self.writer.tip

    def commands(self):
        check, search = (PROGRAM, "check", "--json", self.path), (PROGRAM, "search", "zeppelin", self.path)
        works = {
            "check, nothing saved": lambda: forget() or timed(*check),
            "check again": lambda: timed(*check),
            "check after an append": lambda: self.append(self.writer.tip) and timed(*check),
            "search for a rare word": lambda: timed(*search, codes=[0]),
            "hook at a resume": lambda: hook(self.path, hook_event_name="SessionStart", source="resume"),
            "hook before a push": lambda: hook(self.path, **PUSH),
        }
        against_f(self.path, works | ({"ccusage": lambda: timed(*ccusage(), codes=[0])} if ccusage() else {}), _ROUNDS)
        repair = (PROGRAM, "repair", self.path, "--out", self.root / "copy.jsonl")
        for what, command in (("check", check), ("repair", repair)):
            forget()
            show(f"peak memory of {what}, nothing saved", f"{peak_memory(*command):.0f} MiB")
        (self.root / "copy.jsonl").unlink()  # While the copy exists, the session counts as repaired.

    def dashboard(self):
        frames, keys = [], []
        for _ in range(_ROUNDS):
            forget()
            with Terminal(self.path) as terminal:
                frames.append(terminal.until("Loading ", "Fix the cursor", "Context"))
                while b"JUMPED" not in terminal.output:
                    keys.append(terminal.press("s").until("last active"))
                    terminal.press("\x1b").until("Context")
                    if not terminal.process.children():
                        break
        show("dashboard: first frame with the newest turns, median", f"{median(frames):.2f} s")
        show(f"the finder opens while it loads, 95th percentile of {len(keys)}", f"{p95(keys) * 1000:.0f} ms")
        with Terminal(self.path) as terminal:
            terminal.until("JUMPED")
            alarms = []
            for _ in range(20):
                self.good = self.append(self.good)
                terminal.after(lambda: None).until("Healthy")
                time.sleep(0.5)
                alarms.append(terminal.after(lambda: self.append(self.orphan)).until("JUMPED"))
                time.sleep(0.5)
            show("append to alarm, 95th percentile of 20", f"{p95(alarms) * 1000:.0f} ms")
            show("Enter to the inspect screen", f"{terminal.press(chr(13)).until('Where you were') * 1000:.0f} ms")
            terminal.press("\x1b")
            time.sleep(8)  # A toast about the last alarm covers the turn's number.
            turn, seconds = terminal.press("b").until_another(_TURN, None)
            show("the reader opens", f"{seconds * 1000:.0f} ms")
            jumps = []
            for line in range(1000, self.writer.lines, self.writer.lines // 20):
                terminal.press(f":{line}").until(str(line))
                turn, seconds = terminal.press("\r").until_another(_TURN, turn)
                jumps.append(seconds)
            show("the reader opens any turn, the slowest of 20", f"{max(jumps) * 1000:.0f} ms")
            show("memory after that", f"{terminal.process.memory_info().rss / 2**20:.0f} MiB")
            terminal.press("\x1b")
            time.sleep(4)
            show("idle", f"{terminal.idle_share(30):.2f}% of a core")
