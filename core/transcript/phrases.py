"""The fixed strings that Claude Code writes, which identify some kinds of transcript record."""

import re
from typing import Literal

from ..settings import parse_tokens
from .entry import key_of

COMMAND_NAME = re.compile(r"<command-name>/?([^<]{1,80})</command-name>")
COMMAND_OPENINGS = ("<command-name>", "<command-message>", "<bash-input>", "<user-memory-input>")
OUTPUT_OPENINGS = ("<local-command-stdout>", "<local-command-stderr>", "<bash-stdout>", "<bash-stderr>")
CAVEAT_OPENINGS = ("<local-command-caveat>", "Caveat: ")
NOTIFICATION = "<task-notification>"
NOTE = "<tipwatch-note>"  # written by a tipwatch repair, not by Claude Code
SCHEDULED = "<scheduled-task"
TEAMMATE_OPENINGS = ("<teammate-message", "<agent-message", "Another Claude session sent a message")
STOP_HOOK = "Stop hook feedback:"
STOPPED_BY_HOOK = "Operation stopped by hook:"
INTERRUPT = "[Request interrupted by user"
CONTINUE = "Continue from where you left off"
PLAN = "Implement the following plan:"
NO_RESPONSE = "No response requested."
DENIED = "want to proceed with this tool use"
# How the result of a tool call starts if the client did not run it.
NOT_RUN = re.compile(
    r"<tool_use_error>|The user doesn't want|Permission (?:for|to) |This (?:Bash )?command (?:requires|contains|uses)"
    r"|PreToolUse:|Hook PreToolUse|Claude requested permissions|Tool use was|\[Request interrupted"
    r"|(?!Exit code)[^\n]{0,200} was blocked"
)
REFUSAL_WORDS = re.compile(
    rf"The user doesn't {DENIED}\.[^\n]* the user said:\s*(.+?)(?:\n\nNote: The user's next message.*)?\Z", re.DOTALL
)
TIMED_OUT = "No response after "
EMPTY_ANSWERS = ("User has answered your questions: .", "The user did not answer", TIMED_OUT)
LONGEST_EMPTY_ANSWER = 600  # bytes; a longer result is only quoting one of these phrases
SYNTHETIC_MODEL = "<synthetic>"
MODEL_FAMILIES = ("haiku", "sonnet", "opus", "fable", "mythos")  # from the weakest to the strongest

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
_CONTEXT_HEADER = re.compile(r"\*\*Model:\*\* (\S+)\s+\*\*Tokens:\*\* \S+ / ([\d.]+[km]?) ")
_CHOSEN_MODEL = re.compile(rf"set model to .*?({'|'.join(MODEL_FAMILIES)})(?:[ -](\d)(?:[.-](\d)(?!\d))?)?")
_MAX_BAD_SUMMARY_CHARS = 3000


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


def window_stated_in(output: str) -> tuple[str, int] | None:
    """Return the model that the output of /model or /context names, and the window size that it states, or 0."""
    if table := _CONTEXT_HEADER.search(output[:400]):
        return table[1], 1_000_000 if "[1m]" in table[1] else parse_tokens(table[2])
    if model := model_chosen_in(output):
        return model, 1_000_000 if re.search(r"(?i)1m context|\[1m\]", output[:300]) else 0
    return None


def opening_words(prompt: str) -> str:
    """Return the start of a prompt that a bookmark preserves. A bookmark collapses whitespace and truncates."""
    return " ".join(prompt[:150].split())[:40]


def opening_key(prompt: str) -> int:
    return key_of(opening_words(prompt))
