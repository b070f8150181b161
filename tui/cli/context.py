"""Shows what fills a session's context, when it will compact, and what the summaries of earlier compactions omit.
A pinned prompt is sent to the model again after every compaction, which requires `tipwatch install`.

examples:
  tipwatch context
  tipwatch context 3f2a --at 1280    as it was at line 1280
  tipwatch context 3f2a --pin 14     keep the prompt on line 14 in the model's context
"""

import sys
from argparse import ArgumentParser, Namespace

from tipwatch.core import words
from tipwatch.core.analysis.analysis import Analysis
from tipwatch.core.check.checker import check_session
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.pins import Pin, add_pin, pins_of, remove_pin, rows_of
from tipwatch.core.check.targets import resolve_target
from tipwatch.core.context.breakdown import Breakdown, breakdown_at
from tipwatch.core.context.compaction_audit import CompactionAudit
from tipwatch.core.context.size import has_placeholder_usage
from tipwatch.core.errors import TipwatchError
from tipwatch.core.hooks.install import PINS_NEED_HOOKS, are_hooks_enabled
from tipwatch.core.model.branches import find_row, linked_row_near
from tipwatch.core.model.session import Session
from tipwatch.core.model.workspace import Workspace
from tipwatch.core.reader.columns import NONE
from tipwatch.core.report.context import context_json
from tipwatch.core.views.context_usage import sections_of

from . import output
from .options import add_json, add_target, add_window, environment_for

_WIDTH = 90
_ID_LENGTH = 8  # A pin from an earlier transcript has no line, so it is named by the start of its uuid.
_MAX_AUDITS = 3
_MAX_MISSING = 12

_SOURCES = {
    "reported": "what Claude Code reported",
    "settings": "Claude Code's settings",
    "earlier compaction": "its last compaction",
    "model": "what is usual for its model",
    "end of the window": "the size of the context window",
}


def configure(parser: ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument("--at", metavar="LINE|UUID", help="show the context as it was at this entry (default: now)")
    parser.add_argument("--pin", metavar="LINE|UUID", help="resend this prompt to the model after every compaction")
    parser.add_argument("--unpin", metavar="LINE|UUID", help="stop resending this prompt")
    add_window(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    checked = check_session(resolve_target(options.target, environment), environment, settled=True)
    session = checked.session
    pins = _change_pins(session, environment, options)
    row = linked_row_near(session, find_row(session, options.at)) if options.at else checked.analysis.tree.tip
    if options.json:
        output.print_json(context_json(checked.analysis, row, rows_of(pins)))
    elif options.pin or options.unpin:
        _list_pins(session, pins)
    else:
        output.print_line((f"{checked.health.label.project} · {checked.health.label.title}", "bold"))
        _describe(checked.analysis, breakdown_at(session, row), is_now=not options.at)
        for audit in checked.analysis.audits_on(row, last=_MAX_AUDITS):
            _describe_compaction(session, audit)
        if pins:
            print()
            _list_pins(session, pins)
    if pins and not are_hooks_enabled(environment, session.folder):
        print(PINS_NEED_HOOKS, file=sys.stderr)
    return 0


def _change_pins(session: Session, environment: Environment, options: Namespace) -> list[Pin]:
    """Apply --unpin and --pin, and return the resulting pins."""

    def current() -> list[Pin]:
        return pins_of(session, *environment.history_of(session.identity))

    journal = environment.journal(session.id)
    if options.unpin:
        remove_pin(journal, _find_pin(session, current(), options.unpin))
    if options.pin:
        add_pin(session, journal, current(), find_row(session, options.pin))
    return current()


def _find_pin(session: Session, pins: list[Pin], reference: str) -> Pin:
    for pin in pins:
        if pin.row == NONE and len(reference) >= _ID_LENGTH and pin.entry.startswith(reference):
            return pin
    row = find_row(session, reference)
    if found := next((pin for pin in pins if pin.row == row), None):
        return found
    raise TipwatchError(f"line {session.index.line[row]:,} is not pinned")


def _describe(analysis: Analysis, breakdown: Breakdown, *, is_now: bool) -> None:
    if not breakdown.tokens:
        output.paragraph("No usage is recorded.")
        return
    headroom = analysis.headroom
    forecast = f" It {headroom.forecast} (at {headroom.point}, based on {_SOURCES[headroom.source]})." if is_now else ""
    output.paragraph(f"The context contains {words.tokens(breakdown.tokens)} tokens.{forecast}")
    if has_placeholder_usage(analysis.session, analysis.tree.tip):
        output.paragraph(("The recorded usage is a placeholder, so every size is estimated from the text.", "yellow"))
    output.paragraph((f"{breakdown.measured_share:.0%} of it is measured, and ~ marks an estimate.", "dim"))
    for heading, shares in sections_of(analysis.family, breakdown).items():
        output.print_line((f"\n{heading}", "bold"))
        rows: list[list[output.StyledText]] = [
            [
                share.size,
                (f"{share.tokens / breakdown.tokens:.0%}", "dim"),
                (f"line {analysis.index.line[share.row]:,}" if share.row != NONE and heading != "Parts" else "", "dim"),
                words.one_line(share.name, _WIDTH),
            ]
            for share in shares
        ]
        output.table(rows, right=[0, 1])


def _describe_compaction(session: Session, audit: CompactionAudit) -> None:
    line = session.index.line
    output.print_line((f"\nCompacted on line {line[audit.row]:,}: {audit.sizes}.", "bold"), f" {audit.finding}")
    workspace = Workspace(session.folder)
    missing: list[tuple[int, output.StyledText]] = []
    for prompt in audit.prompts[:_MAX_MISSING]:
        if prompt.instruction:
            missing.append((prompt.row, (words.one_line(prompt.instruction, _WIDTH), "yellow")))
        else:
            missing.append((prompt.row, words.one_line(prompt.text, _WIDTH)))
    missing += [(file.row, words.one_line(workspace.relative(file.path))) for file in audit.files[:_MAX_MISSING]]
    output.table([(f"line {line[row]:,}", "dim"), text] for row, text in missing)


def _list_pins(session: Session, pins: list[Pin]) -> None:
    output.print_line(("Pinned" if pins else "Nothing is pinned.", "bold"))
    places = (pin.entry[:_ID_LENGTH] if pin.row == NONE else f"line {session.index.line[pin.row]:,}" for pin in pins)
    output.table([(place, "dim"), words.one_line(pin.text)] for place, pin in zip(places, pins, strict=True))
