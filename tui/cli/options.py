"""Defines and resolves the arguments that several commands share."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tipwatch.core.check.environment import Environment
from tipwatch.core.check.settings_file import load_settings
from tipwatch.core.check.targets import resolve_targets
from tipwatch.core.client.folders import calling_session_id
from tipwatch.core.errors import TipwatchError
from tipwatch.core.resume.clients import parse_version
from tipwatch.core.settings import parse_tokens
from tipwatch.core.system.files import expand_home

from . import output

if TYPE_CHECKING:  # Importing it loads every rule, which `usage` and `search` do not need.
    from tipwatch.core.check.health import Health

_TARGET_HELP = "a transcript, a folder, or a session id or id prefix"
_PATH_COMPLETION = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}  # shtab's completer for each shell


def add_target(
    parser: ArgumentParser,
    default: str = "the session that runs this command, otherwise the project's newest",
    name: str = "target",
) -> None:
    argument = parser.add_argument(name, nargs="?", metavar=name.upper(), help=f"{_TARGET_HELP} (default: {default})")
    argument.complete = _PATH_COMPLETION  # type: ignore[attr-defined]


def add_targets(parser: ArgumentParser) -> None:
    argument = parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help=f"{_TARGET_HELP} (default: all sessions)"
    )
    argument.complete = _PATH_COMPLETION  # type: ignore[attr-defined]


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def add_out(parser: ArgumentParser, *, force: bool = True) -> None:
    parser.add_argument(
        "--out", type=expand_home, metavar="FILE", help="write to this new file"
    ).complete = _PATH_COMPLETION  # type: ignore[attr-defined]
    if force:
        parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def add_window(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--window", type=_parse_window, metavar="TOKENS", help="the context window's size, such as 200k or 1M"
    )


def add_client(parser: ArgumentParser) -> None:
    help_ = "the Claude Code release that will resume (default: the newest that you have run)"
    parser.add_argument("--client", type=_validate_version, metavar="VERSION", help=help_)


def environment_for(options: Namespace) -> Environment:
    settings = load_settings()
    if window := getattr(options, "window", None):
        settings = replace(settings, window=window)
    return Environment(settings, client=getattr(options, "client", None))


class Targets:
    """Iterates over the transcripts that command-line targets name. A target that fails is reported and skipped."""

    def __init__(self, environment: Environment, targets: list[str]) -> None:
        self._environment = environment
        self._targets = targets
        self._named: set[Path] = set()
        self.failed = False

    def __iter__(self) -> Iterator[Path]:
        if not self._targets:
            for message in self._environment.settings_warnings():
                output.print_error(message)
        for target in self._targets or (None,):
            try:
                paths = resolve_targets(target, self._environment, self.fail)
            except TipwatchError as error:
                self.fail(error)
                continue
            if target is not None and not os.path.isdir(expand_home(target)):  # noqa: PTH112 (never raises)
                self._named.update(paths)
            yield from paths

    def is_explicit(self, path: Path) -> bool:
        """Return whether the user named this session explicitly, or ran the command from inside it with no target."""
        return path in self._named or (not self._targets and path.stem == calling_session_id())

    def fail(self, error: TipwatchError | str) -> None:
        self.failed = True
        output.print_error(error)

    def report_failures(self, health: "Health") -> None:
        for message in health.errors:
            self.fail(message)


def _parse_window(text: str) -> int:
    if (size := parse_tokens(text)) < 1000:
        raise ArgumentTypeError(f"{text!r} is not a size of 1k or more, such as 200000, 200k or 1M")
    return size


def _validate_version(text: str) -> str:
    if not parse_version(text):
        raise ArgumentTypeError(f"{text!r} is not a version such as 2.1.358")
    return text
