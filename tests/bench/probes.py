"""These helpers measure a program's time and memory from outside its process."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

import pexpect
import psutil

PROGRAM = str(Path(sysconfig.get_path("scripts"), "tipwatch"))
BARE_LOOP = """
import orjson, pathlib, sys
top = pathlib.Path(sys.argv[1])
for path in top.rglob("*.jsonl") if top.is_dir() else [top]:
    for line in path.open("rb"):
        try: orjson.loads(line)
        except ValueError: pass
"""


def show(what, figure):
    print(f"{what:<58}{figure}", flush=True)


def against_f(location, works, rounds):
    """Print each workload's median time as a multiple of F, the time of a bare orjson loop over the same files.

    F is measured again in every round, because the speed of a shared machine drifts.
    """
    measured = []
    for _ in range(rounds):
        f = timed(sys.executable, "-c", BARE_LOOP, location)
        measured.append([f, *(work() / f for work in works.values())])
    f, *ratios = zip(*measured, strict=True)
    show("F, a bare orjson loop", f"{median(f):.2f} s")
    for what, values in zip(works, ratios, strict=True):
        show(what, f"{median(values):.2f} F ({min(values):.2f} to {max(values):.2f})")


def ccusage():
    """Return the command line for ccusage, or None if it is not installed.

    The command runs without network access, because some tools update themselves or send telemetry.
    """
    program = shutil.which("ccusage")
    return program and ("unshare", "-n", program, "claude", "daily", "--offline", "--json")


def forget():
    """Delete tipwatch's cache."""
    shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)


def timed(*command, stdin=b"", codes=(0, 1)):
    began = time.perf_counter()
    done = subprocess.run(command, input=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert done.returncode in codes, done.stderr
    return time.perf_counter() - began


def peak_memory(*command):
    """Return the peak resident memory of a command and its children in MiB, sampled every 5 ms."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.005)
    return peak / 2**20


def p95(values):
    return quantiles(values, n=20, method="inclusive")[-1]


class Terminal:
    """Runs the dashboard on a real pseudo-terminal."""

    def __init__(self, *arguments):
        self.began, self.output, self.arrived = time.perf_counter(), b"", threading.Condition()
        self.child = pexpect.spawn(PROGRAM, [*map(str, arguments)], dimensions=(40, 120))
        self.child.delaybeforesend = None
        self.process = psutil.Process(self.child.pid)
        threading.Thread(target=self._drain, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.child.send("\x03")
        self.process.wait(10)

    def _drain(self):
        with suppress(pexpect.EOF, OSError, ValueError):
            while True:
                piece = self.child.read_nonblocking(65536, None)
                with self.arrived:
                    self.output = self.output[-(1 << 20) :] + piece
                    self.arrived.notify_all()

    def until(self, *texts):
        """Wait until all `texts` are drawn, and return the seconds since the start or the last call of `after`."""
        with self.arrived:
            drawn = self.arrived.wait_for(lambda: all(text.encode() in self.output for text in texts), 120)
        assert drawn, texts
        return time.perf_counter() - self.began

    def until_another(self, pattern, old):
        """Wait until a match of `pattern` other than `old` is drawn, and return it with the seconds that it took."""
        with self.arrived:
            new = self.arrived.wait_for(lambda: set(re.findall(pattern, self.output)) - {old}, 120)
        return new.pop(), time.perf_counter() - self.began

    def until_all_checked(self):
        """Wait until the board's line of closed sessions has been drawn without a count of unchecked ones."""

        def is_done():
            _, found, rest = self.output.rpartition(b"closed session")
            return found and "│".encode() in rest and b"not checked" not in rest.partition("│".encode())[0]

        with self.arrived:
            assert self.arrived.wait_for(is_done, 300)
        return time.perf_counter() - self.began

    def after(self, action):
        with self.arrived:
            self.output, self.began = b"", time.perf_counter()
        action()
        return self

    def press(self, key):
        return self.after(lambda: self.child.send(key))

    def cpu_seconds(self):
        return sum(self.process.cpu_times()[:2])

    def idle_share(self, seconds):
        """Return the dashboard's CPU use over the next `seconds`, as a percentage of one core."""
        before = self.cpu_seconds()
        time.sleep(seconds)
        return 100 * (self.cpu_seconds() - before) / seconds
