"""Measure how quickly the dashboard responds beside a huge reply, and whether closed screens are freed."""

import time

from tests.bench.probes import Terminal, p95, show
from tests.builder import Transcript

_PARAGRAPH = "The **cache** is keyed by `path`, and:\n\n- one\n- two\n\n```python\nprint(key)\n```\n\n"


def measure(root):
    t = Transcript(root)
    t.turns(30)
    t.save()
    t.register(None, "idle")
    with Terminal() as terminal:
        terminal.until("Reply 30")
        quiet = [_press_tab(terminal) for _ in range(20)]
        busy = []
        for number in range(20):
            t.prompt("Go on")
            t.reply(_PARAGRAPH * (10**6 // len(_PARAGRAPH)) + f"End {number}.")
            t.save(age=0)
            busy.append(max(_press_tab(terminal) for _ in range(8)))
        show("key to screen, 95th percentile", f"{p95(quiet) * 1000:.0f} ms")
        show("the slowest key after each of 20 replies of 1 MB, the same", f"{p95(busy) * 1000:.0f} ms")
        memory = []
        for count in range(601):
            terminal.press("d").until("Cache")
            terminal.press("q").until("Sessions")
            if count in (200, 600):
                time.sleep(1)
                memory.append(terminal.process.memory_info().rss / 2**20)
        show("memory after opening a screen 200 and 600 times", "{:.0f} and {:.0f} MiB".format(*memory))


def _press_tab(terminal):
    """Time a key that always draws something: Tab moves the highlighted border to the next pane."""
    seconds = terminal.press("\t").until("╭")
    time.sleep(0.03)
    return seconds
