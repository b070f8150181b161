"""Prints findings as they arise, until you stop it. Existing findings in the newest sessions are printed first.

examples:
  tipwatch watch
  tipwatch watch --json | jq -r 'select(.level == "alarm") | .message'
  tipwatch watch --states
"""

import sys
import time
from argparse import ArgumentParser, Namespace

from tipwatch.core.check.health import Health
from tipwatch.core.check.new_findings import FindingTracker
from tipwatch.core.monitor.state import DashboardState, SessionRow
from tipwatch.core.report.contract import finding_event_json, ready_event_json
from tipwatch.core.report.status import state_event_json
from tipwatch.core.rules.rule import Finding
from tipwatch.tui.glyphs import glyph_of, session_glyph, status_key

from . import output
from .monitoring import monitor_for
from .options import add_json, add_target, add_window, environment_for


def configure(parser: ArgumentParser) -> None:
    add_target(parser, "all sessions")
    add_json(parser)
    add_window(parser)
    parser.add_argument("--states", action="store_true", help="also print each change in what an open session is doing")


def run(options: Namespace) -> int:
    monitor = monitor_for(options.target, environment_for(options), alone=True)
    printer = _Printer(as_json=options.json)
    monitor.on_health = printer.report
    monitor.on_state = printer.report_all if options.states else printer.report_folders
    monitor.on_ready = printer.ready
    monitor.run(for_screen=False)
    return 0


class _Printer:
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._tracker = FindingTracker()
        self._open: dict[str, SessionRow] = {}  # open sessions as last reported, by session id
        self._current_errors: dict[str, set[str]] = {}  # already printed, by transcript path or "folders"

    def ready(self) -> None:
        if self._as_json:
            output.print_json(ready_event_json())
        else:
            print("Watching. Press Ctrl-C to stop.", file=sys.stderr)

    def report(self, health: Health, has_changed: bool) -> None:
        self._print_new_errors(str(health.path), health.errors)
        for finding in self._tracker.take(health):
            if self._as_json:
                output.print_json(finding_event_json(health, finding))
            elif finding.needs_attention or (has_changed and finding.active and finding.is_shown):
                _print_finding(health, finding)

    def report_folders(self, state: DashboardState) -> None:
        self._print_new_errors("folders", list(state.unreadable))

    def report_all(self, state: DashboardState) -> None:
        self.report_folders(state)
        now_open = {row.session_id: row for row in state.open}
        closed = [row._replace(status=None) for name, row in self._open.items() if name not in now_open]
        for row in (*closed, *now_open.values()):
            if row.status and row.has_transcript and not (row.health and row.health.loading is None):
                continue  # Its state is incomplete until its transcript has been read.
            if _state_key(self._open.get(row.session_id)) != _state_key(row):
                self._print_state(row)
            self._open[row.session_id] = row
        self._open = {name: row for name, row in self._open.items() if row.status}

    def _print_state(self, row: SessionRow) -> None:
        if self._as_json:
            output.print_json(state_event_json(row))
        else:
            where = f" {row.label.project if row.label else ''} {row.session_id[:8]}  "
            glyph = (session_glyph(row), output.COLOURS[status_key(row)])
            output.print_line((time.strftime("%H:%M:%S "), "dim"), glyph, (where, "dim"), row.activity_summary)

    def _print_new_errors(self, source: str, errors: list[str]) -> None:
        for error in errors:
            if error not in self._current_errors.get(source, ()):
                output.print_error(error)
        self._current_errors[source] = set(errors)


def _state_key(row: SessionRow | None) -> tuple[str, ...]:
    """Return the fields whose change counts as a new session state. Moving from one tool to the next does not count."""
    if row is None or row.status is None:
        return ()
    activity = row.status.activity
    return activity.state, activity.waiting_for, activity.stopped_by


def _print_finding(health: Health, finding: Finding) -> None:
    label = (f"{glyph_of(finding)} {finding.rule}", output.COLOURS[finding.level])
    where = f"  {health.label.project} {health.short_id}:{finding.line}  "
    output.print_line((time.strftime("%H:%M:%S "), "dim"), label, (where, "dim"), finding.message)
