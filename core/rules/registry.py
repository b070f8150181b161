"""Lists the rules and runs them."""

from importlib import import_module

from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..settings import Level
from ..store.debug_log import log_failure
from ..words import sanitize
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
    "bad_summary",
    "not_saved",
    "split_session",
    "expiring",
    "subagent_unfinished",
    "continued_elsewhere",
    "requests_failing",
    "edits_discarded",
    "runaway",
    "shared_file",
)
RULES: dict[str, Rule] = {rule.id: rule for rule in (import_module(f".{name}", __package__).RULE for name in _MODULES)}


def run_rules(analysis: Analysis) -> tuple[list[Finding], list[str]]:
    """Run the enabled rules and return their findings in line order, plus an error message for each rule that failed.

    Provisional findings are included.
    """
    findings = []
    failures = []
    for rule in RULES.values():
        level = analysis.settings.level_of(rule.id, rule.level)
        if level == "off":
            continue
        try:
            findings += [_complete_finding(finding, rule, level, analysis) for finding in rule.find(analysis)]
        except Exception as error:
            failures.append(log_failure(f"the rule {rule.id}", error))
    return sorted(findings, key=lambda finding: finding.row), failures


def _complete_finding(finding: Finding, rule: Rule, level: Level, analysis: Analysis) -> Finding:
    line = analysis.index.line[finding.row]
    return replace(
        finding,
        rule=rule.id,
        level="notice" if finding.only_notice else level,
        line=line,
        repair_line=analysis.index.line[finding.repair_tip] if finding.is_repairable else 0,
        time=analysis.session.time_near(finding.row),
        entry=analysis.index.uuid(finding.row) or f"{sanitize(analysis.session.path.stem)}:{line}",
        remedy=finding.remedy or rule.remedy,
    )
