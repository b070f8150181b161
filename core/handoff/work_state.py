"""Describes the state of the work: the branch, commits, what is unpushed or uncommitted, and the latest checks.

The repository is the system of record. The transcript is used only where the project is not on this machine.
"""

import re
from collections.abc import Iterator

from .. import words
from ..client.folders import is_client_note
from ..model.edits import FileEdit
from ..model.session import Session
from ..model.workspace import GitState, Workspace, is_scratch_path
from ..reader.columns import NONE
from ..recovery.git_output import may_share_a_repository, with_short_home
from ..recovery.outcomes import MAY_STAND, SideEffect
from ..redact.text import code_block, code_span, excerpt, quotation
from ..shell.classify import classify
from ..shell.effects import ShellEffect
from ..transcript.entry import Call, Kind
from ..transcript.file_names import pure_path
from .checks import Checks
from .last_reports import LastReports
from .shell_commands import ShellCommands
from .wording import format_paths, latest, line_of, place_of, quote_ending

_MAX_COMMITS = 8
_MAX_OTHER_BRANCHES = 4
_MAX_ROWS_AFTER_TIP = 40
_ENDS_A_PULL_REQUEST = re.compile(r"\b[pm]r (?:merge|close)\b")
_DELETES_A_REF = re.compile(r" (?:--delete|-d|:\S+)(?!\S)")


