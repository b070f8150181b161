"""Test whether a move to another point in the conversation is classified as a jump, a rewind or neither."""

import os

import pytest

from tests.builder import DAY, write_settings
from tipwatch.core.check.checker import SessionChecker
from tipwatch.core.check.environment import Environment
from tipwatch.core.store.journal import Started

MARKER = {"leafUuid": "00000000-0000-0000-0000-000000000000", "explicit": True}


def unsettled(t):
    checker = SessionChecker(t.save(), Environment())
    list(checker.catch_up())
    return {finding.rule for finding in checker.evaluate(settled=False).health.findings}


def go_back(t, turns):
    start = t.turns(2)
    t.turns(turns)
    t.tip = start


def test_a_jump_names_both_ends_and_the_turns_lost(t):
    orphan, good = t.abandon(turns=4)
    t.tip = orphan
    prompt = t.prompt("Carry on")
    (jump,) = t.found("tip-jump")
    assert jump.line == t.line_of(prompt)
    assert jump.evidence["parent_line"] == t.line_of(orphan)
    assert jump.evidence["previous_tip_line"] == t.line_of(good)
    assert jump.evidence["turns_lost"] == 4


def test_a_jump_that_cannot_be_a_rewind_is_reported_at_once(t):
    t.tip, _ = t.abandon()
    t.prompt("Carry on")
    assert "tip-jump" in unsettled(t)


@pytest.mark.parametrize(("turns", "rule"), [(19, "rewind"), (20, "tip-jump")])
def test_an_unmarked_step_is_a_jump_from_twenty_turns(t, turns, rule):
    go_back(t, turns)
    t.prompt("Carry on")
    assert unsettled(t) == set()  # Nothing is reported until the reply arrives.
    t.reply("Done")
    assert [finding.rule for finding in t.examine().health.findings] == [rule]


def test_the_number_of_turns_is_a_setting(t):
    write_settings("[thresholds]\njump_turns = 3")
    go_back(t, 3)
    t.turns()
    assert "A rewind would look the same" in t.found("tip-jump")[0].message


def test_a_marked_rewind_is_never_a_jump(t):
    go_back(t, 30)
    t.prompt("Try again")
    assert t.loud() == set()
    t.note("last-prompt", **MARKER)
    t.reply("Done")
    health = t.examine().health
    assert health.verdict == "ok"
    assert health.unconfirmed_rewind is None
    assert health.findings[0].message == "Rewound 30 turns."


def test_the_marker_of_a_later_prompt_excuses_nothing(t):
    go_back(t, 30)
    start = t.tip
    t.prompt("Carry on")
    t.tip = start
    t.prompt("No, this")
    t.note("last-prompt", **MARKER)
    t.reply("Done")
    assert t.loud() == {"tip-jump"}


def test_a_small_step_is_asked_about_for_a_few_turns(t):
    go_back(t, 3)
    t.turns()
    assert t.examine().health.unconfirmed_rewind.headline == "Went back 3 turns"
    t.turns(4)
    assert t.examine().health.unconfirmed_rewind is None


def test_a_step_to_where_the_clock_would_resume_is_a_jump(t):
    t.version = "2.1.87"
    start = t.turns(2)
    t.clock -= DAY
    t.turns(2)
    assert t.loud() == {"resume-risk"}
    t.tip, t.clock = start, t.clock + DAY
    t.turns()
    assert t.loud() == {"tip-jump"}


@pytest.mark.parametrize(("last_seen", "loud"), [("Prompt 2", {"tip-jump"}), ("Prompt 5", set())])
def test_an_exit_at_an_old_point_is_a_fault_only_from_a_stale_process(t, last_seen, loud):
    t.version = "2.1.87"
    go_back(t, 3)
    t.note("last-prompt", lastPrompt=last_seen)
    t.command("exit")
    assert t.loud() == ({"resume-risk"} if loud else set())
    t.turns()
    assert t.loud() == loud


def test_a_command_after_a_rewind_is_no_fault(t):
    t.version = "2.1.87"
    go_back(t, 3)
    t.command("model")
    assert t.loud() == set()
    t.turns()
    assert t.loud() == set()


def test_a_resume_hook_on_an_old_turn_shows_a_bad_resume(t):
    go_back(t, 2)
    t.resume_hook()
    t.turns()
    assert t.loud() == {"tip-jump"}


def test_a_jump_outlasts_a_compaction_and_clears_on_return(t):
    good = t.jump()
    t.compact()
    t.turns()
    assert t.examine().health.verdict == "alarm"
    t.tip = good
    t.turns()
    assert t.examine().health.verdict == "ok"
    assert [finding.active for finding in t.found("tip-jump")] == [False]


def test_jumps_onto_one_point_are_one_incident_and_each_rings(t):
    orphan, _ = t.abandon()
    for _ in range(3):
        t.tip = orphan
        t.turns()
    health = t.examine().health
    assert len(t.found("tip-jump")) == 3
    assert health.incidents[0].times == 3
    assert health.incidents[0].lead.evidence["turns_lost"] == 3
    t.acknowledge(health.findings)
    assert t.examine().health.verdict == "ok"
    t.tip = orphan
    t.turns()
    assert t.examine().health.verdict == "alarm"


def test_turns_that_alternate_are_two_writers(t):
    tips = [t.turns()] * 2
    for turn in range(6):
        t.tip = tips[turn % 2]
        tips[turn % 2] = t.turns()
    assert len(t.found("two-writers")) == 1
    assert not any(finding.active for finding in t.found("tip-jump"))


