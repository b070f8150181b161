"""Gives access to a transcript record's text, which is parsed only on demand. The text is private and untrusted."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from . import tools
from .decode import Json, load
from .effect import Effect
from .phrases import CAVEAT_OPENINGS, OUTPUT_OPENINGS, REFUSAL_WORDS, STOPPED_BY_HOOK
from .prompts import Prompt, read_prompt
from .resources import shell_access

if TYPE_CHECKING:
    from ..shell.classify import CommandLine

_COMPLETED_TASK = re.compile(
    r"<task-notification>\s*<task-id>([\w-]+)</task-id>.{0,1000}?<status>completed<", re.DOTALL
)


def text_in(value: Any, key: str) -> str:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, str) else ""


def dict_in(value: Any, key: str) -> Json:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def dicts_in(value: Any, key: str) -> list[Json]:
    found = value.get(key) if isinstance(value, dict) else None
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def strings_in(value: Json, key: str) -> list[str]:
    found = value.get(key)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []


def blocks_in(container: Any) -> list[Json]:
    """Return the content blocks of a message or tool result. A plain string becomes one text block."""
    text = text_in(container, "content")
    return [{"type": "text", "text": text}] if text else dicts_in(container, "content")


class ToolUse(NamedTuple):
    id: str
    name: str
    arguments: Json

    @property
    def target(self) -> str:
        return tools.target_of(self.name, self.arguments)

    @property
    def resource(self) -> str:
        """Return the remote page or issue that a shell command reads or replaces, or else the call's target."""
        access = shell_access(self.command_line) if tools.BUILT_IN.get(self.name) == Effect.SHELL else None
        return access.names[0] if access else self.target

    @property
    def command_line(self) -> "CommandLine":
        """Return the parsed commands of a shell tool call, with their effects."""
        from ..shell.classify import classify  # Most runs parse no command, and the grammar is slow to import.

        return classify(self.target, is_powershell=self.name == "PowerShell")

    @property
    def label(self) -> str:
        """Return the tool's display name, such as "Bash" or "wiki update_page"."""
        return " ".join(tools.split_mcp_name(self.name)) if self.name.startswith(tools.MCP_PREFIX) else self.name

    @property
    def summary(self) -> str:
        """Return the tool's display name, followed by its target or another argument that describes the call."""
        hints = (text_in(self.arguments, key) for key in ("title", "pattern", "description", "url", "query", "skill"))
        hint = next(filter(None, hints), "")
        return f"{self.label} {self.target or hint}".strip()

    @property
    def plan(self) -> str:
        return text_in(self.arguments, "plan")

    @property
    def question(self) -> str:
        questions = dicts_in(self.arguments, "questions")
        return text_in(questions[0], "question") if questions else ""

    @property
    def choices(self) -> dict[str, tuple[str, ...]]:
        """Return the labels of the answers that each question offers."""
        return {
            text_in(question, "question"): tuple(text_in(option, "label") for option in dicts_in(question, "options"))
            for question in dicts_in(self.arguments, "questions")
        }

    @property
    def is_host_question(self) -> bool:
        """Whether this is a host app's own version of AskUserQuestion, whose result is the answers as plain text."""
        return self.name.endswith("__AskUserQuestion")


