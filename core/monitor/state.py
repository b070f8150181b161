"""An immutable snapshot of everything that the dashboard shows."""

import os
import time
from typing import NamedTuple, get_args

from .. import words
from ..check.cleanup import CleanupStatus
from ..check.health import Health
from ..model.label import SessionLabel as SessionLabel
from ..usage.limits import Limit as Limit
from ..views.overview import Overview
from ..views.status import Standing, Status

UNREAD = SessionLabel("", "…")
_RECENT_SECONDS = 120
_OLD_SECONDS = 86_400
_LARGE_CONTEXT_TOKENS = 50_000
_EXPIRY_NOTICE_SHARE = 0.4  # A cache is about to expire in this last share of its lifetime.
_MAX_EXPIRY_NOTICE_SECONDS = 600
_CLAIMS = ("", "finished", "question", "warning", "stopped", "waiting", "alarm")  # From the weakest to the strongest.


class Remark(NamedTuple):
    """A short warning on an open session's row."""

    wordings: tuple[str, ...]  # From the longest to the shortest.


class SessionRow(NamedTuple):
    path: str  # For a session with no transcript yet, the path that it will have.
    modified: float = 0.0  # 0 if there is no transcript.
    was_written: bool = False  # Whether it was written since the monitor started.
    label: SessionLabel | None = None  # None, like `health`, until it has been read.
    health: Health | None = None
    status: Status | None = None  # None if no process has the session open.

    @property
    def has_transcript(self) -> bool:
        return self.modified > 0

    @property
    def session_id(self) -> str:
        return self.path.rpartition(os.sep)[2].removesuffix(".jsonl")

    @property
    def last_active(self) -> float:
        if self.health and self.health.date:
            return self.health.date
        return (self.label.ended if self.label else 0.0) or self.modified

    @property
    def is_recent(self) -> bool:
        return time.time() - self.modified < _RECENT_SECONDS

    @property
    def activity_summary(self) -> str:
        if self.status is None:
            return "closed"
        is_new = not self.has_transcript and self.status.activity.state in ("idle", "unknown")
        return "no prompt yet" if is_new else self.status.summary

    @property
    def remarks(self) -> list[Remark]:
        """Return what the user should know before sending an open session its next prompt."""
        if self.status is None or self.health is None:
            return []
        shared = (found for found in self.health.findings if found.active and found.rule == "shared-file")
        names = [words.one_line(str(found.evidence["path"]).rpartition("/")[2], 30) for found in shared]
        remarks = [Remark((f"shares {name} with another session", f"shares {name}", "shared")) for name in names[:1]]
        is_at_rest = self.status.activity.state in ("idle", "waiting")
        return remarks + (_cache_remarks(self.health, time.time()) if is_at_rest else [])

    @property
    def is_in_use(self) -> bool:
        return self.status is not None or self.was_written

    @property
    def is_old(self) -> bool:
        """Return whether it was closed so long ago that its alerts no longer belong on the dashboard."""
        return not self.is_in_use and time.time() - self.last_active > _OLD_SECONDS

    @property
    def urgency(self) -> int:
        """Return how strongly a session in use claims the selection. It is 0 if nothing needs the user."""
        verdict = self.health.verdict if self.health and self.is_in_use else ""
        standing: str = self.status.standing if self.status else ""
        if standing == "finished" and self.status and self.status.question:
            standing = "question"
        return max(_CLAIMS.index(claim) if claim in _CLAIMS else 0 for claim in (verdict, standing))

    @property
    def is_superseded(self) -> bool:
        """Return whether another session stands for this one's conversation, and nothing here needs the user."""
        return bool(self.health and self.health.continued_in) and self.status is None and not self.needs_attention

    @property
    def is_waiting(self) -> bool:
        return self.status is not None and self.status.activity.state == "waiting"

    @property
    def needs_attention(self) -> bool:
        return self.health is not None and self.health.needs_attention


def _cache_remarks(health: Health, now: float) -> list[Remark]:
    """Return a remark if the session's context is large, and its cache has expired or is about to."""
    expiry = health.cache_expiry
    notice = min((expiry - health.last_active) * _EXPIRY_NOTICE_SHARE, _MAX_EXPIRY_NOTICE_SECONDS)
    if health.tokens < _LARGE_CONTEXT_TOKENS or not expiry or now < expiry - max(notice, 0):
        return []
    size = words.tokens(health.tokens)
    if now >= expiry:
        return [Remark((f"cache expired, next prompt rewrites {size}", f"cache expired, {size}", f"cold {size}"))]
    at = words.time_or_weekday(expiry, now)
    return [
        Remark((f"cache expires {at}, then a prompt rewrites {size}", f"cache expires {at}, {size}", f"cold at {at}"))
    ]


def most_urgent_first(rows: list[SessionRow]) -> list[SessionRow]:
    """Sort sessions by standing. Those that need the user go by how long they have, and the rest keep a fixed order."""

    def rank(row: SessionRow) -> tuple[int, bool, float, str]:
        standings = get_args(Standing)
        if row.status is None:
            return len(standings), True, 0.0, row.path
        needs_user = row.status.standing in _CLAIMS
        since = row.status.activity.since if needs_user else row.status.process.started
        asks = row.status.standing == "finished" and bool(row.status.question)
        return standings.index(row.status.standing), not asks, since, row.path

    return sorted(rows, key=rank)


class DashboardState(NamedTuple):
    sessions: tuple[SessionRow, ...] = ()  # All sessions that have a transcript, newest first.
    open: tuple[SessionRow, ...] = ()  # The sessions that a process has open, most urgent first.
    focus: SessionRow | None = None
    overview: Overview = Overview()
    following: bool = True
    ready: bool = False  # Whether the first scan is done.
    cleanup: CleanupStatus = CleanupStatus()
    unreadable: tuple[str, ...] = ()  # The folders that could not be listed, each with the cause.
    limits: tuple[Limit, ...] = ()

    @property
    def conversations(self) -> list[SessionRow]:
        """Return the sessions to list, so that a conversation with several transcripts appears once."""
        return [row for row in self.sessions if not row.is_superseded]

    @property
    def waiting(self) -> list[SessionRow]:
        return [row for row in self.open if row.is_waiting]

    @property
    def alarmed_elsewhere(self) -> list[Health]:
        """Return the health of each unfocused session that is in use and needs attention, alarms first."""
        return [row.health for row in self._others_needing_attention if row.health and row.is_in_use]

    @property
    def next_needing_attention(self) -> SessionRow | None:
        """Return the next session that needs attention: one in use, or else the next older one, wrapping around."""
        others = self._others_needing_attention
        focus_modified = self.focus.modified if self.focus else 0.0
        in_use = [row for row in others if row.is_in_use]
        older = [row for row in self.sessions if row.needs_attention and row.modified < focus_modified]
        return next(iter([*in_use, *older, *others]), None)

    @property
    def _others_needing_attention(self) -> list[SessionRow]:
        others = (
            row for row in self.sessions if row.needs_attention and (not self.focus or row.path != self.focus.path)
        )
        return sorted(others, key=lambda row: row.health is None or row.health.verdict != "alarm")
