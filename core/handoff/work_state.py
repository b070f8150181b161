"""Describes the state of the work: the branch, commits, what is unpushed or uncommitted, and the latest checks.

The repository is the system of record. The transcript is used only where the project is not on this machine.
"""

from collections.abc import Iterator

from ..model.edits import FileEdit
from ..model.session import Session
from ..model.user_words import UserWords
from ..model.workspace import Workspace
from ..recovery.git_output import may_share_a_repository, with_short_home
from ..recovery.outcomes import SideEffect
from ..redact.text import code_span, excerpt
from ..transcript.entry import Call, Kind
from ..transcript.file_names import pure_path
from .checks import Checks
from .ci import ContinuousIntegration
from .git_activity import GitActivity
from .last_reports import MAX_PULL_REQUESTS, LastReports
from .repository import describe_repository
from .shell_commands import ShellCommands
from .wording import format_paths, line_of


class WorkState:
    def __init__(self, session: Session, tip: int, calls: list[Call], edits: list[FileEdit], effects: list[SideEffect]):
        self._session = session
        self._workspace = Workspace(session.folder)
        self._git = self._workspace.git_state()
        self._effects = effects
        self._edits = [edit for edit in edits if self._workspace.is_lasting(edit.use.target)]
        self._reports = LastReports(session, calls)
        self.commands = ShellCommands(session, calls, self._workspace)
        self.activity = GitActivity(session, tip, effects, self._edits, self._reports)
        self._ci = ContinuousIntegration(session, calls, self._reports, self.activity.last_push_row)
        self.checks = Checks(session, tip, calls, self._edits, effects)

    def lines(self) -> Iterator[str]:
        activity = self.activity
        if self._git:
            yield from describe_repository(self._workspace, self._git, activity.commits, activity.recorded_branch)
        else:
            reason = "has no git repository that can be read" if self._workspace.present else "is not on this machine"
            yield f"From the transcript alone, as the project {reason}. Work outside the session is not seen.\n"
            yield from activity.lines(self.commands)
        links = self._linked_pull_requests()
        for link, row in list(links.items())[-MAX_PULL_REQUESTS:]:
            yield f"- Claude Code linked the session to pull request {code_span(excerpt(link))} ({self._line(row)})."
        posts = [each for each in self._effects if each.category == "Pull requests and issues"]
        yield from self._reports.pull_request_states(posts, " ".join([*links, *(each.what for each in posts)]))
        yield from self._ci.lines()
        yield from self.checks.lines()

    def push_with_unconfirmed_ci(self, said: list[UserWords]) -> str:
        return self._ci.unconfirmed_push(said, self._effects)

    @property
    def unchecked_edits(self) -> str:
        paths = [self._workspace.relative(edit.use.target) for edit in reversed(self.checks.unchecked_edits)]
        own = [path for path in dict.fromkeys(paths) if not pure_path(path).is_absolute()]
        return f"tipwatch recognised no test, lint or build after the last edits to {format_paths(own)}." if own else ""

    @property
    def refused_push(self) -> str:
        """Return a step for the last push if it was refused and something is still unpushed, or ""."""
        pushes = self.activity.pushes
        if pushes and pushes[-1].state.endswith("refused") and (self._git is None or self._git.unpushed):
            return f"find out why the push on {self._line(pushes[-1].row)} was refused"
        return ""

    @property
    def unfinished_git_work(self) -> str:
        """Return a step for work that is not committed or not pushed, or ""."""
        if self._git.uncommitted if self._git else self.activity.uncommitted_paths():
            return "commit anything that `git status` lists"
        if (self._git.unpushed and self.activity.made) if self._git else self.activity.has_unpushed_commit():
            return "push any commits that are still unpushed"
        return ""

    @property
    def other_repository(self) -> str:
        """Return a phrase that names the folders of the last commit and the last command, if they are elsewhere."""
        own = with_short_home(self._session.folder)
        folders = dict.fromkeys([self._reports.last_folder(), *(each.folder for each in self.activity.made[-1:])])
        others = [
            folder for folder in folders if folder and "$" not in folder and not may_share_a_repository(folder, own)
        ]
        return f", here and in {format_paths(others)}" if others else ""

    def _linked_pull_requests(self) -> dict[str, int]:
        """Return the row at which each link was first recorded. The user may have opened the pull request."""
        links: dict[str, int] = {}
        for row, kind in enumerate(self._session.index.kind):
            if kind == Kind.BOOKKEEPING and (link := self._session.content(row).pull_request):
                links.setdefault(link, row)
        return links

    def _line(self, row: int) -> str:
        return line_of(self._session, row)
