"""Measure how time and memory grow with the length of one session."""

import os
import time
from statistics import median

from tests.bench import data
from tests.bench.probes import PROGRAM, Terminal, forget, peak_memory, show, timed
from tipwatch.core.transcript.compose import Composer

_APPENDS = 8


def measure(root):
    short, long = (_cost_of_an_append(root / f"{lines}.jsonl", lines) for lines in (800, 80_000))
    show("an append at 80,000 lines, against one at 800", f"{long / short:.2f} times ({long * 1000:.0f} ms of CPU)")
    (time_one, memory_one), (time_ten, memory_ten) = (_cost_of_a_check(root, lines) for lines in (200_000, 2_000_000))
    show("2 million short lines against 200,000: time", f"{time_ten / time_one:.1f} times ({time_ten:.1f} s)")
    show("2 million short lines: memory", f"{memory_ten:.0f} MiB ({memory_ten / memory_one:.1f} times)")


def _cost_of_an_append(path, lines):
    """Return the median CPU time, in seconds, that the dashboard spends on one appended turn."""
    session = Composer()
    session.growth, session.pace = 2, 1
    path.write_bytes(b"".join(data.small_turn(session) for _ in range(lines // 4)))
    costs = []
    with Terminal(path) as terminal:
        terminal.until("Healthy")
        time.sleep(3)
        for _ in range(_APPENDS):
            before = terminal.cpu_seconds()
            with path.open("ab") as file:
                file.write(data.small_turn(session))
            time.sleep(1.2)
            costs.append(terminal.cpu_seconds() - before)
    return median(costs)


def _cost_of_a_check(root, lines):
    data.short_lines(path := root / "short.jsonl", lines)
    os.sync()
    check = (PROGRAM, "check", "--json", path)
    return forget() or timed(*check), forget() or peak_memory(*check)
