"""Recognises a project's own test and lint scripts by their names."""

import re

from .effects import CHECK_WORDS, NOT_CHECK_WORDS
from .wrappers import Words, program_name

_INTERPRETER = re.compile(r"python[\d.]*|node|bun|deno|tsx|ts-node|ruby|php|bash|sh|zsh")
_TASK_RUNNERS = ("npm", "pnpm", "yarn", "bun", "mise", "turbo", "make", "just", "task")
_SCRIPT = re.compile(r".+\.(?:sh|py|[cm]?[jt]s|rb|php)|\./[\w./-]+")
_INLINE_CODE = ("-c", "-e", "-p", "--eval", "-")


def is_own_check(words: Words) -> bool:
    program, arguments = program_name(words[0]), words[1:]
    operands = [word for word in arguments if not word.startswith("-") and word != "run"]
    first = operands[0] if operands else ""
    if _INTERPRETER.fullmatch(program) and _SCRIPT.fullmatch(first):
        return not set(arguments[: arguments.index(first)]).intersection(_INLINE_CODE) and _has_check_name(first)
    if program in _TASK_RUNNERS:
        return re.fullmatch(r"[\w:-]+", first) is not None and _has_check_name(first)
    return _SCRIPT.fullmatch(words[0]) is not None and _has_check_name(words[0])


def _has_check_name(path: str) -> bool:
    *folders, name = path.split("/")
    parts = set(re.split(r"[-_.:]", name)).union({"test", "tests", "e2e"}.intersection(folders[-1:]))
    return not parts.isdisjoint(CHECK_WORDS) and parts.union(folders[:3]).isdisjoint(NOT_CHECK_WORDS)
