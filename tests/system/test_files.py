import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.builder import PROGRAM, Transcript, needs_links, run, run_json
from tipwatch.core.check.environment import Environment
from tipwatch.core.client import folders
from tipwatch.core.monitor.file_events import FileEvents
from tipwatch.core.reader.checkpoint import FileStamp
from tipwatch.core.reader.source import open_transcript

only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="elsewhere, case tells folders apart")


def test_a_transcript_can_be_renamed_and_deleted_while_it_is_read(t):
    t.turns()
    with open_transcript(t.save()) as file:
        t.path.rename(t.path.with_name("moved")).unlink()
        assert file.read(1) == b"{"


def test_a_listing_and_a_look_at_one_file_agree(t):
    t.turns()
    stamp = FileStamp.of(t.save().stat())
    assert folders.sessions_under(Environment().session_folders, folders.ignore) == {str(t.path): stamp}


@only_on_windows
def test_the_project_is_found_whatever_the_case_of_its_drive(t, tmp_path):
    (parent := Transcript(tmp_path.parent, seed=1)).turns()
    parent.save()
    t.turns()
    t.path = t.path.parent.with_name(t.path.parent.name.swapcase()) / t.path.name
    t.save()
    assert run_json("context")["path"] == str(t.path)


def test_a_file_edited_under_two_spellings_has_one_history():
    t = Transcript("C:\\Users\\dev\\app")
    t.prompt("Go")
    t.tool("Write", file_path="C:\\Users\\dev\\app\\src\\a.py", content="one\n")
    written = t.tip
    t.tool("Edit", file_path="c:/Users/dev/app/src/A.py", old_string="one", new_string="two")
    (branch,) = run_json("files", t.save())["branches"]
    assert [file["edits"] for file in branch["files"]] == [2]
    patch = run("files", t.path, "src\\a.py", "--at", t.line_of(written), "--diff").stdout
    assert patch == "--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-one\n+two\n"


def test_targets_may_hold_a_tilde_and_wildcards(t, home):
    t.turns()
    (folder := home / "app[1]").mkdir()
    for name in ("a.jsonl", "b.jsonl"):
        (folder / name).write_bytes(t.save().read_bytes())
    for target in (f"~{os.sep}app[1]", f"~{os.sep}app[1]{os.sep}*.jsonl"):
        assert sorted(Path(each["path"]).name for each in run_json("check", target)["sessions"]) == [
            "a.jsonl",
            "b.jsonl",
        ]
    assert run("check", folder / "*.none").returncode == 2


def test_piped_text_is_utf8_whatever_the_code_page(t, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    t.prompt("Zażółć 漢字")
    t.reply("Done")
    assert "Zażółć 漢字" in run("check", t.save()).stdout


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_ends_it_quietly(t, form):
    t.turns(400)
    command = [PROGRAM, "search", "Prompt", t.save(), t.path, t.path, t.path, *form]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 141


@needs_links
def test_events_name_files_by_the_link_that_was_watched(tmp_path):
    (tmp_path / "real").mkdir()
    (link := tmp_path / "link").symlink_to(tmp_path / "real")
    told = threading.Event()
    events = FileEvents([[link]], lambda paths: str(link / "a.jsonl") in paths and told.set())
    events.renew()
    try:
        assert any((link / "a.jsonl").write_text("x") and told.wait(0.2) for _ in range(100))
    finally:
        events.stop()
