"""Describes how Claude Code releases differ. Every version number that tipwatch acts on is in this file."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Version = tuple[int, int, int]
TipBy = Literal["clock", "file order", "bookmark"]

OLDEST_MEASURED: Version = (2, 1, 85)
NEWEST_MEASURED: Version = (2, 1, 358)
LARGE_FILE = 5 * 2**20  # Clients read a file differently above this many bytes.
BRIDGE_SECONDS = 5.0


class Client(NamedTuple):
    version: Version = (0, 0, 0)
    tip_by: TipBy = "clock"
    restores_parallel: bool = False  # Restores the reply blocks and tool results that branch off the chain.
    splices_kept: bool = False  # Moves the messages that a compaction kept after its summary.
    skips_progress: bool = False  # Does not read progress entries.
    steps_over_progress: bool = False  # Joins the child of a progress entry to that entry's parent.
    bridges_gaps: bool = False  # Joins a broken link to an entry at most five seconds older.
    reads_glued: bool = False  # Reads the first of two records that share a line.
    keeps_attachments: bool = False
    passes_parallel_bookmarks: bool = False  # Ignores a bookmark on a parallel tool result that branches off the chain.
    begins_at_a_root: bool = False  # The first entry that it writes to a new file has no parent.
    descends: bool = False  # If the file has no bookmark, moves from the last entry to its newest descendant.
    closes_calls: bool = False  # Synthesises a result for an unanswered tool call at the end of the conversation.
    orders_results: bool = False
    tolerates_no_time: bool = False
    marks_rewinds: bool = False
    reports_loaded_tokens: bool = False  # Reports the number of loaded tokens to the hook at a resume.
    resumes_paths: bool = False  # In a terminal, `--resume` takes a transcript's path. Earlier, that needs `--print`.
    limits_long_window: bool = False  # Compacts by 400k tokens if the context window is 1M by default.
    # Opus 4.6 usually has the 1M window, and the transcript does not say. Later releases record "[1m]" in the request.
    opus_is_long: bool = False
    # Makes the first caveat the parent of every local command. How such a release resumes is not known.
    reuses_caveat: bool = True

    @property
    def name(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def stops_at_progress(self) -> bool:
        return self.skips_progress and not self.steps_over_progress

    @property
    def measured(self) -> bool:
        return OLDEST_MEASURED <= self.version <= NEWEST_MEASURED


# Each behaviour is listed under the first release in which it was observed.
CHANGES: dict[Version, dict[str, object]] = {
    (2, 0, 0): {"reuses_caveat": False},
    (2, 1, 75): {"opus_is_long": True},
    (2, 1, 77): {"begins_at_a_root": True},
    (2, 1, 85): {"restores_parallel": True, "splices_kept": True, "skips_progress": True},
    (2, 1, 86): {"steps_over_progress": True},
    (2, 1, 101): {"tip_by": "file order"},
    (2, 1, 112): {"bridges_gaps": True},
    (2, 1, 120): {"tip_by": "bookmark"},
    (2, 1, 200): {"reads_glued": True, "keeps_attachments": True, "resumes_paths": True},
    (2, 1, 238): {"limits_long_window": True},  # Real sessions exceed the limit up to the previous release.
    (2, 1, 251): {"reports_loaded_tokens": True},
    (2, 1, 286): {"passes_parallel_bookmarks": True},
    (2, 1, 293): {"descends": True, "closes_calls": True, "orders_results": True},
    (2, 1, 358): {"tolerates_no_time": True, "marks_rewinds": True, "opus_is_long": False},
}


@lru_cache(maxsize=64)
def parse_version(text: str) -> Version | None:
    found = re.match(r"v?(\d{1,6})\.(\d{1,6})\.(\d{1,6})(?!\d)", text)
    return (int(found[1]), int(found[2]), int(found[3])) if found else None


def newest_of(*versions: str) -> str:
    return max(versions, key=lambda text: parse_version(text) or (0, 0, 0), default="")


@lru_cache(maxsize=64)
def client_for(text: str) -> Client:
    """Return the behaviour of a Claude Code release. A missing or invalid version means the newest measured release."""
    version = parse_version(text) or NEWEST_MEASURED
    client = Client(version)
    for since, changes in CHANGES.items():
        if since <= version:
            client = client._replace(**changes)  # type: ignore[arg-type]
    return client
