"""The list of rules, and the running of them."""

from importlib import import_module

from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..store.journal import Acknowledged
from .rule import Finding, Rule

_MODULES = (
    "tip_jump",
    "rewind",
    "broken_chain",
    "stranded_reply",
    "two_writers",
    "resume_risk",
    "damaged_line",
    "duplicate_entry",
    "snapshot_burst",
    "context_drop",
    "context_high",
    "stuck",
    "compaction_thrash",
    "thinking_lost",
    "cache_churn",
    "model_changed",
    "setup_changed",
    "stale_write",
    "repeated_work",
    "unanswered_question",
    "repeated_permission",
)
RULES: dict[str, Rule] = {rule.id: rule for rule in (import_module(f".{name}", __package__).RULE for name in _MODULES)}


def run_rules(analysis: Analysis) -> list[Finding]:
    """Every finding, provisional ones too, in the order of their lines."""
    index = analysis.index
    acknowledged = {(e.rule, e.entry): not e.undone for e in analysis.events if isinstance(e, Acknowledged)}
    findings = []
    for rule in RULES.values():
        level = analysis.settings.rules.get(rule.id, rule.level)
        for found in rule.find(analysis) if level != "off" else ():
            entry = index.uuid(found.row) or f"{analysis.session.path.stem}:{index.line[found.row]}"
            cleared = acknowledged.get((rule.id, entry), False)
            findings.append(
                replace(
                    found,
                    rule=rule.id,
                    level="notice" if found.only_notice else level,
                    line=index.line[found.row],
                    time=analysis.session.time_near(found.row),
                    entry=entry,
                    active=found.active and not cleared,
                    acknowledged=cleared,
                )
            )
    return sorted(findings, key=lambda finding: finding.row)
