"""Test patterns from real sessions that once caused a false alarm or a missed fault."""

import json
import time

import pytest

from tests.builder import DAY, HOUR, run
from tipwatch.core import api
from tipwatch.core.client import folders
from tipwatch.core.transcript.api_errors import classify_api_error
from tipwatch.core.views.details import details


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (
            "API Error: 400 messages.3.content.0.tool_use.name: String should have at most 200 characters",
            "invalid-field",
        ),
        ("API Error: 400 `tool_use` ids were found without `tool_result` blocks", "tool-pairing"),
        ("API Error: 400 Tool reference 'X' not found in available tools", "vanished-tool"),
        ("API Error: 400 Invalid `signature` in `thinking` block", "thinking"),
        ("PDF is password protected.", "document"),
        ("API Error: 400 messages.1.content.0.tool_result.content.0.image.source: too wide", "image"),
        ("Request too large (max 32MB).", "too-large"),
        ("Prompt is too long", "too-long"),
        ("API Error: this appears to violate our Usage Policy.", "policy"),
        ("The frobnicator has no handle", "unknown"),
        ("API Error: Unable to connect to API (ConnectionRefused)", None),
        ("You've hit your session limit · resets 7pm", None),
        ("Login expired · Please run /login", None),
        ("Request timed out", None),
        ('API Error: 500 {"message": "thinking failed"}', None),
    ],
)
def test_an_error_is_named_by_its_cause(error, cause):
    assert classify_api_error(error) == cause


@pytest.mark.parametrize(("second", "is_stuck"), [("The gateway said no (id 9)", True), ("Another matter", False)])
def test_an_unknown_error_is_stuck_only_if_it_stays_the_same(t, second, is_stuck):
    t.turns()
    for error in ("The gateway said no (id 8)", second):
        t.prompt("Again")
        t.error(error)
    assert bool(t.found("stuck")) is is_stuck


@pytest.mark.parametrize(("client", "lost"), [("2.1.232", 1), ("2.1.358", 0)])
def test_a_bookmark_on_a_parallel_result_holds_back_only_older_clients(t, client, lost):
    t.prompt("Read both")
    t.reply(first := t.use_read("a"), second := t.use_read("b"))
    blocks = [record["uuid"] for record in t.records[1:]]
    t.tip = blocks[0]
    t.note("last-prompt", leafUuid=t.result(first))
    t.tip = blocks[1]
    t.result(second)
    t.reply("Both read.")
    assert api.predict(t.save(), client)["turns_left_out"] == lost


@pytest.mark.parametrize(
    ("lead_up", "fields", "warns"),
    [
        ("login", {}, False),
        ("", {"entrypoint": "sdk-ts"}, False),
        ("effort", {}, True),
        ("", {"entrypoint": "cli"}, True),
    ],
)
def test_what_counts_as_asking_for_another_model(t, lead_up, fields, warns):
    t.turns(2)
    if lead_up:
        t.command(lead_up)
    t.model = "claude-haiku-4-5"
    t.prompt("Go on", **fields)
    t.reply("Done")
    assert bool(t.found("model-changed")) is warns


@pytest.mark.parametrize(
    ("chosen", "warns"), [("Sonnet 4.6", True), ("Opus 4.6 (1M context)", False), ("opusplan", False)]
)
def test_a_confirmed_model_that_does_not_answer(t, chosen, warns):
    t.turns()
    t.command("model")
    t.prompt(f"<local-command-stdout>Set model to {chosen}</local-command-stdout>")
    t.turns()
    assert bool(t.found("model-changed")) is warns


def test_misses_after_a_pause_in_a_context_that_only_grew_are_no_lost_thinking(t):
    t.turns(2)
    t.clock += 2 * HOUR
    for _ in range(3):
        t.cached = 5_000
        t.turns()
    assert t.loud() == set()


def test_scattered_misses_are_one_notice(t):
    for _ in range(6):
        t.turns(2)
        t.cached = 5_000
        t.turns()
    assert [finding.level for finding in t.found("cache-churn")] == ["notice"]


def test_a_change_of_tools_on_an_older_client_is_told_and_explains_a_miss(t):
    t.turns()
    t.link("attachment", attachment={"type": "deferred_tools_delta", "addedNames": ["mcp__wiki__get"]})
    t.cached = 0
    t.turns()
    checked = t.examine()
    health, analysis = checked.health, checked.analysis
    assert health.findings[0].message == "The tools changed: added mcp__wiki__get."
    assert analysis.misses[0].expected is True


@pytest.mark.parametrize(("then", "warns"), [("AskUserQuestion", False), ("", False), ("Edit", True)])
def test_a_question_that_timed_out_matters_only_if_the_model_chose(t, then, warns):
    t.prompt("Plan it")
    t.tool("AskUserQuestion", "No response after 300s")
    if then:
        t.tool(then)
    t.reply("There.")
    assert bool(t.found("unanswered-question")) is warns


def test_many_gaps_are_one_alert(t):
    for _ in range(26):
        t.turns()
        t.tip = t.new_id()
    (finding,) = t.found("broken-chain")
    assert finding.evidence["gaps"] == 25
    assert finding.evidence["turns_lost"] == 25


@pytest.mark.parametrize(("version", "rules"), [("2.1.358", {"broken-chain"}), ("2.1.76", set())])
def test_a_file_that_begins_in_mid_conversation(t, version, rules):
    t.version, t.tip = version, t.new_id()
    t.turns(2)
    assert t.loud() == rules


def test_a_scripts_turn_that_an_open_editor_passed_by_is_no_rewind(t):
    def turn(program):
        t.prompt("Go", entrypoint=program)
        return t.reply("Done", entrypoint=program)

    shared = turn("claude-vscode")
    turn("sdk-cli")
    t.tip = shared
    turn("claude-vscode")
    assert t.loud() == {"tip-jump"}


def test_the_clean_up_is_summed_up_and_warns_of_the_only_copy(t):
    t.jump()
    t.save(age=28 * DAY)
    gone = {"display": "Go", "timestamp": (time.time() - 40 * DAY) * 1000, "sessionId": "gone"}
    (folders.config_root() / "history.jsonl").write_text(json.dumps(gone))
    assert (
        "Claude Code will delete 1 session within 3 days. Raise cleanupPeriodDays to keep it. It has already deleted "
        "1 session." in run("check").stdout
    )
    assert t.loud() == {"tip-jump", "expiring"}
    t.acknowledge(t.found("tip-jump"))
    assert [finding.level for finding in t.found("expiring")] == ["notice"]


def test_a_hook_that_keeps_failing_is_in_the_details(t):
    t.turns()
    for command in ("lint.sh", "lint.sh", "once.sh", "lint.sh"):
        t.link("attachment", attachment={"type": "hook_non_blocking_error", "command": command})
    assert details(t.examine().analysis).failing_hooks == (("lint.sh", 3),)
