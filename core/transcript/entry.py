"""The parsed form of a transcript record: small values and byte offsets, without any message text.

Kinds and flags are plain integers rather than enums, because they are stored in arrays and read in hot loops.
"""

from typing import Final, Literal, NamedTuple

from msgspec import Struct
from xxhash import xxh3_64_intdigest


def key_of(text: str) -> int:
    """Return a 64-bit hash of an id or name that is the same in every process. An empty string gives 0."""
    return xxh3_64_intdigest(text.encode()) if text else 0


class Kind:
    # Conversation messages. Only these move the tip.
    PROMPT: Final = 0  # typed by the user
    AUTO_PROMPT: Final = 1  # not typed by the user: a notification, a teammate's message or "Continue from …"
    SUMMARY: Final = 2
    RESULT: Final = 3
    REPLY: Final = 4
    # Other messages.
    COMMAND: Final = 5  # a slash command or a shell escape
    USER_META: Final = 6  # command output, caveats, interrupts and other text with the user role
    SYNTHETIC_REPLY: Final = 7  # a synthetic reply, written by the client rather than the model
    ERROR: Final = 8  # a failed request, stored as a reply
    # Entries that are in the parent chain but are not messages.
    BOUNDARY: Final = 9
    SYSTEM: Final = 10
    ATTACHMENT: Final = 11
    UNKNOWN: Final = 12
    PROGRESS: Final = 13
    # Records that are not in the parent chain.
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
    TEXT: Final = 1 << 1  # a reply that contains text
    CALLS: Final = 1 << 2  # a reply that calls a tool
    INTERRUPT: Final = 1 << 3
    CAVEAT: Final = 1 << 4  # the notice that precedes local commands
    RESUMED: Final = 1 << 5  # written only by a process that has just resumed
    EXITED: Final = 1 << 6  # written by a process as it exits
    FRESH: Final = 1 << 7  # deliberately starts a new conversation
    MAY_STRAND_REPLY: Final = 1 << 8  # a retry notice or hook summary, which can leave a reply off the chain
    WHILE_IDLE: Final = 1 << 9  # written while the user is idle or typing, so it may follow a rewind
    TRIMMED: Final = 1 << 10  # the client cleared old tool output here
    CUSTOM: Final = 1 << 11  # a title that the user chose
    PLAN_MODE: Final = 1 << 12
    FALLBACK: Final = 1 << 13  # the client announces a switch to another model
    FAILED: Final = 1 << 14  # a result or a summary that is an error
    # Content that the API may reject.
    BLANK: Final = 1 << 15
    # How the record is laid out on its line, which determines whether a client can read it.
    NON_COMPACT_JSON: Final = 1 << 16  # not compact JSON that starts with parentUuid
    AFTER_NULS: Final = 1 << 17
    AFTER_JUNK: Final = 1 << 18
    BEFORE_JUNK: Final = 1 << 19
    UNFAMILIAR: Final = 1 << 20  # has no field that shows that Claude Code wrote it
    # The activity of a running session.
    QUEUED_PROMPT: Final = 1 << 21  # an attachment with a prompt that the user typed during a turn
    SCHEDULED: Final = 1 << 22  # a scheduled task starts here
    ENDS_TURN: Final = 1 << 23
    RETRY: Final = 1 << 24
    TOOL_OUTPUT: Final = 1 << 25  # a progress entry that only a running tool produces
    NEVER_ASKS: Final = 1 << 26  # a prompt in a mode that has no permission prompts
    # Events that attachments report.
    NOTIFICATION: Final = 1 << 27  # a background task's report that arrived during a turn
    TOOLS_CHANGED: Final = 1 << 28
    HOOK_FAILED: Final = 1 << 29
    ATTACHES_FILE: Final = 1 << 31
    STOP_BLOCKED: Final = 1 << 30  # a Stop hook's message, which makes the model continue the turn


class Outcome:
    """Bit flags for how a tool call ended."""

    FAILED: Final = 1 << 0
    APPROVED: Final = 1 << 1  # by the user, at a permission prompt
    DENIED: Final = 1 << 2
    UNANSWERED: Final = 1 << 3  # a question that got no answer


class Packed(Struct, array_like=True, gc=False):
    """The base for data that is serialized compactly, for other processes and for the saved index."""


