"""Defines the JSON output that scripts depend on. Keys may be added, but never removed."""

from .. import words
from ..analysis.headroom import Headroom
from ..check.checked_session import CheckedSession
from ..check.health import Health
from ..reader.columns import NONE
from ..rules.rule import Finding
from .schema import SCHEMA, Json


def finding_json(finding: Finding) -> Json:
    result: Json = {
        "rule": finding.rule,
        "level": finding.level,
        "line": finding.line,
        "active": finding.active,
        "message": finding.message,
        "evidence": finding.evidence,
        "time": words.iso(finding.time),
        "acknowledged": finding.acknowledged,
        "repairable": finding.is_repairable,
    }
    if finding.subagent:
        result["subagent"] = finding.subagent
    return result


def advised_finding_json(health: Health, finding: Finding) -> Json:
    """Return a finding's JSON together with its remedy, which may contain the session's path."""
    return finding_json(finding) | {"remedy": health.remedy_for(finding) if finding.active else None}


def headroom_json(headroom: Headroom) -> Json:
    return {
        "compacts_at": headroom.compacts_at,
        "compacts_at_source": headroom.source,
        "compacts_at_is_estimate": headroom.is_estimate,
        "tokens_left": headroom.left,
        "turns_left": headroom.turns_left,
    }


def health_json(health: Health) -> Json:
    result: Json = {
        "path": str(health.path),
        "session_id": health.session_id,
        "lines": health.lines,
        "verdict": health.verdict,
        "next_resume": health.resume_safety.state,
        "next_resume_verified": health.resume_safety.is_verified,
        "tip": {"line": health.tip_line, "uuid": health.tip_uuid},
        "context": {
            "tokens": health.tokens or None,
            "tokens_is_estimate": health.has_placeholder_usage,
            "window": health.window.tokens,
            "window_source": health.window.source,
            **headroom_json(health.headroom),
        },
        "findings": [advised_finding_json(health, finding) for finding in health.findings],
        "repaired_as": health.repaired_as or None,
        "continued_in": health.continued_in or None,
        "lineage": {name: list(ids) for name, ids in health.related._asdict().items()},
        "processes": health.processes,
        "not_checked": list(health.failures),
    }
    if health.problem:
        result["error"] = health.problem
    return result


def check_json(healths: list[Health]) -> Json:
    return {"schema": SCHEMA, "sessions": list(map(health_json, healths))}


def ready_event_json() -> Json:
    return {"event": "ready"}


def finding_event_json(health: Health, finding: Finding) -> Json:
    return {"event": "finding", "path": str(health.path)} | advised_finding_json(health, finding)


def predictions_json(predictions: list[Json]) -> Json:
    return {"schema": SCHEMA, "predictions": predictions}


def prediction_json(checked: CheckedSession) -> Json:
    index = checked.analysis.index
    prediction = checked.analysis.next_resume.prediction
    return {
        "path": str(checked.health.path),
        "client": prediction.client.name,
        "next_resume": checked.health.resume_safety.state,
        "attaches_to": index.uuid(prediction.attaches_to) if prediction.attaches_to != NONE else None,
        "sent": [index.uuid(row) for row in prediction.sent],
        "certain": not prediction.uncertainty,
        "continued_in": checked.health.continued_in or None,
        "turns_left_out": prediction.turns_left_out,
        "left_out_lines": [index.line[row] for row in reversed(prediction.left_out)],
        "message": checked.health.resume_safety.explanation,
    }
