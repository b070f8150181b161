import subprocess
from pathlib import Path

from tests.builder import needs_git, run, run_json
from tipwatch.core.client import folders
from tipwatch.core.recovery.file_history import ProjectHistory
from tipwatch.core.transcript.rewrite import timestamp


def edit(t, old, new, before=None, **more):
    t.reply(call := t.use("Edit", file_path=f"{t.folder}/a.txt", old_string=old, new_string=new, **more))
    return t.result(call, toolUseResult={"originalFile": before})


def at(t, uuid=None):
    family = t.examine().analysis.family
    session = family.session
    return (
        ProjectHistory(family)
        .file_named("a.txt")
        .at(session.index.row_at(t.line_of(uuid)) if uuid else len(session.index))
    )


def test_it_replays_writes_and_edits_to_any_line(t):
    t.folder = "/not/here"
    t.prompt("Go")
    written = t.write("a.txt", "a a\nb\nc")
    first = edit(t, "a", "ä")
    t.tool("Edit", failed=True, file_path="/not/here/a.txt", old_string="c", new_string="NEVER")
    edit(t, "b", "")
    edit(t, " ", "_", replace_all=True)
    assert at(t, written) == (b"a a\nb\nc", [])
    assert at(t, first) == ("ä a\nb\nc".encode(), [])
    assert at(t) == ("ä_a\nc".encode(), [])


def test_a_backup_gives_the_start_and_its_line_ends(t):
    t.folder = "/not/here"
    start = t.prompt("Go")
    backup = {"backupFileName": "ab@v1", "backupTime": timestamp(int(t.clock + 15) * 1000)}
    t.note("file-history-delta", trackingPath="a.txt", backup=backup)
    (folder := folders.related_folders(t.path, t.session_id)[1]).mkdir(parents=True)
    (folder / "ab@v1").write_bytes(b"one\r\ntwo\r\n")
    edit(t, "one\ntwo", "1\n2")
    assert at(t, start).content == b"one\r\ntwo\r\n"
    assert at(t).content == b"1\r\n2\r\n"


def test_shell_commands_and_outside_edits_make_it_uncertain(t):
    t.prompt("Go")
    t.write("a.txt", "one\n")
    ran = t.shell("python grow.py a.txt")
    edit(t, "one", "1", before="one\ntwo\n")
    assert [uncertainty.split()[1] for uncertainty in at(t, ran).uncertainties] == ["shell", "else"]
    assert "on disk differs" in at(t).uncertainties[0]
    Path("a.txt").write_bytes(b"1\ntwo\n")
    assert at(t) == (b"1\ntwo\n", [])


@needs_git
def test_the_diff_undoes_what_the_confused_model_did(t):
    orphan, _ = t.abandon()
    good = t.write("a.txt", "good")
    t.tip = orphan
    t.prompt("Confused")
    t.write("a.txt", "bad\n")
    Path("a.txt").write_text("bad\n")
    branches = run_json("files", t.save())["branches"]
    assert [(branch["current"], len(branch["files"])) for branch in branches] == [(True, 1), (False, 1)]
    patch = run("files", t.path, "a.txt", "--at", good, "--diff").stdout
    subprocess.run(["git", "apply", "-R"], input=patch, text=True, check=True)
    assert Path("a.txt").read_text() == "good"
    assert "already exists" in run("files", t.path, "a.txt", "--out", "a.txt").stderr
