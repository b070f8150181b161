"""Prints every figure in docs/figures.md: python -m tests.bench [PART...]

It makes its own data, about 7 GB in the temporary folder, and takes some ten minutes.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.bench import data
from tests.bench.probes import PROGRAM, Terminal, p95, peak_memory, timed

BARE_LOOP = "import orjson, sys\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"
ROUNDS = 9


def show(what, figure):
    print(f"{what:<58}{figure}", flush=True)


class Bench:
    def __init__(self, root):
        self.root = root
        (folder := root / "config" / "projects" / "-home-dev-app").mkdir(parents=True)
        self.writer, self.orphan, self.good = data.incident(draft := folder / "draft")
        self.path = draft.rename(folder / f"{self.writer.session_id}.jsonl")
        os.sync()
        show("the incident", f"{self.writer.lines:,} lines, {self.path.stat().st_size / 1e6:.0f} MB")

    def forget(self):
        shutil.rmtree(self.root / "cache", ignore_errors=True)

    def append(self, tip):
        self.writer.tip = tip
        self.writer.snapshots(10)
        self.writer.prompt("Carry on.")
        self.writer.reply("Yes.")
        with self.path.open("ab") as file:
            file.write(self.writer.take())
        return self.writer.tip

    def against_f(self, works):
        """Each round times F beside the work, as a shared machine's speed drifts. Gives the median ratios."""
        rounds = []
        for _ in range(ROUNDS):
            f = timed(sys.executable, "-c", BARE_LOOP, self.path)
            rounds.append([f, *(work() / f for work in works.values())])
        f, *ratios = zip(*rounds, strict=True)
        show("F, a bare orjson loop", f"{median(f):.2f} s")
        for what, values in zip(works, ratios, strict=True):
            show(what, f"{median(values):.2f} F ({min(values):.2f} to {max(values):.2f})")

    def commands(self):
        check, search = (PROGRAM, "check", "--json", self.path), (PROGRAM, "search", "zeppelin", self.path)
        self.against_f(
            {
                "check, nothing saved": lambda: self.forget() or timed(*check),
                "check again": lambda: timed(*check),
                "check after an append": lambda: self.append(self.writer.tip) and timed(*check),
                "search for a rare word": lambda: timed(*search, codes=[0]),
                "hook at a resume": lambda: self.hook(self.path, "SessionStart", source="resume"),
                "hook before a push": lambda: self.hook(self.path, **_PUSH),
                "search for a rare word, nothing saved": lambda: self.forget() or timed(*search, codes=[0]),
            }
        )
        for what, command in (
            ("check", check),
            ("repair", (PROGRAM, "repair", self.path, "--out", self.root / "copy.jsonl")),
        ):
            self.forget()
            show(f"peak memory of {what}, nothing saved", f"{peak_memory(*command):.0f} MiB")

    def peers(self):
        peers = {
            "ccusage": ("claude", "session", "--offline", "--json"),
            "claude-rescue": ("diagnose", self.path.parent),
        }
        for name, arguments in peers.items():
            if program := shutil.which(name):
                command = ("unshare", "-n", program, *arguments)  # some tools update themselves or send telemetry
                f = timed(sys.executable, "-c", BARE_LOOP, self.path)
                show(name, f"{timed(*command) / f:.2f} F, {peak_memory(*command):.0f} MiB")
            else:
                show(name, "not installed")

    def hook(self, path, hook_event_name, **fields):
        event = {"session_id": "bench", "transcript_path": str(path), "hook_event_name": hook_event_name, **fields}
        return timed(PROGRAM, "hook", stdin=json.dumps(event).encode(), codes=[0])

    def hooks(self):
        data.ordinary(path := self.root / "ten.jsonl", 10)
        events = {"at a resume": {"hook_event_name": "SessionStart", "source": "resume"}, "before a push": _PUSH}
        for what, event in (events | {"at a prompt": {"hook_event_name": "UserPromptSubmit"}}).items():
            show(f"hook {what}, 10 MB, median", f"{median(self.hook(path, **event) for _ in range(21)) * 1000:.0f} ms")

    def dashboard(self):
        frames, keys = [], []
        for _ in range(ROUNDS):
            self.forget()
            with Terminal(self.path) as terminal:
                frames.append(terminal.until("Loading ", "Fix the cursor", "requests"))
                while b"JUMPED" not in terminal.output:
                    keys.append(terminal.press("s").until("All sessions"))
                    terminal.child.send("q")
                    time.sleep(0.1)
                    if not terminal.process.children():
                        break
        show("dashboard: first frame with the newest turns, median", f"{median(frames):.2f} s")
        show(f"key to screen while it loads, 95th percentile of {len(keys)}", f"{p95(keys) * 1000:.0f} ms")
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
            time.sleep(4)
            show("idle", f"{terminal.idle_share(30):.2f}% of a core")

    def crowd(self):
        data.crowd(config := self.root / "crowd", 2000)
        os.sync()
        os.environ["CLAUDE_CONFIG_DIR"] = str(config)
        self.forget()
        with Terminal() as terminal:
            show("2,000 sessions: listed, and the open ones judged", f"{terminal.until('closed', 'TIP JUMPED'):.2f} s")
            time.sleep(15)
            show("idle with those 2,000, six of them open", f"{terminal.idle_share(60):.2f}% of a core")
        os.environ["CLAUDE_CONFIG_DIR"] = str(self.root / "config")
        shutil.rmtree(config)

    def growth(self):
        costs = []
        for lines in (200_000, 2_000_000):
            data.short_lines(path := self.root / "short.jsonl", lines)
            os.sync()
            check = (PROGRAM, "check", "--json", path)
            costs.append(
                (median(self.forget() or timed(*check) for _ in range(3)), self.forget() or peak_memory(*check))
            )
        (time_one, memory_one), (time_ten, memory_ten) = costs
        show("ten times the entries: time", f"{time_ten / time_one:.1f} times ({time_ten:.1f} s)")
        show("ten times the entries: memory", f"{memory_ten / memory_one:.1f} times ({memory_ten:.0f} MiB)")


_PUSH = {
    "hook_event_name": "PreToolUse",
    "tool_name": "Bash",
    "tool_input": {"command": "git push"},
    "tool_use_id": "t",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="tipwatch-bench-") as scratch:
        folders = {
            "HOME": "",
            "CLAUDE_CONFIG_DIR": "config",
            "XDG_CACHE_HOME": "cache",
            "XDG_STATE_HOME": "state",
            "XDG_CONFIG_HOME": "settings",
        }
        os.environ.update({name: str(Path(scratch, folder)) for name, folder in folders.items()}, TERM="xterm-256color")
        bench = Bench(Path(scratch))
        for part in sys.argv[1:] or ("commands", "peers", "hooks", "dashboard", "crowd", "growth"):
            getattr(bench, part)()
