"""Arguments that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from tipwatch.core.check.environment import Environment
from tipwatch.core.check.settings_file import load_settings
from tipwatch.core.errors import TipwatchError
from tipwatch.core.resume.clients import parse_version

from . import output

_TARGET = "a transcript, a folder, or a session id or its start"
_FILES = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}  # how shells complete a path


def add_target(
    parser: ArgumentParser, default: str = "the current project's newest session", name: str = "target"
) -> None:
    argument = parser.add_argument(name, nargs="?", metavar=name.upper(), help=f"{_TARGET} (default: {default})")
    argument.complete = _FILES  # type: ignore[attr-defined]


def add_targets(parser: ArgumentParser) -> None:
    argument = parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{_TARGET} (default: all sessions)")
    argument.complete = _FILES  # type: ignore[attr-defined]


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def add_out(parser: ArgumentParser, *, force: bool = True) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE", help="write to this new file").complete = _FILES  # type: ignore[attr-defined]
    if force:
        parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def add_window(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--window", type=_tokens, metavar="TOKENS", help="the context window's size, such as 200k or 1M"
    )


def add_client(parser: ArgumentParser) -> None:
    help_ = "the Claude Code release that will resume (default: the newest that you have run)"
    parser.add_argument("--client", type=_version, metavar="VERSION", help=help_)


def environment_for(options: Namespace) -> Environment:
    settings = load_settings()
    return Environment(replace(settings, window=getattr(options, "window", None) or settings.window))


class Targets:
    """The sessions that the targets name. One that fails is reported, and the others go on."""

    def __init__(self, environment: Environment, targets: list[str]) -> None:
        self.environment, self.targets = environment, targets
        self.failed = False

    def __iter__(self) -> Iterator[Path]:
        for target in self.targets or (None,):
            try:
                yield from self.environment.all_of(target)
            except TipwatchError as error:
                self.fail(error)

    def fail(self, error: TipwatchError) -> None:
        self.failed = True
        output.complain(error)


def _tokens(text: str) -> int:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([kKmM]?)", re.sub("[,_]", "", text))
    size = round(float(found[1]) * {"": 1, "k": 1e3, "m": 1e6}[found[2].lower()]) if found else 0
    if size < 1000:
        raise ArgumentTypeError(f"{text!r} is not a size of 1k or more, such as 200000, 200k or 1M")
    return size


def _version(text: str) -> str:
    if not parse_version(text):
        raise ArgumentTypeError(f"{text!r} is not a version such as 2.1.358")
    return text
