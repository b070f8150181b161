"""Who is behind a message in the user's name, and its words without the markup that the client wraps around them.

Titles, the chain, the browser, search and the handoff all read prompts through here.
"""

import re
from typing import Literal, NamedTuple

from . import phrases

Source = Literal["person", "notification", "scheduled", "teammate", "host", "tipwatch"]

_NAMES: dict[Source, str] = {
    "notification": "Background task",
    "scheduled": "Scheduled task",
    "teammate": "Teammate",
    "host": "From the host app",
    "tipwatch": "Note from tipwatch",
}
_LONGEST_WRAPPED = 100_000  # characters; the bound keeps an unclosed tag from costing a pass over all that follows
_CLIENT_NOISE = re.compile(rf"<(command-message|system-reminder|ide_\w+)>.{{0,{_LONGEST_WRAPPED}}}?</\1>", re.DOTALL)
_HOST_TEXT = re.compile(rf"\A\s*<(system[-_]instruction)>(.{{0,{_LONGEST_WRAPPED}}}?)</\1>", re.DOTALL)
_COMMAND_TAG = re.compile(r"</?(?:command-(?:name|args)|local-command-\w+|bash-\w+|user-memory-input)>")
_TAG = re.compile(r"</?[\w-]{1,40}(?: [^<>]{0,500})?>")
_MACHINE_FIELD = re.compile(r"<(task-id|tool-use-id|output-file|status|note|usage)>.{0,2000}?</\1>", re.DOTALL)
_MESSAGE = re.compile(r"<((?:teammate|agent)-message|scheduled-task)\b([^<>]*)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_SENDER = re.compile(r'\b(?:teammate_id|from|name)="([^"]{1,80})"')
_IDLE_NOTICE = re.compile(r'\{"type":"idle_notification"(?:.*?"summary":"((?:[^"\\]|\\.)*)")?.*', re.DOTALL)


class Prompt(NamedTuple):
    source: Source
    text: str
    sender: str = ""
    host_text: str = ""  # what the app that runs the client put before a person's words

    @property
    def shown(self) -> str:
        """A person's words as they are, and anything else with what it is."""
        if self.source == "person":
            return self.text
        sender = f" {self.sender}" if self.sender else ""
        return f"{_NAMES[self.source]}{sender}: {self.text}"


def source_of(opening: str) -> Source:
    """By a message's first words."""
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
        return Prompt(source, _TAG.sub("", _MACHINE_FIELD.sub("", text)).strip())
    if source == "tipwatch":
        return Prompt(source, text.strip().removeprefix(phrases.NOTE).removesuffix("</tipwatch-note>").strip())
    if source != "person":
        return _read_message(source, text)
    host_texts = []
    while host := _HOST_TEXT.match(text):
        host_texts.append(host[2].strip())
        text = text[host.end() :]
    typed = _COMMAND_TAG.sub("", _CLIENT_NOISE.sub("", text.replace("<bash-input>", "! "))).strip()
    host_text = "\n".join(host_texts)
    if host_text and not typed:
        return Prompt("host", host_text)
    return Prompt("person", typed.removeprefix(phrases.PLAN).strip(), host_text=host_text)


def _read_message(source: Source, text: str) -> Prompt:
    """What stands around the tags is the client's advice to the model."""
    messages = list(_MESSAGE.finditer(text))
    if not messages:
        return Prompt(source, text.strip())
    sender = _SENDER.search(messages[0][2])
    bodies = [_IDLE_NOTICE.sub(lambda idle: idle[1] or "is idle", message[3].strip()) for message in messages]
    return Prompt(source, "\n\n".join(bodies), sender[1] if sender else "")
