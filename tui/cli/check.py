"""Checks sessions once. Exits 0 if nothing needs attention, 1 if something does, and 2 on a usage or read error.

examples:
  tipwatch check                     every session, with a table of those that need attention
  tipwatch check 3f2a                one session, in detail
  tipwatch check 3f2a --json         the same, for a script
  tipwatch check 3f2a --acknowledge  mark its findings as seen, so that they are not reported again
"""

from argparse import ArgumentParser, Namespace

from tipwatch.core.check.acknowledgements import acknowledge
from tipwatch.core.check.batch import check_each
from tipwatch.core.check.cleanup import CleanupStatus, count_deleted, count_expiring
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.health import Health
from tipwatch.core.report.contract import check_json

from . import health_report, output
from .options import Targets, add_json, add_targets, add_window, environment_for
from .progress import Progress


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    add_json(parser)
    add_window(parser)
    parser.add_argument("--acknowledge", action="store_true", help="clear the warnings and alarms that are found")


def run(options: Namespace) -> int:
    environment = environment_for(options)
    targets = Targets(environment, options.targets)
    with Progress("Checking") as progress:
        healths = check_each(list(targets), environment, progress.show)
        if options.acknowledge:
            healths = [_acknowledge_and_recheck(health, environment, progress) for health in healths]
    for health in healths:
        targets.report_failures(health)
    if options.json:
        output.print_json(check_json(healths))
    elif len(healths) > 1:
        health_report.summarise(healths, always_listed=targets.is_explicit)
    elif healths and not healths[0].problem:
        health_report.describe(healths[0])
    elif not targets.failed:
        output.print_line(f"No sessions under {environment.session_folders[0]}")
    if not options.json and not options.targets and (cleanup := _cleanup_status(environment, healths).sentence):
        output.print_line((cleanup, "dim"))
    if targets.failed:
        return 2
    return 1 if any(health.needs_attention for health in healths) else 0


def _cleanup_status(environment: Environment, healths: list[Health]) -> CleanupStatus:
    files = [(str(health.path.absolute()), health.modified, health) for health in healths]
    return CleanupStatus(count_expiring(environment, files), count_deleted(environment, [path for path, _, _ in files]))


def _acknowledge_and_recheck(health: Health, environment: Environment, progress: Progress) -> Health:
    faults = [finding for finding in health.findings if finding.needs_attention]
    if not faults:
        return health
    acknowledge(environment.journal(health.session_id), faults)
    return check_each([health.path], environment, progress.show)[0]
