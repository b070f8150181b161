"""Extracts task updates, file changes, commits and Claude Code's file backups from transcript records."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from .content import Content, ToolUse, dict_in, dicts_in, text_in
from .decode import load

_COMMIT = re.compile(r"^\[([^\]\n]{1,200}?)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.*)", re.MULTILINE)
_LINK = re.compile(r"https://[\w.-]+/[\w./-]+/(?:pull|merge_requests|issues)/\d+")
_STATUSES = {"pending": "pending", "in_progress": "in progress", "completed": "done", "deleted": "dropped"}


class TaskUpdate(NamedTuple):
    key: str
    title: str  # For title, detail and status, "" means unchanged.
    detail: str
    status: str
    blocked_by: tuple[str, ...] = ()


def task_updates(use: ToolUse, result: Content) -> tuple[list[TaskUpdate], bool]:
    """Return the updates that a task tool call made, and whether they replace the whole task list."""
    arguments = use.arguments
    if use.name == "TodoWrite":
        todos = ((text_in(todo, "content"), text_in(todo, "status")) for todo in dicts_in(arguments, "todos"))
        return [TaskUpdate(title, title, "", _STATUSES.get(status, "")) for title, status in todos], True
    title = text_in(arguments, "subject") or text_in(arguments, "title")
    detail = text_in(arguments, "description")
    if use.name == "TaskCreate":
        number = re.search(r"#(\d+)", result.output)
        key = text_in(dict_in(result.record, "toolUseResult").get("task"), "id") or (number[1] if number else title)
        return [TaskUpdate(key, title, detail, "pending")], False
    blockers = arguments.get("addBlockedBy") or arguments.get("add_blocked_by")
    blocked_by = tuple(map(str, blockers)) if isinstance(blockers, list) else ()
    key = next((str(arguments[name]) for name in ("taskId", "task_id", "id") if name in arguments), "")
    status = _STATUSES.get(text_in(arguments, "status"), "")
    if text_in(dict_in(result.record, "toolUseResult"), "error") == "Task not found":  # It is not marked as an error.
        status = "dropped"
    return [TaskUpdate(key.removeprefix("#"), title, detail, status, blocked_by)], False


class PrintedCommit(NamedTuple):
    branch: str
    hash: str
    subject: str


def commits_in(result: Content) -> list[PrintedCommit]:
    """Return each commit that `git commit` printed in a tool result."""
    return [PrintedCommit(*found) for found in _COMMIT.findall(result.output)]


def link_in(result: Content) -> str:
    found = _LINK.search(result.output)
    return found[0] if found else ""


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool


class FileChange(NamedTuple):
    whole: str | None  # the new content, for a write
    replacements: list[Replacement]
    before: str | None  # the previous content, if the client recorded it
    creates: bool
    keeps_line_endings: bool = False  # whether `whole` gets the file's line endings, instead of being written as it is

    def is_applied_to(self, text: str) -> bool:
        """Return whether a file's text, with LF line endings, still shows this change."""
        if self.whole is not None:
            return self.whole.replace("\r\n", "\n").strip() in text
        # An edit that only removes text shows in the absence of the old text.
        return all(old not in text if new in old else new in text for old, new, _ in self.replacements)


def file_change(use: ToolUse, result: Content) -> FileChange:
    """Return the change that a Write, Edit or NotebookEdit call made to a file.

    The result takes precedence over the arguments, because Claude Code adjusts quotes and the user may amend an edit.
    """
    recorded = dict_in(result.record, "toolUseResult")

    def applied(result_key: str, argument_key: str, arguments: Any) -> str:
        value = recorded.get(result_key)
        return value if isinstance(value, str) else text_in(arguments, argument_key)

    originals = (recorded.get(key) for key in ("originalFile", "originalFileContents", "original_file"))
    before = next((text for text in originals if isinstance(text, str)), None)
    if use.name == "Write":
        return FileChange(applied("content", "content", use.arguments), [], before, recorded.get("type") == "create")
    if use.name == "NotebookEdit":
        return FileChange(text_in(recorded, "updated_file") or None, [], before or None, False, keeps_line_endings=True)
    edits = dicts_in(use.arguments, "edits")
    if not edits and "old_string" in use.arguments:
        edits = [use.arguments]
    replacements = [
        Replacement(
            applied("oldString", "old_string", edit),
            applied("newString", "new_string", edit),
            edit.get("replace_all") is True,
        )
        for edit in edits
    ]
    return FileChange(None, replacements, before, False)


def backups_in(data: bytes) -> list[tuple[str, str, float]]:
    """Return the path, backup file name and time of each backup in a record. A path may be relative to the project."""
    record = load(data) or {}
    backups = dict_in(record.get("snapshot"), "trackedFileBackups")
    if not backups:
        backups = {text_in(record, "trackingPath"): record.get("backup")}
    found = []
    for path, backup in backups.items():
        if re.fullmatch(r"\w+@v\d+", name := text_in(backup, "backupFileName")):
            try:
                found.append((path, name, datetime.fromisoformat(text_in(backup, "backupTime")).timestamp()))
            except (ValueError, OverflowError):
                continue
    return found
