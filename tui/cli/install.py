"""Adds tipwatch's hooks and status line to Claude Code's settings, or updates them. It shows the change, asks first
and keeps a backup. Your other settings and hooks, and any status line that you already have, are not changed.

examples:
  tipwatch install              for all your projects
  tipwatch install --project    for this project only
  tipwatch install --heal       also heal a session when a stale window closes
"""

import shutil
import sys
import sysconfig
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from tipwatch.core.client import folders
from tipwatch.core.client.settings import path_of, setting_that_disables_hooks, settings_files
from tipwatch.core.errors import TipwatchError
from tipwatch.core.hooks.install import SettingsEdit, apply_edit, hide_from_git, plan_edit
from tipwatch.core.store import paths
from tipwatch.core.system.files import expand_home

from . import output

_HEALING_OFF = (
    "  Healing is off. With `tipwatch install --heal`, a stale window that closes no longer breaks the next resume: "
    "tipwatch then appends one line to the transcript."
)


def configure(parser: ArgumentParser) -> None:
    add_scope_options(parser)
    parser.add_argument("--heal", action=BooleanOptionalAction, help="turn self-healing on or off (default: unchanged)")


def add_scope_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--project",
        nargs="?",
        type=expand_home,
        const=Path(),
        metavar="FOLDER",
        help="for one project (default: this one)",
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def run(options: Namespace) -> int:
    if (program := this_program()) is None:
        raise TipwatchError("cannot find the tipwatch program to name in the settings; install the package first")
    return change_settings(options, program, heals=options.heal)


def change_settings(options: Namespace, program: Path | None, *, heals: bool | None = None) -> int:
    project: Path | None = options.project
    if project and not project.is_dir():
        raise TipwatchError(f"{project}: no such folder")
    root = folders.config_root()
    path = path_of("local" if project else "user", root, project or root)
    levels = settings_files(root, project)
    edit = plan_edit(path, program, heals=heals, other_levels=[file for file in levels if file.path != path])
    if edit.after == edit.before:
        output.print_line(f"{'Already installed' if program else 'Not installed'} in {edit.path}. Nothing to change.")
    elif not _apply(edit, path, options, "Installed" if program else "Uninstalled"):
        return 1
    if program:
        _print_advice(edit, setting_that_disables_hooks(levels))
    return 0


def _apply(edit: SettingsEdit, path: Path, options: Namespace, outcome: str) -> bool:
    output.print_line((str(edit.path), "bold"))
    output.diff(edit.diff)
    if not options.yes and not output.confirm("Make this change?"):
        output.print_line("Nothing was changed.")
        return False
    backup = apply_edit(edit, paths.journals().with_name("overwritten") if options.project else None)
    if options.project:
        hide_from_git(path)
    output.print_line((f"● {outcome}.", "bold green"), " It takes effect in new sessions.")
    if backup:
        output.print_line(f"  The old settings are in {backup}")
    return True


def _print_advice(edit: SettingsEdit, disabling_setting: str) -> None:
    if disabling_setting:
        output.print_line((f"▲ The hooks will not run, because of {disabling_setting}.", "bold yellow"))
    if edit.other_status_line:
        output.print_line(
            "  Your status line was kept. Have it pipe its input to `tipwatch statusline --segment`: that prints the "
            "verdict, and lets the dashboard show your usage limits."
        )
    output.print_line("  Healing is on. `tipwatch install --no-heal` turns it off." if edit.heals else _HEALING_OFF)


def this_program() -> Path | None:
    """Return the absolute path of the tipwatch executable, because hooks do not run with this shell's PATH."""
    invoked_as = Path(sys.argv[0])
    found = shutil.which(str(invoked_as)) if invoked_as.stem == "tipwatch" else None
    if not found:
        found = shutil.which("tipwatch", path=sysconfig.get_path("scripts"))
    return Path(found).absolute() if found else None
