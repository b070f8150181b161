"""Provides a check's inputs other than the transcripts: settings, folders, running processes and journals."""

import os
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from ..analysis.inputs import Clock, Inputs
from ..analysis.lineage import Lineage, LineageTracer
from ..client import folders
from ..client.history import PromptHistory
from ..client.processes import Process, ProcessList
from ..client.settings import ClientSettings, client_settings, settings_files
from ..model.session import SessionIdentity
from ..reader.checkpoint import FileStamp
from ..resume.clients import Client, client_for, newest_of
from ..settings import Settings
from ..store import paths
from ..store.journal import Journal, JournalEvent
from ..store.restore_record import RestoreRecords
from .recent_sessions import RecentSessions, read_recent_sessions
from .settings_file import load_settings
from .shared_files import SharedFiles

_NAMES_CACHE_SECONDS = 30
_SETTINGS_CACHE_SECONDS = 0.1


class Environment:
    def __init__(
        self,
        settings: Settings | None = None,
        root: Path | None = None,
        journals: Path | None = None,
        *,
        client: str | None = None,
    ) -> None:
        """Set up the environment. `client` is the Claude Code version that the user says will run the next resume."""
        self.settings = settings or load_settings()
        self.roots = [root or folders.config_root(), *self.settings.folders]
        self.journals = journals or paths.journals()
        self.saving = root is None  # A custom root is temporary, so caching its results is useless.
        self.process_list = ProcessList(self.roots)
        self.processes = self.process_list.running()
        self.history = PromptHistory(self.roots[0])
        self.lineage = LineageTracer(self.journals, self.process_list)
        self._shared_files = SharedFiles()
        self._chosen_client = client
        self._shared_names: dict[str, list[Path]] = {}
        self._names_expire_at = 0.0
        self._client_settings = ClientSettings()
        self._settings_expire_at = 0.0
        self._folders_by_path: dict[Path, Path | None] = {}
        self._recent: RecentSessions | None = None

    @cached_property
    def session_folders(self) -> list[Path]:
        """Return the folders that contain sessions.

        An extra folder from the settings may be a Claude Code config folder or any folder of transcripts.
        """
        root, *extras = self.roots
        session_folders = [folders.projects_in(root)]
        for extra in extras:
            projects = folders.projects_in(extra)
            session_folders.append(projects if os.path.isdir(projects) else extra)  # noqa: PTH112 (never raises)
        return session_folders

    def settings_warnings(self) -> list[str]:
        """Return a warning for each settings file that is not read, and each listed folder that does not exist.

        A missing folder is not an error, because a drive may be unplugged, but the user needs to notice a typo.
        """
        unread = list(filter(os.path.exists, paths.settings_files()))[1:]
        missing = (folder for folder in self.settings.folders if not os.path.exists(folder))  # noqa: PTH110 (never raises)
        return [
            *(f"{path}: not read, because {paths.settings_file()} exists too" for path in unread),
            *(f"{folder}: no such folder, though the settings list it" for folder in missing),
        ]

    def is_in_session_folders(self, path: Path) -> bool:
        """Return whether a transcript is in a session folder. The config folder's data applies only to those."""
        return self._session_folder_of(path) is not None

    def _session_folder_of(self, path: Path) -> Path | None:
        if path not in self._folders_by_path:
            matches = (
                folder
                for folder, resolve, prefix in self._prefixes
                if os.path.normcase(resolve(path)).startswith(prefix)
            )
            self._folders_by_path[path] = next(matches, None)
        return self._folders_by_path[path]

    @cached_property
    def _prefixes(self) -> list[tuple[Path, Callable[[Path], str], str]]:
        """Return each session folder's path prefix, both as written and with symbolic links resolved."""
        resolvers: tuple[Callable[[Path], str], ...] = (os.path.abspath, os.path.realpath)
        return [
            (folder, resolve, os.path.normcase(resolve(folder)).rstrip(os.sep) + os.sep)
            for folder in self.session_folders
            for resolve in resolvers
        ]

    def refresh_processes(self) -> bool:
        """Reload the list of running Claude Code processes, and return whether it changed."""
        before = self.processes
        self.processes = self.process_list.running()
        if {process.pid for process in before} != {process.pid for process in self.processes}:
            self._recent = None  # A new process may be running a newer version.
        return before != self.processes

    def processes_on(self, session: SessionIdentity) -> list[Process]:
        found = [process for process in self.processes if self.has_open(process, session.path, session.id)]
        return found if found and self.is_in_session_folders(session.path) else []

    def has_open(self, process: Process, path: Path, session_id: str) -> bool:
        """Return whether a process works on a transcript.

        A session that was moved to the background gets its own transcript only at its next prompt. Until then, the
        transcript that it came from stands for it.
        """
        if process.moved_from == session_id:
            return folders.find_beside(path, process.session_id) is None
        return process.session_id == session_id

    def next_client(self, session: SessionIdentity) -> Client:
        """Return the Claude Code version expected to resume a session.

        That is the version that the user chose, if any. Otherwise it is the newest that the user has run or, for a
        transcript outside the session folders, the one that wrote it.
        """
        if self._chosen_client:
            return client_for(self._chosen_client)
        if not self.is_in_session_folders(session.path):
            return client_for(session.version)
        return client_for(newest_of(self.newest_version(), session.version))

    def newest_version(self) -> str:
        """Return the newest Claude Code version among the latest sessions and the running processes, or ""."""
        return self._recent_sessions().newest_version

    def _recent_sessions(self) -> RecentSessions:
        if self._recent is None:
            self._recent = read_recent_sessions(self.session_folders, self.processes)
        return self._recent

    def journal(self, session_id: str) -> Journal:
        return Journal(self.journals, session_id)

    @property
    def restores(self) -> RestoreRecords:
        return RestoreRecords(self.journals.with_name("overwritten"))

    def client_settings_for(self, session: SessionIdentity) -> ClientSettings:
        """Return Claude Code's settings for a session. Project settings apply only while the session is open."""
        if not self.is_in_config_folder(session.path):
            return ClientSettings()
        project = next((Path(process.folder) for process in self.processes_on(session) if process.folder), None)
        if project:
            return client_settings(settings_files(self.roots[0], project))
        if time.monotonic() > self._settings_expire_at:  # Cached, as a batch check calls this for every session.
            self._settings_expire_at = time.monotonic() + _SETTINGS_CACHE_SECONDS
            self._client_settings = client_settings(settings_files(self.roots[0], None))
        return self._client_settings

    def is_in_config_folder(self, path: Path) -> bool:
        """Return whether a transcript is in Claude Code's own projects folder.

        Claude Code's settings and cleanup do not apply to the extra folders listed in tipwatch's settings.
        """
        return self._session_folder_of(path) == self.session_folders[0]

    def prompt_times(self, session: SessionIdentity) -> list[float]:
        return self.history.recent_times(session.id) if self.is_in_config_folder(session.path) else []

    def same_id_files_of(self, path: Path) -> dict[str, FileStamp]:
        if time.monotonic() > self._names_expire_at:
            self._names_expire_at = time.monotonic() + _NAMES_CACHE_SECONDS
            self._shared_names = folders.names_in_several_projects(self.session_folders[0])
        if path.name not in self._shared_names or not self.is_in_config_folder(path):
            return {}
        others = (project / path.name for project in self._shared_names[path.name] if project.name != path.parent.name)
        return folders.sessions_under(others, folders.ignore)

    def history_of(self, session: SessionIdentity) -> tuple[list[JournalEvent], Lineage]:
        """Return a session's journal, preceded by the events that it inherits, and its lineage."""
        events = self.journal(session.id).read()
        lineage = Lineage() if folders.is_subagent(session.path) else self.lineage.trace(session, events)
        return [*lineage.inherited, *events], lineage

    def inputs_for(self, session: SessionIdentity, *, modified: float, settled: bool) -> Inputs:
        events, lineage = self.history_of(session)
        processes = self.processes_on(session)
        return Inputs(
            self.settings,
            self.next_client(session),
            Clock(time.time()),
            modified,
            settled,
            [process for process in processes if process.liveness != "stopped"],
            events,
            self.client_settings_for(session),
            self.prompt_times(session),
            self.same_id_files_of(session.path),
            lineage,
            [process for process in processes if process.liveness == "stopped"],
            self._shared_files.of(session, self.processes, modified)
            if processes and not folders.is_subagent(session.path)
            else (),
            self._recent_sessions().windows if self.is_in_session_folders(session.path) else {},
        )
