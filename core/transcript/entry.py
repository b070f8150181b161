"""What one record of a transcript comes down to: small facts and byte offsets, and no prose.

Kinds and flags are plain integers, not enums, because they fill columns and are read in the hottest loops.
"""

from typing import Final, Literal, NamedTuple

from msgspec import Struct
from xxhash import xxh3_64_intdigest


def key_of(text: str) -> int:
    """A 64-bit stand-in for an id or a name, the same in every process. 0 stands for none."""
    return xxh3_64_intdigest(text.encode()) if text else 0


class Kind:
    # Spoken entries. Only these move the tip.
    PROMPT: Final = 0  # typed by a person
    AUTO_PROMPT: Final = 1  # typed by no person: a notification, a teammate's message, or "Continue from …"
    SUMMARY: Final = 2
    RESULT: Final = 3
    REPLY: Final = 4
    # Other messages.
    COMMAND: Final = 5  # a slash command or a shell escape
    ASIDE: Final = 6  # command output, caveats, interrupts and other text in the user's name
    FILLER: Final = 7  # a reply that the client made up
    ERROR: Final = 8  # a failed request, stored as a reply
    # Links in the chain that are not messages.
    BOUNDARY: Final = 9
    SYSTEM: Final = 10
    ATTACHMENT: Final = 11
    UNKNOWN: Final = 12
    PROGRESS: Final = 13
    # Records with no place in the chain.
    SNAPSHOT: Final = 14
    TITLE: Final = 15
    BOOKKEEPING: Final = 16
    DAMAGE: Final = 17

    TYPED: Final = (PROMPT, COMMAND)
    LAST_SPOKEN: Final = REPLY
    LAST_MESSAGE: Final = ERROR
    LAST_LINKED: Final = PROGRESS


class Flag:
    """Bit flags for an entry. The index stores them in 64 bits."""

    SIDECHAIN: Final = 1 << 0
    TEXT: Final = 1 << 1  # a reply that says something
    CALLS: Final = 1 << 2  # a reply that calls a tool
    INTERRUPT: Final = 1 << 3
    CAVEAT: Final = 1 << 4  # the notice that precedes local commands
    RESUMED: Final = 1 << 5  # written only by a process that has just resumed
    EXITED: Final = 1 << 6  # written by a process as it ends
    FRESH: Final = 1 << 7  # begins a new conversation on purpose
    BYPASS: Final = 1 << 8  # a retry notice or hook summary: the entries known to strand replies
    WHILE_IDLE: Final = 1 << 9  # written while the user idles or types, so it may follow a rewind
    TRIMMED: Final = 1 << 10  # the client cleared old tool output here
    CUSTOM: Final = 1 << 11  # a title that the user chose
    PLAN_MODE: Final = 1 << 12
    FALLBACK: Final = 1 << 13  # the client announces a switch to another model
    FAILED: Final = 1 << 14  # a result or a summary that is an error
    # Content that the API can refuse.
    BLANK: Final = 1 << 15
    # How the record sat on its line, which decides whether a client can read it.
    LOOSE: Final = 1 << 16  # not compact JSON with the parent first
    AFTER_NULS: Final = 1 << 17
    AFTER_JUNK: Final = 1 << 18
    BEFORE_JUNK: Final = 1 << 19
    UNFAMILIAR: Final = 1 << 20  # nothing in it shows that the client wrote it
    # What a running session is doing.
    QUEUED_PROMPT: Final = 1 << 21  # an attachment that holds what a person typed in mid-turn
    SCHEDULED: Final = 1 << 22  # a scheduled task starts here
    ENDS_TURN: Final = 1 << 23
    RETRY: Final = 1 << 24
    TOOL_OUTPUT: Final = 1 << 25  # progress that only a running tool makes
    NEVER_ASKS: Final = 1 << 26  # a prompt in a mode that has no permission prompts
    # What attachments tell.
    NOTIFICATION: Final = 1 << 27  # a background task's report that came in mid-turn
    TOOLS_CHANGED: Final = 1 << 28
    HOOK_FAILED: Final = 1 << 29


