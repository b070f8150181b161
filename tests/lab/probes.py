"""Follow-up transcripts, each written to settle one question that the cases leave open."""

from tests.lab.crafted import DAY, SESSION, Transcript, forked, four, one_call, turns, two_calls

OTHER_SESSION = "5e551011-0000-4000-8000-000000000002"
DEQUEUE = {"type": "queue-operation", "operation": "dequeue", "sessionId": SESSION}


def pointed():
    return turns(1, 2).last_prompt("a2")


def preserved():
    return turns(1, 2).compact(keep=("u2", "a2"))


PROBES = {
    # The last-prompt pointer
    "lp_two_descendants": turns(1).last_prompt("a1").turn("o", "a1", skew=DAY).turn(2, "a1"),
    "lp_more_then_fork": pointed().turn(3).turn("o", "a1"),
    "lp_second_wins": forked().last_prompt("ao").last_prompt("a3"),
    "lp_second_missing": forked().last_prompt("ao").last_prompt("gone"),
    "lp_second_bare": forked().last_prompt("ao").last_prompt(None),
    "lp_then_compact": pointed().compact().turn(3),
    "lp_after_compact_points_before": turns(1, 2).compact().turn(3).last_prompt("a2"),
    "lp_then_dangling": pointed().turn(3, "gone").turn(4),
    "lp_then_torn": pointed().turns(3, 4).damage(lambda line: line[:150] + b"\n", "u3"),
    "lp_then_dangling_1s": pointed().turn(3, "gone", skew=-9).turn(4),
    "lp_then_second_root": pointed().turn(3, None),
    "lp_sidechain": forked().turn("x", "ao", isSidechain=True).last_prompt("ax"),
    "lp_progress": forked().aside("progress", "x", parent="ao").last_prompt("x"),
    "lp_orphan_user": forked().last_prompt("uo"),
    "lp_right_trailing_system_on_orphan": forked().last_prompt("a3").aside("system", "x", parent="ao"),
    "lp_right_trailing_system_on_ancestor": four().last_prompt("a4").aside("system", "x", parent="a2"),
    "lp_old_trailing_system_on_ancestor": turns(1).last_prompt("a1").turns(2, 3).aside("system", "x", parent="a2"),
    "lp_explicit_ancestor": four().last_prompt("a2", explicit=True),
    "lp_explicit_then_more": turns(1, 2).last_prompt("a2", explicit=True).turn(3),
    "lp_explicit_then_fork": turns(1, "o").last_prompt("ao", explicit=True).turn(2, "a1"),
    "lp_other_session": forked().last_prompt("ao", OTHER_SESSION).line(DEQUEUE),
    # Bridging a broken link by time
    **{f"gap_{gap}": turns(1, 2).turn(3, "gone", skew=gap - 10) for gap in (-1, 0, 5, 5.1)},
    "gap_picks_orphan": turns(1, 2).turn("o", "a1").turn(3, "gone", skew=-9),
    "gap_skips_sidechain": turns(1, 2).turn("x", None, isSidechain=True).turn(3, "gone", skew=-9),
    # Repeated entries
    "dup_ancestor_skewed_orphan": forked(DAY).repeat("a2"),
    "dup_fork_point": forked(DAY).repeat("a1"),
    "dup_fork_point_2": forked().repeat("a1"),
    "dup_orphan_user": forked().repeat("uo"),
    "dup_ancestor_clock_back": turns(1, 2).turns(3, 4, skew=-DAY).repeat("a3"),
    "dup_ancestor_new_time": four().repeat("a2", timestamp="2026-03-02T00:00:00.000Z"),
    "dup_before_boundary": turns(1, 2).compact().turn(3).repeat("a1"),
    "dup_after_boundary": turns(1, 2).compact().turns(3, 4).repeat("a3"),
    "dup_after_boundary_lp_before": pointed().compact().turns(3, 4).repeat("a3"),
    "dup_lp_missing": four().last_prompt("gone").repeat("a2"),
    "dup_lp_older": turns(1).last_prompt("a1").turns(2, 3).repeat("a2"),
    "dup_lp_right": four().last_prompt("a4").repeat("a2"),
    # Entries that are not messages
    "asides_two_on_tip": four().aside("system", "x").aside("attachment", "y", parent="a4", skew=-15),
    "aside_on_tip_then_dup": four().aside("system", "x").aside("system", "y").repeat("a4"),
    "aside_is_root_last": four().aside("system", "x", parent=None),
    "aside_dangling_last": four().aside("system", "x", parent="gone"),
    "aside_on_orphan_early": turns(1, "o").aside("system", "x", skew=DAY).turn(2, "a1"),
    "api_error_in_chain_last": four().aside("api_error", "e").aside("system", "x"),
    # Compaction
    "ends_on_boundary": turns(1, 2).boundary(),
    "ends_on_summary_preserved": preserved(),
    "ends_on_summary_preserved_lp": preserved().last_prompt("s"),
    "ends_on_summary_preserved_lp_tail": preserved().last_prompt("a2"),
    "preserved_lp_tail_then_more": preserved().last_prompt("a2").turn(3),
    "preserved_child_of_tail": preserved().turn(3, "a2"),
    "preserved_fork_before": preserved().turn(3).turn(4, "a1"),
    "preserved_then_plain": preserved().turn(3).compact("2").turn(4),
    # Tools
    "parallel_ends_on_first_result": two_calls().result("r1", "c1"),
    "parallel_ends_reversed": two_calls().result("r2", "c2").result("r1", "c1"),
    "text_between_results": two_calls().result("r1", "c1").user("u2").result("r2", "c2", parent="u2").assistant("a2"),
    "lp_parallel_result": two_calls().result("r1", "c1").last_prompt("r1").result("r2", "c2").assistant("a1"),
    "result_off_chain": one_call().result("r1", "c1").turn(2, "c1"),
    "progress_fork_then_chain": one_call().aside("progress", "p").result("r1", "c1").assistant("a1", parent="p"),
    # Odd files
    "swapped_last_two": four().swap_last_two(),
    "sidechain_in_chain": turns(1).turn("x", isSidechain=True).turn(2),
    "missing_timestamp_linear_tip": four().unstamp("a4"),
    "root_is_assistant": Transcript().assistant("a1").turn(2),
    "leading_nul_first_line": four().prefix(b"\0" * 64),
}
