"""How client releases differ. Every version number that tipwatch acts on is in this file."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Version = tuple[int, int, int]
TipBy = Literal["clock", "file order", "bookmark"]

OLDEST_MEASURED: Version = (2, 1, 87)
NEWEST_MEASURED: Version = (2, 1, 358)
LARGE_FILE = 5 * 2**20  # above this many bytes, clients read a file another way
BRIDGE_SECONDS = 5.0


class Client(NamedTuple):
    version: Version = (0, 0, 0)
    tip_by: TipBy = "clock"
    restores_parallel: bool = False  # brings back the blocks and results that hang beside the chain
    splices_kept: bool = False  # puts the messages that a compaction kept after its summary
    steps_over_progress: bool = False
    bridges_gaps: bool = False  # joins a broken link to an entry at most five seconds older
    reads_glued: bool = False  # keeps the first of two records on one line
    keeps_attachments: bool = False
    passes_parallel_bookmarks: bool = False  # one on a result beside the chain does not hold the resume back
    begins_at_a_root: bool = False  # the first entry that it writes to a new file has no parent
    descends: bool = False  # with no bookmark in the file, moves from the last entry to its newest descendant
    closes_calls: bool = False  # makes up a result for an unanswered call at the very end
    orders_results: bool = False
    tolerates_no_time: bool = False
    marks_rewinds: bool = False
    reports_loaded_tokens: bool = False  # to the hook, at a resume
    limits_long_window: bool = False  # compacts within 400k of a window that is 1M by default
    reuses_caveat: bool = True  # hangs every local command from the first caveat; how it resumes is not known

    @property
    def name(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def measured(self) -> bool:
        return OLDEST_MEASURED <= self.version <= NEWEST_MEASURED


# Each behaviour, under the first release on which it was seen.
CHANGES: dict[Version, dict[str, object]] = {
    (2, 0, 0): {"reuses_caveat": False},
    (2, 1, 77): {"begins_at_a_root": True},
    (2, 1, 87): {"restores_parallel": True, "splices_kept": True, "steps_over_progress": True},
    (2, 1, 101): {"tip_by": "file order"},
    (2, 1, 112): {"bridges_gaps": True},
    (2, 1, 120): {"tip_by": "bookmark"},
    (2, 1, 200): {"reads_glued": True, "keeps_attachments": True},
    (2, 1, 238): {"limits_long_window": True},  # real sessions up to the release before grow past it
    (2, 1, 251): {"reports_loaded_tokens": True},
    (2, 1, 286): {"passes_parallel_bookmarks": True},
    (2, 1, 293): {"descends": True, "closes_calls": True, "orders_results": True},
    (2, 1, 358): {"tolerates_no_time": True, "marks_rewinds": True},
}


@lru_cache(maxsize=64)
def parse_version(text: str) -> Version | None:
    found = re.match(r"v?(\d{1,6})\.(\d{1,6})\.(\d{1,6})(?!\d)", text)
    return (int(found[1]), int(found[2]), int(found[3])) if found else None


def newest_of(*versions: str) -> str:
    return max(versions, key=lambda text: parse_version(text) or (0, 0, 0), default="")


@lru_cache(maxsize=64)
def client_for(text: str) -> Client:
    """The behaviour of a release. One that is not named is taken to be the newest measured."""
    version = parse_version(text) or NEWEST_MEASURED
    client = Client(version)
    for since, changes in CHANGES.items():
        if since <= version:
            client = client._replace(**changes)  # type: ignore[arg-type]
    return client
