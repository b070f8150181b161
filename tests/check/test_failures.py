"""Test that a failure affects only the part that failed, shows its cause, and is never reported as healthy."""

import json
import os
import sys

import pytest

from tests.builder import Transcript, not_on_windows, run
from tests.rules.examples import EXAMPLES
from tipwatch.core.check import checker
from tipwatch.core.check.checker import SessionChecker
from tipwatch.core.check.environment import Environment
from tipwatch.core.rules.registry import RULES
from tipwatch.core.store import paths
from tipwatch.core.transcript.entry import Flag
from tipwatch.tui import cli


def main(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["tipwatch", *arguments])
    return cli.main(), *capsys.readouterr()


def test_a_rule_that_fails_costs_only_itself(t, monkeypatch):
    monkeypatch.setitem(RULES, "stuck", RULES["stuck"]._replace(find=lambda _: {}["PRIVATE"]))
    t.turns()
    health = t.examine().health
    assert health.verdict == "unknown"
    assert health.headline == "PARTLY CHECKED"
    assert health.resume_safety.state == "loads every turn"
    assert health.failures == ("the rule stuck: a bug in tipwatch (KeyError)",)
    logged = paths.debug_log().read_text()
    assert "KeyError" in logged
    assert "PRIVATE" not in logged
    t.jump()
    assert t.examine().health.verdict == "alarm"


@pytest.mark.parametrize(("command", "listed"), [("check", "sessions"), ("predict", "predictions")])
def test_a_session_that_fails_costs_only_itself(t, monkeypatch, capsys, command, listed):
    other = Transcript(t.folder, seed=1)
    for session in (t, other):
        session.turns()
        session.save()
    best_tip = checker._best_tip
    monkeypatch.setattr(checker, "_best_tip", lambda a, f: 1 / 0 if a.session.path == other.path else best_tip(a, f))
    status, out, err = main(monkeypatch, capsys, command, "--json")
    assert str(t.path) in [each["path"] for each in json.loads(out)[listed] if each["next_resume"] == "safe"]
    assert status == 2
    assert err == f"tipwatch: {other.path}: a bug in tipwatch (ZeroDivisionError)\n"


@not_on_windows("its names are not bytes")
def test_a_name_that_is_not_utf_8_is_no_failure(t):
    EXAMPLES["snapshot-burst"](t, fault=True)
    t.save().with_name(os.fsdecode(b"caf\xe9.jsonl")).touch()
    done = run("check", "--json")
    assert done.returncode == 0
    assert len(json.loads(done.stdout)["sessions"]) == 2


def test_a_folder_that_cannot_be_listed_is_reported(t, monkeypatch, capsys):
    locked = Transcript("/srv/locked", seed=1)
    for session in (t, locked):
        session.turns()
        session.save()
    scandir = os.scandir

    def refusing(folder):
        if folder == str(locked.path.parent):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    status, out, err = main(monkeypatch, capsys, "check")
    assert status == 2
    assert err == f"tipwatch: {locked.path.parent}: permission denied\n"
    assert "Healthy" in out


def test_a_subagents_torn_last_line_shows_under_its_session(t):
    t.turns()
    agent = t.subagent()
    agent.turns()
    agent.save(b'{"parentUuid":"cut sho')
    assert [(found.rule, found.subagent) for found in t.examine().health.findings] == [
        ("damaged-line", str(agent.path))
    ]


def test_an_unreadable_subagent_is_reported(t):
    t.turns()
    t.subagent().save(b"\x01\x02\x03")
    done = run("check", t.save())
    assert done.returncode == 2
    assert "PARTLY CHECKED" in done.stdout
    assert "the subagent agent-a1.jsonl: a binary file" in done.stderr


@pytest.mark.parametrize("name", ["workflows/run/journal.jsonl", "agent-broken.jsonl", "agent-busy.jsonl"])
def test_no_file_under_subagents_keeps_a_session_from_settling(t, name):
    t.turns(2)
    t.tip = t.new_id()
    t.turns()
    agent = t.subagent()
    agent.path = agent.path.parent / name
    if "busy" in name:
        agent.turns()
    agent.save(b'{"type":"started"}\n', age=0)
    checking = SessionChecker(t.save(), Environment())
    list(checking.catch_up())
    assert not checking.is_behind
    assert checking.evaluate().health.headline == "HISTORY CUT OFF"


def test_a_fault_that_may_yet_be_explained_is_neither_healthy_nor_a_warning(t):
    t.exit(t.abandon()[0])
    t.register()
    t.save(age=0)
    health = t.examine().health
    assert health.verdict == "unknown"
    assert health.headline == "Checking"
    assert health.resume_safety.summary == "checking"


def test_asking_for_the_rows_of_a_flag_that_is_not_indexed_is_an_error(t):
    t.prompt([{"type": "image"}])
    with pytest.raises(ValueError, match="_INDEXED_FLAGS"):
        t.examine().analysis.index.rows_flagged(Flag.TEXT)


@pytest.mark.parametrize(
    "arguments",
    [
        ("search", "--regex", "a{99999999999}"),
        ("search", "--regex", "a{100000000}"),
        ("search", "--regex", "(" * 2000 + ")" * 2000),
        ("export", "--force", "--out", "."),
    ],
)
def test_bad_input_gets_one_line(t, arguments):
    t.turns()
    done = run(*arguments, t.save())
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1
    assert "bug" not in done.stderr


@not_on_windows("the current folder cannot be deleted there")
def test_commands_work_in_a_folder_that_has_been_deleted(t, tmp_path, monkeypatch):
    t.turns()
    t.save()
    (gone := tmp_path / "worktree").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert run("check").returncode == 0
    assert run("export", t.session_id).returncode == 0
    assert "the current folder has been deleted" in run("export").stderr
