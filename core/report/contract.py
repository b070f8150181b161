"""The JSON that scripts depend on. Keys may be added here, and never removed."""

from typing import Any

from .. import words
from ..analysis.analysis import Analysis
from ..check.health import Health
from ..reader.columns import NONE
from ..rules.rule import Finding

Json = dict[str, Any]
SCHEMA = 1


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
    """With its remedy, which may name the session's path."""
    return finding_json(finding) | {"remedy": health.remedy_for(finding) if finding.active else None}


def health_json(health: Health) -> Json:
    result: Json = {
        "path": str(health.path),
        "session_id": health.session_id,
        "lines": health.lines,
        "verdict": health.verdict,
        "next_resume": health.outlook.state,
        "tip": {"line": health.tip_line, "uuid": health.tip_uuid},
        "context": {
            "tokens": health.tokens or None,
            "window": health.window.tokens,
            "window_source": health.window.source,
        },
        "findings": [advised_finding_json(health, finding) for finding in health.findings],
        "processes": health.processes,
        "not_checked": list(health.failures),
    }
    if health.problem:
        result["error"] = health.problem
    return result


def prediction_json(health: Health, analysis: Analysis) -> Json:
    index = analysis.index
    prediction = analysis.next_resume.prediction
    return {
        "path": str(health.path),
        "client": prediction.client.name,
        "next_resume": health.outlook.state,
        "attaches_to": index.uuid(prediction.attaches_to) if prediction.attaches_to != NONE else None,
        "sent": [index.uuid(row) for row in prediction.sent],
        "certain": not prediction.doubt,
        "turns_left_out": prediction.turns_left_out,
        "left_out_lines": [index.line[row] for row in reversed(prediction.left_out)],
        "message": health.outlook.explanation,
    }
