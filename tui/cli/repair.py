"""Writes a new session, beside the original, that resumes whole. After a jump it holds the branch
that was lost. The original is never changed.

examples:
  tipwatch repair                  the current project's newest session
  tipwatch repair 3f2a --dry-run   say what would be done
  tipwatch repair 3f2a --tip 1280  keep the branch that ends on line 1280
"""

from argparse import ArgumentParser, Namespace

from tipwatch.core import words
from tipwatch.core.check.checker import examine
from tipwatch.core.check.environment import next_client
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
    health, analysis = examine(environment.one_of(options.target), environment, settled=True)
    session = analysis.session
    # The user may resume with what wrote the file, with what they have run since, or after an update.
    versions = [options.client] if options.client else [session.index.version, environment.newest_version(), ""]
    done = None
    if options.tip or needs_repair(health, analysis, [next_client(version) for version in versions]):
        tip = find_row(session, options.tip) if options.tip else NONE
        done = repair(health, analysis, tip, options.out, dry_run=options.dry_run)
    others = done.left_behind if done else other_branches(session, analysis.tree.tip)
    if options.json:
        output.print_json(_as_json(session, done, others, dry_run=options.dry_run))
    elif done:
        _describe(session, done, dry_run=options.dry_run)
    else:
        output.say(
            ("● Nothing to repair.", "bold green"), f" {health.label.project} · {health.label.title} resumes whole."
        )
        _list(session, "Other branches", others)
    return 0


def _as_json(session: Session, done: Repair | None, others: list[Branch], *, dry_run: bool) -> dict[str, object]:
    def place(row: int) -> dict[str, object]:
        return (
            {"line": session.index.line[row], "uuid": session.index.uuid(row)}
            if row != NONE
            else {"line": None, "uuid": None}
        )

    return {
        "schema": SCHEMA,
        "path": str(done.path) if done else None,
        "session_id": done.session_id if done else None,
        "tip": place(done.tip if done else session.tree.tip),
        "written": bool(done) and not dry_run,
        "command": done.command if done else None,
        "changes": done.changes if done else [],
        "other_branches": [place(branch.tip) | {"turns": branch.turns} for branch in others],
    }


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
                words.one_line(turn_at(session, b.tip).prompt.content().text, 60),
            ]
            for b in branches
        )
        output.table(rows, indent=4, right=[1])
