"""What lies around the transcripts: the settings, the client's folders, its running processes and the journals."""

from collections.abc import Iterable
from pathlib import Path

from ..client import folders, processes
from ..errors import TipwatchError
from ..model.label import peek
from ..resume.clients import Client, client_for, parse_version
from ..rules.rule import Finding
from ..settings import Settings
from ..store import paths
from ..store.journal import Acknowledged, Journal
from .settings_file import load_settings

_RECENT_SESSIONS = 5


class Environment:
    def __init__(
        self, settings: Settings | None = None, root: Path | None = None, journals: Path | None = None
    ) -> None:
        self.settings = settings or load_settings()
        self.roots = [root or folders.config_root(), *self.settings.folders]
        self.journals = journals or paths.journals()
        self.saving = root is None  # a made-up root is gone by the next run
        self.processes = processes.running(self.roots)

    @property
    def homes(self) -> list[Path]:
        """The folders that hold sessions. An extra one may be a config folder, or any folder of transcripts."""
        root, *extra = self.roots
        return [
            folders.projects_in(root),
            *(folders.projects_in(e) if folders.projects_in(e).is_dir() else e for e in extra),
        ]

    def look_again(self) -> bool:
        """Whether the running processes have changed."""
        before, self.processes = self.processes, processes.running(self.roots)
        return before != self.processes

    def processes_on(self, session_id: str) -> int:
        return sum(process.session_id == session_id for process in self.processes)

    def journal(self, session_id: str) -> Journal:
        return Journal(self.journals, session_id)

    def acknowledge(self, session_id: str, findings: Iterable[Finding], *, undo: bool = False) -> None:
        self.journal(session_id).add(*(Acknowledged(*finding.key, undo) for finding in findings))

    def all_of(self, target: str | None) -> list[Path]:
        """The sessions that a target names, newest first; with none, all of them."""
        place = folders.locate(target, self.homes) if target is not None else None
        if place and not place.is_dir():
            return [place]
        found = folders.newest_first(folders.sessions_under([place] if place else self.homes))
        if not found and place:
            raise TipwatchError(f"{place}: no sessions in this folder")
        return [Path(path) for path in found]

    def one_of(self, target: str | None) -> Path:
        """The session that a target names, or its newest; with none, the newest of the current project."""
        paths = self.all_of(target)
        if target:
            return next((path for path in paths if not folders.is_subagent(path)), paths[0])
        if newest := folders.newest_of_project(map(str, paths), Path.cwd()):
            return Path(newest)
        raise TipwatchError(f"no session of {Path.cwd()} under {self.homes[0]}; name a transcript or a session id")

    def newest_version(self) -> str:
        """The newest client that the user has run, as far as the latest sessions show, or ""."""
        recent = folders.newest_first(folders.sessions_under(self.homes))[:_RECENT_SESSIONS]
        return newest_of(*(peek(Path(path)).version for path in recent), *(p.version for p in self.processes))


def newest_of(*versions: str) -> str:
    return max(versions, key=lambda text: parse_version(text) or (0, 0, 0), default="")


def next_client(*versions: str) -> Client:
    """The client that the next resume will run: the newest of those seen."""
    return client_for(newest_of(*versions))
