"""Run the dashboard against 20 writers that append to, truncate, rename and delete transcripts.

Run it with `python -m tests.bench.soak [MINUTES]`. It exits with status 1 unless the dashboard's final findings equal
those of `check`.

It prints its memory use periodically. Some growth is expected: the dashboard remembers each finding that it has
reported, to avoid notifying twice, and some of the faults leave files behind.
"""

import asyncio
import os
import random
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.builder import Transcript, judge, outline
from tests.rules.examples import EXAMPLES
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.targets import resolve_targets
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.tui.app import Tipwatch

FAULTS = [build for rule, build in EXAMPLES.items() if rule != "two-writers"]


async def write(number, until):
    """Write sessions one after another until the deadline, deleting each after about a minute."""
    chance = random.Random(number)
    while time.monotonic() < until:
        t = Transcript(f"/srv/project-{number % 4}", chance.getrandbits(32))
        for _ in range(chance.randint(60, 180)):
            chance.choice(FAULTS)(t, True) if chance.random() < 0.05 else t.turns()
            data = t.take()
            for piece in (data[: (cut := chance.randrange(len(data) + 1))], data[cut:]):
                t.save(piece, age=0)
                await asyncio.sleep(chance.uniform(0.1, 0.4))
            if chance.random() < 0.01:
                os.truncate(t.path, chance.randrange(t.path.stat().st_size))
            elif chance.random() < 0.01:
                t.path = t.path.rename(t.path.with_stem(t.new_id()))
            if time.monotonic() > until:
                return
        t.path.unlink()


async def soak(minutes):
    environment, until = Environment(), time.monotonic() + minutes * 60
    async with (app := Tipwatch(Monitor(environment, environment.session_folders))).run_test(size=(120, 40)):
        writers = asyncio.gather(*(write(number, until) for number in range(20)))
        for tenth in range(1, 11):
            await asyncio.sleep(minutes * 6)
            print(f"{minutes * tenth / 10:5.1f} min  {psutil.Process().memory_info().rss / 2**20:.1f} MiB", flush=True)
        await writers
        await asyncio.sleep(65)  # Wait for every time-dependent finding to settle.
        shown = {session.path: outline(session.health.findings) for session in app.dashboard.state.sessions}
    checked = {str(path): outline(judge(path).health.findings) for path in resolve_targets(None, environment)}
    findings = sum(map(len, checked.values()))
    print(f"{len(checked)} sessions, {findings} findings, {'equal' if shown == checked else 'DIFFERENT'}")
    return shown == checked


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"), home))
        os.environ["CLAUDE_CONFIG_DIR"] = str(Path(home, "config"))
        sys.exit(not asyncio.run(soak(float(sys.argv[1]) if sys.argv[1:] else 20)))
