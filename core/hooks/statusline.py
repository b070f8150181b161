"""One short line for Claude Code's status bar."""

import time
from contextlib import suppress

from .. import words
from ..analysis.headroom import window_in_use
from ..check.checker import check_session
from ..check.environment import Environment
from ..check.follower import SETTLE_SECONDS
from ..check.health import Health
from ..client.hook_protocol import ContextReport, HookEvent
from ..errors import TipwatchError
from ..store.journal import Journal, JournalEvent, ReportedCache, ReportedWindow

_CLOSE_ENOUGH = 30  # seconds
_GLYPHS = {"warning": "▲", "alarm": "✖"}


def status_line(event: HookEvent, *, segment: bool) -> str:
    """As a segment it is the verdict alone."""
    environment = Environment()
    journal = environment.journal(event.session_id)
    _record_window(journal, event.context)
    if not event.transcript.exists():
        return "tipwatch ready"  # the client makes the file at the first prompt
    health = check_session(event.transcript, environment).health
    if health.is_pending and not health.needs_attention:
        time.sleep(SETTLE_SECONDS)  # the client does not ask again while it is idle, so wait for the answer
        health = check_session(event.transcript, environment).health
    _record_cache(journal, event.context, health)
    parts = [f"tipwatch {_verdict(health)}"]
    if segment:
        return parts[0]
    if health.tokens:
        parts.append(f"{words.tokens(health.tokens)}/{health.headroom.point} {health.fullness:.0%}")
        parts.append(health.headroom.forecast)
    expiry = event.context.cache_expiry or health.cache_expiry
    if expiry:
        # A time of day and not a countdown, for the same reason.
        parts.append(f"cache until {words.time_or_date(expiry, expiry)}" if expiry > time.time() else "cache cold")
    return " · ".join(parts)


def _record_window(journal: Journal, report: ContextReport) -> None:
    last = next((event for event in reversed(journal.read()) if isinstance(event, ReportedWindow)), None)
    known = last.used if last and last.tokens == report.window else 0
    event = ReportedWindow(report.window, window_in_use(report.window, report.tokens, report.percent, known))
    if report.window and event != last:
        _record(journal, event)


def _record_cache(journal: Journal, report: ContextReport, health: Health) -> None:
    differs = abs(report.cache_expiry - health.cache_expiry) > _CLOSE_ENOUGH
    if report.cache_expiry and report.tokens == health.tokens and differs:
        _record(journal, ReportedCache(report.tokens, report.cache_expiry))


def _record(journal: Journal, event: JournalEvent) -> None:
    with suppress(TipwatchError):  # the figure is then worked out from the transcript
        journal.add(event)


def _verdict(health: Health) -> str:
    if health.needs_attention:
        return f"{_GLYPHS[health.verdict]} {health.headline}"
    if health.repaired_as:
        return f"{health.headline.lower()}: resume that"
    if health.resume_safety.state == "unsafe":  # its warning was acknowledged or turned off
        return f"next resume {health.resume_safety.summary}"
    if health.verdict == "ok":
        return "ok"
    return (
        "ready"
        if health.resume_safety.state == "nothing to resume" and not health.failures
        else health.headline.lower()
    )
