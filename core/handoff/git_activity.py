"""Works out from the transcript alone what was committed and pushed, and what was left."""

import html
import re
from collections.abc import Iterator
from functools import cached_property

from ..model.edits import FileEdit
from ..model.session import Session
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..recovery.git_output import may_share_a_repository
from ..recovery.outcomes import MAY_STAND, SideEffect
from ..redact.text import code_block, code_span, excerpt, quotation
from ..shell.classify import classify
from ..shell.effects import ShellEffect
from ..transcript.entry import Kind
from .last_reports import LastReports
from .shell_commands import ShellCommands
from .wording import format_paths, latest, line_of, place_of, quote_ending

_MAX_USER_COMMANDS = 8
_MAX_OTHER_BRANCHES = 4
_MAX_ROWS_AFTER_TIP = 40
_DELETES_A_REF = re.compile(r" (?:--delete|-d|:\S+)(?!\S)")


class GitActivity:
    def __init__(
        self, session: Session, tip: int, effects: list[SideEffect], edits: list[FileEdit], reports: LastReports
    ):
        self._session = session
        self._tip = tip
        self._effects = effects
        self._edits = edits
        self._reports = reports
        self.commits = [effect for effect in effects if effect.category == "Commits"]
        pushes = [effect for effect in effects if effect.category == "Pushes"]
        self._ref_deletions = [push for push in pushes if _DELETES_A_REF.search(push.what)]
        self.pushes = [push for push in pushes if push not in self._ref_deletions]
        self.made = [each for each in self.commits if each.state in (*MAY_STAND, "in flight")]
        self._other_push = reports.push_by_another_tool(self.last_commit_row) if self.made else None

    def lines(self, commands: ShellCommands) -> Iterator[str]:
        yield from self._branches()
        yield from self._last_commit_and_push()
        yield from self._what_is_unpushed()
        yield from self._last_log()
        if paths := self.uncommitted_paths():
            since = "after the last commit" if self.made else "and made no commit"
            yield f"- The model edited {format_paths(paths, 12)} {since}."
            yield "  Commands and subagents may have changed other files, and git may ignore some of these."
        if status := self._reports.git_status(max((edit.row for edit in self._edits), default=NONE)):
            yield f"- The last {self._reports.name(status)} printed, among other lines: {quotation(status.text, 600)}"
        yield from commands.changes_since(self.last_commit_row)
        if rows := self._users_git_commands(ShellEffect.NOT_REPEATABLE | ShellEffect.REWRITES_COMMITS):
            yield "- The user ran these themselves, so the lines above may be out of date:"
            yield from latest(map(self._users_command, rows), _MAX_USER_COMMANDS, "  ")

    def _branches(self) -> Iterator[str]:
        recorded, worked_on = self.recorded_branch, self._session.content(self._tip).branch
        if recorded and worked_on not in ("", "HEAD", recorded):
            yield f"- At the last message, the session's folder was on branch {code_span(excerpt(worked_on))}."
            yield f"  A later entry, such as /exit, recorded {code_span(excerpt(recorded))}."
        elif recorded:
            yield f"- The last branch recorded for the session's folder is {code_span(excerpt(recorded))}."

    def _last_commit_and_push(self) -> Iterator[str]:
        yield from (f"- The model's last commit: {self._describe(commit)}." for commit in self.commits[-1:])
        for push in self.pushes[-1:]:
            deletions = [each for each in self._ref_deletions if each.row >= push.row]
            yield f"- The model's last push{' that deleted nothing' * bool(deletions)}: {self._describe(push)}."
            yield from (f"  It also ran {self._describe(each)}." for each in deletions[-1:])

    def _describe(self, effect: SideEffect) -> str:
        what = code_span(excerpt(effect.what, 120)) + place_of(effect, self._session, self.recorded_branch)
        return f"{what} ({self._line(effect.row)})" + f": {effect.remark}" * bool(effect.remark)

    def _last_log(self) -> Iterator[str]:
        """Quote a late `git log`. It also has the commits that a script or the user made, and rewritten hashes."""
        rewritten = [each.row for each in self.commits if each.state == "rebased" or each.logged_as]
        if log := self._reports.git_log(min([self._tip * 3 // 4, *rewritten[-1:]])):
            caveat = "Some hashes on this page may be old. " * bool(rewritten)
            when = ", before the model's last commit," * (log.row < self.last_commit_row)
            yield f"- {caveat}A call with {self._reports.name(log)}{when} showed:"
            yield f"\n{code_block(log.text, 1500)}\n"

    def _what_is_unpushed(self) -> Iterator[str]:
        if push := self._other_push:
            yield f"- {self._reports.name(push)} reported a push, so do not repeat it: {quotation(push.text, 300)}"
        elif self.has_unpushed_commit():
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
            if effect in self.made and " " not in effect.branch:  # "detached HEAD" is no branch.
                current = effect.branch or self._session.content(effect.row).branch or current
                waiting[current] = effect
            elif effect in self.pushes and effect.state != "refused":
                for branch in (effect.branch or current, *effect.what.split()):
                    waiting.pop(branch, None)
        excluded = (current, self.recorded_branch, "main", "master")  # Work is often begun there, and then branched.
        return [each for name, each in waiting.items() if each.branch and name not in excluded]

    def _users_command(self, row: int) -> str:
        command = code_span(excerpt(self._session.content(row).text[2:], 200))
        following = self._session.content(row + 1) if row + 1 < len(self._session.index) else None
        output = html.unescape(following.text) if following and following.is_client_output else ""
        ending = f". Its output ends: {quote_ending(output, 240)}" if output else ""
        return f"  - {command} ({self._line(row)}){ending}"

    @cached_property
    def recorded_branch(self) -> str:
        tree = self._session.tree  # A command such as /exit can follow the tip, and records the branch too.
        rows = range(len(self._session.index) - 1, self._tip, -1) if self._tip == tree.tip else ()
        recorded = (self._session.content(row).branch for row in (*rows[:_MAX_ROWS_AFTER_TIP], self._tip))
        branch = next(filter(None, recorded), "")
        return "" if branch == "HEAD" else branch

    @property
    def last_push_row(self) -> int:
        return max((each.row for each in self.pushes if each.state in MAY_STAND), default=NONE)

    @property
    def last_commit_row(self) -> int:
        return self.made[-1].row if self.made else NONE

    def has_unpushed_commit(self) -> bool:
        later = (push for push in self.pushes if push.state != "refused" and push.row >= self.last_commit_row)
        return (
            bool(self.made)
            and not self._other_push
            and not any(may_share_a_repository(each.folder, self.made[-1].folder) for each in later)
        )

    def uncommitted_paths(self) -> list[str]:
        """Return the files that were edited after the last commit by the model or the user, the latest first."""
        last_commit = max([self.last_commit_row, *self._users_git_commands(ShellEffect.COMMIT)])
        later = (edit.use.target for edit in reversed(self._edits) if edit.row > last_commit)
        return list(dict.fromkeys(map(Workspace(self._session.folder).relative, later)))

    def _users_git_commands(self, effects: int) -> list[int]:
        """Return the rows of the user's own shell commands that have any of these effects."""
        return [row for row, found in self._effects_of_users_commands.items() if found & effects]

    @cached_property
    def _effects_of_users_commands(self) -> dict[int, int]:
        session, tree = self._session, self._session.tree
        typed = (row for row, kind in enumerate(session.index.kind) if kind == Kind.COMMAND)
        on_branch = (row for row in typed if tree.leads_to(row, self._tip) or tree.spoken[row] == self._tip)
        texts = ((row, session.content(row).text) for row in on_branch)
        return {row: classify(text[2:]).effects for row, text in texts if text[:2] == "! "}

    @property
    def in_flight(self) -> str:
        """Name the last commit and push if they have no result."""
        last = (("the commit", self.commits[-1:]), ("the push", self.pushes[-1:]))
        return " and ".join(name for name, effects in last if effects and effects[0].state == "in flight")

    def _line(self, row: int) -> str:
        return line_of(self._session, row)
