"""Identifies who sent a user-role message, and strips the markup that Claude Code wraps around its text.

Titles, the chain view, the browser, search and the handoff all read prompts through this module.
"""

import re
from typing import Literal, NamedTuple

from . import phrases

Source = Literal["person", "notification", "scheduled", "teammate", "host", "tipwatch"]

_SOURCE_LABELS: dict[Source, str] = {
    "notification": "Background task",
    "scheduled": "Scheduled task",
    "teammate": "Teammate",
    "host": "From the host app",
    "tipwatch": "Note from tipwatch",
}
_MAX_WRAPPED_CHARS = 100_000  # Without a limit, an unclosed tag would cause a scan of all the remaining text.
_INJECTED_TEXT = re.compile(rf"<(command-message|system-reminder|ide_\w+)>.{{0,{_MAX_WRAPPED_CHARS}}}?</\1>", re.DOTALL)
_HOST_TEXT = re.compile(rf"\A\s*<(system[-_]instruction)>(.{{0,{_MAX_WRAPPED_CHARS}}}?)</\1>", re.DOTALL)
_COMMAND_TAG = re.compile(r"</?(?:command-(?:name|args)|local-command-\w+|bash-\w+|user-memory-input)>")
_TAG = re.compile(r"</?[\w-]{1,40}(?: [^<>]{0,500})?>")
_METADATA_FIELD = re.compile(r"<(task-id|tool-use-id|output-file|status|note|usage)>.{0,2000}?</\1>", re.DOTALL)
_MESSAGE = re.compile(r"<((?:teammate|agent)-message|scheduled-task)\b([^<>]*)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_SENDER = re.compile(r'\b(?:teammate_id|from|name)="([^"]{1,80})"')
_IDLE_NOTICE = re.compile(r'\{"type":"idle_notification"(?:.*?"summary":"((?:[^"\\]|\\.)*)")?.*', re.DOTALL)


class Prompt(NamedTuple):
    source: Source
    text: str
    sender: str = ""
    host_text: str = ""  # text that the host application inserted before the user's own

    @property
    def shown(self) -> str:
        """Return the text to display: unchanged if the user typed it, and otherwise prefixed with its source."""
        if self.source == "person":
            return self.text
        sender = f" {self.sender}" if self.sender else ""
        return f"{_SOURCE_LABELS[self.source]}{sender}: {self.text}"


def source_of(opening: str) -> Source:
    """Return who sent a user-role message, based on how its text starts."""
    if opening.startswith(phrases.NOTIFICATION):
        return "notification"
    if opening.startswith(phrases.NOTE):
        return "tipwatch"
    if opening.startswith(phrases.SCHEDULED):
        return "scheduled"
    return "teammate" if opening.startswith(phrases.TEAMMATE_OPENINGS) else "person"


def read_prompt(text: str) -> Prompt:
    source = source_of(text[:300].lstrip())
    if source == "notification":
        return Prompt(source, _TAG.sub("", _METADATA_FIELD.sub("", text)).strip())
    if source == "tipwatch":
        return Prompt(source, text.strip().removeprefix(phrases.NOTE).removesuffix("</tipwatch-note>").strip())
    if source != "person":
        return _read_message(source, text)
    host_texts = []
    while host := _HOST_TEXT.match(text):
        host_texts.append(host[2].strip())
        text = text[host.end() :]
    typed = _COMMAND_TAG.sub("", _INJECTED_TEXT.sub("", text.replace("<bash-input>", "! "))).strip()
    host_text = "\n".join(host_texts)
    if host_text and not typed:
        return Prompt("host", host_text)
    return Prompt("person", typed.removeprefix(phrases.PLAN).strip(), host_text=host_text)


def _read_message(source: Source, text: str) -> Prompt:
    """Parse a message from a teammate or scheduled task. Drop text outside the tags, which instructs the model."""
    messages = list(_MESSAGE.finditer(text))
    if not messages:
        return Prompt(source, text.strip())
    sender = _SENDER.search(messages[0][2])
    bodies = [_IDLE_NOTICE.sub(lambda idle: idle[1] or "is idle", message[3].strip()) for message in messages]
    return Prompt(source, "\n\n".join(bodies), sender[1] if sender else "")
