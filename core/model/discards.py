"""Decides which files lose their uncommitted edits to a git command such as `git reset --hard`."""

import os
import posixpath
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..shell.effects import ShellEffect
from ..transcript.entry import Call
from ..transcript.file_names import normalize_path, pure_path
from .session import Session
from .workspace import Workspace

if TYPE_CHECKING:  # Importing the shell parser is slow, and a cached check does not need it.
    from ..shell.classify import Command

_FORCE = frozenset(("-f", "--force", "--discard-changes"))
_WILDCARDS = frozenset("*?[")
_STASH_WORDS = ("push", "save")


class Discard(NamedTuple):
    patterns: tuple[str, ...]  # Absolute files, folders or glob patterns, with forward slashes.
    is_limited_to_paths: bool  # False if the command can also change other files, as a switch of branches does.
    subcommand: str

    def covers(self, path: str) -> bool:
        file = _posix(path)
        return any(
            file == pattern
            or file.startswith(pattern.rstrip("/") + "/")
            or (not _WILDCARDS.isdisjoint(pattern) and fnmatchcase(file, pattern))
            for pattern in self.patterns
        )


def discard_of(author: Session, call: Call, command: "Command") -> Discard | None:
    """Return what a command discards, or None if it is not one that discards edits."""
    if not command.effects & ShellEffect.DISCARDS_EDITS:
        return None
    subcommand, arguments = command.subcommands[0], command.arguments
    if not _touches_working_files(subcommand, command):
        return None
    folder = _folder_of(command, author.content(call.row).folder or author.folder)
    has_separator = "--" in arguments
    paths = arguments[arguments.index("--") + 1 :] if has_separator else command.operands
    is_forced = subcommand == "checkout" and bool(_FORCE.intersection(arguments))
    if subcommand in ("reset", "switch") or (not has_separator and (subcommand == "stash" or is_forced)):
        paths = ()  # It resets the whole repository, and its operands are not paths.
    elif not paths and subcommand == "clean":
        paths = (".",)
    elif not paths:
        return None
    patterns = tuple(_posix(str(pure_path(folder) / path)) for path in paths) or (_repository_of(folder),)
    return Discard(patterns, bool(paths) and (has_separator or subcommand != "checkout"), subcommand)


def _touches_working_files(subcommand: str, command: "Command") -> bool:
    options = set(command.arguments)
    if subcommand == "restore":
        return not options & {"--staged", "-S"} or bool(options & {"--worktree", "-W"})
    if subcommand == "stash":
        words = (*command.subcommands[1:], *command.arguments)
        return not words or words[0] in _STASH_WORDS or words[0].startswith("-")
    return True


def _folder_of(command: "Command", start: str) -> str:
    """Return the folder that a git command runs in, after any `cd` and `git -C`."""
    words = command.syntax.words
    before = words[: words.index(command.subcommands[0])] if command.subcommands[0] in words else ()
    options = [before[at + 1] for at, word in enumerate(before[:-1]) if word == "-C"]
    return str(pure_path(start).joinpath(command.syntax.directory, *options))


def _repository_of(folder: str) -> str:
    """Return the top folder of the repository that contains a folder, or the folder itself if that is unknown."""
    if Workspace(folder).present:
        path = pure_path(os.path.normpath(folder))
        folder = next((str(each) for each in (path, *path.parents) if os.path.lexists(each / ".git")), folder)
    return _posix(folder)


@lru_cache(maxsize=1024)
def _posix(path: str) -> str:
    return posixpath.normpath(normalize_path(path).replace("\\", "/"))
