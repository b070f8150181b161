"""Adds tipwatch's hooks and status line to Claude Code's settings. It shows the change, asks first and keeps a
backup. Every other setting and hook, and a status line that you already have, stay as they are.

examples:
  tipwatch install              for all your projects
  tipwatch install --project    for this project alone
"""

import shutil
import sys
import sysconfig
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tipwatch.core.client import folders, hook_protocol
from tipwatch.core.errors import TipwatchError
from tipwatch.core.guard.install import apply_edit, plan_edit

from . import output


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--project", nargs="?", type=Path, const=Path(), metavar="FOLDER", help="for one project (default: this one)"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def run(options: Namespace) -> int:
    return change_settings(options, _this_program())


def change_settings(options: Namespace, program: Path | None) -> int:
    if options.project and not options.project.is_dir():
        raise TipwatchError(f"{options.project}: no such folder")
    edit = plan_edit(hook_protocol.settings_file(folders.config_root(), options.project), program)
    if edit.after == edit.before:
        output.say(f"{'Already installed' if program else 'Not installed'} in {edit.path}. Nothing to change.")
        return 0
    output.say((str(edit.path), "bold"))
    output.diff(edit.diff)
    if not options.yes and not output.agrees("Make this change?"):
        output.say("Nothing was changed.")
        return 1
    backup = apply_edit(edit)
    output.say(("● Installed." if program else "● Uninstalled.", "bold green"), " It takes effect in new sessions.")
    if backup:
        output.say(f"  The old settings are in {backup}")
    if program and edit.other_status_line:
        output.say(
            "  Your status line was kept. To add the verdict to it, have it call `tipwatch statusline --segment`."
        )
    return 0


def _this_program() -> Path:
    """By its full path, as hooks do not run with this shell's PATH."""
    ran = Path(sys.argv[0])
    found = shutil.which(ran) if ran.stem == "tipwatch" else None
    if not (found := found or shutil.which("tipwatch", path=sysconfig.get_path("scripts"))):
        raise TipwatchError("cannot find the tipwatch program to name in the settings; install the package first")
    return Path(found).absolute()
