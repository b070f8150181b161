"""Recovers what a session lost, or fixes a session that is stuck. It writes a new session next to the original, which
is not changed. With --in-place it appends two lines to the original instead, which then keeps its id and name.

examples:
  tipwatch repair                      the current project's newest session
  tipwatch repair 3f2a --dry-run       show what would happen
  tipwatch repair 3f2a --in-place      heal it under its own id
  tipwatch repair 3f2a --tip 1280      keep the branch that ends on line 1280
  tipwatch repair 3f2a --keep-turns 5  for a session that is too long to send
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from tipwatch.core import words
from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.check.checker import check_session
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.health import Health
from tipwatch.core.check.targets import resolve_target
from tipwatch.core.errors import TipwatchError
from tipwatch.core.hooks.install import HOOKS_PREVENT_THIS, are_hooks_enabled
from tipwatch.core.model.branches import Branch, find_row, other_branches
from tipwatch.core.model.edits import all_edits
from tipwatch.core.model.session import Session
from tipwatch.core.model.turns import turn_at
from tipwatch.core.reader.columns import NONE
from tipwatch.core.recovery.healing import CannotHeal
from tipwatch.core.recovery.repair import Repair, heal, needs_repair, original_if_copy, repair
from tipwatch.core.report.recovery import nothing_to_repair_json, repair_json
from tipwatch.core.shell.effects import ShellEffect
from tipwatch.core.transcript.entry import Call

from . import output
from .options import add_client, add_json, add_out, add_target, environment_for

_MAX_PROMPTS = 12


def configure(parser: ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument("--tip", metavar="LINE|UUID", help="the last entry of the branch to keep")
    parser.add_argument("--in-place", action="store_true", help="heal this session by appending, and write no copy")
    parser.add_argument("--keep-turns", type=_positive_int, default=0, metavar="N", help="keep only the last N turns")
    add_out(parser, force=False)
    parser.add_argument("--dry-run", action="store_true", help="write nothing")
    add_client(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    if options.in_place and (options.out or options.keep_turns):
        raise TipwatchError("--in-place only appends, so it cannot be combined with --out or --keep-turns")
    environment = environment_for(options)
    checked = check_session(resolve_target(options.target, environment), environment, settled=True)
    if not (options.target or options.tip or options.keep_turns or options.in_place or options.out):
        checked = original_if_copy(checked, environment)
    should_repair = options.tip or options.keep_turns or needs_repair(checked)
    if should_repair:
        result = _repair(checked, environment, options)
        if options.json:
            output.print_json(repair_json(checked, result, dry_run=options.dry_run))
        else:
            _describe(checked, environment, result, dry_run=options.dry_run)
        return 0
    others = other_branches(checked.session, checked.session.tree.tip)
    if options.json:
        output.print_json(nothing_to_repair_json(checked, others))
    else:
        _explain_no_repair(checked.health)
        _list_branches(checked.session, others)
    return 0


def _repair(checked: CheckedSession, environment: Environment, options: Namespace) -> Repair:
    tip = find_row(checked.session, options.tip) if options.tip else NONE
    if not options.in_place:
        return repair(checked, environment, tip, options.out, keep_turns=options.keep_turns, dry_run=options.dry_run)
    try:
        return heal(checked, environment, tip, dry_run=options.dry_run)
    except CannotHeal as refusal:
        raise TipwatchError(f"{checked.health.path}: {refusal}. Without --in-place, `repair` writes a copy.") from None


def _explain_no_repair(health: Health) -> None:
    name = f" {health.label.project} · {health.label.title}"
    if health.needs_attention:
        lead = health.incidents[0].lead
        output.print_line(("▲ A repair would not help.", "bold yellow"), name)
        output.paragraph(f"{lead.message} {health.remedy_for(lead)}")
    else:
        output.print_line(("● Nothing to repair.", "bold green" if health.verdict == "ok" else "bold"), name)
        output.paragraph(health.resume_safety.explanation)


def _describe(checked: CheckedSession, environment: Environment, result: Repair, *, dry_run: bool) -> None:
    session = checked.session
    output.print_line(
        (_outcome(result, dry_run=dry_run), "bold green" if result.cured else "bold yellow"), f' "{result.title}"'
    )
    output.print_line((f"  {result.path}", "dim"))
    output.paragraph(" ".join(result.changes))
    if not result.cured:
        handoff = f"tipwatch handoff {checked.health.target}"
        output.paragraph(f"The API will probably still reject it. Start a new session from `{handoff}`.")
    _list_branches(session, result.other_branches)
    _list_prompts(session, result.prompts_left_behind)
    notes = list(result.notes)
    if advice := _advice_on_files(checked, result):
        notes.append(advice)
    if not dry_run and result.tip != checked.analysis.tree.tip and not are_hooks_enabled(environment, session.folder):
        notes.append(HOOKS_PREVENT_THIS)
    if notes:
        print()
        output.table(["·", note] for note in notes)
    if not dry_run and result.cured:
        output.print_line("\nResume it with:\n\n  ", (result.command, "bold"))


def _advice_on_files(checked: CheckedSession, result: Repair) -> str:
    """Return how to undo another branch's changes to the files. Later work on the same branch is not a fault."""
    analysis = checked.analysis
    changes = (call for call in analysis.index.calls if call.row > result.tip and _changes_files(checked.session, call))
    rows = {call.row for call in changes} | {edit.row for edit in all_edits(analysis.family) if edit.row > result.tip}
    if all(analysis.tree.leads_to(result.tip, row) for row in rows):
        return ""
    restore = f"tipwatch files {checked.health.target} --restore --at {analysis.index.line[result.tip]}"
    return f"Files were changed after that point. To restore them: `{restore}`"


def _changes_files(session: Session, call: Call) -> bool:
    return session.has_shell_effect(call, ShellEffect.DISCARDS_EDITS | ShellEffect.DELETES_FILES)


def _outcome(result: Repair, *, dry_run: bool) -> str:
    if result.is_earlier_copy:
        return "● Already repaired as"
    if dry_run:
        return "Would heal" if result.in_place else "Would write"
    if not result.cured:
        return "▲ Wrote a copy, but the cause of the error was not found:"
    return "● Healed" if result.in_place else "● Wrote"


def _list_branches(session: Session, branches: list[Branch]) -> None:
    if branches:
        output.print_line("\n  Other branches stay in the original. To keep one instead, pass its --tip:")
        line, time = session.index.line, session.index.time
        rows = (
            [
                f"--tip {line[branch.tip]}",
                words.count(branch.turns, "turn"),
                words.date_time(time[branch.tip]),
                words.one_line(session.preview(turn_at(session, branch.tip).opener), 60),
            ]
            for branch in branches
        )
        output.table(rows, indent=4, right=[1])


def _list_prompts(session: Session, rows: list[int]) -> None:
    if not rows:
        return
    more = f" The last {_MAX_PROMPTS} follow, and --json lists them all." if len(rows) > _MAX_PROMPTS else ""
    output.print_line(f"\n  The model will not see {words.count(len(rows), 'prompt')}.{more}")
    listed = (
        [f"line {session.index.line[row]:,}", words.one_line(session.preview(row), 80)] for row in rows[-_MAX_PROMPTS:]
    )
    output.table(listed, indent=4)


def _positive_int(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
