"""The JSON that scripts depend on. Keys may be added here, and never removed."""

from typing import Any

from .. import words
from ..check.health import Health
from ..model.session import Session
from ..reader.columns import NONE
from ..resume.predict import Prediction
from ..rules.rule import Finding

Json = dict[str, Any]
SCHEMA = 1


def finding_json(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "level": finding.level,
        "line": finding.line,
        "active": finding.active,
        "message": finding.message,
        "evidence": finding.evidence,
        "time": words.iso(finding.time),
        "acknowledged": finding.acknowledged,
    } | ({"subagent": finding.subagent} if finding.subagent else {})


def health_json(health: Health) -> Json:
    return {
        "path": str(health.path),
        "session_id": health.session_id,
        "lines": health.lines,
        "verdict": health.verdict,
        "tip": {"line": health.tip_line, "uuid": health.tip_uuid},
        "context": {
            "tokens": health.tokens or None,
            "window": health.window.tokens,
            "window_source": health.window.source,
        },
        "findings": [finding_json(finding) for finding in health.findings],
        "processes": health.processes,
    } | ({"error": health.problem} if health.problem else {})


def prediction_json(session: Session, prediction: Prediction) -> Json:
    index = session.index
    return {
        "path": str(session.path),
        "client": prediction.client.name,
        "attaches_to": index.uuid(prediction.attaches_to) if prediction.attaches_to != NONE else None,
        "sent": [index.uuid(row) for row in prediction.sent],
        "certain": not prediction.doubt,
        "turns_left_out": prediction.turns_left_out,
        "left_out_lines": [index.line[row] for row in reversed(prediction.left_out)],
        "message": prediction.sentence,
    }
