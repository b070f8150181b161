"""Says whether a session is worse than your other sessions on the same model, and whether an update is the likely
cause. If you name a second session, it is shown alongside. These measures never raise alerts.

examples:
  tipwatch compare             the current project's newest session against your usual range
  tipwatch compare 3f2a 91bc   two sessions
"""

from argparse import ArgumentParser, Namespace

from tipwatch.core.check.follower import read_session, read_sessions
from tipwatch.core.check.targets import resolve_target, resolve_targets
from tipwatch.core.report.comparison import comparison_json
from tipwatch.core.views.comparison import compare
from tipwatch.tui.comparing import sections

from . import output
from .options import add_json, add_target, environment_for


def configure(parser: ArgumentParser) -> None:
    add_target(parser, name="a")
    add_target(parser, "none", name="b")
    add_json(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    subject = read_session(resolve_target(options.a, environment))
    other = read_session(resolve_target(options.b, environment)) if options.b else None
    comparison = compare(
        subject, other, read_sessions(resolve_targets(None, environment, output.print_error), output.print_error)
    )
    if options.json:
        output.print_json(comparison_json(comparison))
        return 0
    output.paragraph((comparison.conclusion, "bold yellow" if comparison.unusual else "bold"), indent=0)
    print()
    for heading, header, rows in sections(comparison):
        output.print_line((heading, "bold"))
        output.table([*([[(cell, "dim") for cell in header]] if header else []), *rows])
        print()
    return 0
