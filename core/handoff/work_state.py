"""Describes the state of the work: the branch, commits, what is unpushed or uncommitted, and the latest checks.

The repository is the system of record. The transcript is used only where the project is not on this machine.
"""

import re
from collections.abc import Iterator
from itertools import islice

from .. import words
from ..model.background import BackgroundRun, background_run
from ..model.check_results import Check, find_check_result
from ..model.edits import FileEdit
from ..model.session import Session
from ..model.workspace import GitState, Workspace
from ..reader.columns import NONE
from ..recovery.git_output import may_share_a_repository
from ..recovery.side_effects import SideEffect
from ..redact.text import MASK, code_span, excerpt, quotation
from ..shell.classify import classify
from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call, Kind
from .shell_commands import ShellCommands
from .tasks import originating_prompt
from .wording import format_paths, latest, line_of, place_of, quote_ending

_MAX_COMMITS = 8
_MAX_CHECKS = 4
_MAX_RUNS_READ = 40
_MAX_COMMAND_CHARS = 300
_MAX_ROWS_AFTER_TIP = 40
_RUNS_TESTS = re.compile(r"test|spec|e2e|verify|quality|(?:make|just|run) (?:check|ci)\b")
_DELETES_A_REF = re.compile(r" (?:--delete|-d|:\S+)(?!\S)")
_RESULTS = {"passed": "passed", "failed": "failed", "unknown": "was called, and its result is not certain"}


