"""Gives each command in a line its effects, by looking it up in the table."""

import re
from collections import defaultdict
from functools import lru_cache, reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from .effects import ANY_PROGRAM, NO_MORE_OPERANDS, OWN_CHECK, TABLE, ShellEffect
from .http import read_request
from .parse import ParseError, SimpleCommand, parse
from .scripts import is_own_check
from .wrappers import Words, program_name

_DRY_RUN = re.compile(r"--dry-?run(?:=(?!none|false)\w+)?|--help|--version")
# The word after one of these is never a subcommand, as in `make -C deploy lint`.
_TAKE_A_VALUE = ("-C", "-c", "-f", "-F", "-R", "--cwd", "--dir", "--directory", "--filter", "--prefix", "--project")
_EXPANSION = re.compile(r"[$`]")


class Command(NamedTuple):
    """A simple command with its effects."""

    syntax: SimpleCommand
    effects: int
    subcommands: Words = ()
    arguments: Words = ()  # Those that follow the subcommands.
    url: str = ""  # The address of an HTTP request.

    @property
    def program(self) -> str:
        return program_name(self.syntax.words[0])

    @property
    def operands(self) -> Words:
        return tuple(word for word in self.arguments if not word.startswith("-"))

    @property
    def changed_paths(self) -> Words:
        """The operands that name files which the command changes or deletes. They may be glob patterns."""
        if self.effects & ShellEffect.WRITES_LAST_FILE and not _has_option(self.arguments, ("-t",)):
            return self.operands[-1:]
        return self.operands if self.effects & ShellEffect.CHANGES_FILES else ()


class CommandLine(NamedTuple):
    commands: tuple[Command, ...]
    effects: int  # Those of all its commands.

    def having(self, effects: int) -> list[Command]:
        """Return the commands that have any of these effects."""
        return [command for command in self.commands if command.effects & effects]

    def git_commands(self, subcommand: str) -> list[Command]:
        return [each for each in self.commands if each.program == "git" and each.subcommands == (subcommand,)]


class _Row(NamedTuple):
    options: Words  # One of these must be present, if there are any.
    effects: int


def _index_table() -> dict[Words, list[_Row]]:
    """Return the rows for each program and path of subcommands. Every prefix of a path is a key too."""
    rows: dict[Words, list[_Row]] = defaultdict(list)
    for pattern, effects in TABLE.items():
        parts = [tuple(part.split("|")) for part in pattern.split()]
        options = parts.pop() if parts[-1][0].startswith("-") else ()
        for path in product(*parts):
            rows[path].append(_Row(options, effects))
            for length in range(1, len(path)):
                rows.setdefault(path[:length], [])
    return dict(rows)


_ROWS = _index_table()


@lru_cache(maxsize=512)
def classify(line: str, *, is_powershell: bool = False) -> CommandLine:
    """Return what a command line does. A line that cannot be parsed has the effect UNKNOWN.

    There is no grammar for PowerShell, so such a line is always UNKNOWN. If it also parses as Bash, as `git push`
    does, it has the effects of those commands as well.
    """
    try:
        commands = tuple(map(_classify_command, parse(line)))
    except ParseError:
        return CommandLine((), ShellEffect.UNKNOWN)
    effects = reduce(or_, (command.effects for command in commands), ShellEffect.UNKNOWN if is_powershell else 0)
    return CommandLine(commands, effects)


def _classify_command(syntax: SimpleCommand) -> Command:
    program, arguments = program_name(syntax.words[0]), syntax.words[1:]
    if _EXPANSION.search(program):  # The program is in a variable.
        return Command(syntax, ShellEffect.UNKNOWN, arguments=arguments)
    subcommands, rest, matches = _match(program, arguments)
    if all(row.options for row in _ROWS.get((program,), ())):
        matches += _match(ANY_PROGRAM, arguments)[2]
    elif any(matches):
        matches += _match(ANY_PROGRAM, tuple(word for word in arguments if word.startswith("-")))[2]
    if not matches and is_own_check(syntax.words):
        matches = [TABLE[OWN_CHECK]]
    effects = reduce(or_, matches, 0) if matches else ShellEffect.UNLISTED
    if effects & ShellEffect.DRY_RUN or any(map(_DRY_RUN.fullmatch, arguments)):
        return Command(syntax, 0, subcommands, rest)
    if effects & ShellEffect.HTTP:
        request = read_request(program, rest)
        return Command(syntax, request.effects, subcommands, rest, request.url)
    return Command(syntax, effects, subcommands, rest)


def _match(program: str, arguments: Words) -> tuple[Words, Words, list[int]]:
    """Return a command's subcommands, the arguments after them, and the effects of each row that it matches."""
    path: Words = (program,)
    end = 0
    previous = ""
    for position, word in enumerate(arguments):
        is_option = word.startswith(("-", "+"))
        name = word.partition(":")[0]  # The package script `test:unit` counts as `test`.
        if not is_option and previous not in _TAKE_A_VALUE:
            if name != NO_MORE_OPERANDS and (*path, name) in _ROWS:
                path, end = (*path, name), position + 1
            elif not previous.startswith("-") or "=" in previous:  # Otherwise it may be a global option's value.
                break
        previous = word
    else:
        path += (NO_MORE_OPERANDS,)
    rows = (row for length in range(1, len(path) + 1) for row in _ROWS.get(path[:length], ()))
    matches = [row.effects for row in rows if not row.options or _has_option(arguments, row.options)]
    return tuple(name for name in path[1:] if name != NO_MORE_OPERANDS), arguments[end:], matches


def _has_option(arguments: Words, options: Words) -> bool:
    """Return whether any of the options is present. A short one may be combined with others, as in `-ni.bak`."""
    letters = {option[1] for option in options if len(option) == 2}
    for word in arguments:
        cluster = re.match(r"-([a-zA-Z0-9]{1,4})(?:\.|$)", word)
        if word.partition("=")[0] in options or (cluster and letters.intersection(cluster[1])):
            return True
    return False