class Outcome:
    """Flags for how a tool call ended."""

    FAILED: Final = 1 << 0
    APPROVED: Final = 1 << 1  # by a person, at a permission prompt
    DENIED: Final = 1 << 2
    UNANSWERED: Final = 1 << 3  # a question that came back empty


class Packed(Struct, array_like=True, gc=False):
    """Plain data that packs small, for other processes and the saved index."""


class Call(Packed):
    id: int
    effect: int
    target: int = 0  # the file, command or MCP resource
    digest: int = 0  # equal for calls that would do the same thing
    nouns: tuple[int, ...] = ()  # what an MCP tool's name says that it works on
    reads: tuple[int, ...] = ()  # the resources elsewhere that it shows
    replaces: int = 0  # the one whose whole body it writes, passing no version
    possible_effects: int = 0  # For a shell command, each `ShellEffect` that the prefilter could not rule out.
    # The index fills in the rest.
    row: int = -1
    result: int = -1
    outcome: int = 0

    @property
    def succeeded(self) -> bool:
        return self.result >= 0 and not self.outcome & Outcome.FAILED


class ToolResult(Packed):
    call: int
    outcome: int


class Request(Packed):
    """One answered request to the API. Each line of the reply repeats it."""

    id: int
    model: str
    tokens: int  # the context: input, cache writes and cache reads
    cache_read: int
    cache_write: int
    output: int
    long_cache: bool
    thinking: int  # the length of its signatures, which tracks the thinking even where that is hidden
    asked_model: str
    effort: str
    miss_reason: str
    row: int = -1

    def merge(self, later: "Request") -> None:
        """Take in a later line of the same reply."""
        self.thinking += later.thinking
        if later.output > self.output:
            self.output = later.output
        if not self.tokens:  # some clients fill in the usage only then
            self.tokens, self.cache_read, self.cache_write = later.tokens, later.cache_read, later.cache_write
            self.long_cache = later.long_cache


class Bookmark(Packed, tag=True):
    """The client's note of where it stands, which a resume may go by."""

    leaf: int
    explicit: bool
    opening: int  # stands for the last prompt that the writing process saw


class PromptOpening(Packed, tag=True):
    """A prompt's opening words, to compare with a bookmark's, and the thinking setting where it has one."""

    opening: int
    thinking: str


class KeptMessages(NamedTuple):
    """The run of messages that a compaction keeps word for word, and the summary that they follow."""

    head: int
    summary: int
    tail: int


class Compaction(Packed, tag=True):
    automatic: bool
    before: int
    after: int
    follows: int  # the entry that it continues from
    kept: KeptMessages | None


class Setup(Packed, tag=True):
    values: dict[str, str]


class SlashCommand(Packed, tag=True):
    name: str


class RepairMarker(Packed, tag=True):
    """A message that a repair wrote."""


Refusal = Literal[
    "too-long",
    "too-large",
    "tool-pairing",
    "invalid-field",
    "vanished-tool",
    "thinking",
    "empty-text",
    "image",
    "document",
    "previous-id",
    "encoding",
    "policy",
    "other",
    "unknown",
]


class ApiFailure(Packed, tag=True):
    refusal: Refusal | None  # None for what passes by itself: rate limits, overload, the network
    is_limit: bool = False  # the account has used up what it may
    wording: int = 0  # equal for errors that differ only in numbers and ids


class ThinkingDrop(Packed, tag=True):
    how: Literal["cleared", "stripped", "dropped", "limited"]
    tokens: int = 0


DamageKind = Literal["torn", "glued", "nul", "foreign", "oversize"]


class Damage(Packed, tag=True):
    kind: DamageKind
    salvaged: int


Detail = (
    Bookmark | PromptOpening | Compaction | Setup | SlashCommand | RepairMarker | ApiFailure | ThinkingDrop | Damage
)


class Entry(Packed):
    kind: int
    flags: int = 0
    uuid: str = ""
    parent: int = 0
    time: float = 0.0
    version: str = ""
    session: str = ""
    line: int = 0
    offset: int = 0
    size: int = 0
    request: Request | None = None
    calls: tuple[Call, ...] = ()
    results: tuple[ToolResult, ...] = ()
    details: tuple[Detail, ...] = ()
