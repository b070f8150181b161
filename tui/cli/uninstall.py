"""Removes tipwatch's hooks and status line from Claude Code's settings. Other settings are not changed.

examples:
  tipwatch uninstall
  tipwatch uninstall --project --yes
"""

from argparse import ArgumentParser, Namespace

from .install import add_scope_options, change_settings


def configure(parser: ArgumentParser) -> None:
    add_scope_options(parser)


def run(options: Namespace) -> int:
    return change_settings(options, None)
