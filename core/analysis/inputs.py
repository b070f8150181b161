"""What findings depend on besides a transcript's bytes."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from ..client.processes import Process
from ..client.settings import ClientSettings
from ..reader.checkpoint import FileStamp
from ..resume.clients import Client
from ..settings import Settings
from ..store.journal import JournalEvent, Repaired

_LONGEST_DELAY = 200  # rows; parents have been seen to come about ten lines after their children


class Clock:
    """The time of one check. It notes the moments that it is asked about, so the monitor knows when to check again."""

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
    settled: bool = True  # no more lines are waited for
    processes: Sequence[Process] = ()  # those that have the session open
    events: Sequence[JournalEvent] = ()
    client_settings: ClientSettings = ClientSettings()
    prompt_times: Sequence[float] = ()  # by the client's history
    same_id_files: Mapping[str, FileStamp] = {}  # transcripts with the same id in other projects
    copy: Repaired | None = None  # the latest repaired copy that lies beside it

    def awaits_parent(self, row: int, rows: int) -> bool:
        """Whether lines that have not arrived yet could supply this row's parent."""
        return not self.settled and rows - row <= _LONGEST_DELAY
