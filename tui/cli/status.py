"""Prints what each open session is doing. Sessions that are waiting for you come first.

examples:
  tipwatch status
  tipwatch status --json | jq -r '.sessions[] | select(.state == "waiting") | .project'
"""

import time
from argparse import ArgumentParser, Namespace

from tipwatch.core import words
from tipwatch.core.monitor.open_sessions import open_sessions
from tipwatch.core.monitor.state import SessionRow
from tipwatch.core.report.status import status_json
from tipwatch.core.usage.limits import LimitStore
from tipwatch.core.views.status import Status, SubagentStatus
from tipwatch.tui.glyphs import session_glyph, status_key

from . import output
from .options import Targets, add_json, add_window, environment_for
from .output import COLOURS, StyledText

_NAME_WIDTH = 40


def configure(parser: ArgumentParser) -> None:
    add_json(parser)
    add_window(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    targets = Targets(environment, [])
    rows = open_sessions(environment, targets.fail)
    for row in rows:
        if row.health:
            targets.report_failures(row.health)
    limits = LimitStore(environment).current(time.time())
    if options.json:
        output.print_json(status_json(rows, limits))
        return 2 if targets.failed else 0
    if rows:
        output.table((line for row in rows if row.status for line in _lines(row, row.status)), indent=0, right=[2, 3])
    else:
        output.print_line("No session is open.")
    output.print_limits(limits)
    return 2 if targets.failed else 0


def _lines(row: SessionRow, status: Status) -> list[list[StyledText | list[StyledText]]]:
    health = row.health
    name = words.one_line(f"{row.label.project} · {row.label.title}", _NAME_WIDTH) if row.label else ""
    doing: list[StyledText] = [(row.activity_summary, COLOURS[status.standing] if row.urgency else "")]
    doing += [(f" · {remark.wordings[0]}", "yellow") for remark in row.remarks]
    if health and health.needs_attention:
        doing.append((f"  {health.headline}", f"bold {COLOURS[health.verdict]}"))
    session_line: list[StyledText | list[StyledText]] = [
        [(session_glyph(row), COLOURS[status_key(row)]), f" {name}"],
        (row.session_id[:8], "dim"),
        f"{health.fullness:.0%}" if health and health.tokens else "",
        (_age(status.standing_since), "dim"),
        doing,
    ]
    return [session_line, *map(_subagent_line, status.working_subagents)]


def _subagent_line(subagent: SubagentStatus) -> list[StyledText | list[StyledText]]:
    task = words.one_line(subagent.task or subagent.id, _NAME_WIDTH - 2)
    tokens = words.tokens(subagent.tokens) if subagent.tokens else ""
    return [(text, "dim") for text in (f"  └ {task}", "", tokens, _age(subagent.started), subagent.doing or "thinking")]


def _age(since: float) -> str:
    return words.age(time.time() - since) if since else ""
