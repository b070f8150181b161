"""Prints findings as they arise, until it is stopped. Those already in the newest sessions come first.

examples:
  tipwatch watch
  tipwatch watch --json | jq -r 'select(.level == "alarm") | .message'
"""

import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tipwatch.core.check.health import Health
from tipwatch.core.reader.source import Unreadable
from tipwatch.core.report.contract import finding_json
from tipwatch.core.rules.rule import Finding
from tipwatch.tui.glyphs import glyph_of

from . import output
from .dashboard import monitor_for
from .options import add_json, add_target, add_window, environment_for


def configure(parser: ArgumentParser) -> None:
    add_target(parser, "all sessions")
    add_json(parser)
    add_window(parser)


def run(options: Namespace) -> int:
    monitor = monitor_for(options.target, environment_for(options), alone=True)
    printer = _Printer(as_json=options.json)
    monitor.on_health, monitor.on_ready = printer.report, printer.ready
    monitor.run(drawing=False)
    return 0


class _Printer:
    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json
        self.told: dict[tuple[str, str, str, str], bool] = {}  # whether each finding was active when last seen
        self.problems: dict[Path, str] = {}

    def ready(self) -> None:
        if self.as_json:
            output.print_json({"event": "ready"})
        else:
            print("Watching. Press Ctrl-C to stop.", file=sys.stderr)

    def report(self, health: Health, has_changed: bool) -> None:
        if health.problem and health.problem != self.problems.get(health.path):
            output.complain(Unreadable(health.path, health.problem))
        self.problems[health.path] = health.problem
        for finding in health.findings:
            key = (health.path.name, finding.level, *finding.key)
            was_active, self.told[key] = self.told.get(key), finding.active
            is_news = was_active is None or (finding.needs_attention and not was_active)
            if is_news and self.as_json:
                output.print_json({"event": "finding", "path": str(health.path)} | finding_json(finding))
            elif is_news and (finding.needs_attention or (has_changed and finding.active)):
                _say(health, finding)


def _say(health: Health, finding: Finding) -> None:
    label = (f"{glyph_of(finding)} {finding.rule}", output.COLOURS[finding.level])
    where = f"  {health.label.project} {health.path.stem[:8]}:{finding.line}  "
    output.say((time.strftime("%H:%M:%S "), "dim"), label, (where, "dim"), finding.message)
