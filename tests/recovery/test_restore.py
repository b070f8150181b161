"""Test that a restore undoes the wrong branch's changes to the files, and nothing else."""

import random
import shutil
from pathlib import Path

import pytest

from tests.builder import has_mode, judge, needs_git, needs_links, run, run_json
from tests.recovery.project import Project, contents_of, numbered
from tipwatch.core.errors import TipwatchError


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "app")
    (project / "a.py").write_bytes(numbered().encode())
    project.start_good_branch()
    return project


@pytest.fixture
def damaged(project):
    project.edit("a.py", "line 1\n", "good\n")
    project.write("lib/secret", "key\n")
    project.jump()
    project.edit("a.py", "line 10\n", "wrong\n")
    project.t.shell("rm -r lib")
    shutil.rmtree(project / "lib")
    return project


@needs_git
def test_a_hand_edit_between_two_wrong_edits_survives(damaged):
    damaged.by_hand("a.py", "line 20", "by hand")
    damaged.edit("a.py", "line 25\n", "wrong again\n")
    assert (
        damaged.restore()["a.py"].why
        == "edited by the turns being undone; keeps what something outside the session changed"
    )
    assert (damaged / "a.py").read_text() == numbered().replace("line 1\n", "good\n").replace("line 20", "by hand")
    assert damaged.plan().files == []


@needs_git
def test_a_conflict_leaves_the_file_and_shows_both_sides(damaged):
    damaged.by_hand("a.py", "wrong", "by hand")
    before = (damaged / "a.py").read_bytes()
    damaged.plan()
    done = run("files", damaged.t.path, "--restore", "--yes")
    assert done.returncode == 1
    assert "+<<<<<<< restored\n+line 10\n+=======\n by hand\n+>>>>>>> changed by others" in done.stdout
    assert (damaged / "a.py").read_bytes() == before


def test_without_git_a_file_that_needs_merging_is_left(damaged, monkeypatch):
    damaged.by_hand("a.py", "line 20", "by hand")
    monkeypatch.setenv("PATH", "")
    assert "git could not be run" in damaged.restore()["a.py"].why
    assert "by hand" in (damaged / "a.py").read_text()


@needs_git
@pytest.mark.parametrize("command", ["reset --hard", "checkout -- .", "checkout a.py", "restore a.py", "stash"])
def test_a_discard_is_undone_with_the_edits_before_and_after_it(project, command):
    project.commit_everything()
    project.by_hand("a.py", "line 5", "before")
    project.edit("a.py", "line 1\n", "good\n")
    expected = (project / "a.py").read_text().replace("line 20", "after")
    project.jump()
    project.t.shell(f"git {command}")
    project.git(*command.split())
    project.by_hand("a.py", "line 20", "after")
    assert project.restore()["a.py"].why.startswith(f"discarded by `git {command}` on line")
    assert (project / "a.py").read_text() == expected


@needs_git
def test_discarded_edits_are_offered_without_a_lost_branch_and_later_work_stays(tmp_path):
    project = Project(tmp_path / "app")
    for name in "ab":
        (project / name).write_bytes(numbered().encode())
    project.commit_everything()
    project.t.prompt("Go")
    project.edit("a", "line 1\n", "first\n")
    project.edit("b", "line 1\n", "first\n")
    project.t.shell("git reset --hard")
    project.git("reset", "--hard")
    project.edit("b", "line 20\n", "later\n")
    project.t.reply("Done")
    (finding,) = run_json("check", project.t.save())["sessions"][0]["findings"]
    assert finding["active"]
    assert finding["message"] == "`git reset --hard` discarded uncommitted edits to 1 file: a."
    assert run("files", project.t.path, "--restore", "--discarded", "--yes").returncode == 0
    assert (project / "b").read_text() == numbered().replace("line 1\n", "first\n").replace("line 20\n", "later\n")
    assert "first" in (project / "a").read_text()
    assert not any(finding["active"] for finding in run_json("check", project.t.path)["sessions"][0]["findings"])


