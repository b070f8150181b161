"""Test that the commands, the dashboard and the status line all agree about a session."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.builder import SHARED, Transcript, judge, needs_shared, run, run_json
from tests.lab.mixes import mix
from tests.rules.examples import EXAMPLES
from tipwatch.core.client.hook_protocol import read_event
from tipwatch.core.hooks.statusline import status_line
from tipwatch.core.monitor.state import DashboardState, SessionRow
from tipwatch.core.views.inspection import inspect
from tipwatch.tui import cli
from tipwatch.tui.panes.verdict import verdict_lines

SHARDS = 4


@pytest.fixture
def tipwatch(monkeypatch, capsys):
    """Return a function that runs the CLI in this process, because thousands of subprocesses would be too slow."""

    def main(*arguments):
        monkeypatch.setattr(sys, "argv", ["tipwatch", *map(str, arguments)])
        status = cli.main()
        return status, capsys.readouterr().out

    return main


def assert_one_answer(tipwatch, path):
    status, printed = tipwatch("check", path, "--json")
    (checked,) = json.loads(printed)["sessions"]
    faults = [found for found in checked["findings"] if found["active"] and found["level"] != "notice"]
    assert status == (1 if faults else 0), path
    result = judge(path)
    health = result.health
    row = SessionRow(str(path), health.modified, label=health.label._replace(title=""), health=health)
    snapshot = json.loads(tipwatch("export", path)[1])
    prediction = tipwatch("predict", path)[1]
    claims = {
        "check": checked["next_resume"] == "safe",
        "predict": prediction.startswith("● Safe" if checked["next_resume_verified"] else "○ Safe (unverified)"),
        "export": snapshot["resume"]["outlook"] == "safe",
    }
    assert len(set(claims.values())) == 1, (path, claims)
    # The dashboard mentions the next resume only if something is unusual about it.
    remarks = " ".join(line.plain for line in verdict_lines(DashboardState((row,), focus=row), 200))
    is_usual = checked["next_resume"] in ("safe", "loads every turn", "nothing to resume") and not health.continued_in
    assert ("Next resume" in remarks) != is_usual or not health.is_fully_checked, (path, remarks)
    event = read_event(json.dumps({"session_id": "s", "transcript_path": str(path)}).encode())
    calm = [
        status_line(event, segment=True) == "tipwatch ok",
        verdict_lines(DashboardState((row,), focus=row), 200)[0].plain.startswith(" ● Healthy"),
        snapshot["verdict"] == "ok",
        checked["verdict"] == "ok",
    ]
    # Both lines name the session to resume instead, where there is one, and say if the last requests failed.
    assert calm == [calm[-1] and not (health.continued_in or health.failed_requests)] * 2 + [calm[-1]] * 2, (path, calm)
    assert not (faults and (claims["check"] or calm[0])), path
    is_at_risk = any(found["rule"] == "resume-risk" for found in faults)
    assert is_at_risk == prediction.startswith("▲ UNSAFE"), path
    assert not (claims["check"] and snapshot["resume"]["turns_left_out"]), path

    inspected = [inspect(result, found.row, found) for found in health.findings if not found.subagent]
    assert all(("tipwatch repair" in each.advice) == (each.repair_tip != -1) for each in inspected), path
    advice = "\n".join([prediction, *(found["remedy"] or "" for found in checked["findings"])])
    for command in set(re.findall(r"tipwatch (repair [^`\n]+)", advice)):
        status, printed = tipwatch(*shlex.split(command.replace("\\", "/")), "--dry-run", "--json")
        assert status == 0, (path, command)
        assert json.loads(printed)["path"], (path, command)
    if claims["check"]:
        assert json.loads(tipwatch("repair", path, "--dry-run", "--json")[1])["path"] is None, path


@needs_shared
@pytest.mark.parametrize("shard", range(SHARDS))
def test_on_every_reference_transcript(tipwatch, shard):
    found = sorted(path for folder in ("transcripts", "cases", "resume") for path in (SHARED / folder).rglob("*.jsonl"))
    assert len(found) > 500
    for path in found[shard::SHARDS]:
        assert_one_answer(tipwatch, path)


@pytest.mark.parametrize("rule", EXAMPLES)
def test_on_each_rules_example(tipwatch, t, rule):
    EXAMPLES[rule](t, fault=True)
    assert_one_answer(tipwatch, t.save())


def test_on_mixes_of_faults(tipwatch):
    for seed in range(9000, 9040):
        (path := Path(f"{seed}.jsonl")).write_bytes(mix(seed))
        assert_one_answer(tipwatch, path)


def test_predict_is_not_safe_after_a_jump_or_with_no_conversation(t):
    t.title("Only a title")
    assert run("predict", t.save()).stdout.startswith("○ Nothing to resume")
    t.jump()
    assert run("predict", t.save()).stdout.startswith("▲ NEEDS A REPAIR")


def test_check_and_predict_assume_the_same_client(t, tmp_path):
    t.version, t.pace = "2.1.87", 1
    t.turns(2)
    t.tip = t.new_id()  # Later clients bridge a gap this short.
    t.turns()
    assert t.loud() == {"broken-chain", "resume-risk"}
    (newer := Transcript("/other", seed=1)).turns()
    newer.save()
    assert t.loud() == set()
    assert run_json("predict", t.path)["predictions"][0]["turns_left_out"] == 0
    (elsewhere := tmp_path / "copy.jsonl").write_bytes(t.path.read_bytes())
    # The client versions in the config folder do not apply to a file outside it.
    assert judge(elsewhere).health.resume_safety.state == "unsafe"


def lose_parallel_results(t):
    t.version, t.tokens = "2.1.50", 100_000
    t.prompt("Read them all")
    t.reply(*(calls := [t.use("Read", file_path=str(number)) for number in range(12)]))
    for call, block in zip(calls, t.records[-12:], strict=True):
        t.tip = block["uuid"]
        t.result(call)
    t.reply("Read")
    t.resume_hook()
    t.tokens = 60_000
    t.turns()


def test_lost_results_are_advised_by_what_would_bring_them_back(t):
    def remedy():
        (drop,) = run_json("check", t.save())["sessions"][0]["findings"]
        assert drop["rule"] == "context-drop"
        assert drop["level"] == "warning"
        assert drop["line"] == 29
        return drop["remedy"]

    lose_parallel_results(t)
    assert "tipwatch repair" in remedy()
    assert "Restored 11 parallel results." in run_json("repair", t.path, "--dry-run")["changes"]
    (newer := Transcript("/other", seed=1)).turns()
    newer.save()
    assert remedy().startswith("Resume with 2.1.358")
    t.compact()
    assert remedy() is None


def test_a_fall_at_a_resume_names_the_break_that_caused_it(t):
    t.tokens = 100_000
    t.turns(2)
    t.tip = t.new_id()
    gap = t.prompt("After the gap")
    t.reply("Done")
    t.resume_hook()
    t.tokens = 30_000
    t.turns()
    (drop,) = t.found("context-drop")
    assert drop.level == "warning"
    assert drop.is_repairable is True
    assert drop.message.endswith(f"the resume stopped at the break on line {t.line_of(gap)}.")


def test_a_session_too_long_to_send_with_nothing_to_shorten_is_offered_fewer_turns(t):
    t.turns()
    for _ in range(3):
        t.prompt("Again")
        t.error("Prompt is too long")
    checked = t.examine()
    health = checked.health
    inspection = inspect(checked, health.findings[0].row, health.findings[0])
    assert inspection.repair_tip == -1
    assert "--keep-turns" in inspection.advice
    assert run("repair", t.path).stdout.startswith("▲ A repair would not help.")
