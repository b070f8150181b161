"""Says what the next resume will load.

examples:
  tipwatch predict
  tipwatch predict 3f2a --client 2.1.87 --json
"""

from argparse import ArgumentParser, Namespace

from tipwatch.core import words
from tipwatch.core.check.environment import next_client
from tipwatch.core.check.follower import read_whole
from tipwatch.core.errors import TipwatchError
from tipwatch.core.model.branches import other_branches
from tipwatch.core.model.session import Session
from tipwatch.core.model.turns import turn_at
from tipwatch.core.reader.columns import NONE
from tipwatch.core.report.contract import SCHEMA, prediction_json
from tipwatch.core.resume.predict import Prediction, predict

from . import output
from .options import Targets, add_client, add_json, add_targets, environment_for

_MOST_TURNS = 8


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    add_client(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    targets, answers = Targets(environment, options.targets), []
    newest = "" if options.client else environment.newest_version()
    for path in targets:
        try:
            session = read_whole(path)
        except TipwatchError as error:
            targets.fail(error)
            continue
        prediction = predict(
            session, next_client(options.client) if options.client else next_client(newest, session.index.version)
        )
        answers.append(prediction_json(session, prediction))
        if not options.json:
            _describe(session, prediction)
    if options.json:
        output.print_json({"schema": SCHEMA, "predictions": answers})
    elif not answers and not targets.failed:
        output.say(f"No sessions under {environment.homes[0]}")
    return 2 if targets.failed else 0


def _describe(session: Session, prediction: Prediction) -> None:
    label = session.label
    verdict = ("● Safe", "bold green") if prediction.whole else ("▲ UNSAFE", "bold yellow")
    output.say(verdict, f"  {label.project} · {label.title}", (f"  {session.path.stem[:8]}", "dim"))
    output.paragraph(prediction.sentence)
    if prediction.attaches_to != NONE:
        line = session.index.line[prediction.attaches_to]
        output.say(
            (f"  It goes on from line {line:,}, and sends {words.count(len(prediction.sent), 'message')}.", "dim")
        )
    if elsewhere := sum(branch.turns for branch in other_branches(session, session.tree.tip)):
        output.paragraph(
            f"It does not load {words.count(elsewhere, 'turn')} on other branches. "
            "`tipwatch check` says if they were lost or rewound."
        )
    if not prediction.whole:
        turns = [turn_at(session, row) for row in reversed(prediction.left_out[:_MOST_TURNS])]
        output.table(
            (
                [
                    (f"line {t.line:,}", "dim"),
                    (words.moment(t.time), "dim"),
                    words.one_line(t.prompt.content().text, 70),
                ]
                for t in turns
            ),
            indent=4,
            right=[0],
        )
        output.say("  To keep them: ", (f"tipwatch repair {session.path.stem}", "bold"))
