"""Checks tipwatch's installation and Claude Code, and gives a fix for each problem. It exits 1 if there is one.
It changes nothing and prints no transcript text, so its output can be pasted into a bug report.

examples:
  tipwatch doctor
  tipwatch doctor --json
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from tipwatch.core import words
from tipwatch.core.doctor.diagnose import diagnose
from tipwatch.core.doctor.diagnosis import Diagnosis
from tipwatch.core.report.doctor import doctor_json

from . import output
from .install import this_program
from .options import add_json
from .output import StyledText

_MARKS = {"ok": ("●", "green"), "warning": ("▲", "yellow"), "error": ("✖", "red")}


def configure(parser: ArgumentParser) -> None:
    add_json(parser)


def run(options: Namespace) -> int:
    diagnoses = diagnose(Path.cwd(), this_program())
    problems = sum(diagnosis.status != "ok" for diagnosis in diagnoses)
    if options.json:
        output.print_json(doctor_json(diagnoses))
    else:
        conclusion = (
            f"{words.count(problems, 'thing needs', 'things need')} fixing." if problems else "All is in order."
        )
        output.print_line((conclusion, "bold"))
        output.table((row for diagnosis in diagnoses for row in _rows(diagnosis)), indent=0)
    return 1 if problems else 0


def _rows(diagnosis: Diagnosis) -> Iterator[list[StyledText]]:
    mark, colour = _MARKS[diagnosis.status]
    yield [(f"{mark} {diagnosis.id}", colour), diagnosis.message]
    if diagnosis.fix:
        yield ["", (f"Fix: {diagnosis.fix}", "bold")]
