"""The fixed strings that Claude Code writes, which identify some kinds of transcript record."""

import re
from typing import Literal

from .entry import Refusal, key_of

COMMAND_NAME = re.compile(r"<command-name>/?([^<]{1,80})</command-name>")
COMMAND_OPENINGS = ("<command-name>", "<command-message>", "<bash-input>", "<user-memory-input>")
OUTPUT_OPENINGS = ("<local-command-stdout>", "<local-command-stderr>", "<bash-stdout>", "<bash-stderr>")
CAVEAT_OPENINGS = ("<local-command-caveat>", "Caveat: ")
NOTIFICATION = "<task-notification>"
NOTE = "<tipwatch-note>"  # written by a tipwatch repair, not by Claude Code
SCHEDULED = "<scheduled-task"
TEAMMATE_OPENINGS = ("<teammate-message", "<agent-message", "Another Claude session sent a message")
STOP_HOOK = "Stop hook feedback:"
INTERRUPT = "[Request interrupted by user"
CONTINUE = "Continue from where you left off"
PLAN = "Implement the following plan:"
NO_RESPONSE = "No response requested."
DENIED = "want to proceed with this tool use"
TIMED_OUT = "No response after "
EMPTY_ANSWERS = ("User has answered your questions: .", "The user did not answer", TIMED_OUT)
LONGEST_EMPTY_ANSWER = 600  # bytes; a longer result is only quoting one of these phrases
SYNTHETIC_MODEL = "<synthetic>"
MODEL_FAMILIES = ("haiku", "sonnet", "opus", "fable", "mythos")  # from the weakest to the strongest

# The first match classifies the error. The patterns are plain text, so a redacted skeleton can keep them.
REFUSALS: dict[Refusal, tuple[str, ...]] = {
    "image": (
        "image exceeds",
        "dimension limit",
        "image dimensions",
        "image was too large",
        "could not process image",
        "image.source",
    ),
    "document": ("pdf too large", "pdf", "document.source", "document block"),
    "too-large": ("request too large", "request_too_large", "error: 413", "exceeds the maximum size"),
    "too-long": (
        "prompt is too long",
        "autocompact is thrashing",
        "exceed context limit",
        "context length",
        "context window",
    ),
    "vanished-tool": ("tool reference", "tool_reference", "not found in available tools"),
    "thinking": ("thinking", "signature"),
    "empty-text": ("non-empty", "non-whitespace", "empty text"),
    "previous-id": ("previous_message_id",),
    "encoding": ("low surrogate", "not valid json", "null byte", "null character"),
    "invalid-field": ("string should", "input should", "inputs are not permitted", "field required", "tool_use."),
    "tool-pairing": ("tool_use", "tool_result", "tool use concurrency", "tool_call"),
    "policy": ("usage policy", "can't help with this", "unable to respond to this request", "content filtering"),
    "other": ("api error: 400", "invalid_request_error"),
    "unknown": ("unknown error",),
}
# Errors that the conversation does not cause: limits, overload, network failures and authentication.
_TRANSIENT_ERROR = re.compile(
    r"credit balance|billing|quota|usage limit|extra usage|rate.?limit|overloaded|capacity|high (?:load|demand)"
    r"|error:? \(?(?:5\d\d|429|40[1238])|server error|unavailable|mid-response|malformed response|output token"
    r"|connect|socket|network|time[d ]*out|fetch failed|terminated|stalled|abort|certificate|\bssl\b|proxy|\beconn"
    r"|log ?in\b|authenticat|api key|oauth|credentials|organization|subscription"
)
_NUMBER_OR_ID = re.compile(r"[\w-]*\d[\w-]*")
_USAGE_LIMIT = re.compile(
    r"(?i)(?:hit|reached) your [\w -]{0,30}limit|usage limit|limit reached|extra usage|credit balance"
)
_SUMMARY_BOILERPLATE = re.compile(
    r"<system-reminder>\s*<tools-used-before-summary>[^<]*</tools-used-before-summary>\s*</system-reminder>"
    r"|^The messages after this summary are the most recent messages[^\n]*"
    r"|^This session is being continued from a previous conversation that ran out of context\.[^\n]*"
    r"|^(?:Summary:|Analysis:|If you need specific details|Please continue the conversation|Continue the conversation"
    r"|Recent messages are preserved)(?:(?<=:)|[^\n]*)|</?(?:summary|analysis)>",
    re.MULTILINE,
)
_ERROR_PREFIX = re.compile(
    r"API Error|Failed to authenticate|Please run /login|Invalid API key|Prompt is too long|Request timed out"
    r"|Credit balance is too low|You(?:'ve hit|'re out of) [\w ]{0,30}(?:limit|usage)|Claude AI usage limit reached"
)
_CHOSEN_MODEL = re.compile(r"set model to .*?(opus|sonnet|haiku|fable)(?:[ -](\d)(?:[.-](\d)(?!\d))?)?")
_MAX_BAD_SUMMARY_CHARS = 3000


def classify_api_error(text: str) -> Refusal | None:
    """Classify the error with which the API rejected a request. Return None for a transient error."""
    lowered = text[:2000].lower()
    refusal = next((name for name, phrases in REFUSALS.items() if any(phrase in lowered for phrase in phrases)), None)
    if refusal and refusal not in ("other", "unknown"):
        return None if re.search(r"error: (?:5\d\d|429)|rate.?limit|extra usage", lowered) else refusal
    # A redacted skeleton replaces a transient error with a single word.
    if _TRANSIENT_ERROR.search(lowered) or is_usage_limit(text) or " " not in text.strip():
        return None
    return refusal or "unknown"


def error_fingerprint(error: str) -> int:
    return key_of(_NUMBER_OR_ID.sub("", error[:300]))


def fault_in_summary(text: str) -> Literal["", "error", "empty"]:
    if len(text) > _MAX_BAD_SUMMARY_CHARS:
        return ""
    body = _SUMMARY_BOILERPLATE.sub("", text).strip()
    if not body:
        return "empty"
    return "error" if _ERROR_PREFIX.match(body) else ""


def model_chosen_in(output: str) -> str:
    """Return the model that the output of /model confirms, such as "opus-4-6" or "opus".

    Return "" if the output names no model, or several.
    """
    found = _CHOSEN_MODEL.search(output[:300].lower())
    if not found or "plan" in output[:300].lower():
        return ""
    return "-".join(filter(None, found.groups()))


def is_usage_limit(error: str) -> bool:
    """Return whether an error says that the account has reached a usage limit, which retrying cannot fix."""
    return _USAGE_LIMIT.search(error[:300]) is not None


def opening_words(prompt: str) -> str:
    """Return the start of a prompt that a bookmark preserves. A bookmark collapses whitespace and truncates."""
    return " ".join(prompt[:150].split())[:40]


def opening_key(prompt: str) -> int:
    return key_of(opening_words(prompt))
