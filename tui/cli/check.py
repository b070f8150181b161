"""Judges sessions once. Exits 0 if nothing needs attention, 1 if something does, and 2 on a usage or read error.

examples:
  tipwatch check                     every session
  tipwatch check 3f2a --json         one session, for a script
  tipwatch check 3f2a --acknowledge  I have seen these; do not report them again
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from tipwatch.core import words
from tipwatch.core.check.checker import examine
from tipwatch.core.check.health import Health
from tipwatch.core.model.label import label_for
from tipwatch.core.reader.source import Unreadable
from tipwatch.core.report.contract import SCHEMA, health_json
from tipwatch.core.rules.registry import RULES
from tipwatch.core.rules.rule import Finding
from tipwatch.tui.glyphs import GLYPHS, glyph_of

from . import output
from .options import Targets, add_json, add_targets, add_window, environment_for
from .output import COLOURS, Piece

_MOST_NOTICES = 12


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    add_json(parser)
    add_window(parser)
    parser.add_argument("--acknowledge", action="store_true", help="clear the warnings and alarms that are found")


def run(options: Namespace) -> int:
    environment = environment_for(options)
    targets, healths = Targets(environment, options.targets), []
    for path in targets:
        try:
            health, _ = examine(path, environment)
            if options.acknowledge and (
                needs_attention := [finding for finding in health.findings if finding.needs_attention]
            ):
                environment.acknowledge(health.session_id, needs_attention)
                health, _ = examine(path, environment)
        except Unreadable as error:
            targets.fail(error)
            health = Health(path, path.stem, label_for(path, "", ""), problem=error.cause)
        healths.append(health)
    if options.json:
        output.print_json({"schema": SCHEMA, "sessions": [health_json(health) for health in healths]})
    elif healths:
        _report([health for health in healths if not health.problem], named=set(map(Path, options.targets)))
    elif not targets.failed:
        output.say(f"No sessions under {environment.homes[0]}")
    return 2 if targets.failed else int(any(health.needs_attention for health in healths))


def _report(healths: list[Health], named: set[Path]) -> None:
    """Among many sessions, the healthy are only counted, unless they were named."""
    for health in reversed(healths):  # the newest last, nearest the prompt
        if len(healths) == 1 or health.needs_attention or health.path in named:
            _describe(health, brief=len(healths) > 1)
    if len(healths) > 1:
        counts: Counter[str] = Counter(health.verdict for health in healths)
        names = {
            "alarm": "with an alarm",
            "warning": "with a warning",
            "ok": "healthy",
            "unknown": "with no conversation",
        }
        output.say(
            f"{len(healths):,} sessions: "
            + ", ".join(f"{counts[v]:,} {name}" for v, name in names.items() if counts[v])
        )


def _describe(health: Health, *, brief: bool) -> None:
    colour, window = COLOURS[health.verdict], health.window
    output.say(
        (f"{GLYPHS[health.verdict]} {health.headline}", f"bold {colour}"),
        f"  {health.label.project} · {health.label.title}",
    )
    inferred = ", window inferred" * (window.source == "inferred")
    size = (
        f"{words.tokens(health.tokens)} of {words.tokens(window.tokens)} ({window.percent(health.tokens)}%{inferred})"
    )
    output.say((f"  {health.path}", "dim"))
    output.say((f"  {words.count(health.lines, 'line')} · context {size if health.tokens else 'not recorded'}", "dim"))
    needs_attention = [finding for finding in health.findings if finding.needs_attention]
    rest = [finding for finding in health.findings if not finding.needs_attention]
    shown = sorted(needs_attention + ([] if brief else rest[-_MOST_NOTICES:]), key=lambda finding: finding.line)
    if shown:
        print()
        output.table(map(row_of, shown), right=[1])
    if hidden := len(health.findings) - len(shown):
        output.say((f"  and {hidden:,} more that need no attention (see --json)", "dim"))
    if needs_attention:
        print()
        output.paragraph(("What to do  ", "bold"), RULES[health.incidents[0].lead.rule].remedy)
    if brief:
        print()


def row_of(finding: Finding) -> list[Piece | list[Piece]]:
    style = COLOURS[finding.level] if finding.active else "dim"
    cleared = (
        ""
        if finding.active or finding.level == "notice"
        else " (acknowledged)"
        if finding.acknowledged
        else " (cleared)"
    )
    message: list[Piece] = [(finding.message + cleared, "" if finding.needs_attention else "dim")]
    if finding.rule == "tip-jump" and (parent := finding.evidence["parent_line"]):
        message.append(
            (f"\nYou were at line {finding.evidence['previous_tip_line']:,}; it went on from {parent:,}.", "dim")
        )
    return [(f"{glyph_of(finding)} {finding.rule}", style), (f"line {finding.line:,}", "dim"), message]
