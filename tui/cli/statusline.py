"""Run by Claude Code, with its status on stdin. Prints the verdict, the context and the cache in one line,
and saves the true size of the window for the dashboard.

examples:
  tipwatch statusline             as the whole status line
  tipwatch statusline --segment   the verdict alone, inside another status line that passes its stdin on
"""

import os
import sys
from argparse import ArgumentParser, Namespace

from tipwatch.core.client.hook_protocol import read_event
from tipwatch.core.hooks.deadline import run_with_timeout
from tipwatch.core.hooks.statusline import status_line

_PATIENCE = 20  # seconds


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--segment", action="store_true", help="print the verdict alone")


def run(options: Namespace) -> int:
    line = run_with_timeout(
        _PATIENCE, lambda: status_line(read_event(sys.stdin.buffer.read()), segment=options.segment)
    )
    os.write(sys.stdout.fileno(), f"{line or 'tipwatch could not check'}\n".encode())
    os._exit(0)  # work that overran is still running
