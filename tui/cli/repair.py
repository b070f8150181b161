"""Writes a new session, beside the original, that a resume loads in full. After a jump it holds the branch
that was lost. The original is never changed.

examples:
  tipwatch repair                  the current project's newest session
  tipwatch repair 3f2a --dry-run   say what would be done
  tipwatch repair 3f2a --tip 1280  keep the branch that ends on line 1280
"""

from argparse import ArgumentParser, Namespace

from tipwatch.core import words
from tipwatch.core.check.checker import examine
from tipwatch.core.check.health import Health
from tipwatch.core.check.targets import one_of
from tipwatch.core.model.branches import Branch, find_row, other_branches
from tipwatch.core.model.session import Session
from tipwatch.core.model.turns import turn_at
from tipwatch.core.reader.columns import NONE
from tipwatch.core.recovery.repair import Repair, needs_repair, repair
from tipwatch.core.report.contract import SCHEMA

from . import output
from .options import add_client, add_json, add_out, add_target, environment_for


def configure(parser: ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument("--tip", metavar="LINE|UUID", help="the last entry of the branch to keep")
    add_out(parser, force=False)
    parser.add_argument("--dry-run", action="store_true", help="write nothing")
    add_client(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    health, analysis = examine(one_of(options.target, environment), environment, settled=True)
    session = analysis.session
    done = None
    if options.tip or needs_repair(health, analysis):
        tip = find_row(session, options.tip) if options.tip else NONE
        done = repair(health, analysis, environment, tip, options.out, dry_run=options.dry_run)
    others = done.left_behind if done else other_branches(session, analysis.tree.tip)
    if options.json:
        output.print_json(_as_json(session, done, others, dry_run=options.dry_run))
    elif done:
        _describe(session, done, dry_run=options.dry_run)
    else:
        _decline(health)
        _list(session, "Other branches", others)
    return 0


def _as_json(session: Session, done: Repair | None, others: list[Branch], *, dry_run: bool) -> dict[str, object]:
    def entry(row: int) -> dict[str, object]:
        if row == NONE:
            return {"line": None, "uuid": None}
        return {"line": session.index.line[row], "uuid": session.index.uuid(row)}

    return {
        "schema": SCHEMA,
        "path": str(done.path) if done else None,
        "session_id": done.session_id if done else None,
        "tip": entry(done.tip if done else session.tree.tip),
        "written": bool(done) and not dry_run,
        "command": done.command if done else None,
        "changes": done.changes if done else [],
        "other_branches": [entry(branch.tip) | {"turns": branch.turns} for branch in others],
    }


def _decline(health: Health) -> None:
    name = f" {health.label.project} · {health.label.title}"
    if health.needs_attention:
        lead = health.incidents[0].lead
        output.say(("▲ A repair would not help.", "bold yellow"), name)
        output.paragraph(f"{lead.message} {health.remedy_for(lead)}")
    else:
        output.say(("● Nothing to repair.", "bold green" if health.verdict == "ok" else "bold"), name)
        output.paragraph(health.outlook.explanation)


def _describe(session: Session, done: Repair, *, dry_run: bool) -> None:
    output.say(("Would write" if dry_run else "● Wrote", "bold green"), f' "{done.title}"')
    output.say((f"  {done.path}", "dim"))
    output.paragraph(" ".join(done.changes))
    _list(session, "These stay behind in the original", done.left_behind)
    print()
    output.table(["·", note] for note in done.notes)
    if not dry_run:
        output.say("\nResume it with:\n\n  ", (done.command, "bold"))


def _list(session: Session, heading: str, branches: list[Branch]) -> None:
    if branches:
        output.say(f"\n  {heading}. To keep one instead, pass its --tip:")
        line, time = session.index.line, session.index.time
        rows = (
            [
                f"--tip {line[b.tip]}",
                words.count(b.turns, "turn"),
                words.moment(time[b.tip]),
                words.one_line(session.preview(turn_at(session, b.tip).opener), 60),
            ]
            for b in branches
        )
        output.table(rows, indent=4, right=[1])
