"""Programs that run another command, such as `env`, `timeout`, `uv run` and `bash -c`."""

import re
from itertools import takewhile
from typing import NamedTuple

Words = tuple[str, ...]


class _Wrapper(NamedTuple):
    options_with_values: str = ""
    operands: int = 0  # How many of its own operands come before the command.


_PLAIN_WRAPPERS = "command exec builtin nohup time bunx rtk"
_PLAIN_SUBCOMMANDS = "poetry run, pipenv run, pdm run, bundle exec, yarn exec, yarn dlx, pnpm dlx, bun x, rtk proxy"
_WRAPPERS = {
    **dict.fromkeys((*_PLAIN_WRAPPERS.split(), *_PLAIN_SUBCOMMANDS.split(", ")), _Wrapper()),
    "env": _Wrapper("-u --unset -C --chdir"),
    "timeout": _Wrapper("-s --signal -k --kill-after", operands=1),
    "nice": _Wrapper("-n"),
    "stdbuf": _Wrapper("-i -o -e"),
    "sudo": _Wrapper("-u --user -g --group"),
    "xargs": _Wrapper("-a -d -E -I -L -n -P -s"),
    "npx": _Wrapper("-p --package"),
    "npm exec": _Wrapper("--package -w --workspace"),
    "pnpm exec": _Wrapper(),
    "pipx run": _Wrapper("--spec"),
    "uvx": _Wrapper("--from --with -p --python"),
    "uv run": _Wrapper("--with -p --python --project --directory --package --extra --group --env-file"),
}
_RUN_AFTER_DOUBLE_DASH = ("mise exec", "mise x", "doppler run", "op run", "rtk test", "rtk err")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_ASSIGNMENT = re.compile(r"\w+=")
_PYTHON = re.compile(r"python[\d.]*|py")


def program_name(word: str) -> str:
    """Return a program's name without its folder, `.exe` suffix or package version."""
    return word.rpartition("/")[2].partition("@")[0].removesuffix(".exe")


def wrapped_command(words: Words) -> Words:
    """Return the command that a wrapper runs, or an empty tuple if `words` wraps no command."""
    program, arguments = program_name(words[0]), words[1:]
    with_subcommand = " ".join((program, *arguments[:1]))
    if program == "command" and arguments[:1] in (("-v",), ("-V",)):
        return ()
    if with_subcommand in _RUN_AFTER_DOUBLE_DASH:
        return arguments[arguments.index("--") + 1 :] if "--" in arguments else arguments[1:]
    if arguments and with_subcommand in _WRAPPERS:
        return _after_own_arguments(_WRAPPERS[with_subcommand], arguments[1:])
    if program in _WRAPPERS:
        return _after_own_arguments(_WRAPPERS[program], arguments)
    if _PYTHON.fullmatch(program):
        options = tuple(takewhile(lambda word: word.startswith("-"), arguments))
        return arguments[len(options) :] if options[-1:] == ("-m",) else ()
    return ()


def commands_run_by_find(words: Words) -> list[Words]:
    """Return the command of each `-exec` action, if `words` runs `find`."""
    if program_name(words[0]) != "find":
        return []
    starts = (position + 1 for position, word in enumerate(words) if word in _FIND_ACTIONS)
    return [command for start in starts if (command := tuple(takewhile(lambda w: w not in (";", "+"), words[start:])))]


def is_shell(words: Words) -> bool:
    return program_name(words[0]) in _SHELLS


def inline_script(words: Words) -> str | None:
    """Return the script that `bash -c` or `eval` is given, or None for any other command."""
    if words[0] == "eval":
        return " ".join(words[1:])
    if is_shell(words):
        for position, word in enumerate(words[:-1]):
            if re.fullmatch(r"-[a-z]*c[a-z]*", word):
                return words[position + 1]
    return None


def _after_own_arguments(wrapper: _Wrapper, arguments: Words) -> Words:
    position = 0
    while position < len(arguments) and (arguments[position].startswith("-") or _ASSIGNMENT.match(arguments[position])):
        position += 2 if arguments[position] in wrapper.options_with_values.split() else 1
    return arguments[position + wrapper.operands :]
