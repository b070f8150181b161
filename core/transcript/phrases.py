"""The client's fixed wording, by which some records are told apart."""

import re

from .entry import Refusal, key_of

COMMAND_NAME = re.compile(r"<command-name>/?([^<]{1,80})</command-name>")
COMMAND_OPENINGS = ("<command-name>", "<command-message>", "<bash-input>", "<user-memory-input>")
OUTPUT_OPENINGS = ("<local-command-stdout>", "<local-command-stderr>", "<bash-stdout>", "<bash-stderr>")
CAVEAT_OPENINGS = ("<local-command-caveat>", "Caveat: ")
NOTIFICATION = "<task-notification>"
SCHEDULED = "<scheduled-task"
TEAMMATE_OPENINGS = ("<teammate-message", "<agent-message", "Another Claude session sent a message")
INTERRUPT = "[Request interrupted by user"
CONTINUE = "Continue from where you left off"
PLAN = "Implement the following plan:"
NO_RESPONSE = "No response requested."
DENIED = "want to proceed with this tool use"
EMPTY_ANSWERS = ("User has answered your questions: .", "The user did not answer", "No response after ")
LONGEST_EMPTY_ANSWER = 600  # bytes; a longer result only quotes those words
MADE_UP_MODEL = "<synthetic>"

# The first that matches names the error. Each pattern is plain words, so that a skeleton can keep them.
REFUSALS: dict[Refusal, tuple[str, ...]] = {
    "image": (
        "image exceeds",
        "dimension limit",
        "image dimensions",
        "image was too large",
        "could not process image",
        "image.source",
    ),
    "too-long": (
        "prompt is too long",
        "request too large",
        "request_too_large",
        "autocompact is thrashing",
        "exceed context limit",
    ),
    "tool-pairing": ("tool_use", "tool_result", "tool use concurrency", "tool reference"),
    "thinking": ("thinking", "signature"),
    "empty-text": ("non-empty", "non-whitespace", "empty text"),
    "previous-id": ("previous_message_id",),
    "encoding": ("low surrogate", "not valid json"),
    "other": ("api error: 400", "pdf too large", "pdf specified", "invalid_request_error"),
}
PASSING = (
    "credit balance",
    "usage limit",
    "extra usage",
    "rate limit",
    "rate_limit",
    "overloaded",
    "error: 429",
    "error: 5",
)
_USAGE_LIMIT = re.compile(
    r"(?i)(?:hit|reached) your [\w -]{0,30}limit|usage limit|limit reached|extra usage|credit balance"
)


def refusal_in(text: str) -> Refusal | None:
    """Why the API refused a request, or None for an error that passes by itself."""
    lowered = text[:2000].lower()
    if any(phrase in lowered for phrase in PASSING):
        return None
    return next((name for name, phrases in REFUSALS.items() if any(phrase in lowered for phrase in phrases)), None)


def is_usage_limit(error: str) -> bool:
    """Whether an error says that the account has used up what it may, which no retry mends."""
    return _USAGE_LIMIT.search(error[:300]) is not None


def opening_words(prompt: str) -> str:
    """As much of a prompt as survives in a bookmark, which flattens and shortens it."""
    return " ".join(prompt[:150].split())[:40]


def opening_key(prompt: str) -> int:
    return key_of(opening_words(prompt))
