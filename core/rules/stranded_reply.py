from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..analysis.moves import MoveKind
from ..reader.columns import NONE
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    for move in analysis.moves:
        if move.kind is not MoveKind.STRANDED:
            continue
        reply = move.step.previous
        bypass = move.step.first
        will_be_lost = analysis.in_context.depends_on_link(bypass) and analysis.repair_restores(reply)
        replies = len({index.request[row] for row in analysis.tree.path(reply, move.step.fork)} - {NONE})
        message = f"The finished reply on line {index.line[reply]:,} was bypassed, and a resume will not load it."
        if replies > 1:
            message = (
                f"{replies} replies up to line {index.line[reply]:,} were bypassed, and a resume will load neither "
                "them nor their results."
            )
        yield Finding(
            bypass,
            "REPLY BYPASSED",
            message,
            {
                "reply_line": index.line[reply],
                "reply_uuid": index.uuid(reply),
                "uuid": index.uuid(bypass),
                "replies": replies,
            },
            active=will_be_lost,
            provisional=move.waiting,
            remedy="`{repair}` writes a copy with the reply put back.",
            repair_tip=analysis.tree.tip if will_be_lost else NONE,
        )


RULE = Rule(
    "stranded-reply",
    "warning",
    expected="Each prompt follows the reply before it.",
    description="A finished reply is not on the conversation's chain, because the next prompt was linked to a retry "
    "notice or a hook's summary instead.",
    impact="The session looks normal until the next resume. Then the reply is missing, and the model denies work "
    "that it did.",
    remedy="`tipwatch repair {target}` writes a copy with the reply put back.",
    find=find,
)
