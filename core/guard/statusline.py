"""One short line for Claude Code's status bar."""

import time
from contextlib import suppress

from .. import words
from ..check.checker import examine
from ..check.environment import Environment
from ..check.follower import QUIET
from ..check.health import Health
from ..client.hook_protocol import HookEvent
from ..errors import TipwatchError
from ..store.journal import Journal, ReportedWindow
from ..views.details import cache_expiry

_GLYPHS = {"warning": "▲", "alarm": "✖"}


def status_line(event: HookEvent, *, segment: bool) -> str:
    """As a segment it is the verdict alone."""
    environment = Environment()
    _record_window(environment.journal(event.session_id), event.window)
    if not event.transcript.exists():
        return "tipwatch ready"  # the client makes the file at the first prompt
    health, analysis = examine(event.transcript, environment)
    if health.awaiting_lines and not health.needs_attention:
        time.sleep(QUIET)  # the client does not ask again while it is idle, so wait for the answer
        health, analysis = examine(event.transcript, environment)
    parts = [f"tipwatch {_verdict(health)}"]
    if segment:
        return parts[0]
    if health.tokens:
        used = f"{words.tokens(health.tokens)}/{words.tokens(health.window.tokens)}"
        parts.append(f"{used} {health.window.percent(health.tokens)}%")
    if expiry := cache_expiry(analysis):
        # A time of day and not a countdown, for the same reason.
        is_warm = expiry.at > time.time()
        parts.append(f"cache until {words.clock_or_date(expiry.at, expiry.at)}" if is_warm else "cache cold")
    return " · ".join(parts)


def _record_window(journal: Journal, tokens: int) -> None:
    windows = [event for event in journal.read() if isinstance(event, ReportedWindow)]
    if tokens and windows[-1:] != [ReportedWindow(tokens)]:
        with suppress(TipwatchError):  # the window is then inferred, and marked so
            journal.add(ReportedWindow(tokens))


def _verdict(health: Health) -> str:
    if health.needs_attention:
        return f"{_GLYPHS[health.verdict]} {health.headline}"
    if health.outlook.state == "unsafe":  # its warning was acknowledged or turned off
        return f"next resume {health.outlook.summary}"
    if health.verdict == "ok":
        return "ok"
    return "ready" if health.outlook.state == "nothing to resume" and not health.failures else health.headline.lower()
