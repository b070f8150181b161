import json
import subprocess
import sys
import time

import pytest

from tests.builder import HOUR, run, run_json
from tests.tui.user import dashboard
from tipwatch.core.check.environment import Environment
from tipwatch.core.client.hook_protocol import LimitReport
from tipwatch.core.usage.limits import Limit, LimitStore, Reading

NOW = 1_800_000_000


def after(*readings, now=NOW):
    """Return the five-hour limit after reports of (minutes ago, percent, minutes since that session's last reply)."""
    for minutes, percent, idle in readings:
        at = NOW - 60 * minutes
        LimitStore(Environment()).record({"five_hour": LimitReport(percent, NOW + HOUR)}, at, at - 60 * idle)
    return next(iter(LimitStore(Environment()).current(now)), None)


def test_an_idle_window_neither_lowers_the_figure_nor_makes_it_look_fresh():
    assert after((30, 50, 0), (1, 20, 90), (0, 50, 30)).brief(NOW) == "5-hour 50% (30 min ago)"


def test_a_lower_figure_from_a_newer_request_is_believed():
    assert after((30, 50, 0), (1, 5, 0)).brief(NOW) == "5-hour 5%"


def test_nothing_is_shown_after_the_reset():
    assert after((0, 100, 0), now=NOW + HOUR) is None


@pytest.mark.parametrize(
    ("readings", "minutes_left"),
    [
        ([(60, 20, 0), (0, 70, 0)], 36),
        ([(200, 60, 0), (60, 84, 0), (0, 85, 0)], None),
        ([(0, 85, 0)], 42),
        ([(0, 70, 0)], None),
    ],
)
def test_the_recent_pace_decides_the_warning(readings, minutes_left):
    limit = after(*readings)
    assert limit.needs_attention(NOW) == bool(minutes_left)
    assert not minutes_left or round((limit.runs_out_at(NOW) - NOW) / 60) == minutes_left


def status_line(t, limits, *flags):
    event = {"session_id": t.session_id, "transcript_path": str(t.path), "rate_limits": limits}
    return run("statusline", *flags, stdin=json.dumps(event)).stdout


def five_hour(percent):
    return {"five_hour": {"used_percentage": percent, "resets_at": int(time.time()) + 600}}


def test_a_segment_passes_the_limits_to_every_command(t):
    t.turns()
    t.save()
    assert status_line(t, five_hour(40), "--segment") == "tipwatch ok\n"
    assert "5-hour 40%, resets" in run("status").stdout
    for command in ("status", "usage"):
        limits = run_json(command)["limits"]
        assert (limits["five_hour"]["used_percent"], limits["seven_day"]) == (40, None)
    assert "5-hour" not in status_line(t, None)


def test_the_status_line_is_not_ok_at_the_limit(t):
    t.turns()
    t.save()
    assert status_line(t, five_hour(100)).startswith("tipwatch ■ usage limit reached")


@pytest.mark.parametrize("limit", ["x", {"used_percentage": "9", "resets_at": 2e9}, {"used_percentage": 9}])
def test_a_malformed_limit_is_ignored(t, limit):
    assert status_line(t, {"five_hour": limit}) == "tipwatch ready\n"
    assert LimitStore(Environment()).current(time.time()) == ()


@pytest.mark.parametrize("module", ["hooks.statusline", "hooks.dispatch", "monitor.monitor", "usage.collect"])
def test_the_price_library_is_imported_only_to_price_a_request(module):
    script = f"import sys, tipwatch.core.{module}; sys.exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


async def test_the_dashboard_shows_limits_a_cold_cache_and_the_usage_screen(t):
    t.clock, t.tokens = time.time() - 2 * HOUR, 120_000
    t.turns(2)
    t.save()
    t.register(status="idle")
    async with dashboard((160, 40)) as user:
        await user.sees("cache expired, next prompt rewrites 120k")
        status_line(t, five_hour(87))
        await user.sees("Limits: 5-hour 87%, resets")
        await user.press("U")
        await user.sees("Most of this window went to", "By session", "list prices", "█")
        await user.press("p", "p", "b")
        await user.sees("this week", "By project")
        await user.press("enter")
        await user.sees("Reply 1")


@pytest.mark.parametrize(
    ("tokens", "idle", "expected"), [(120_000, 230, "cache expires"), (120_000, 10, ""), (20_000, HOUR, "")]
)
def test_only_a_large_context_near_its_expiry_is_marked(t, tokens, idle, expected):
    t.tokens = tokens
    t.turns()
    t.move_to(time.time() - idle)
    t.save()
    t.register(status="idle")
    shown = run("status").stdout
    assert expected in shown
    assert ("cache" in shown) == bool(expected)


def test_a_surge_after_a_quiet_time_sets_the_pace():
    readings = [Reading(percent, 18_000, when, when) for percent, when in ((5, 600), (6, 12_000), (60, 12_300))]
    assert Limit("five_hour", tuple(readings)).needs_attention(12_300)
    assert not Limit("five_hour", tuple(readings[:2])).needs_attention(12_300)
