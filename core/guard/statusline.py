"""One short line for Claude Code's status bar."""

import time
from contextlib import suppress

from .. import words
from ..check.checker import examine
from ..check.environment import Environment
from ..client.hook_protocol import HookEvent
from ..errors import TipwatchError
from ..store.journal import ReportedWindow
from ..views.details import cache_expiry

_GLYPHS = {"warning": "▲", "alarm": "✖"}


def status_line(event: HookEvent, *, segment: bool) -> str:
    """As a segment it is the verdict alone."""
    environment = Environment()
    journal = environment.journal(event.session_id)
    windows = [each for each in journal.read() if isinstance(each, ReportedWindow)]
    if event.window and windows[-1:] != [ReportedWindow(event.window)]:
        with suppress(TipwatchError):
            journal.add(ReportedWindow(event.window))
    if not event.transcript.exists():
        return "tipwatch ready"  # the client makes the file at the first prompt
    health, analysis = examine(event.transcript, environment)
    calm = "ok" if health.verdict == "ok" else "ready"
    parts = [
        f"tipwatch {_GLYPHS[health.verdict]} {health.headline}" if health.verdict in _GLYPHS else f"tipwatch {calm}"
    ]
    if health.tokens and not segment:
        used = f"{words.tokens(health.tokens)}/{words.tokens(health.window.tokens)}"
        parts.append(f"{used} {health.window.percent(health.tokens)}%")
    if not segment and (expiry := cache_expiry(analysis)):
        # A time of day, not a countdown: the client does not redraw an idle status line.
        parts.append(
            f"cache until {words.clock_or_date(expiry.at, expiry.at)}" if expiry.at > time.time() else "cache cold"
        )
    return " · ".join(parts)
