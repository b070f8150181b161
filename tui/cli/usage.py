"""Shows the tokens and the cost of your sessions, what caused them, and how much of your usage limits is left.
Subagents are included, and a request that several transcripts repeat is counted once.

examples:
  tipwatch usage                       the last seven days, by session
  tipwatch usage --since window        the current five-hour window
  tipwatch usage --since 30d --by day
  tipwatch usage 3f2a --since all      the whole of one session
"""

import time
from argparse import ArgumentParser, Namespace
from typing import get_args

from tipwatch.core import dates, words
from tipwatch.core.report.usage import usage_json
from tipwatch.core.usage.charge import AVOIDABLE
from tipwatch.core.usage.collect import collect_spending
from tipwatch.core.usage.limits import HOW_TO_GET_LIMITS, Limit, LimitStore
from tipwatch.core.usage.summary import Grouping, UsageReport, UsageRow, dollars, window_start

from . import output
from .options import Targets, add_json, add_targets, environment_for
from .progress import Progress

_MAX_ROWS = 15
_NAME_WIDTH = 50
_PERIODS = {"window": "this window", "7d": "this week", "today": "today"}


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    periods = "a time such as 24h, today or 2026-03-01; `window` for the five-hour window; or `all` (default: 7d)"
    parser.add_argument("--since", default="7d", metavar="WHEN", help=periods)
    parser.add_argument("--by", choices=get_args(Grouping), default="session", help="what each row is")
    add_json(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    now = time.time()
    limits = LimitStore(environment).current(now)
    named = {"window": window_start(limits, now), "all": 0.0}
    since = named[options.since] if options.since in named else dates.start_of(options.since)
    targets = Targets(environment, options.targets)
    with Progress("Reading") as progress:
        report = UsageReport(collect_spending(list(targets), since, targets.fail, progress.show), since)
    period = _PERIODS.get(options.since, "this period")
    if options.json:
        output.print_json(usage_json(report, options.by, limits, period))
    else:
        _print(report, options.by, limits, period)
    return 2 if targets.failed else 0


def _print(report: UsageReport, by: Grouping, limits: tuple[Limit, ...], period: str) -> None:
    output.paragraph((report.conclusion(period), "bold"), indent=0)
    if not report.causes:
        output.print_limits(limits)
        if report.since:
            output.print_line("For older sessions, run `tipwatch usage --since all`.")
        return
    total = report.total
    since = f"Since {words.date_time_with_year(report.since)}" if report.since else "In all"
    requests = words.count(total.requests, "request")
    output.print_line(f"{since}: {dollars(total)}, {words.tokens(total.tokens)} tokens, {requests}.")
    output.print_limits(limits)
    output.print_line(("\nCauses", "bold"))
    output.table(map(_cause_cells, report.causes), right=[0, 1])
    _print_rows(report.rows(by), by)
    print()
    output.paragraph((" ".join([report.caveats, *[HOW_TO_GET_LIMITS] * (not limits)]), "dim"), indent=0)


def _cause_cells(row: UsageRow) -> list[output.StyledText]:
    place = row.place
    source = (
        place.session_id[:8] if place.path.stem == place.session_id else f"{place.session_id[:8]} {place.path.stem}"
    )
    name = (row.name, "yellow" if row.key in AVOIDABLE else "")
    return [f"{row.share:.0%}", dollars(row.amount), name, (f"most in {source}, line {place.line:,}", "dim")]


def _print_rows(rows: list[UsageRow], by: Grouping) -> None:
    shown = rows if by == "day" else rows[:_MAX_ROWS]
    output.print_line((f"\nBy {by}", "bold"))
    lines: list[list[output.StyledText]] = [
        [(heading, "dim") for heading in ("share", "cost", "requests", "input", "output", "written", "read", "")]
    ]
    for row in shown:
        amount = row.amount
        tokens = map(words.tokens, (amount.input, amount.output, amount.cache_write, amount.cache_read))
        name = f"{row.key[:8]}  " * (by == "session") + words.one_line(row.name, _NAME_WIDTH)
        lines.append([f"{row.share:.0%}", dollars(amount), f"{amount.requests:,}", *tokens, name])
    output.table(lines, right=range(7))
    if len(rows) > len(shown):
        output.print_line((f"  and {len(rows) - len(shown):,} more, which --json lists", "dim"))
