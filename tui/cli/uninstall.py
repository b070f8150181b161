"""Removes tipwatch's hooks and status line from Claude Code's settings. Other settings are not changed.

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
