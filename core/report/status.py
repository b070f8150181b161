"""Builds the JSON output of `tipwatch status` and `tipwatch watch --states`."""

from collections.abc import Sequence

from .. import words
from ..check.health import Health
from ..model.label import SessionLabel
from ..monitor.state import SessionRow
from ..usage.limits import Limit
from ..views.status import Status, SubagentStatus
from .contract import headroom_json
from .schema import SCHEMA, Json
from .usage import limits_json


def status_json(rows: list[SessionRow], limits: Sequence[Limit]) -> Json:
    return {"schema": SCHEMA, "sessions": list(map(_session_json, rows)), "limits": limits_json(limits)}


def state_event_json(row: SessionRow) -> Json:
    return {"event": "state"} | _session_json(row)


def _session_json(row: SessionRow) -> Json:
    label = row.label or SessionLabel("", "")
    return {
        "path": row.path if row.has_transcript else None,
        "session_id": row.status.process.session_id if row.status else row.session_id,
        "project": label.project,
        "branch": label.branch or None,
        "title": label.title,
        **(_open_json(row.status) if row.status else _closed_json()),
        "verdict": row.health.verdict if row.health else "unknown",
        "context": _context_json(row.health),
        "cache_expires_at": words.iso(row.health.cache_expiry) if row.health else None,
    }


def _open_json(status: Status) -> Json:
    activity = status.activity
    return {
        "pid": status.process.pid or None,
        "liveness": status.process.liveness,
        "background": bool(status.process.job_id),
        "state": activity.state,
        "waiting_for": activity.waiting_for or None,
        "stopped_by": activity.stopped_by or None,
        "since": words.iso(activity.since),
        "doing": activity.doing or None,
        "standing": status.standing,
        "request": _request_text(status),
        "last_reply": status.last_reply or None,
        "turn_started": words.iso(status.turn_started),
        "subagents": list(map(_subagent_json, status.subagents)),
    }


def _request_text(status: Status) -> str | None:
    activity = status.activity
    if activity.state != "waiting":
        return None
    return activity.request.as_text if activity.request else activity.doing or None


def _closed_json() -> Json:
    keys = ("pid", "liveness", "waiting_for", "stopped_by", "since", "doing", "standing", "request", "last_reply")
    absent = dict.fromkeys((*keys, "turn_started"))
    return absent | {"background": False, "state": "closed", "subagents": []}


def _context_json(health: Health | None) -> Json:
    if health is None:
        return {"tokens": None, "window": None, "compacts_at": None}
    return {"tokens": health.tokens or None, "window": health.window.tokens, **headroom_json(health.headroom)}


def _subagent_json(subagent: SubagentStatus) -> Json:
    return {
        "id": subagent.id,
        "path": subagent.path,
        "task": subagent.task,
        "state": subagent.state,
        "started": words.iso(subagent.started),
        "tokens": subagent.tokens or None,
        "doing": subagent.doing or None,
    }
