"""Crafted transcripts, one fault or shape each."""

from tests.lab.crafted import BOM, DAY, Transcript, forked, four, one_call, spaced, turns, two_calls, uid

SUBAGENT = {"isSidechain": True, "agentId": "a1b2c3d"}
ASIDES = ("progress", "system", "attachment")
KEPT = ("u2", "a2")


def orphan_and_flood():
    """An orphan leaf, and bursts of snapshots beside the breaks."""
    t = turns(1, "o").snapshots(*(f"f{n}" for n in range(60)))
    return t.turn(2, "uo").turn(3).snapshots(*(f"g{n}" for n in range(75)))


def two_writers():
    t = turns(1)
    for n, left, right in [(2, "a1", "a1"), (3, "aL2", "aR2")]:
        t.user(f"uL{n}", parent=left).user(f"uR{n}", parent=right)
        t.assistant(f"aR{n}", parent=f"uR{n}").assistant(f"aL{n}", parent=f"uL{n}")
    return t


CASES = {
    # Choosing a tip
    "linear": four(),
    "ends_on_user": four().user("u5"),
    "fork_newer_last": forked(),
    "fork_newer_first": turns(1, 2, 3).turn("o", "a1", skew=-40),
    "orphan_clock_skew": forked(DAY),
    "clock_steps_back": turns(1, 2).turns(3, 4, skew=-DAY),
    "second_root": turns(1, 2).turn(3, None),
    "sidechain_last": four().turn("x", None, **SUBAGENT),
    "sidechain_child_of_tip": forked().turn("x", **SUBAGENT),
    "missing_timestamp_tip": forked().unstamp("a3"),
    "missing_timestamp_root": forked().unstamp("u1"),
    "missing_timestamp_mid": forked().unstamp("a2"),
    "equal_timestamps": forked().tie("u1"),
    "equal_timestamps_at_tip": four().tie("u4", "a4"),
    "seed_orphan_and_flood": orphan_and_flood(),
    "two_writers": two_writers(),
    # Entries that are not messages
    **{f"trailing_{kind}_on_orphan": forked().aside(kind, "x", parent="ao") for kind in ASIDES},
    **{f"trailing_{kind}_on_ancestor": four().aside(kind, "x", parent="a2") for kind in ASIDES},
    **{f"trailing_{kind}_on_tip": forked().aside(kind, "x") for kind in ASIDES},
    "snapshot_id_collision": forked().snapshots("u2", "a3", "ao"),
    "progress_in_chain": turns(1).aside("progress", "p1").aside("progress", "p2").turns(2, 3),
    "api_error_retry_fork": turns(1).user("u2").aside("api_error", "e1").assistant("a2", parent="u2").turn(3),
    "api_error_written_late": turns(1, 2, 3).aside("api_error", "e1", parent="u2", skew=-35).turn(4),
    "api_error_written_last": four().aside("api_error", "e1", parent="u2", skew=-55),
    # Pointers to a leaf
    "last_prompt_right": forked().last_prompt("a3"),
    "last_prompt_orphan": forked().last_prompt("ao"),
    "last_prompt_ancestor": four().last_prompt("a2"),
    "last_prompt_missing": forked().last_prompt("gone"),
    "last_prompt_beats_skew": forked(DAY).last_prompt("a3"),
    "last_prompt_then_more": turns(1, 2).last_prompt("a2").turns(3, 4),
    "last_prompt_then_fork": turns(1, "o").last_prompt("ao").turn(2, "a1"),
    "summary_orphan": forked().line({"type": "summary", "summary": "x", "leafUuid": uid("ao")}),
    # Broken links
    "dangling_parent": turns(1, 2).turn(3, "gone").turn(4),
    "dangling_parent_within_1s": turns(1, 2).turn(3, "gone", skew=-9).turn(4),
    "cycle": four().reparent("u2", "a3"),
    "cycle_through_tip": four().reparent("u3", "a4"),
    "self_parent": four().reparent("u3", "u3"),
    "duplicate_same_parent": turns(1, 2).repeat("u2").turn(3),
    "duplicate_other_parent": forked().repeat("u3", parentUuid=uid("ao")).turn(4),
    "duplicate_ancestor_last": four().repeat("a2"),
    "duplicate_orphan_last": forked().repeat("ao"),
    # Broken bytes
    "torn_last_line": four().damage(lambda line: line[:150], "a4"),
    "no_final_newline": four().damage(bytes.rstrip, "a4"),
    "torn_middle_line": four().damage(lambda line: line[:150] + b"\n", "a2"),
    "torn_then_glued": four().damage(lambda line: line[:150], "a2"),
    "glued_lines": four().damage(bytes.rstrip, "a2"),
    "nul_run_before_line": four().damage(lambda line: b"\0" * 512 + line, "a2"),
    "nul_run_replaces_line": four().damage(lambda line: b"\0" * len(line), "a2"),
    "nul_run_at_end": four().line(b"\0" * 512),
    "bom": four().prefix(BOM),
    "crlf": forked().damage(lambda line: line[:-1] + b"\r\n"),
    "spaces_in_json": forked().damage(spaced),
    # Compaction
    "compact": turns(1, 2).compact().turn(3),
    "compact_preserved": turns(1, 2).compact(keep=KEPT).turn(3),
    "compact_preserved_listed": turns(1, 2).compact(keep=KEPT, listed=True).turn(3),
    "compact_preserved_broken": turns(1, 2).compact(keep=("u2", "gone")).turn(3),
    "fork_before_boundary": turns(1, 2).compact().turn(3).turn(4, "a1"),
    "skewed_orphan_before_boundary": forked(DAY).compact().turn(4),
    # Tools
    "parallel_tool_results": two_calls().result("r1", "c1").result("r2", "c2").assistant("a1"),
    "parallel_results_reversed": two_calls().result("r2", "c2").result("r1", "c1").assistant("a1"),
    "ends_on_tool_use": turns(1).user("u2").call("c1"),
    "ends_on_tool_result": one_call().result("r1", "c1"),
    "tool_use_without_result": one_call().turn(2),
    "result_without_use": turns(1).result("r1", "gone", parent="a1").assistant("a2"),
    "root_is_tool_result": Transcript().result("r1", "gone", parent=None).assistant("a1").turn(2),
}