def test_two_writers_clears_when_one_process_is_left(t):
    t.turns()
    t.register()
    second = t.register(os.getppid())
    assert t.examine().health.verdict == "warning"
    second.unlink()
    assert t.examine().health.verdict == "ok"


@pytest.mark.parametrize(("text", "found"), [("[Request interrupted by user]", []), ("<bash-stdout>", ["rewind"])])
def test_an_interrupt_that_bypasses_a_reply_is_no_step(t, text, found):
    t.turns()
    prompt = t.prompt("Go on")
    t.reply("Half a sen")
    t.tip = prompt
    t.prompt(text)
    t.turns()
    assert [finding.rule for finding in t.examine().health.findings] == found


def test_parallel_results_are_no_step(t):
    t.prompt("Read both")
    t.reply(one := t.use("Read", file_path="a"), two := t.use("Read", file_path="b"))
    calls = [record["uuid"] for record in t.records[-2:]]
    for call, block in ((two, calls[1]), (one, calls[0])):
        t.tip = block
        t.result(call)
    t.reply("Done")
    t.turns()
    assert t.examine().health.findings == ()


@pytest.mark.parametrize("opening", ["Implement the following plan: all of it", "<command-name>/clear</command-name>"])
def test_a_fresh_start_in_the_same_file_is_no_step(t, opening):
    t.turns(25)
    t.tip = None
    t.prompt(opening)
    t.reply("Done")
    assert t.examine().health.findings == ()


def test_a_rewind_into_what_a_compaction_kept_is_safe_to_resume(t):
    t.turns(3)
    head = t.prompt("Kept")
    tail = t.reply("Kept too")
    t.compact(preservedSegment={"headUuid": head, "tailUuid": tail})
    t.records[-2]["compactMetadata"]["preservedSegment"]["anchorUuid"] = t.tip
    t.turns()
    t.tip = tail
    t.turns()
    assert t.loud() == set()


def test_no_warning_between_a_compaction_and_its_summary_while_the_process_lives(t):
    t.turns(2)
    t.compact(preservedSegment={"headUuid": t.records[2]["uuid"], "tailUuid": t.tip})
    t.records.pop()
    registration = t.register()
    assert t.loud() == set()
    registration.unlink()
    assert t.loud() == {"resume-risk"}


def test_no_warning_after_an_unmarked_rewind_while_the_process_lives(t):
    t.version = "2.1.293"
    start = t.turns()
    t.note("last-prompt", leafUuid=t.turns(2))
    t.tip = start
    t.turns()
    registration = t.register()
    assert t.loud() == set()
    registration.unlink()
    assert t.loud() == {"resume-risk"}


@pytest.mark.parametrize(("missing", "turns", "loud"), [(0, 2, set()), (2, 2, {"tip-jump"}), (0, 25, {"tip-jump"})])
def test_the_hooks_record_can_raise_an_alarm_and_never_clears_one(t, missing, turns, loud):
    t.version = "2.1.87"
    go_back(t, turns)
    start = Started(t.clock, t.save().stat().st_size, 0, resumed=True, checked=True, turns_missing=missing)
    Environment().journal(t.session_id).add(start)
    t.turns()
    assert t.loud() == loud


def test_a_gap_waits_for_a_parent_that_comes_late(t):
    t.turns(2)
    t.prompt("Late")
    late = t.records.pop()
    t.reply("Early")
    assert unsettled(t) == set()
    t.records.append(late)
    assert t.examine().health.findings == ()


@pytest.mark.parametrize(("version", "level"), [("2.1.87", "alarm"), ("2.1.358", "notice")])
def test_a_short_gap_matters_only_to_clients_that_do_not_bridge_it(t, version, level):
    t.version, t.pace = version, 1
    t.turns(2)
    t.tip = t.new_id()
    t.turns()
    assert [finding.level for finding in t.found("broken-chain")] == [level]


def test_a_return_to_part_of_the_lost_branch_clears_nothing(t):
    orphan, middle = t.abandon(turns=6)
    t.turns(2)
    for t.tip in (orphan, middle):
        t.turns()
    assert [finding.active for finding in t.found("tip-jump")] == [True, True]


@pytest.mark.parametrize(("turns", "pause"), [(30, 0), (2, DAY)])
def test_two_writers_excuse_no_large_or_late_step(t, turns, pause):
    tips = [t.turns()] * 2
    for turn in range(6):
        t.tip = tips[turn % 2]
        tips[turn % 2] = t.turns()
    t.turns(turns)
    t.tip, t.clock = tips[0], t.clock + pause
    t.turns()
    assert t.examine().health.verdict == "alarm"


def test_an_error_on_a_long_parked_call_is_a_jump(t):
    prompt = t.prompt("Run it")
    parked = t.reply(call := t.use("Bash", command="make"))
    t.tip = prompt
    t.turns(3)
    t.tip = parked
    t.result(call, "Tool permission stream closed", failed=True)
    t.reply("It failed")
    assert t.loud() == {"tip-jump"}


def test_a_step_at_which_no_person_speaks_is_a_jump(t):
    go_back(t, 3)
    t.prompt("<task-notification>done</task-notification>")
    t.reply("Noted")
    assert t.loud() == {"tip-jump"}


def test_a_gap_behind_a_summary_is_no_longer_at_stake(t):
    t.turns(2)
    t.tip = t.new_id()
    t.turns()
    assert t.examine().health.verdict == "alarm"
    t.compact()
    t.turns()
    assert t.examine().health.verdict == "ok"