@pytest.mark.parametrize(
    "command",
    [
        "git stash && git reset --hard",
        "git checkout main",
        "git checkout -b a.py.fix",
        "git checkout -- other.py",
        "git restore --staged a.py",
        "git reset a.py",
        "git clean -fd",
        "git -C ../other reset --hard",
        "cd ../other && git checkout .",
        "echo 'git reset --hard'",
    ],
)
def test_a_command_that_keeps_the_edits_is_not_reported(project, command):
    project.edit("a.py", "line 1\n", "good\n")
    (project / "a.py").unlink()
    project.t.shell(command)
    assert project.t.found("edits-discarded") == []


def test_edits_that_the_user_committed_are_not_reported_as_discarded(project):
    project.edit("a.py", "line 1\n", "good\n")
    project.t.shell("git reset --hard")
    assert project.t.found("edits-discarded") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
@pytest.mark.parametrize("is_recorded", [True, False])
def test_encoding_and_line_endings_are_kept(project, encoding, is_recorded):
    original = "\ufeffé\r\ngood\r\n".encode(encoding)
    (project / "a.py").write_bytes(original)
    project.jump()
    if not is_recorded:
        project.back_up("a.py")
    project.edit("a.py", "good", "wrong", encoding, is_recorded)
    assert project.restore()["a.py"].outcome == "restored"
    assert (project / "a.py").read_bytes() == original


@pytest.mark.parametrize("has_backup", [True, False])
def test_bytes_that_are_not_utf8_come_back_only_from_a_backup(project, has_backup):
    (project / "a.py").write_bytes(original := "é good".encode("latin-1"))
    project.jump()
    if has_backup:
        project.back_up("a.py")
    project.edit("a.py", "good", "wrong")
    assert project.restore()["a.py"].outcome == ("restored" if has_backup else "left alone")
    assert (project / "a.py").read_bytes() == (original if has_backup else "\ufffd wrong".encode())


def test_a_file_that_a_command_may_have_changed_before_it_was_deleted_is_left(project):
    project.edit("a.py", "line 1\n", "good\n")
    project.t.shell("sed -i s/good/better/ a.py")
    project.jump()
    project.t.shell("rm a.py")
    (project / "a.py").unlink()
    assert "cannot be rebuilt with certainty" in project.restore()["a.py"].why
    assert not (project / "a.py").exists()


def test_a_deleted_file_gets_the_mode_of_its_backup_or_else_a_private_one(project):
    for name in ("script", "secret"):
        project.write(name, "good\n")
    (project / "script").chmod(0o755)
    project.jump()
    project.back_up("script")
    project.t.shell("rm script secret")
    for name in ("script", "secret"):
        (project / name).unlink()
    project.restore()
    assert has_mode(project / "script", 0o755)
    assert has_mode(project / "secret", 0o600)


def test_work_after_a_healing_is_kept(damaged):
    damaged.plan()
    line = run_json("repair", damaged.t.path, "--in-place")["tip"]["line"]
    analysis = judge(damaged.t.path).analysis
    damaged.t.tip = analysis.index.uuid(analysis.tree.tip)
    damaged.t.prompt("Go on")
    damaged.write("a.py", "rewritten\n")
    damaged.t.reply("Done")
    run("files", damaged.t.save(), "--restore", "--at", line, "--yes")
    assert (damaged / "a.py").read_text() == "rewritten\n"


def test_a_moved_project_is_restored_where_it_is_now(project, monkeypatch):
    for name in "bcd":
        project.write(name, "good\n")
    project.jump()
    project.write("b", "wrong\n")
    monkeypatch.chdir(moved := project.folder.rename(project.folder.with_name("moved")))
    project.restore()
    assert (moved / "b").read_text() == "good\n"


def test_a_file_that_changed_after_the_plan_stops_the_whole_restore(damaged):
    plan = damaged.plan()
    damaged.by_hand("a.py", "line 20", "just now")
    before = contents_of(damaged.folder)
    results = damaged.restore(plan)
    assert (results["a.py"].outcome, results["lib/secret"].outcome) == ("failed", "left alone")
    assert contents_of(damaged.folder) == before


