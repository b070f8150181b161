"""Lists the files that a session changed, by branch, or rebuilds a file as it was at any line of the transcript.
It warns on stderr if the result is uncertain. With --restore it undoes what the wrong branch did to the files, and
keeps everyone else's changes. It first saves what it overwrites, and --undo puts that back.

examples:
  tipwatch files 3f2a
  tipwatch files 3f2a --restore                                      show each diff and ask before restoring
  tipwatch files 3f2a --restore --discarded                          get back what `git reset --hard` discarded
  tipwatch files 3f2a --undo                                         undo the last restore
  tipwatch files 3f2a src/menu.py --at 1280 --out menu.old.py
  tipwatch files 3f2a src/menu.py --at 1280 --diff | git apply -R    undo what came after line 1280
"""

import sys
from argparse import ArgumentParser, Namespace

from tipwatch.core import words
from tipwatch.core.check.checker import check_session
from tipwatch.core.check.targets import resolve_target
from tipwatch.core.errors import TipwatchError
from tipwatch.core.model.branches import find_row
from tipwatch.core.model.subagent import SessionFamily
from tipwatch.core.model.workspace import Workspace
from tipwatch.core.recovery.diff import unified_diff
from tipwatch.core.recovery.file_history import BranchFiles, ChangedFile, ProjectHistory, files_by_branch
from tipwatch.core.recovery.repair import original_if_copy
from tipwatch.core.report.recovery import files_json

from . import output
from .options import add_json, add_out, add_target, environment_for
from .restoring import run_restore, run_undo


def configure(parser: ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument("file", nargs="?", metavar="FILE", help="the file to rebuild: its path, or the end of its path")
    parser.add_argument(
        "--at", metavar="LINE|UUID", help="the entry at which to rebuild (default: the end; with --diff, the start)"
    )
    parser.add_argument("--diff", action="store_true", help="print the changes from --at to the end, or to --to")
    parser.add_argument("--to", metavar="LINE|UUID", help="where the diff ends")
    writing = parser.add_mutually_exclusive_group()
    writing.add_argument("--restore", action="store_true", help="undo the wrong branch's changes to the files")
    writing.add_argument("--undo", action="store_true", help="undo the last restore in the session's project")
    parser.add_argument("--discarded", action="store_true", help="restore only the edits that a git command discarded")
    parser.add_argument("-y", "--yes", action="store_true", help="restore without asking, and skip uncertain files")
    add_out(parser, force=False)
    add_json(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    checked = check_session(resolve_target(options.target, environment), environment, settled=True)
    for error in checked.health.errors:
        output.print_error(error)
    session = checked.session
    if options.undo:
        return run_undo(checked, environment, options)
    if options.restore or options.discarded:
        if not options.at:
            checked = original_if_copy(checked, environment)
        return run_restore(checked, environment, options)
    if not options.file:
        if options.at or options.diff or options.to or options.out:
            raise TipwatchError("name the session and then the file, as in `tipwatch files 3f2a src/menu.py --at 1280`")
        _list_files(checked.analysis.family, as_json=options.json)
        return 0
    history = ProjectHistory(checked.analysis.family).file_named(options.file)
    end = len(session.index)
    diff = options.diff or options.to
    default = -1 if diff else end  # A diff starts before the first index row; a rebuild uses the final state.
    states = [history.at(find_row(session, options.at) if options.at else default)]
    if diff:
        states.append(history.at(find_row(session, options.to) if options.to else end))
        content = unified_diff(history.name, states[0].content, states[1].content)
    elif states[0].content is None:
        raise TipwatchError(f"{history.path}: did not exist yet at that line")
    else:
        content = states[0].content
    output.write_output([content], options.out)
    uncertainties = dict.fromkeys(uncertainty for state in states for uncertainty in state.uncertainties)
    for uncertainty in uncertainties:
        print(f"tipwatch: uncertain: {uncertainty}", file=sys.stderr)
    return 1 if diff and uncertainties and not content else 0


def _list_files(family: SessionFamily, *, as_json: bool) -> None:
    session = family.session
    branches = files_by_branch(family)
    workspace = Workspace(session.folder)
    if as_json:
        output.print_json(files_json(session, branches))
        return
    if not any(branch.files for branch in branches):
        output.print_line("This session changed no files with Write or Edit.")
    current = {workspace.normalize(file.path) for branch in branches if branch.current for file in branch.files}

    def is_on_both(branch: BranchFiles, file: ChangedFile) -> bool:
        return not branch.current and workspace.normalize(file.path) in current

    for branch in (branch for branch in branches if branch.files):
        output.print_line(
            ("The current branch" if branch.current else "A branch not in context", "bold"),
            (f", to line {branch.tip_line:,}", "dim"),
        )
        output.table(
            [
                words.count(file.edits, "change"),
                (f"lines {file.first_line:,} to {file.last_line:,}", "dim"),
                [
                    workspace.relative(file.path),
                    ("  also on the current branch" if is_on_both(branch, file) else "", "yellow"),
                ],
            ]
            for file in branch.files
        )
