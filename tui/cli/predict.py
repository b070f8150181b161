"""Predicts what the next resume will load. Given several sessions, it lists only those that a resume would harm.

examples:
  tipwatch predict
  tipwatch predict 3f2a --client 2.1.87 --json
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tipwatch.core import words
from tipwatch.core.check.batch import check_each
from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.check.checker import SessionChecker, failed_health
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.health import Health
from tipwatch.core.check.resume_safety import SafetyState
from tipwatch.core.model.branches import other_branches
from tipwatch.core.model.turns import turn_at
from tipwatch.core.reader.columns import NONE
from tipwatch.core.reader.pool import OnProgress, map_files
from tipwatch.core.report.contract import prediction_json, predictions_json
from tipwatch.core.transcript.decode import Json

from . import output
from .options import Targets, add_client, add_json, add_targets, environment_for
from .progress import Progress

_MAX_TURNS = 8
# Each state's heading, style and label in the totals line, in the order in which the totals are printed.
_STATES: dict[str, tuple[str, str, str]] = {
    "unsafe": ("▲ UNSAFE", "bold yellow", "would lose turns"),
    "needs repair": ("▲ NEEDS A REPAIR", "bold yellow", "to repair first"),
    "incomplete": ("▲ INCOMPLETE", "bold yellow", "missing history that no repair restores"),
    "repaired": ("○ Use the copy", "bold", "with a repaired copy to resume"),
    "continued": ("○ Use the later session", "bold", "continued in another session"),
    "unknown": ("○ Not known", "bold", "not known"),
    "loads every turn": ("○ Loads every turn", "bold", "with another fault or not fully checked"),
    "nothing to resume": ("○ Nothing to resume", "bold dim", "with nothing to resume"),
    "safe": ("● Safe", "bold green", "safe"),
    "unverified": ("○ Safe (unverified)", "bold", "safe, but unverified"),
}
_LISTED_STATES: tuple[SafetyState, ...] = ("unsafe", "needs repair")


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    add_client(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    targets = Targets(environment, options.targets)
    paths = list(targets)
    if options.json:
        output.print_json(predictions_json(_predict_each(paths, environment, targets)))
    elif paths:
        in_detail = [path for path in paths if len(paths) == 1 or targets.is_explicit(path)]
        for path in in_detail:
            _describe_one(path, environment, targets)
        _summarise([path for path in paths if path not in in_detail], environment, targets)
    elif not targets.failed:
        output.print_line(f"No sessions under {environment.session_folders[0]}")
    return 2 if targets.failed else 0


def _predict_each(paths: list[Path], environment: Environment, targets: Targets) -> list[Json]:
    with Progress("Predicting") as progress:
        results = list(map_files(partial(_predict, environment), paths, progress.show))
    for health, _ in results:
        targets.report_failures(health)
    return [prediction for _, prediction in results if prediction]


def _predict(environment: Environment, path: Path, on_progress: OnProgress) -> list[tuple[Health, Json | None]]:
    try:
        checked = SessionChecker(path, environment, one_off=True).check(on_progress=on_progress)
        return [(checked.health, prediction_json(checked))]
    except Exception as error:
        return [(failed_health(path, error), None)]


def _describe_one(path: Path, environment: Environment, targets: Targets) -> None:
    try:
        with Progress("Predicting") as progress:
            checked = SessionChecker(path, environment).check(on_progress=progress.show)
    except Exception as error:
        targets.report_failures(failed_health(path, error))
    else:
        targets.report_failures(checked.health)
        _describe(checked)


def _summarise(paths: list[Path], environment: Environment, targets: Targets) -> None:
    with Progress("Predicting") as progress:
        checked = check_each(paths, environment, progress.show)
    for health in checked:
        targets.report_failures(health)
    if not (healths := [health for health in checked if not health.problem]):
        return
    listed = [health for health in healths if _state_of(health) in _LISTED_STATES]
    listed.sort(key=lambda health: (_LISTED_STATES.index(health.resume_safety.state), -health.date, -health.modified))
    if listed:
        output.session_table([((f"▲ {health.resume_safety.summary}", "bold yellow"), health) for health in listed])
        output.print_line(
            "\n  `tipwatch predict ID` has the detail, and `tipwatch repair ID` writes a copy to resume.\n"
        )
    counts = Counter(map(_state_of, healths))
    tally = ", ".join(f"{counts[state]:,} {name}" for state, (_, _, name) in _STATES.items() if counts[state])
    output.print_line(f"{words.count(len(healths), 'session')}: {tally}.")


def _state_of(health: Health) -> str:
    if health.continued_in:
        return "repaired" if health.continued_in == health.repaired_as else "continued"
    safety = health.resume_safety
    return "unverified" if safety.state == "safe" and not safety.is_verified else safety.state


def _describe(checked: CheckedSession) -> None:
    session = checked.session
    prediction = checked.analysis.next_resume.prediction
    heading, style, _ = _STATES[_state_of(checked.health)]
    output.print_line(
        (heading, style),
        f"  {checked.health.label.project} · {checked.health.label.title}",
        (f"  {checked.health.short_id}", "dim"),
    )
    output.paragraph(checked.health.resume_safety.explanation)
    if prediction.attaches_to != NONE:
        line = session.index.line[prediction.attaches_to]
        messages = words.count(len(prediction.sent), "message")
        output.print_line((f"  It continues from line {line:,}, and sends {messages}.", "dim"))
    if unloaded_turns := sum(branch.turns for branch in other_branches(session, session.tree.tip)):
        output.print_line((f"  It does not load {words.count(unloaded_turns, 'turn')} on other branches.", "dim"))
    if checked.health.resume_safety.state == "unsafe":
        turns = [turn_at(session, row) for row in reversed(prediction.left_out[:_MAX_TURNS])]
        rows: Iterable[list[output.StyledText]] = (
            [
                (f"line {turn.line:,}", "dim"),
                (words.date_time(turn.time), "dim"),
                words.one_line(session.preview(turn.opener), 70),
            ]
            for turn in turns
        )
        output.table(rows, indent=4, right=[0])
    if _state_of(checked.health) in _LISTED_STATES:
        output.print_line("  First run ", (f"tipwatch repair {checked.health.target}", "bold"))
    elif checked.health.needs_attention:
        output.print_line(f"  {checked.health.headline}: see ", (f"tipwatch check {checked.health.target}", "bold"))
