"""Handles a hook event that Claude Code passes on stdin; `tipwatch install` sets this up. It blocks the first prompt
after a bad resume, and asks before a stale write or repeated work. It always exits 0, and logs its own failures.

examples:
  tipwatch hook < event.json
"""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from argparse import ArgumentParser


def configure(parser: "ArgumentParser") -> None:
    parser.add_argument("--heal", action="store_true", help="heal a session when a stale window closes")


def serve(arguments: list[str]) -> NoReturn:
    with suppress(BaseException):
        from tipwatch.core.hooks import hook

        if arguments not in ([], ["--heal"]):
            from tipwatch.core.store import debug_log, paths

            debug_log.write_to_log(f"hook did nothing, as it was given: {' '.join(arguments)}", paths.hook_log())
        else:
            sys.stdout.buffer.write(hook.answer(sys.stdin.buffer.read, heals=bool(arguments)))
            sys.stdout.buffer.flush()
    os._exit(0)  # Do not wait for a thread that timed out and is still running.
