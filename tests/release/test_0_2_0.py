"""What release 0.2.0 added keeps working: pins, repairs, and the JSON of `status`, `context` and `files --restore`."""

import json
import os

import pytest

from tests.builder import run, run_json
from tipwatch.core import api
from tipwatch.core.transcript.compose import Composer

from .conftest import Release, shape_of

RELEASE = Release("0.2.0")
COPY_ID = "66b1ecc5-89a1-43ea-ab0e-06f099590980"
OUTPUT = RELEASE.json("output.json")


@pytest.fixture
def session():
    return RELEASE.install_transcript()


@pytest.fixture
def copy(session):
    """The repaired copy, with the journals of both sessions."""
    RELEASE.install_journal()
    journal = RELEASE.install_journal("copy.ndjson", COPY_ID)
    released_path = f'"/home/dev/.claude/projects/-home-dev-app/{session.name}"'
    journal.write_text(journal.read_text().replace(released_path, json.dumps(str(session))))
    return RELEASE.install_transcript("copy.jsonl", COPY_ID)


def test_the_stored_journals_hold_every_kind_of_event():
    lines = (RELEASE.text("journal.ndjson") + RELEASE.text("copy.ndjson")).splitlines()
    assert {json.loads(line)["event"] for line in lines if line} == {
        *("acknowledged", "started", "ended", "held", "steady", "window", "cache"),
        *("pinned", "pins given", "repaired", "copied", "healed", "healed while open"),
    }


def test_a_journal_keeps_its_acknowledgements_window_and_repair(session, copy):
    checked = api.check(session)
    acknowledged = {finding["rule"] for finding in checked["findings"] if finding["acknowledged"]}
    assert acknowledged == {"stale-write", "repeated-work"}
    assert checked["context"]["window"] == 400_000
    assert checked["repaired_as"] == COPY_ID


def test_a_pin_stays_and_an_unpinned_prompt_stays_unpinned(session, copy):
    assert run_json("context", session)["pins"] == [2]
    assert run_json("context", copy)["pins"] == [1]
    event = {"session_id": COPY_ID, "transcript_path": str(copy), "hook_event_name": "SessionStart"}
    said = run("hook", stdin=json.dumps(event | {"source": "compact"})).stdout
    assert "Never change the schema of library.db." in said
    assert "Always run the linter" not in said


def test_a_repaired_copy_is_still_healthy(copy):
    assert api.check(copy)["next_resume"] == "safe"


def test_context_keeps_its_keys(session):
    assert shape_of(OUTPUT["context"]["json"]) <= shape_of(run_json("context", session))


def test_status_keeps_its_keys(session, home):
    process = Composer()
    process.session_id = RELEASE.session_id
    (folder := home / ".claude" / "sessions").mkdir()
    (folder / "1.json").write_bytes(process.registration(os.getpid(), "waiting", "permission prompt", 1_772_400_000))
    assert shape_of(OUTPUT["status"]["json"]) <= shape_of(run_json("status"))


def test_restore_keeps_its_keys_and_outcomes(session, home):
    (project := home / "app").mkdir()
    (project / "a.py").write_bytes(b"wrong\n")
    session.write_bytes(session.read_bytes().replace(b"/home/dev/app", project.as_posix().encode()))
    then, now = OUTPUT["files --restore"]["json"], run_json("files", session, "--restore", "--yes")
    assert shape_of(then) <= shape_of(now)
    assert [file["outcome"] for file in now["files"]] == [file["outcome"] for file in then["files"]]
    assert (project / "a.py").read_bytes() == b"good\n"
