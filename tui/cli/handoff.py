"""Writes a Markdown summary from which a new session or a colleague can continue: the goal, what is done and the
evidence for it, what is still open, and what must not be repeated. No model is involved.

examples:
  tipwatch handoff
  tipwatch handoff 3f2a --out HANDOFF.md
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tipwatch.core.check.checker import check_session
from tipwatch.core.check.targets import resolve_target
from tipwatch.core.errors import TipwatchError
from tipwatch.core.handoff.document import write_handoff
from tipwatch.core.system.shell import quote, user_shell
from tipwatch.core.words import sanitize

from . import output
from .options import add_out, add_target, environment_for


def configure(parser: ArgumentParser) -> None:
    add_target(parser)
    add_out(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    checked = check_session(resolve_target(options.target, environment), environment, settled=True)
    if checked.health.tip_line is None:
        raise TipwatchError(f"{checked.health.path}: there is no conversation to hand over")
    output.write_output([write_handoff(checked).encode()], options.out, force=options.force, keep=[checked.health.path])
    sys.stdout.flush()
    print(
        sanitize(f"\nStart a new session from it with:\n\n  {_start_command(checked.health.target, options.out)}"),
        file=sys.stderr,
    )
    return 0


def _start_command(target: str, page: Path | None) -> str:
    if page:
        return f"claude {quote(f'Read {page.absolute()} and take the next safe action.')}"
    if user_shell() == "posix":
        return f'claude "$(tipwatch handoff {target})"'
    # Windows shells cannot pass a whole document as one argument.
    return f"tipwatch handoff {target} --out handoff.md\n  {_start_command(target, Path('handoff.md'))}"
