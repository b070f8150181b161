"""Compare the dashboard's layout and colours with saved snapshots. `pytest --snapshot-update` saves new ones."""

import os
import time
from datetime import UTC, datetime

import pytest

from tests.builder import not_on_windows
from tests.tui.user import dashboard
from tipwatch.core.demo.stage import Demo
from tipwatch.tui.themes import DARK

LETTERS = {DARK.error: "e", DARK.warning: "w", DARK.success: "s", DARK.primary: "p", DARK.variables["waiting"]: "u"}


def with_colours(user):
    """Return the screen, with a line under each coloured one that has a letter for the colour of each cell."""
    lines = []
    for strip in user.app.screen._compositor.render_strips():
        names = ((segment, segment.style and segment.style.color and segment.style.color.name) for segment in strip)
        colours = "".join(LETTERS.get(name, " ") * segment.cell_length for segment, name in names)
        lines += [strip.text.rstrip(), *filter(None, [colours.rstrip()])]
    return "\n".join(lines)


@not_on_windows("the snapshots are in UTC, and Windows cannot change the time zone of a process")
@pytest.mark.parametrize("width", [40, 120])
@pytest.mark.parametrize("day", ["ordinary", "alarm"])
async def test_the_dashboard(tmp_path, time_machine, snapshot, day, width):
    time_machine.move_to(datetime(2026, 5, 4, 11, tzinfo=UTC), tick=False)
    demo = Demo(tmp_path)
    for _ in demo.scenes() if day == "alarm" else ():
        pass
    for path in tmp_path.rglob("*.jsonl"):
        os.utime(path, (min(path.stat().st_mtime, time.time() - 60),) * 2)
    async with dashboard((width, 36), demo.environment()) as user:
        await user.sees("TIP JUMPED" if day == "alarm" else "Wants to run", "Chain of")
        await user.waits_for(lambda: all(row.health for row in user.app.state.sessions), "every verdict")
        await user.waits_for(lambda: user.app.state.ready, "the first scan")
        await user.pilot.pause(0.5)
        assert with_colours(user) == snapshot