class Call(Packed):
    id: int
    effect: int
    target: int = 0  # the file, command or MCP resource
    digest: int = 0  # a hash that is equal for equivalent calls
    nouns: tuple[int, ...] = ()  # the keys of the nouns in an MCP tool's name
    reads: tuple[int, ...] = ()  # the remote resources that the call reads
    replaces: int = 0  # the remote resource whose whole body it overwrites without passing a version
    possible_effects: int = 0  # For a shell command, each `ShellEffect` that the prefilter could not rule out.
    server: int = 0  # For an MCP tool, the key of its server's name.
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
    """An API request that got a reply. Every transcript line of the reply repeats this data."""

    id: int  # Behind some relays, every request has the same id.
    model: str
    tokens: int  # the context size: input, cache writes and cache reads
    cache_read: int
    cache_write: int
    output: int
    long_cache: bool
    thinking: int = 0  # total signature length, which reflects the amount of thinking even if its text is hidden
    asked_model: str = ""
    effort: str = ""
    miss_reason: str = ""
    speed: str = ""  # "fast" costs more
    row: int = -1

    def merge(self, later: "Request") -> None:
        """Merge in the data from a later line of the same reply."""
        self.thinking += later.thinking
        self.speed = self.speed or later.speed
        if later.output > self.output:
            self.output = later.output
        if later.tokens > self.tokens:  # Some clients report the final usage only on a later line.
            self.tokens = later.tokens
            self.cache_read = later.cache_read
            self.cache_write = later.cache_write
            self.long_cache = later.long_cache


class SideRequest(Packed, tag=True):
    """A billed request that is not the reply's own: a subagent's, an advisor's, or an earlier step of the reply."""

    request: Request
    is_delegated: bool  # A subagent or an advisor made it.


class Bookmark(Packed, tag=True):
    """Claude Code's record of its tip, from a `last-prompt` line. A resume may continue from that tip."""

    leaf: int
    explicit: bool
    opening: int  # a hash of the start of the last prompt that the writing process saw


class PromptOpening(Packed, tag=True):
    """Identifies a prompt by a hash of its first words, and holds the thinking setting that it was sent with.

    A `last-prompt` record quotes the same words, so the hash shows which prompt an exiting process saw last.
    """

    opening: int
    thinking: str


class KeptMessages(NamedTuple):
    """The range of messages that a compaction keeps verbatim, and the summary that they follow."""

    head: int
    summary: int
    tail: int


class Compaction(Packed, tag=True):
    automatic: bool
    before: int
    after: int
    follows: int  # the entry that the compaction continues from
    kept: KeptMessages | None


class Setup(Packed, tag=True):
    values: dict[str, str]


class SlashCommand(Packed, tag=True):
    name: str


class RepairMarker(Packed, tag=True):
    """Marks a message that a tipwatch repair wrote."""


class Continuation(Packed, tag=True):
    """Claude Code's record that the conversation was moved to the background, where it has a new session id."""

    session_id: str


Refusal = Literal[
    "too-long",
    "too-large",
    "tool-pairing",
    "request-setup",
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


AccountProblem = Literal["login", "billing", "access"]


class ApiFailure(Packed, tag=True):
    refusal: Refusal | None  # None for a transient error: a rate limit, overload or network failure
    is_limit: bool = False  # the account has reached a usage limit
    wording: int = 0  # a hash that is equal for errors that differ only in numbers and ids
    account_problem: AccountProblem | None = None  # a cause that neither waiting nor a repair cures
    is_unparsable_call: bool = False


StopReason = Literal["shutdown", "aborted", "turn limit"]


class CutShort(Packed, tag=True):
    """Claude Code's record of why a turn stopped early, when neither the user nor an API error stopped it."""

    reason: StopReason


class ThinkingDrop(Packed, tag=True):
    how: Literal["cleared", "stripped", "dropped", "limited"]
    tokens: int = 0


DamageKind = Literal["torn", "glued", "nul", "foreign", "oversize"]


class Damage(Packed, tag=True):
    kind: DamageKind
    salvaged: int


Detail = (
    Bookmark
    | PromptOpening
    | Compaction
    | Setup
    | SlashCommand
    | RepairMarker
    | ApiFailure
    | CutShort
    | ThinkingDrop
    | Damage
    | Continuation
    | SideRequest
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
