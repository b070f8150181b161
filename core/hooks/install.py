"""Adds the hook and the status line to Claude Code's settings, or removes them."""

import difflib
import json
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ..check.environment import Environment
from ..client import hook_settings
from ..client.settings import SettingsFile, read_json, setting_that_disables_hooks, settings_files
from ..errors import TipwatchError, describe_error
from ..model.workspace import Workspace
from ..store.writing import atomic_write, create_folder
from ..system.shell import client_command_line, is_client_shell_known
from ..transcript.decode import Json

_TIPWATCH_COMMAND = re.compile(
    r"""(?: '(?:[^']|'"'"')*[/\\]tipwatch(?i:\.exe)?'  # A fully quoted path,
    | (?:(?:[^\s'"]|"[^"]*"|'[$`]')*[/\\])?tipwatch(?i:\.exe)? )  # or a bare one in which some parts may be quoted.
    [ ](?:hook(?:[ ]--heal)?|statusline) (?:[ ]2>/dev/null[ ]\|\|[ ]true)?""",
    re.VERBOSE,
)


PINS_NEED_HOOKS = "Pins reach the model only through the hooks, which are not active here. Run `tipwatch install`."


HOOKS_PREVENT_THIS = "`tipwatch install` adds hooks that hold your next prompt when a resume has lost turns."


class SettingsEdit(NamedTuple):
    path: Path  # Resolved, so that a symlinked settings file stays a symlink.
    before: bytes | None
    after: bytes | None  # Equal to `before` if there is nothing to change.
    other_status_line: bool
    heals: bool

    @property
    def diff(self) -> list[str]:
        old, new = ((side or b"").decode("utf-8-sig").splitlines() for side in (self.before, self.after))
        return list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]


def plan_edit(
    path: Path, program: Path | None, *, heals: bool | None = None, other_levels: Sequence[SettingsFile] = ()
) -> SettingsEdit:
    """Return the settings edit that installs `program`, or that uninstalls tipwatch if `program` is None.

    If `heals` is None, the hook's current `--heal` option is kept.
    """
    try:
        path = path.resolve()
        before = path.read_bytes() if path.exists() else None
        text = (before or b"").decode("utf-8-sig")
        settings = json.loads(text.strip() or "{}")
        if not isinstance(settings, dict):
            raise ValueError("it is not a JSON object")
        heals = _has_heal_flag(settings) if heals is None else heals
        # Claude Code shows only one status line, so do not override one that the user set at another level.
        has_status_line_elsewhere = any(_has_other_status_line(file.values) for file in other_levels)
        hook = None
        status_line = None
        if program:
            hook = _hook_command(program, ["hook", "--heal"] if heals else ["hook"])
            if not has_status_line_elsewhere:
                status_line = client_command_line(program.as_posix(), "statusline")
        changed = hook_settings.with_hooks(settings, _is_tipwatch_command, hook, status_line)
    except (OSError, RuntimeError, ValueError) as error:
        cause = describe_error(error) if isinstance(error, OSError) else str(error)
        raise TipwatchError(f"{path}: left alone, as it cannot be read as settings: {cause}") from None
    return SettingsEdit(
        path,
        before,
        before if changed == settings else _serialize_like_original(before or b"", text, changed),
        has_status_line_elsewhere or _has_other_status_line(changed),
        heals,
    )


def _has_heal_flag(settings: Json) -> bool:
    return any(
        _is_tipwatch_command(command) and " hook --heal" in command for command in hook_settings.hook_commands(settings)
    )


def _has_other_status_line(settings: Json) -> bool:
    return "statusLine" in settings and not _is_tipwatch_command(hook_settings.status_command(settings))


def apply_edit(edit: SettingsEdit, backups: Path | None = None) -> Path | None:
    """Write a settings edit, and return the path of the backup, or None if the file did not exist.

    The backup is saved in `backups` if that is given, or else next to the file.
    """
    try:
        with ExitStack() as rollback:
            create_folder(edit.path.parent, rollback)
            backup = _back_up(edit, backups or edit.path.parent, rollback)
            with atomic_write(edit.path, replace=True) as file:
                file.write(edit.after or b"")
                if (edit.path.read_bytes() if edit.path.exists() else None) != edit.before:
                    raise TipwatchError(f"{edit.path}: another program changed it; run the command again")
                if backup:
                    shutil.copymode(edit.path, file.name)
            rollback.pop_all()
    except OSError as error:
        raise TipwatchError(f"{edit.path}: {describe_error(error)}. Nothing was changed.") from None
    except TipwatchError as error:
        raise TipwatchError(f"{error}. Nothing was changed.") from None
    return backup


