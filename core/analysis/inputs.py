"""The inputs that findings depend on, other than the transcript itself."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from ..client.processes import Process
from ..client.settings import ClientSettings
from ..model.recent_edits import SharedFile
from ..reader.checkpoint import FileStamp
from ..resume.clients import Client
from ..settings import Settings
from ..store.journal import JournalEvent
from .lineage import Lineage

_MAX_PARENT_DELAY_ROWS = 200  # Parents have been observed about ten lines after their children.


class Clock:
    """The time of one check. It records the earliest future time it is compared with, to schedule the next check."""

    def __init__(self, now: float) -> None:
        self.now = now
        self.next_change = inf

    def is_before(self, moment: float) -> bool:
        if self.now < moment:
            self.next_change = min(self.next_change, moment)
        return self.now < moment


class Inputs(NamedTuple):
    settings: Settings
    next_client: Client
    clock: Clock
    modified: float = 0.0
    settled: bool = True  # no more lines are expected
    processes: Sequence[Process] = ()  # the processes that have the session open, or may have
    events: Sequence[JournalEvent] = ()  # the session's journal, after the events that it inherits
    client_settings: ClientSettings = ClientSettings()
    prompt_times: Sequence[float] = ()  # from the client's prompt history
    same_id_files: Mapping[str, FileStamp] = {}  # transcripts with the same id in other projects
    lineage: Lineage = Lineage()
    stopped_jobs: Sequence[Process] = ()  # background jobs that wait for the user, though their process has ended
    shared_files: Sequence[SharedFile] = ()  # the files that another open session is editing too
    usual_windows: Mapping[str, int] = {}  # the context windows that the user's recent sessions show, by `window_key`

    @property
    def live_processes(self) -> list[Process]:
        """Return the processes that certainly have the session open."""
        return [process for process in self.processes if process.liveness == "running"]

    def awaits_parent(self, row: int, rows: int) -> bool:
        """Return whether an entry's missing parent could still arrive in lines that have not been written yet."""
        return not self.settled and rows - row <= _MAX_PARENT_DELAY_ROWS
