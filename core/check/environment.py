"""What lies around the transcripts: the settings, the client's folders, its running processes and the journals."""

import os
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from ..analysis.inputs import Clock, Inputs
from ..client import folders
from ..client.history import PromptHistory
from ..client.processes import Process, ProcessList
from ..client.settings import ClientSettings, client_settings, settings_files
from ..model.label import read_label
from ..model.session import SessionIdentity
from ..reader.checkpoint import FileStamp
from ..resume.clients import Client, client_for, newest_of
from ..settings import Settings
from ..store import paths
from ..store.journal import Journal, JournalEvent, Repaired
from .settings_file import load_settings

_NAMES_HOLD_FOR = 30  # seconds
_SETTINGS_HOLD_FOR = 0.1
_RECENT_SESSIONS = 5  # that are looked at for the newest client


class Environment:
    def __init__(
        self,
        settings: Settings | None = None,
        root: Path | None = None,
        journals: Path | None = None,
        *,
        client: str | None = None,
    ) -> None:
        """`client` is the version that the user says will resume next."""
        self.settings = settings or load_settings()
        self.roots = [root or folders.config_root(), *self.settings.folders]
        self.journals = journals or paths.journals()
        self.saving = root is None  # a made-up root is gone by the next run
        self.process_list = ProcessList(self.roots)
        self.processes = self.process_list.running()
        self.history = PromptHistory(self.roots[0])
        self._chosen_client = client
        self._shared_names: dict[str, list[Path]] = {}
        self._list_names_at = 0.0
        self._client_settings = ClientSettings()
        self._read_settings_at = 0.0
        self._homes_by_path: dict[Path, Path | None] = {}
        self._newest_version: str | None = None

    @cached_property
    def session_folders(self) -> list[Path]:
        """The folders that hold sessions. An extra one may be a config folder, or any folder of transcripts."""
        root, *extras = self.roots
        session_folders = [folders.projects_in(root)]
        for extra in extras:
            projects = folders.projects_in(extra)
            session_folders.append(projects if os.path.isdir(projects) else extra)  # noqa: PTH112 (never raises)
        return session_folders

    def missing_folders(self) -> list[str]:
        """A line for each. It is no error, as a drive may be unplugged, but a typing mistake must not go unseen."""
        missing = (folder for folder in self.settings.folders if not os.path.exists(folder))  # noqa: PTH110 (never raises)
        return [f"{folder}: no such folder, though the settings list it" for folder in missing]

    def is_in_session_folders(self, path: Path) -> bool:
        """What the config folder says applies only to the transcripts that lie in it."""
        return self._home_of(path) is not None

    def _home_of(self, path: Path) -> Path | None:
        if path not in self._homes_by_path:
            holding = (home for home, form, prefix in self._prefixes if os.path.normcase(form(path)).startswith(prefix))
            self._homes_by_path[path] = next(holding, None)
        return self._homes_by_path[path]

    @cached_property
    def _prefixes(self) -> list[tuple[Path, Callable[[Path], str], str]]:
        """How the paths in each home begin, as they are written and with links followed."""
        forms: tuple[Callable[[Path], str], ...] = (os.path.abspath, os.path.realpath)
        return [
            (home, form, os.path.normcase(form(home)).rstrip(os.sep) + os.sep)
            for home in self.session_folders
            for form in forms
        ]

    def refresh_processes(self) -> bool:
        """Whether anything about the running processes has changed."""
        before = self.processes
        self.processes = self.process_list.running()
        if {process.pid for process in before} != {process.pid for process in self.processes}:
            self._newest_version = None  # an update shows when a process starts
        return before != self.processes

    def processes_on(self, session: SessionIdentity) -> list[Process]:
        found = [process for process in self.processes if process.session_id == session.id]
        return found if found and self.is_in_session_folders(session.path) else []

    def next_client(self, session: SessionIdentity) -> Client:
        """The client that will resume a session next: the newest that the user has run, else the file's own."""
        if self._chosen_client:
            return client_for(self._chosen_client)
        if not self.is_in_session_folders(session.path):
            return client_for(session.version)
        return client_for(newest_of(self.newest_version(), session.version))

    def newest_version(self) -> str:
        """The newest client that the latest sessions and the running processes show, or ""."""
        if self._newest_version is None:
            recent = folders.newest_first(folders.sessions_under(self.session_folders, folders.ignore))[
                :_RECENT_SESSIONS
            ]
            written = (read_label(Path(path)).version for path in recent)
            self._newest_version = newest_of(*written, *(process.version for process in self.processes))
        return self._newest_version

    def journal(self, session_id: str) -> Journal:
        return Journal(self.journals, session_id)

    def client_settings_for(self, session: SessionIdentity) -> ClientSettings:
        """A project's own settings count only while a process runs there."""
        if not self.is_in_config_folder(session.path):
            return ClientSettings()
        project = next((Path(process.folder) for process in self.processes_on(session) if process.folder), None)
        if project:
            return client_settings(settings_files(self.roots[0], project))
        if time.monotonic() > self._read_settings_at:  # a check of many sessions asks for each
            self._read_settings_at = time.monotonic() + _SETTINGS_HOLD_FOR
            self._client_settings = client_settings(settings_files(self.roots[0], None))
        return self._client_settings

    def is_in_config_folder(self, path: Path) -> bool:
        """Extra folders are at home too, but are not this client's to configure or clean up."""
        return self._home_of(path) == self.session_folders[0]

    def prompt_times(self, session: SessionIdentity) -> list[float]:
        return self.history.recent_times(session.id) if self.is_in_config_folder(session.path) else []

    def same_id_files_of(self, path: Path) -> dict[str, FileStamp]:
        if time.monotonic() > self._list_names_at:
            self._list_names_at = time.monotonic() + _NAMES_HOLD_FOR
            self._shared_names = folders.names_in_several_projects(self.session_folders[0])
        if path.name not in self._shared_names or not self.is_in_config_folder(path):
            return {}
        others = (project / path.name for project in self._shared_names[path.name] if project.name != path.parent.name)
        return folders.sessions_under(others, folders.ignore)

    def inputs_for(self, session: SessionIdentity, *, modified: float, settled: bool) -> Inputs:
        events = self.journal(session.id).read()
        return Inputs(
            self.settings,
            self.next_client(session),
            Clock(time.time()),
            modified,
            settled,
            self.processes_on(session),
            events,
            self.client_settings_for(session),
            self.prompt_times(session),
            self.same_id_files_of(session.path),
            _latest_copy_beside(session.path, events),
        )


def _latest_copy_beside(path: Path, events: list[JournalEvent]) -> Repaired | None:
    """A backup has the same id, and so the same journal. A copy of that does nothing for this file."""
    copies = (event for event in reversed(events) if isinstance(event, Repaired))
    return next((copy for copy in copies if os.path.isfile(folders.sibling_transcript(path, copy.session_id))), None)  # noqa: PTH113 (never raises)