class Content:
    def __init__(self, data: bytes) -> None:
        self.record = load(data) or {}
        attachment = dict_in(self.record, "attachment")
        is_queued = attachment.get("type") == "queued_command"  # It arrived while a turn was running.
        self._blocks = blocks_in({"content": attachment.get("prompt")} if is_queued else self.record.get("message"))

    @property
    def text(self) -> str:
        """Return the message's text. A user message is formatted for display, as by `Prompt.shown`."""
        return self._raw_text.strip() if self.record.get("type") == "assistant" else self.prompt.shown

    @property
    def prompt(self) -> Prompt:
        return read_prompt(self._raw_text)

    @property
    def _raw_text(self) -> str:
        return "\n".join(text_in(block, "text") for block in self._of_type("text")) or text_in(self.record, "content")

    @property
    def thinking(self) -> str:
        return "\n".join(text_in(block, "thinking") for block in self._of_type("thinking"))

    @property
    def calls(self) -> list[ToolUse]:
        uses = self._of_type("tool_use")
        return [ToolUse(text_in(use, "id"), text_in(use, "name"), dict_in(use, "input")) for use in uses]

    @property
    def output(self) -> str:
        """Return the text of the record's tool results."""
        return "\n".join(text_in(part, "text") for result in self._of_type("tool_result") for part in blocks_in(result))

    @property
    def is_client_output(self) -> bool:
        """Whether the text is what a local command or a hook printed. The client sometimes stores that as a prompt."""
        return self._raw_text.lstrip().startswith((*OUTPUT_OPENINGS, *CAVEAT_OPENINGS, STOPPED_BY_HOOK))

    @property
    def queue_operation(self) -> str:
        """What happened to the queue of prompts typed during a turn: "enqueue", "dequeue", "remove", or ""."""
        return text_in(self.record, "operation") if self.record.get("type") == "queue-operation" else ""

    @property
    def pull_request(self) -> str:
        """The address of the pull request that this record links the session to, or ""."""
        return text_in(self.record, "prUrl") if self.record.get("type") == "pr-link" else ""

    @property
    def typed_on_refusing(self) -> str:
        """What the user typed when they refused the tool call that this record answers."""
        found = REFUSAL_WORDS.match(self.output)
        return found[1].strip() if found else ""

    @property
    def attached_file(self) -> str:
        """The path of the file whose content this record gives the model, as `@` in a prompt does."""
        attachment = dict_in(self.record, "attachment")
        return text_in(attachment, "filename") if attachment.get("type") in ("file", "already_read_file") else ""

    def result_of(self, call_id: str) -> Any:
        """Return the whole content of one tool call's result, with any images."""
        results = (block for block in self._of_type("tool_result") if block.get("tool_use_id") == call_id)
        return next(results, {}).get("content")

    @property
    def title(self) -> str:
        return text_in(self.record, "customTitle") or text_in(self.record, "aiTitle")

    @property
    def folder(self) -> str:
        return text_in(self.record, "cwd")

    @property
    def branch(self) -> str:
        return text_in(self.record, "gitBranch")

    @property
    def from_editor(self) -> bool:
        return "vscode" in self.entry_point

    @property
    def hook_context(self) -> str:
        """The text that a hook added to the model's context, if this entry records that."""
        attachment = dict_in(self.record, "attachment")
        parts = attachment.get("content") if attachment.get("type") == "hook_additional_context" else None
        return "\n\n".join(map(str, parts)) if isinstance(parts, list) else ""

    @property
    def from_desktop(self) -> bool:
        return "desktop" in self.entry_point

    @property
    def entry_point(self) -> str:
        """Return how Claude Code was started, such as "cli", "sdk-ts" or "claude-vscode". Older versions omit it."""
        return text_in(self.record, "entrypoint")

    @property
    def is_background(self) -> bool:
        return self.record.get("sessionKind") == "bg"

    @property
    def forked_from(self) -> str:
        """Return the id of the session that /branch copied this record from, or ""."""
        return text_in(self.record.get("forkedFrom"), "sessionId")

    @property
    def completed_task(self) -> str:
        """Return the id of the subagent or background task that the record reports as completed, or ""."""
        result = dict_in(self.record, "toolUseResult")
        if result.get("status") == "completed":
            return text_in(result, "agentId")
        found = _COMPLETED_TASK.match(self._raw_text.lstrip())
        return found[1] if found else ""

    def report_on_task(self, task: str) -> str:
        """Return the part of a notification or a tool result that reports on a background task, or ""."""
        name = re.escape(task)
        report = rf"(?s)<task[-_]id>{name}</(?:(?!<task[-_]id>).){{0,2000}}|Successfully \w+ \w+: {name}\b"
        found = re.search(report, self._raw_text or self.output)
        return found[0] if found else ""

    @property
    def tools_changed(self) -> tuple[list[str], list[str]]:
        """Return the names of the tools that were removed, and the names of those that were added."""
        delta = dict_in(self.record, "attachment")
        return strings_in(delta, "removedNames"), strings_in(delta, "addedNames")

    @property
    def plan(self) -> str:
        """Return the plan that the record's tool result approves."""
        return text_in(self.record.get("toolUseResult"), "plan")

    @property
    def answers(self) -> list[tuple[str, str]]:
        """Return each question that the user answered, paired with its answer."""
        answers = dict_in(self.record.get("toolUseResult"), "answers")
        return [(question, answer) for question, answer in answers.items() if isinstance(answer, str) and answer]

    @property
    def hook(self) -> str:
        """Return the command of the hook that the record reports on, or else the hook's event name."""
        attachment = dict_in(self.record, "attachment")
        return text_in(attachment, "command") or text_in(attachment, "hookName")

    @property
    def type(self) -> str:
        """Return the record's type, followed by its subtype or attachment type if it has one."""
        detail = text_in(self.record, "subtype") or text_in(self.record.get("attachment"), "type")
        return f"{text_in(self.record, 'type')} {detail}".strip()

    def _of_type(self, kind: str) -> list[Json]:
        return [block for block in self._blocks if block.get("type") == kind]
