"""Prints the verdict, the context usage, the cache state and your usage limits in one line. Claude Code runs it, with
the session's status on stdin. It also saves the limits and the actual size of the context window for the dashboard.

examples:
  tipwatch statusline             as the whole status line
  tipwatch statusline --segment   only the verdict, for use in another status line that forwards its stdin
"""

import os
import sys
from argparse import ArgumentParser, Namespace

from tipwatch.core.client.hook_protocol import read_event
from tipwatch.core.hooks.deadline import run_with_timeout
from tipwatch.core.hooks.statusline import status_line

_TIMEOUT_SECONDS = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--segment", action="store_true", help="print only the verdict")


def run(options: Namespace) -> int:
    line = run_with_timeout(
        _TIMEOUT_SECONDS, lambda: status_line(read_event(sys.stdin.buffer.read()), segment=options.segment)
    )
    os.write(sys.stdout.fileno(), f"{line or 'tipwatch could not check: run tipwatch doctor'}\n".encode())
    os._exit(0)  # Do not wait for a thread that timed out and is still running.
