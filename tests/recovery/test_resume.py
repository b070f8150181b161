"""Test `tipwatch resume` with a stand-in for Claude Code, and the dates and words that find a conversation."""

import json
import os
import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest

from tests.builder import DAY, Transcript, not_on_windows, run, run_json
from tipwatch.core.client import folders
from tipwatch.core.dates import period_of

pytestmark = not_on_windows("the stand-in for Claude Code is a shell script")


@pytest.fixture(autouse=True)
def stand_in(home, monkeypatch):
    (program := home / "bin" / "claude").parent.mkdir()
    program.write_text('#!/bin/sh\necho "started in $PWD with $*"\n')
    program.chmod(0o755)
    for name in ("dirname", "realpath"):  # The launcher that uvx writes needs these.
        (program.parent / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(program.parent))
    return program


def test_it_starts_the_client_in_the_folder_with_the_long_window_and_the_users_arguments(t, home, monkeypatch):
    t.tokens = 400_000
    t.turns()
    monkeypatch.chdir(home)
    done = run("resume", t.save(), "--", "--verbose", "--json")
    assert (
        done.stdout
        == f"started in {t.folder} with --resume {t.session_id} --model claude-opus-4-6[1m] --verbose --json\n"
    )
    assert run("resume", t.path, "--", "--model=sonnet").stdout.count("--model") == 1


def test_a_resume_that_would_lose_turns_is_repaired_only_on_request(t):
    t.exit(t.abandon()[0])
    assert run_json("resume", t.save())["needs_repair"]
    refused = run("resume", t.path)
    assert (refused.returncode, "started in" in refused.stdout) == (1, False)
    assert list(t.path.parent.iterdir()) == [t.path]
    started = run("resume", t.path, "--yes").stdout
    (copy,) = set(t.path.parent.glob("*.jsonl")) - {t.path}
    assert started.endswith(f"--resume {copy.stem}\n")
    assert run("resume", t.path).stdout.endswith(f"--resume {copy.stem}\n")


def test_it_goes_to_the_current_transcript_and_starts_no_second_writer(t):
    t.turns()
    (moved := t.move_to_background()).turns()
    moved.save()
    assert run("resume", t.path).stdout.endswith(f"--resume {moved.session_id}\n")
    moved.register(None, "idle")
    done = run("resume", t.path, "--yes")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"already open in process {os.getpid()}" in done.stderr


def test_a_missing_folder_is_an_error_unless_the_user_names_the_new_one(tmp_path):
    (t := Transcript(tmp_path / "gone")).turns()
    done = run("resume", t.save(), "--yes")
    assert (done.returncode, done.stdout) == (2, "")
    assert "is not on this machine" in done.stderr
    assert run("resume", t.path, "--here").stdout == f"started in {tmp_path} with --resume {t.path}\n"


def test_an_old_client_gets_a_copy_in_the_renamed_folders_project(tmp_path):
    (t := Transcript(tmp_path / "gone")).version = "2.1.87"
    t.turns()
    refused = run("resume", t.save(), "--here")
    assert (refused.returncode, "started in" in refused.stdout) == (1, False)
    started = run("resume", t.path, "--here", "--yes").stdout
    (copy,) = (t.path.parent.parent / folders.project_name(tmp_path)).glob("*.jsonl")
    assert started.endswith(f"started in {tmp_path} with --resume {copy.stem}\n")
    assert run("resume", t.path, "--here").stdout == f"started in {tmp_path} with --resume {copy.stem}\n"


def test_a_missing_client_is_reported_before_anything_is_written(t, stand_in):
    t.exit(t.abandon()[0])
    stand_in.unlink()
    assert "claude: no such program" in run("resume", t.save(), "--yes").stderr
    assert list(t.path.parent.iterdir()) == [t.path]


def test_a_deleted_session_is_reported_as_such(t):
    t.turns()
    t.save()
    prompt = {"sessionId": "abcd1234", "timestamp": (time.time() - 90 * DAY) * 1000, "display": "Fix the feed"}
    (folders.config_root() / "history.jsonl").write_text(json.dumps(prompt) + "\n")
    assert "clean-up has deleted" in run("resume", "abcd").stderr


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        ("yesterday", "2026-03-09"),
        ("Tuesday", "2026-03-03"),
        ("last monday", "2026-03-09"),
        ("7d", "2026-03-03"),
        ("3 Mar", "2026-03-03"),
        ("december 24", "2025-12-24"),
        ("2026-01-02T14:00", "2026-01-02"),
    ],
)
def test_dates_are_read_as_people_type_them(time_machine, typed, day):
    time_machine.move_to(datetime(2026, 3, 10, 12).timestamp())  # A Tuesday.
    assert time.strftime("%Y-%m-%d", time.localtime(period_of(typed).start)) == day


def test_search_matches_words_in_any_order_only_with_the_flag(t):
    t.clock = time.time() - DAY
    t.prompt("Add an RSS feed")
    t.reply("It has a rate\nlimit now.")
    t.save()
    assert run("search", "feed RSS").returncode == 1
    assert run("search", "--words", '"feed RSS"').returncode == 1
    found = run("search", "--words", 'feeds RSS "rate limit"', "--since", "7d", "--json").stdout.splitlines()
    assert [(Path(hit["path"]), hit["line"]) for hit in map(json.loads, found)] == [(t.path, 1), (t.path, 2)]


@pytest.mark.parametrize(("folder", "is_named"), [("renamed", False), ("in-a-container/app", True)])
def test_a_repairs_command_keeps_a_folder_that_was_never_on_this_machine(tmp_path, folder, is_named):
    t = Transcript(tmp_path / folder)
    t.exit(t.abandon()[0])
    assert run_json("repair", t.save())["command"].startswith(f"cd {t.folder} ") == is_named


def test_the_copy_of_a_transcript_with_another_suffix_is_found_again(t):
    t.exit(t.abandon()[0])
    backup = t.save().rename(t.path.with_suffix(".bak"))
    assert run_json("repair", backup)["path"] == run_json("repair", backup)["path"]
