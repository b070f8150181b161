"""Builds the text for Claude Code's status line."""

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
from ..store import paths
from ..store.journal import Journal, JournalEvent, ReportedCache, ReportedWindow
from ..store.writing import touch
from ..usage.limits import LimitStore
from .variables import record_variables

_EXPIRY_TOLERANCE_SECONDS = 30
_YELLOW, _RESET = "\x1b[33m", "\x1b[0m"
_GLYPHS = {"warning": "▲", "alarm": "✖"}


def status_line(event: HookEvent, *, segment: bool) -> str:
    """Return a session's status line. With `segment`, return only the health verdict."""
    touch(paths.last_run("statusline"))
    environment = Environment()
    journal = environment.journal(event.session_id)
    _record_window(journal, event.context)
    record_variables(journal)
    limits = LimitStore(environment)
    limits.record(event.limits, time.time())
    if not event.transcript.exists():  # Claude Code creates the transcript at the first prompt.
        return " · ".join(["tipwatch ready", *([] if segment else _limit_parts(limits, event))])
    checked = check_session(event.transcript, environment)
    health = checked.health
    if requests := checked.analysis.requests:
        limits.record(event.limits, time.time(), replied_at=checked.analysis.index.time[requests.row[-1]])
    if health.is_pending and not health.needs_attention:
        # Claude Code does not refresh the status line while idle, so wait for the final result.
        time.sleep(SETTLE_SECONDS)
        health = check_session(event.transcript, environment).health
    _record_cache(journal, event.context, health)
    is_stopped = health.verdict == "ok" and any(report.is_reached(time.time()) for report in event.limits.values())
    parts = [f"tipwatch {'■ usage limit reached' if is_stopped else _verdict(health)}"]
    if segment:
        return parts[0]
    if health.tokens:
        parts.append(f"{health.size}/{health.headroom.point} {health.fullness:.0%}")
        parts.append(health.headroom.forecast)
    expiry = event.context.cache_expiry or health.cache_expiry
    if expiry:
        # Show a time of day, because a countdown would freeze while Claude Code is idle.
        parts.append(f"cache until {words.time_or_date(expiry, expiry)}" if expiry > time.time() else "cache cold")
    return " · ".join([*parts, *_limit_parts(limits, event)])


def _limit_parts(limits: LimitStore, event: HookEvent) -> list[str]:
    """Describe the limits, unless this session reports none: it may be paid for with an API key."""
    now = time.time()
    return [
        f"{_YELLOW}{limit.with_pace(now)}{_RESET}"
        if limit.needs_attention(now)
        else (limit.with_reset if limit.name == "five_hour" else limit.brief)(now)
        for limit in limits.current(now)
        if limit.name in event.limits
    ]


def _record_window(journal: Journal, report: ContextReport) -> None:
    last = next((event for event in reversed(journal.read()) if isinstance(event, ReportedWindow)), None)
    known = last.used if last and last.tokens == report.window else 0
    event = ReportedWindow(report.window, window_in_use(report.window, report.tokens, report.percent, known))
    if report.window and event != last:
        _record(journal, event)


def _record_cache(journal: Journal, report: ContextReport, health: Health) -> None:
    differs = abs(report.cache_expiry - health.cache_expiry) > _EXPIRY_TOLERANCE_SECONDS
    if report.cache_expiry and report.tokens == health.tokens and differs:
        _record(journal, ReportedCache(report.tokens, report.cache_expiry))


def _record(journal: Journal, event: JournalEvent) -> None:
    with suppress(TipwatchError):  # If this write fails, the value is computed from the transcript.
        journal.add(event)


def _verdict(health: Health) -> str:
    if health.needs_attention:
        return f"{_GLYPHS[health.verdict]} {health.headline}"
    if health.continued_in:
        return f"{health.headline.lower()}: resume that"
    if health.resume_safety.state == "unsafe":  # The warning was acknowledged or turned off.
        return f"next resume {health.resume_safety.summary}"
    if health.verdict == "ok" and not health.failed_requests:
        return "ok"
    if health.resume_safety.state == "nothing to resume" and not health.failures:
        return "ready"
    return health.headline.lower()