def _back_up(edit: SettingsEdit, folder: Path, rollback: ExitStack) -> Path | None:
    if edit.before is None:
        return None
    backup = folder / f"{edit.path.name}.before-tipwatch-{time.time_ns() // 10**6}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomic_write(backup) as file:
        file.write(edit.before)
    rollback.callback(backup.unlink)
    return backup


def hide_from_git(settings: Path) -> None:
    """Keep a settings file out of `git status`: delete it if it is empty, or else ignore it in this clone.

    If the file or its folder is a link, the user manages it somewhere else, and it is left as it is.
    """
    if settings.is_symlink() or settings.parent.is_symlink():
        return
    with suppress(OSError, subprocess.SubprocessError):
        if read_json(settings) == {}:
            settings.unlink()
            settings.parent.rmdir()
            return
        git = ["git", "-C", str(settings.parent)]
        if subprocess.run([*git, "check-ignore", "-q", settings.name], capture_output=True).returncode == 1:
            found = subprocess.check_output([*git, "rev-parse", "--git-path", "info/exclude"], text=True)
            (exclude := settings.parent / found.strip()).parent.mkdir(exist_ok=True)
            with exclude.open("a", encoding="utf-8") as file:
                file.write(f"\n**/.claude/{settings.name}\n")


def are_hooks_enabled(environment: Environment, folder: str) -> bool:
    files = settings_files(environment.roots[0], Path(folder) if Workspace(folder).present else None)
    commands = (command for file in files for command in hook_settings.hook_commands(file.values))
    return any(map(_is_tipwatch_command, commands)) and not setting_that_disables_hooks(files)


class Installation(NamedTuple):
    """What `install` has put in one of Claude Code's settings files."""

    file: SettingsFile
    program: Path
    is_current: bool = True  # Whether installing the same program again would change nothing.
    heals: bool = False


def installed_hooks(files: list[SettingsFile]) -> Iterator[Installation]:
    for file in files:
        if command := next(filter(_is_tipwatch_command, hook_settings.hook_commands(file.values)), ""):
            program, *arguments = shlex.split(command.removesuffix(" 2>/dev/null || true"))
            is_current = False
            with suppress(ValueError):  # The "hooks" setting is malformed.
                hook = _hook_command(Path(program), arguments)
                wanted = hook_settings.with_hooks(file.values, _is_tipwatch_command, hook, None)
                is_current = wanted["hooks"] == file.values["hooks"]
            yield Installation(file, Path(program), is_current, _has_heal_flag(file.values))


def installed_status_line(files: list[SettingsFile]) -> Installation | None:
    """Return the status line that Claude Code shows, if it is tipwatch's."""
    file = next((file for file in files if "statusLine" in file.values), None)
    if file is None or not _is_tipwatch_command(command := hook_settings.status_command(file.values)):
        return None
    return Installation(file, Path(shlex.split(command)[0]))


def _hook_command(program: Path, arguments: list[str]) -> hook_settings.HookCommand:
    if is_client_shell_known():
        return client_command_line(program.as_posix(), " ".join(arguments))
    return [program.as_posix(), *arguments]  # An argument list runs without a shell.


def _is_tipwatch_command(command: str) -> bool:
    return _TIPWATCH_COMMAND.fullmatch(command) is not None


def _serialize_like_original(before: bytes, text: str, settings: object) -> bytes:
    """Serialize settings with the original file's indentation, line endings and byte order mark."""
    indent = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    encoding = "utf-8-sig" if before.startswith(b"\xef\xbb\xbf") else "utf-8"
    if "\r\n" in text:
        written = written.replace("\n", "\r\n")
    return written.encode(encoding, "backslashreplace")
