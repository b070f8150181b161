"""Measure tipwatch on a typical folder of about 1,400 sessions of about 1 MB each."""

import os
import time

from tests.bench import data
from tests.bench.probes import PROGRAM, Terminal, against_f, ccusage, forget, p95, peak_memory, show, timed

_ROUNDS = 5


def measure(root, given=None):
    """Measure the commands on a generated config folder, or on `given`, which is never modified."""
    config = given or root / "config"
    if not given:
        data.folder(config)
        os.sync()
    os.environ["CLAUDE_CONFIG_DIR"] = str(config)
    files = list((config / "projects").rglob("*.jsonl"))
    show("the folder", f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 1e6:.0f} MB")
    check, predict = (PROGRAM, "check", "--json"), (PROGRAM, "predict")
    usage = (PROGRAM, "usage", "--since", "all", "--by", "day", "--json")
    works = {
        "usage, nothing saved": lambda: forget() or timed(*usage),
        "usage again": lambda: timed(*usage),
        "predict, nothing saved": lambda: forget() or timed(*predict),
        "predict again": lambda: timed(*predict),
        "check, nothing saved": lambda: forget() or timed(*check),
        "check again": lambda: timed(*check),
        "search for a rare word": lambda: timed(PROGRAM, "search", "zeppelin"),
        "dashboard, second start, all sessions judged": _second_start,
    }
    against_f(
        config / "projects", works | ({"ccusage": lambda: timed(*ccusage(), codes=[0])} if ccusage() else {}), _ROUNDS
    )
    forget()
    show("peak memory of check, nothing saved", f"{peak_memory(*check):.0f} MiB")
    timed(*usage)
    show("peak memory of usage again", f"{peak_memory(*usage):.0f} MiB")
    if ccusage():
        show("peak memory of ccusage", f"{peak_memory(*ccusage()):.0f} MiB")


def _second_start():
    with Terminal() as terminal:
        return terminal.until_all_checked()


def idle(root):
    data.crowd(root / "config", 2000)
    os.sync()
    with Terminal() as terminal:
        show("2,000 sessions: listed, and the open ones judged", f"{terminal.until('closed', 'TIP JUMPED'):.2f} s")
        show("all of them judged, nothing saved", f"{terminal.until_all_checked():.0f} s")
        time.sleep(5)
        show("idle with those 2,000, six of them open", f"{terminal.idle_share(40):.2f}% of a core")
        show("its memory", f"{terminal.process.memory_info().rss / 2**20:.0f} MiB")
    with Terminal() as terminal:
        terminal.until_all_checked()
        show("the finder opens, with those 2,000 cached", f"{terminal.press('s').until('2,000 conv') * 1000:.0f} ms")
        keys = []
        for _ in range(20):
            keys.append(terminal.press("~").until("searching"))
            terminal.press("\x7f").until("2,000 conv")
        show("a key filters their titles, 95th percentile", f"{p95(keys) * 1000:.0f} ms")