@needs_links
@pytest.mark.parametrize("is_linked_after_planning", [True, False])
def test_a_link_out_of_the_project_is_never_followed(damaged, tmp_path, is_linked_after_planning):
    plan = damaged.plan() if is_linked_after_planning else None
    outside = (damaged / "a.py").rename(tmp_path / "outside.py")
    (damaged / "a.py").symlink_to(outside)
    assert damaged.restore(plan)["a.py"].outcome == ("failed" if plan else "left alone")
    assert "wrong" in outside.read_text()
    assert (damaged / "a.py").is_symlink()


def test_undo_leaves_a_file_that_was_edited_since_and_works_only_once(damaged):
    damaged.restore()
    damaged.by_hand("a.py", "line 20", "by hand")
    results = damaged.undo()
    assert (results["a.py"].outcome, results["lib/secret"].outcome) == ("left alone", "undone")
    assert "by hand" in (damaged / "a.py").read_text()
    damaged.by_hand("a.py", "by hand", "line 20")
    assert run_json("files", damaged.t.path, "--undo")["files"][0]["outcome"] == "undone"
    with pytest.raises(TipwatchError, match="no restore to undo"):
        damaged.undo()


def test_the_note_names_the_restored_files_even_if_a_copy_was_written_before(damaged):
    damaged.plan()
    first = run_json("repair", damaged.t.path)
    damaged.restore()
    second, third = (run_json("repair", damaged.t.path) for _ in range(2))
    assert first["path"] != second["path"] == third["path"]
    assert "even where it committed them:\\n\\n- a.py\\n- lib/secret" in Path(second["path"]).read_text()
    assert judge(second["path"]).health.label.title.endswith(f"(repaired {second['session_id'][:8]})")


def change_file(project, name, action, line):
    """Mark one line of a file with the name of the action, or run a command on the whole file."""
    old, new = f"line {line}", f"<{action} {line}>"
    if not (project / name).exists() or action == "test":
        project.t.shell("pytest")
    elif action == "rm":
        project.t.shell(f"rm {name}")
        (project / name).unlink()
    elif action == "checkout":
        project.t.shell(f"git checkout -- {name}")
        project.git("checkout", "--", name)
    elif action in ("good", "wrong"):
        project.edit(name, old, new)
    else:
        if action == "sed":
            project.t.shell(f"sed -i 's/{old}/{new}/' {name}")
        project.by_hand(name, old, new)


@needs_git
@pytest.mark.parametrize("seed", range(40))
def test_no_outside_edit_is_lost_and_undo_returns_every_byte_and_mode(tmp_path, seed):
    chance = random.Random(seed)
    project = Project(tmp_path / "app", seed)
    names = ["a.py", "b.py", "c.py"]
    for name in names:
        (project / name).write_bytes(numbered(40).replace("\n", chance.choice(["\n", "\r\n"])).encode())
        (project / name).chmod(chance.choice([0o600, 0o644, 0o755]))
    project.commit_everything()
    unused = {name: chance.sample(range(10, 40), 30) for name in names}

    def act(branch):
        name = chance.choice(names)
        action = chance.choice([branch] * 4 + ["outside"] * 3 + ["sed", "rm", "checkout", "test"])
        change_file(project, name, action, unused[name].pop())

    def marks(name, *kinds):
        text = (project / name).read_text() if (project / name).exists() else ""
        return {line for line in text.splitlines() if line.startswith(kinds)}

    project.start_good_branch()
    for _ in range(chance.randint(2, 8)):
        act("good")
    good = {name: marks(name, "<good") for name in names}
    project.jump()
    for _ in range(chance.randint(3, 12)):
        act("wrong")
    before = contents_of(project.folder)
    kept = {name: marks(name, "<outside", "<good") for name in names}

    results = project.restore()
    restored = [name for name, result in results.items() if result.outcome == "restored"]
    for name in names:
        assert marks(name, "<outside", "<good") >= kept[name]
        if name in restored:
            assert marks(name, "<wrong") == set()
            assert marks(name, "<good") >= good[name]
        else:
            assert contents_of(project.folder).get(project / name) == before.get(project / name)
            assert name in results or not marks(name, "<wrong")
    if restored:
        project.undo()
    assert contents_of(project.folder) == before
