"""Takes tipwatch's hooks and status line out of Claude Code's settings, and leaves the rest as it is.

examples:
  tipwatch uninstall
  tipwatch uninstall --project --yes
"""

from argparse import Namespace

from .install import change_settings, configure

__all__ = ["configure", "run"]


def run(options: Namespace) -> int:
    return change_settings(options, None)