class WorkState:
    def __init__(self, session: Session, tip: int, calls: list[Call], edits: list[FileEdit], effects: list[SideEffect]):
        self._session = session
        self._tip = tip
        self._workspace = Workspace(session.folder)
        self._git = self._workspace.git_state()
        self._edits = [edit for edit in edits if self._workspace.relative(edit.use.target) != edit.use.target]
        self._commits = [effect for effect in effects if effect.category == "Commits"]
        pushes = (effect for effect in effects if effect.category == "Pushes")
        self._pushes = [push for push in pushes if not _DELETES_A_REF.search(push.what)]
        self._made = [each for each in self._commits if each.state in ("done", "rebased", "unsure", "in flight")]
        self._calls = {call.row: call for call in calls}
        self.commands = ShellCommands(session, self._calls, self._workspace)
        runs = ((call.row, check) for call in reversed(calls) if (check := find_check_result(session, call)))
        self._runs: list[tuple[int, Check]] = list(islice(runs, _MAX_RUNS_READ))  # Newest first.

    def lines(self) -> Iterator[str]:
        yield from self._from_git(self._git) if self._git else self._from_transcript()
        for link, row in list(self._linked_pull_requests().items())[-3:]:
            yield f"- Claude Code linked the session to pull request {code_span(excerpt(link))} ({self._line(row)})."
        by_command: dict[str, tuple[int, Check]] = {}
        for row, check in self._runs:
            by_command.setdefault(check.command, (row, check))
        if by_command:
            yield "\nThe latest checks, newest first:\n"
            shown = list(by_command.values())[:_MAX_CHECKS]
            older = (run for run in list(by_command.values())[_MAX_CHECKS:] if not self._is_edited_after(run[0]))
            shown += [(row, check) for row, check in older if check.state == "failed"][:2]
            yield from (self._check_line(row, check) for row, check in shown)
        elif self._edits:
            yield "\nNo test, lint or build that tipwatch recognises was run, unless by a subagent or a git hook."

    @property
    def _failure(self) -> tuple[int, Check] | None:
        """Return the last check if it failed, or else the last test run if that failed and nothing was edited since."""
        test = next(((row, check) for row, check in self._runs if _RUNS_TESTS.search(check.command)), None)
        candidates = [*self._runs[:1], *([test] if test and not self._is_edited_after(test[0]) else [])]
        return next(((row, check) for row, check in candidates if check.state == "failed"), None)

    @property
    def failed_check(self) -> str:
        if self._failure is None:
            return ""
        row, check = self._failure
        command = code_span(excerpt(check.command, _MAX_COMMAND_CHARS))
        if self._last_commit_row <= row:
            return (
                f"The last {'check' if row == self._runs[0][0] else 'test run'} failed: {command} ({self._line(row)})."
            )
        if self._is_edited_after(row):  # That is a fix, which the commit's own hooks may have checked.
            return ""
        return f"A check failed, and a commit came after it: {command} ({self._line(row)})."

    @property
    def unfinished_check(self) -> str:
        """Name the session's last check if the last turn sent it to the background, and its end is not recorded."""
        if not self._runs or self._runs[0][0] < originating_prompt(self._session, self._tip):
            return ""
        row, check = self._runs[0]
        is_running = background_run(self._session, self._calls[row]) == BackgroundRun(None)
        return f"{code_span(excerpt(check.command, _MAX_COMMAND_CHARS))} ({self._line(row)})" if is_running else ""

    @property
    def command_to_rerun(self) -> str:
        """Return a failed check's whole command, if nothing that came later suggests that it was settled."""
        if self._failure is None or self._last_commit_row > self._failure[0]:
            return ""
        command = self._failure[1].rerun
        shown = excerpt(command, _MAX_COMMAND_CHARS)
        return code_span(shown) if command and shown == command and MASK not in shown else ""

    @property
    def in_flight(self) -> str:
        """Name the last commit and push if they have no result."""
        last = (("the commit", self._commits[-1:]), ("the push", self._pushes[-1:]))
        return " and ".join(name for name, effects in last if effects and effects[0].state == "in flight")

    @property
    def unfinished_git_work(self) -> str:
        """Return a step for work that is not committed or not pushed, or ""."""
        if self._pushes and self._pushes[-1].state.endswith("refused") and (self._git is None or self._git.unpushed):
            return f"find out why the push on {self._line(self._pushes[-1].row)} was refused"
        if self._git.uncommitted if self._git else self._uncommitted_paths():
            return "ask the user whether to commit anything that `git status` lists"
        if (self._git.unpushed and self._made) if self._git else self._unpushed():
            return "ask the user whether to push any commits that are still unpushed"
        return ""

    def _from_git(self, git: GitState) -> Iterator[str]:
        yield "From the project's git repository, as it is now:\n"
        recorded = self.recorded_branch
        branch = f"On branch {code_span(excerpt(git.branch))}." if git.branch else "No branch is checked out."
        is_other = recorded and recorded != git.branch
        yield f"- {branch}" + (f" The session ended on {code_span(excerpt(recorded))}." if is_other else "")
        yield f"- Uncommitted: {format_paths(git.uncommitted, 8)}." if git.uncommitted else "- Nothing is uncommitted."
        if git.unpushed is None:
            yield "- Nothing is known to be pushed: there is no remote, or no commit."
        else:
            unpushed = words.count(git.unpushed, "commit is", "commits are") if git.unpushed else "No commit is"
            yield f"- {unpushed} unpushed on this branch, as of the last fetch."
        known = [each for each in self._commits if each.commit and each.state not in ("amended", "reset")]
        if len(known) > _MAX_COMMITS:
            yield f"- The last {_MAX_COMMITS} of the session's {len(known)} commits:"
        for commit in known[-_MAX_COMMITS:]:
            yield f"- Commit {code_span(excerpt(commit.what, 90))} {self._place_of(commit.commit, git.branch)}."

    def _place_of(self, commit: str, branch: str) -> str:
        if not self._workspace.has_commit(commit):
            return "is not in this repository"
        refs = self._workspace.refs_containing(commit)
        if not refs:
            return "is on no branch: it was amended, rebased, squashed or dropped"
        where = "is on this branch" if f"refs/heads/{branch}" in refs else "is not on this branch"
        return f"{where}, and {'is' if any(ref.startswith('refs/remotes/') for ref in refs) else 'is not'} pushed"

    def _from_transcript(self) -> Iterator[str]:
        reason = "has no git repository that can be read" if self._workspace.present else "is not on this machine"
        yield f"From the transcript alone, as the project {reason}. Work outside the session is not seen.\n"
        if self.recorded_branch:
            yield f"- The last branch recorded for the session's folder is {code_span(excerpt(self.recorded_branch))}."
            if (worked_on := self._session.content(self._tip).branch) not in ("", "HEAD", self.recorded_branch):
                yield f"  At the last message it was {code_span(excerpt(worked_on))}."
        for name, effects in (("commit", self._commits), ("push", self._pushes)):
            if effects:
                last = effects[-1]
                what, remark = code_span(excerpt(last.what, 120)), f": {last.remark}" * bool(last.remark)
                what += place_of(last, self._session, self.recorded_branch)
                yield f"- The model's last {name}: {what} ({self._line(last.row)}){remark}."
        if self._unpushed():
            yield "- No successful `git push` by the model follows its last commit in the same folder."
            yield "  Another tool, or the user, may have pushed it."
        if paths := self._uncommitted_paths():
            since = "after its last commit" if self._made else "and made no commit"
            yield f"- The model edited {format_paths(paths, 12)} {since}. Commands may have changed other files."
        yield from self.commands.changes_since(self._last_commit_row)
        if rows := self._users_git_commands():
            yield "- The user ran these themselves, so the lines above may be out of date:"
            yield from latest(map(self._users_command, rows), _MAX_COMMITS, "  ")

    def _users_command(self, row: int) -> str:
        command = code_span(excerpt(self._session.content(row).text[2:], 200))
        following = self._session.content(row + 1) if row + 1 < len(self._session.index) else None
        output = following.text if following and following.is_client_output else ""
        ending = f". Its output ends: {quote_ending(output, 240)}" if output else ""
        return f"  - {command} ({self._line(row)}){ending}"

    @property
    def recorded_branch(self) -> str:
        tree = self._session.tree  # A command such as /exit can follow the tip, and records the branch too.
        rows = range(len(self._session.index) - 1, self._tip, -1) if self._tip == tree.tip else ()
        recorded = (self._session.content(row).branch for row in (*rows[:_MAX_ROWS_AFTER_TIP], self._tip))
        branch = next(filter(None, recorded), "")
        return "" if branch == "HEAD" else branch

    @property
    def _last_commit_row(self) -> int:
        return self._made[-1].row if self._made else NONE

    def _unpushed(self) -> bool:
        later = (push for push in self._pushes if push.state != "refused" and push.row >= self._last_commit_row)
        return bool(self._made) and not any(
            may_share_a_repository(each.folder, self._made[-1].folder) for each in later
        )

    def _uncommitted_paths(self) -> list[str]:
        later = (edit.use.target for edit in self._edits if edit.row > self._last_commit_row)
        return list(dict.fromkeys(map(self._workspace.relative, later)))

    def _linked_pull_requests(self) -> dict[str, int]:
        """Return the row at which each link was first recorded. The user may have opened the pull request."""
        links: dict[str, int] = {}
        for row, kind in enumerate(self._session.index.kind):
            if kind == Kind.BOOKKEEPING and (link := self._session.content(row).pull_request):
                links.setdefault(link, row)
        return links

    def _users_git_commands(self) -> list[int]:
        """Return the rows of the shell commands with which the user committed or pushed."""
        session, tree = self._session, self._session.tree
        typed = (row for row, kind in enumerate(session.index.kind) if kind == Kind.COMMAND)
        on_branch = (row for row in typed if tree.leads_to(row, self._tip) or tree.spoken[row] == self._tip)
        texts = ((row, session.content(row).text) for row in on_branch)
        return [
            row for row, text in texts if text[:2] == "! " and classify(text[2:]).effects & ShellEffect.NOT_REPEATABLE
        ]

    def _check_line(self, row: int, check: Check) -> str:
        line = f"- {code_span(excerpt(check.command, 160))} {self._result_of(row, check)} ({self._line(row)})"
        if check.follows_changes:
            line += ", in a call that may have changed files first"
            line += ", perhaps to make it fail" * (check.state == "failed")
        if self._is_edited_after(row):
            is_prose = all(edit.use.target.endswith(".md") for edit in self._edits if edit.row > row)
            line += f", and {'Markdown' if is_prose else 'project'} files were edited after it"
        elif any(call.effect == Effect.DELEGATE and at > row for at, call in self._calls.items()):
            line += ", and a subagent worked after it"
        if check.state != "passed" and self._last_commit_row > row:
            line += "; a commit followed, and checks that git hooks run are not listed"
        return f"{line}. The call's output ends: {quotation(check.ending, 300)}" if check.ending else f"{line}."

    def _is_edited_after(self, row: int) -> bool:
        return any(edit.row > row for edit in self._edits)

    def _result_of(self, row: int, check: Check) -> str:
        run = background_run(self._session, self._calls[row])
        if run is None:
            return "was called, and has no result" if self._calls[row].result == NONE else _RESULTS[check.state]
        if run.is_stopped:
            return "was sent to the background, and was stopped"
        if run.exit_status is None:
            return "was sent to the background, and no exit status is recorded"
        whose = "" if check.sets_exit_status else ", which may be that of another command in the call"
        return f"ran in the background, and ended with exit status {run.exit_status}{whose}"

    def _line(self, row: int) -> str:
        return line_of(self._session, row)
