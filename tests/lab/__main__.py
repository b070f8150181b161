"""Run real Claude Code clients against a mock API, cut off from everything else. See docs/lab.md."""

import argparse
import json
import re
import sys
from pathlib import Path

from tests.lab import board, clients, compaction, cuts, hooks, hosts, lineage, recovery, resuming, sandbox, tour, usage
from tests.lab.check import check
from tests.lab.corpus import SETS
from tests.lab.resume import resume
from tests.lab.rig import Rig
from tests.lab.scenarios import SCENARIOS

HOOK_CHECKS = hooks.CHECKS | hosts.CHECKS | lineage.CHECKS | compaction.CHECKS
BOARD_CHECKS = board.CHECKS | usage.CHECKS
RECOVERY_CHECKS = recovery.CHECKS | resuming.CHECKS


def run_check(options):
    passed = [check(options.versions[0], name, options.only, options.save) for name in options.sets]
    return all([run_hooks(options), run_board(options), run_recovery(options), run_tour(options), *passed])


def run_hooks(options):
    def with_hooks(rig, name):
        hooks.install()
        return HOOK_CHECKS[name](rig)

    return each_scenario(options, HOOK_CHECKS, with_hooks, prefix="hooks-")


def run_board(options):
    return each_scenario(options, BOARD_CHECKS, lambda rig, name: BOARD_CHECKS[name](rig))


def run_recovery(options):
    return each_scenario(options, RECOVERY_CHECKS, lambda rig, name: RECOVERY_CHECKS[name](rig))


def run_tour(options):
    return each_scenario(options, tour.CHECKS, lambda rig, name: tour.CHECKS[name](rig))


def run_play(options):
    def play(rig, name):
        SCENARIOS[name](rig)
        return f"the last request held {' '.join(rig.model.seen[-1])}"

    return each_scenario(options, SCENARIOS, play)


def run_cuts(options):
    return cuts.compare(options.versions[0], options.folder, options.count, options.seed)


def run_resume(options):
    outcome = resume(options.versions[0], options.file.read_bytes())
    keys = outcome if options.full else ["attaches_to", "replies_sent", "error"]
    print(json.dumps({key: outcome[key] for key in keys}, indent=1))
    return not outcome["error"]


def each_scenario(options, known, action, prefix=""):
    """Run each in a new home, and keep what it wrote whether or not it passes."""
    passed = True
    for version in options.versions:
        for name in filter(known.__contains__, options.scenarios):
            with Rig(version) as rig:
                try:
                    print(f"ok      {version} {name}: {action(rig, name)}")
                except (AssertionError, TimeoutError) as failure:
                    print(f"FAILED  {version} {name}: {failure}")
                    passed = False
                rig.save(prefix + name)
    return passed


def version(text):
    if not re.fullmatch(r"\d+\.\d+\.\d+", text):
        raise ValueError(text)
    return text


def parser():
    root = argparse.ArgumentParser(prog="python -m tests.lab", description=__doc__)
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    def command(name, run, summary, versions=1):
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("versions", nargs=versions, type=version, metavar="VERSION")
        sub.set_defaults(run=run)
        return sub

    def names(choices):
        return {"choices": list(choices), "metavar": "NAME", "help": ", ".join(choices)}

    sub = command("check", run_check, "see how a release resumes, then test the hooks, the board and repairs")
    sub.add_argument("--sets", nargs="*", default=["cases"], **names(SETS))
    sub.add_argument("--only", default="*", metavar="GLOB", help="only the transcripts with such a name")
    sub.add_argument("--save", action="store_true", help="store what was measured")
    every_check = HOOK_CHECKS | BOARD_CHECKS | RECOVERY_CHECKS | tour.CHECKS
    sub.add_argument("--scenarios", nargs="*", default=list(every_check), **names(every_check))

    sub = command("hooks", run_hooks, "test the hooks in real sessions", versions="+")
    sub.add_argument("--scenarios", nargs="+", default=list(HOOK_CHECKS), **names(HOOK_CHECKS))

    sub = command("board", run_board, "test that the dashboard shows what real clients are doing", versions="+")
    sub.add_argument("--scenarios", nargs="+", default=list(BOARD_CHECKS), **names(BOARD_CHECKS))

    sub = command("recovery", run_recovery, "test repairs, cures and restored files with real clients", versions="+")
    sub.add_argument("--scenarios", nargs="+", default=list(RECOVERY_CHECKS), **names(RECOVERY_CHECKS))

    sub = command("tour", run_tour, "use the client's keys and commands, and fail on anything new that it writes")
    sub.set_defaults(scenarios=list(tour.CHECKS))

    sub = command("resume", run_resume, "resume a copy of a transcript, and print what the client loaded")
    sub.add_argument("file", type=Path, metavar="FILE")
    sub.add_argument("--full", action="store_true", help="add the messages sent and the lines appended")

    sub = command("cuts", run_cuts, "cut real sessions at turn ends, and compare each resume with its prediction")
    sub.add_argument("folder", type=Path, metavar="FOLDER")
    sub.add_argument("--count", type=int, default=100)
    sub.add_argument("--seed", type=int, default=0)

    sub = command("play", run_play, "play sessions, and keep what the client wrote")
    sub.add_argument("scenarios", nargs="+", **names(SCENARIOS))
    return root


def main():
    options = parser().parse_args()
    for wanted in options.versions:
        clients.install(wanted)  # while there is still a network
    sandbox.isolate()
    return 0 if options.run(options) else 1


if __name__ == "__main__":
    sys.exit(main())
