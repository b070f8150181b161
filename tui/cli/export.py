"""Writes a health snapshot. By default it contains no prompt, reply, code, title, path, branch, command or user name.

examples:
  tipwatch export --format md                      to paste into a bug report
  tipwatch export 3f2a --out health.html           one page with charts
  tipwatch export --format skeleton --out s.jsonl  the transcript's structure, with all content hashed
"""

from argparse import ArgumentParser, Namespace

from tipwatch.core.check.checker import check_session
from tipwatch.core.check.targets import resolve_target
from tipwatch.core.report.export import SUFFIXES, export

from . import output
from .options import add_out, add_target, add_window, environment_for


def configure(parser: ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument(
        "--format", choices=tuple(SUFFIXES), help="default: from the extension of --out, otherwise json"
    )
    parser.add_argument("--with-text", action="store_true", help="add excerpts, with likely secrets masked")
    add_out(parser)
    add_window(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    checked = check_session(resolve_target(options.target, environment), environment)
    implied = (form for form, suffix in SUFFIXES.items() if options.out and options.out.suffix == suffix)
    pieces = export(checked, options.format or next(implied, "json"), with_text=options.with_text)
    output.write_output(pieces, options.out, force=options.force, keep=[checked.health.path])
    return 0
