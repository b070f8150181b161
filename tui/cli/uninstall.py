"""Takes tipwatch's hooks and status line out of Claude Code's settings, and leaves the rest as it is.

examples:
  tipwatch uninstall
  tipwatch uninstall --project --yes
"""

from argparse import ArgumentParser, Namespace

from .install import add_place, change_settings


def configure(parser: ArgumentParser) -> None:
    add_place(parser)


def run(options: Namespace) -> int:
    return change_settings(options, None)
