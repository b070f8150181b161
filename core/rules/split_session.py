from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    inputs = analysis.inputs
    size = analysis.index.end + 1
    others = {path: stamp for path, stamp in inputs.same_id_files.items() if abs(stamp.size - size) > 2}
    if not others or analysis.tree.tip == NONE or analysis.session.is_subagent:
        return
    path, other = max(others.items(), key=lambda pair: pair[1].size)
    is_larger = size > other.size
    smaller_was_used_last = (other.modified > inputs.modified) == is_larger
    yield Finding(
        analysis.tree.ancestor(analysis.tree.tip, 1),
        "SESSION SPLIT IN TWO",
        f"This session has {'a smaller' if is_larger else 'a larger'} transcript in another project: {{resource}}",
        {"resource": path, "bytes_here": size, "bytes_there": other.size},
        only_notice=not smaller_was_used_last,
    )


RULE = Rule(
    "split-session",
    "warning",
    expected="A session has one transcript.",
    description="One session id has transcripts of different sizes in two projects. It is only a notice while the "
    "larger transcript is the one in use.",
    impact="A resume loads the transcript of the folder that it starts in, which may be the smaller one.",
    remedy="Resume from the larger transcript's project folder, or pass its path to `claude --resume`. "
    "`tipwatch handoff {target}` on the other transcript shows what was done there.",
    find=find,
    means_missing_history=True,
)
