from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.next_resume import Risk
from ..reader.columns import NONE
from ..store.journal import Healed
from ..transcript.entry import key_of
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    yield from _healings(analysis)
    resume = analysis.next_resume
    if resume.risk is Risk.HEALING_NOT_LOADED:
        yield Finding(
            analysis.tree.tip,
            "HEALING NOT LOADED",
            "Claude Code has not loaded the healed session yet. A prompt or an exit can undo the healing.",
            remedy="Type `/resume {target}` in the Claude Code window that has the session open.",
        )
    if resume.risk is not Risk.LOSES_TURNS:
        return
    prediction = resume.prediction
    line = analysis.index.line
    tip = analysis.tree.tip
    yield Finding(
        resume.first_loss,
        "NEXT RESUME UNSAFE",
        prediction.sentence,
        {
            "client": prediction.client.name,
            "turns_lost": prediction.turns_left_out,
            "tip_line": line[tip],
            "resumes_at_line": line[prediction.tip] if prediction.tip != NONE else None,
            "certain": not prediction.uncertainty,
        },
        provisional=resume.is_provisional,
        episode=resume.episode,
        remedy="Do not resume this session. Run `{repair}` and resume the copy that it writes.",
        repair_tip=analysis.work_tip if resume.takes_another_branch else tip,
        branch_is_lost=resume.takes_another_branch,
    )


def _healings(analysis: Analysis) -> Iterator[Finding]:
    for healed in (event for event in analysis.inputs.events if isinstance(event, Healed)):
        if (row := analysis.index.row_of(key_of(healed.left_tip))) != NONE:
            yield Finding(
                row,
                "Healed",
                f"Healed after a stale window closed. {words.count(healed.turns_left, 'turn')} stayed on its branch.",
                {"turns_lost": healed.turns_left},
                active=analysis.tree.tip < analysis.index.row_after(healed.offset),
                only_notice=True,
                remedy="No action is needed, unless you want the turns from that window.",
                show_under_verdict=True,
            )


RULE = Rule(
    "resume-risk",
    "warning",
    expected="A resume loads every finished turn.",
    description="The next resume would leave out finished turns. The prediction is for the newest Claude Code version "
    "that you have run recently, or else the one that wrote the file. The rule also warns while a running Claude Code "
    "has not yet loaded a healed session.",
    impact="Nothing is lost yet, and the running session is unaffected. The next resume will silently lose those "
    "turns.",
    remedy="Do not resume this session. Run `tipwatch repair {target}` and resume the copy that it writes.",
    find=find,
)
