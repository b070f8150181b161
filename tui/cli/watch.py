"""Prints findings as they arise, until it is stopped. Those already in the newest sessions come first.

examples:
  tipwatch watch
  tipwatch watch --json | jq -r 'select(.level == "alarm") | .message'
"""

import sys
import time
from argparse import ArgumentParser, Namespace

from tipwatch.core.check.health import Health
from tipwatch.core.check.news import News
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.report.contract import advised_finding_json
from tipwatch.core.rules.rule import Finding
from tipwatch.tui.glyphs import glyph_of

from . import output
from .monitoring import monitor_for
from .options import add_json, add_target, add_window, environment_for


def configure(parser: ArgumentParser) -> None:
    add_target(parser, "all sessions")
    add_json(parser)
    add_window(parser)


def run(options: Namespace) -> int:
    monitor = monitor_for(options.target, environment_for(options), alone=True)
    printer = _Printer(as_json=options.json)
    monitor.on_health = printer.report
    monitor.on_state = printer.report_folders
    monitor.on_ready = printer.ready
    monitor.run(for_a_screen=False)
    return 0


class _Printer:
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._news = News()
        self._complaints: dict[str, set[str]] = {}  # those that stand, by what they are about

    def ready(self) -> None:
        if self._as_json:
            output.print_json({"event": "ready"})
        else:
            print("Watching. Press Ctrl-C to stop.", file=sys.stderr)

    def report(self, health: Health, has_changed: bool) -> None:
        self._complain(str(health.path), health.complaints)
        for finding in self._news.take(health):
            if self._as_json:
                event = {"event": "finding", "path": str(health.path)}
                output.print_json(event | advised_finding_json(health, finding))
            elif finding.needs_attention or (has_changed and finding.active):
                _say(health, finding)

    def report_folders(self, state: DashboardState) -> None:
        self._complain("folders", list(state.unreadable))

    def _complain(self, about: str, complaints: list[str]) -> None:
        for complaint in complaints:
            if complaint not in self._complaints.get(about, ()):
                output.complain(complaint)
        self._complaints[about] = set(complaints)


def _say(health: Health, finding: Finding) -> None:
    label = (f"{glyph_of(finding)} {finding.rule}", output.COLOURS[finding.level])
    where = f"  {health.label.project} {health.short_id}:{finding.line}  "
    output.say((time.strftime("%H:%M:%S "), "dim"), label, (where, "dim"), finding.message)
