"""Cases padded with bytes that are never sent, because clients read files above 5 MiB another way."""

import json
from functools import partial

from tests.lab.cases import CASES, orphan_and_flood
from tests.lab.crafted import BOM, DAY, Transcript, encode, forked, four, spaced, turns

CHUNK = "x" * 64 * 1024
CHUNKS = 96  # 6 MiB


def dead(t):
    """An old, separate branch at the top of the file."""
    padding = Transcript()
    for n in range(CHUNKS):
        padding.user(f"z{n}", skew=-30 * DAY, pad=CHUNK)
    return on_top(padding, t)


def meta(t):
    """Snapshots at the top of the file."""
    return on_top(Transcript().snapshots(*(f"z{n}" for n in range(CHUNKS)), pad=CHUNK), t)


def live(t):
    """An extra field on the first entry."""
    first, *rest = t.lines
    return b"".join(map(encode, [{**first, "pad": CHUNK * CHUNKS}, *rest]))


def on_top(padding, t):
    data = t.render()
    return BOM * data.startswith(BOM) + padding.render() + data.removeprefix(BOM)


def type_first(line):
    return encode({"type": None, **json.loads(line)})


def uuid_last(line):
    entry = json.loads(line)
    entry["uuid"] = entry.pop("uuid")
    return encode(entry)


# A large file is scanned as bytes before it is parsed, so the spelling of a line may matter.
STYLES = (spaced, type_first, uuid_last)
LARGE_CASES = {
    **CASES,
    **{f"{style.__name__}_middle": four().damage(style, "a2") for style in STYLES},
    **{f"{style.__name__}_last": four().damage(style, "a4") for style in STYLES},
    **{f"{style.__name__}_live_branch": forked().damage(style, "u2", "a2", "u3", "a3") for style in STYLES},
    "seed_progress_in_flood": orphan_and_flood().aside("progress", "x", parent="ao").snapshots("h1", "h2"),
    "last_prompt_then_compact": turns(1, 2).last_prompt("a2").compact().turn(3),
}

# One case for each known effect of size, to see whether the kind of padding matters.
SAMPLE = [
    "linear",
    "fork_newer_first",
    "orphan_clock_skew",
    "clock_steps_back",
    "trailing_progress_on_orphan",
    "last_prompt_orphan",
    "duplicate_ancestor_last",
    "nul_run_before_line",
    "compact_preserved",
    "fork_before_boundary",
    "skewed_orphan_before_boundary",
    "parallel_tool_results",
    "spaced_middle",
    "type_first_last",
]

PADDED = {
    f"{pad.__name__}_{name}": partial(pad, LARGE_CASES[name])
    for pad, names in [(dead, LARGE_CASES), (live, SAMPLE), (meta, SAMPLE)]
    for name in names
}
