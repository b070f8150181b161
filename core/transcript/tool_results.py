"""What tool calls say of the work itself: tasks, changes to files, commits and the client's backups."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from .content import Content, ToolUse, dict_in, dicts_in, text_in
from .decode import load

_COMMIT = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.*)", re.MULTILINE)
_LINK = re.compile(r"https://[\w.-]+/[\w./-]+/(?:pull|merge_requests|issues)/\d+")
_STATUSES = {"pending": "pending", "in_progress": "in progress", "completed": "done", "deleted": "dropped"}


class TaskUpdate(NamedTuple):
    key: str
    title: str  # "" leaves it as it was, as for the next two
    detail: str
    status: str
    blocked_by: tuple[str, ...] = ()


def task_updates(use: ToolUse, result: Content) -> tuple[list[TaskUpdate], bool]:
    """What a task tool recorded, and whether that is the whole list."""
    given = use.arguments
    if use.name == "TodoWrite":
        todos = ((text_in(todo, "content"), text_in(todo, "status")) for todo in dicts_in(given, "todos"))
        return [TaskUpdate(title, title, "", _STATUSES.get(status, "")) for title, status in todos], True
    title, detail = text_in(given, "subject") or text_in(given, "title"), text_in(given, "description")
    if use.name == "TaskCreate":
        number = re.search(r"#(\d+)", result.output)
        key = text_in(dict_in(result.record, "toolUseResult").get("task"), "id") or (number[1] if number else title)
        return [TaskUpdate(key, title, detail, "pending")], False
    blockers = given.get("addBlockedBy") or given.get("add_blocked_by")
    blocked_by = tuple(map(str, blockers)) if isinstance(blockers, list) else ()
    key = next((str(given[name]) for name in ("taskId", "task_id", "id") if name in given), "")
    return [
        TaskUpdate(key.removeprefix("#"), title, detail, _STATUSES.get(text_in(given, "status"), ""), blocked_by)
    ], False


def commits_in(result: Content) -> list[tuple[str, str]]:
    """The hash and subject of each commit that `git commit` printed."""
    return _COMMIT.findall(result.output)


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
    before: str | None  # where the client recorded it
    creates: bool


def file_change(use: ToolUse, result: Content) -> FileChange:
    """The result is preferred to the call: the client adjusts quotes, and the user may amend an edit."""
    done = dict_in(result.record, "toolUseResult")

    def either(recorded: str, asked: str, source: Any) -> Any:
        return done[recorded] if isinstance(done.get(recorded), str) else text_in(source, asked)

    before = next(
        (done[key] for key in ("originalFile", "originalFileContents") if isinstance(done.get(key), str)), None
    )
    if use.name == "Write":
        return FileChange(either("content", "content", use.arguments), [], before, done.get("type") == "create")
    edits = dicts_in(use.arguments, "edits") or ([use.arguments] if "old_string" in use.arguments else [])
    replacements = [
        Replacement(
            either("oldString", "old_string", edit),
            either("newString", "new_string", edit),
            edit.get("replace_all") is True,
        )
        for edit in edits
    ]
    return FileChange(None, replacements, before, False)


def backups_in(data: bytes) -> list[tuple[str, str, float]]:
    """The path, backup file and time of each backup that a record lists. Paths may be relative to the project."""
    record = load(data) or {}
    listed = dict_in(record.get("snapshot"), "trackedFileBackups") or {
        text_in(record, "trackingPath"): record.get("backup")
    }
    found = []
    for path, backup in listed.items():
        if re.fullmatch(r"\w+@v\d+", name := text_in(backup, "backupFileName")):
            try:
                found.append((path, name, datetime.fromisoformat(text_in(backup, "backupTime")).timestamp()))
            except (ValueError, OverflowError):
                continue
    return found