class WorkState:
    def __init__(self, session: Session, tip: int, calls: list[Call], edits: list[FileEdit], effects: list[SideEffect]):
        self._session = session
        self._tip = tip
        self._workspace = Workspace(session.folder)
        self._git = self._workspace.git_state()
        self._effects = effects
        self._edits = [edit for edit in edits if self._is_work(edit.use.target)]
        self._commits = [effect for effect in effects if effect.category == "Commits"]
        pushes = [effect for effect in effects if effect.category == "Pushes"]
        self._ref_deletions = [push for push in pushes if _DELETES_A_REF.search(push.what)]
        self._pushes = [push for push in pushes if push not in self._ref_deletions]
        self._made = [each for each in self._commits if each.state in (*MAY_STAND, "in flight")]
        self._reports = LastReports(session, calls)
        self._other_push = self._reports.push_by_another_tool(self._last_commit_row)
        self._ci = self._reports.ci_results()
        self.commands = ShellCommands(session, calls, self._workspace)
        self.checks = Checks(session, tip, calls, self._edits, effects)

    def lines(self) -> Iterator[str]:
        yield from self._from_git(self._git) if self._git else self._from_transcript()
        links = self._linked_pull_requests()
        for link, row in list(links.items())[-3:]:
            yield f"- Claude Code linked the session to pull request {code_span(excerpt(link))} ({self._line(row)})."
        posts = [each for each in self._effects if each.category == "Pull requests and issues"]
        yield from self._reports.pull_request_states(posts, " ".join([*links, *(each.what for each in posts)]))
        if self._ci:
            later = ", and a push came after it" * (self._last_push_row > self._ci.row)
            later += ", and it may have seen later results" * self._reports.may_have_watched_ci(self._ci.row)
            yield f"- The model read CI with {self._reports.name(self._ci)}{later}. {self._ci.text}".rstrip()
        yield from self.checks.lines()

    def push_with_unknown_ci(self, request: str) -> str:
        """Name the last push if CI matters to the session, and it was not read afterwards or was not green."""
        is_relevant = self._ci or re.search(r"\bCI\b", request)
        is_unread = self._last_push_row > (self._ci.row if self._ci and not self._ci.is_unsettled else NONE)
        later = (each.what for each in self._effects if each.row > self._last_push_row and each.state in MAY_STAND)
        is_over = any(map(_ENDS_A_PULL_REQUEST.search, later)) or self._reports.may_have_watched_ci(
            max(self._last_push_row, self._ci.row if self._ci else NONE)
        )
        return f"the push on {self._line(self._last_push_row)}" if is_relevant and is_unread and not is_over else ""

    @property
    def unchecked_edits(self) -> str:
        paths = [self._workspace.relative(edit.use.target) for edit in reversed(self.checks.unchecked_edits)]
        own = [path for path in dict.fromkeys(paths) if not pure_path(path).is_absolute()]
        return f"tipwatch recognised no test, lint or build after the last edits to {format_paths(own)}." if own else ""

    @property
    def in_flight(self) -> str:
        """Name the last commit and push if they have no result."""
        last = (("the commit", self._commits[-1:]), ("the push", self._pushes[-1:]))
        return " and ".join(name for name, effects in last if effects and effects[0].state == "in flight")

    @property
    def refused_push(self) -> str:
        """Return a step for the last push if it was refused and something is still unpushed, or ""."""
        if self._pushes and self._pushes[-1].state.endswith("refused") and (self._git is None or self._git.unpushed):
            return f"find out why the push on {self._line(self._pushes[-1].row)} was refused"
        return ""

    @property
    def unfinished_git_work(self) -> str:
        """Return a step for work that is not committed or not pushed, or ""."""
        if self._git.uncommitted if self._git else self._uncommitted_paths():
            return "commit anything that `git status` lists"
        if (self._git.unpushed and self._made) if self._git else self._unpushed():
            return "push any commits that are still unpushed"
        return ""

    @property
    def other_repository(self) -> str:
        """Return a phrase that names the folders of the last commit and the last command, if they are elsewhere."""
        own = with_short_home(self._session.folder)
        folders = dict.fromkeys([self._reports.last_folder(), *(each.folder for each in self._made[-1:])])
        others = [
            folder for folder in folders if folder and "$" not in folder and not may_share_a_repository(folder, own)
        ]
        return f", here and in {format_paths(others)}" if others else ""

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
        yield from self._branches()
        for name, effects in (("commit", self._commits), ("push", self._pushes)):
            if effects:
                last = effects[-1]
                what, remark = code_span(excerpt(last.what, 120)), f": {last.remark}" * bool(last.remark)
                what += place_of(last, self._session, self.recorded_branch)
                deletions = (each for each in self._ref_deletions if name == "push" and each.row >= last.row)
                deletion = next(deletions, None)
                kind = "push that deleted nothing" if deletion else name
                yield f"- The model's last {kind}: {what} ({self._line(last.row)}){remark}."
                if deletion:
                    yield f"  It also ran {code_span(excerpt(deletion.what, 120))} ({self._line(deletion.row)})."
        yield from self._what_is_unpushed()
        rewritten = [each.row for each in self._commits if each.state == "rebased" or each.logged_as]
        if rewritten and (log := self._reports.git_log(rewritten[-1])):
            yield f"- Some hashes on this page may be old. A call with {self._reports.name(log)} showed:"
            yield f"\n{code_block(log.text, 1500)}\n"
        if paths := self._uncommitted_paths():
            since = "after the last commit" if self._made else "and made no commit"
            yield f"- The model edited {format_paths(paths, 12)} {since}."
            yield "  Commands and subagents may have changed other files, and git may ignore some of these."
        if status := self._reports.git_status(max((edit.row for edit in self._edits), default=NONE)):
            yield f"- The last {self._reports.name(status)} printed, among other lines: {quotation(status.text, 600)}"
        yield from self.commands.changes_since(self._last_commit_row)
        if rows := self._users_git_commands(ShellEffect.NOT_REPEATABLE | ShellEffect.REWRITES_COMMITS):
            yield "- The user ran these themselves, so the lines above may be out of date:"
            yield from latest(map(self._users_command, rows), _MAX_COMMITS, "  ")

    def _branches(self) -> Iterator[str]:
        recorded, worked_on = self.recorded_branch, self._session.content(self._tip).branch
        if recorded and worked_on not in ("", "HEAD", recorded):
            yield f"- At the last message, the session's folder was on branch {code_span(excerpt(worked_on))}."
            yield f"  A later entry, such as /exit, recorded {code_span(excerpt(recorded))}."
        elif recorded:
            yield f"- The last branch recorded for the session's folder is {code_span(excerpt(recorded))}."

    def _what_is_unpushed(self) -> Iterator[str]:
        if push := self._other_push:
            yield f"- {self._reports.name(push)} reported a push, so do not repeat it: {quotation(push.text, 300)}"
        elif self._unpushed():
            yield "- No successful `git push` by the model follows its last commit in the same folder."
            yield "  Another tool, or the user, may have pushed it."
        if commits := self._unpushed_on_other_branches():
            yield "- The model also committed on these branches, and no later `git push` of its own names them."
            yield "  The commits may since have been merged, or carried into another branch:"
            lines = (f"  - {code_span(excerpt(each.branch))} ({self._line(each.row)})" for each in commits)
            yield from latest(lines, _MAX_OTHER_BRANCHES, "  ")

    def _unpushed_on_other_branches(self) -> list[SideEffect]:
        """Return the last commit of each earlier branch that no push followed."""
        waiting: dict[str, SideEffect] = {}
        current = ""
        for effect in self._effects:
            if effect in self._made and " " not in effect.branch:  # "detached HEAD" is no branch.
                current = effect.branch or self._session.content(effect.row).branch or current
                waiting[current] = effect
            elif effect in self._pushes and effect.state != "refused":
                for branch in (effect.branch or current, *effect.what.split()):
                    waiting.pop(branch, None)
        excluded = (current, self.recorded_branch, "main", "master")  # Work is often begun there, and then branched.
        return [each for name, each in waiting.items() if each.branch and name not in excluded]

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

    def _is_work(self, path: str) -> bool:
        """Return whether a file is part of this project or of another, and not a note or a temporary file."""
        return self._workspace.relative(path) != path or not (is_client_note(path) or is_scratch_path(path))

    @property
    def _last_push_row(self) -> int:
        return max((each.row for each in self._pushes if each.state in MAY_STAND), default=NONE)

    @property
    def _last_commit_row(self) -> int:
        return self._made[-1].row if self._made else NONE

    def _unpushed(self) -> bool:
        later = (push for push in self._pushes if push.state != "refused" and push.row >= self._last_commit_row)
        return (
            bool(self._made)
            and not self._other_push
            and not any(may_share_a_repository(each.folder, self._made[-1].folder) for each in later)
        )

    def _uncommitted_paths(self) -> list[str]:
        """Return the files that were edited after the last commit by the model or the user, the latest first."""
        last_commit = max([self._last_commit_row, *self._users_git_commands(ShellEffect.COMMIT)])
        later = (edit.use.target for edit in reversed(self._edits) if edit.row > last_commit)
        return list(dict.fromkeys(map(self._workspace.relative, later)))

    def _linked_pull_requests(self) -> dict[str, int]:
        """Return the row at which each link was first recorded. The user may have opened the pull request."""
        links: dict[str, int] = {}
        for row, kind in enumerate(self._session.index.kind):
            if kind == Kind.BOOKKEEPING and (link := self._session.content(row).pull_request):
                links.setdefault(link, row)
        return links

    def _users_git_commands(self, effects: int) -> list[int]:
        """Return the rows of the user's own shell commands that have any of these effects."""
        session, tree = self._session, self._session.tree
        typed = (row for row, kind in enumerate(session.index.kind) if kind == Kind.COMMAND)
        on_branch = (row for row in typed if tree.leads_to(row, self._tip) or tree.spoken[row] == self._tip)
        texts = ((row, session.content(row).text) for row in on_branch)
        return [row for row, text in texts if text[:2] == "! " and classify(text[2:]).effects & effects]

    def _line(self, row: int) -> str:
        return line_of(self._session, row)
