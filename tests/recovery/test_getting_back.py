"""Test in-place healing, the state that a repaired copy keeps, and file restoration."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.builder import DAY, Transcript, has_mode, judge, run, run_json
from tipwatch.core import api


def open_in_an_editor(registration):
    registration.write_text(json.dumps(json.loads(registration.read_text()) | {"entrypoint": "claude-vscode"}))


@pytest.mark.parametrize("version", ["2.1.87", "2.1.358"])
def test_healing_only_appends_and_can_be_undone(t, version):
    t.version = version
    good = t.jump()
    original = t.save().read_bytes()
    done = run_json("repair", t.path, "--in-place")
    assert done["session_id"] == t.session_id
    assert done["in_place"] is True
    assert t.path.read_bytes().startswith(original)
    assert b"> Prompt 7" in t.path.read_bytes()
    assert api.check(t.path)["next_resume"] == "safe"
    assert api.predict(t.path)["sent"][-2] == good
    run_json("repair", t.path, "--in-place", "--tip", t.tip)
    assert api.check(t.path)["verdict"] == "ok"
    assert api.predict(t.path)["sent"][-2] == t.tip


@pytest.mark.parametrize(
    ("obstacle", "why"),
    [
        (lambda t: (t.register(), t.register(os.getppid())), "2 processes"),
        (lambda t: t.register(None, "busy"), "middle of a turn"),
        (lambda t: t.register(None, "waiting"), "middle of a turn"),
        (lambda t: open_in_an_editor(t.register(None, "idle")), "close it there, heal it, and open it again"),
    ],
)
def test_healing_refuses_while_a_process_may_write(t, obstacle, why):
    t.jump()
    original = t.save().read_bytes()
    obstacle(t)
    done = run("repair", t.path, "--in-place")
    assert done.returncode == 2
    assert why in done.stderr
    assert t.path.read_bytes() == original


def test_a_resting_process_is_told_to_load_it_again(t):
    t.jump()
    t.register(None, "idle")
    assert run_json("repair", t.save(), "--in-place")["command"] == f"/resume {t.session_id}"


@pytest.mark.parametrize("next_step", ["loads it", "is killed", "is replaced"])
def test_a_healing_is_not_safe_until_its_process_has_loaded_it(t, next_step):
    t.jump()
    registration = t.register(None, "idle")
    run_json("repair", t.save(), "--in-place")
    checked = judge(t.path)
    health, analysis = checked.health, checked.analysis
    assert health.headline == "HEALING NOT LOADED"
    assert health.resume_safety.state == "unknown"
    assert f"/resume {t.session_id}" in health.remedy_for(health.incidents[0].lead)
    if next_step == "loads it":
        t.tip = analysis.index.uuid(analysis.tree.tip)
        filler = {
            "id": t.new_id(),
            "model": "<synthetic>",
            "content": [{"type": "text", "text": "No response requested."}],
        }
        t.link("assistant", message=filler)
    else:
        registration.unlink()
    if next_step == "is replaced":
        t.register(os.getppid(), "idle")
    health = judge(t.save()).health
    assert health.headline == "Healthy"
    assert health.resume_safety.state == "safe"


def test_a_broken_branch_is_offered_a_copy(t):
    t.turns()
    t.tip = t.new_id()
    t.turns()
    assert "writes a copy" in run("repair", t.save(), "--in-place").stderr


def test_the_original_names_its_copy_until_it_is_used_again(t):
    t.jump()
    first, second = (run_json("repair", t.save()) for _ in range(2))
    assert second["path"] == first["path"]
    assert second["written"] is False
    assert judge(t.path).health.headline == f"Repaired as {first['session_id'][:8]}"
    assert run("check", t.path).returncode == 0
    assert "Reply 6" in run("handoff", t.path).stdout
    t.turns()
    assert t.examine().health.verdict == "alarm"


def test_predict_asks_for_no_second_repair(t):
    t.jump()
    copy = run_json("repair", t.save())["session_id"]
    said = run("predict", t.path).stdout
    assert copy in said
    assert "tipwatch repair" not in said
    assert "2 sessions: 1 with a repaired copy to resume, 1 safe." in run("predict").stdout


def test_repairing_a_backup_leaves_the_alarm_of_the_original(t, tmp_path):
    t.jump()
    (tmp_path / "backup").mkdir()
    backup = shutil.copy2(t.save(), tmp_path / "backup")
    run_json("repair", backup)
    assert judge(backup).health.verdict == "ok"
    assert judge(t.path).health.verdict == "alarm"
    assert Path(run_json("repair", t.path)["path"]).parent == t.path.parent
    assert judge(backup).health.verdict == "ok"
    assert judge(t.path).health.verdict == "ok"


def test_a_stub_never_wins_over_later_work(t):
    t.jump(turns=1)
    t.turns(4)
    done = run_json("repair", t.save())
    assert done["tip"]["uuid"] == t.tip
    assert "> Prompt 4" in Path(done["path"]).read_text()


def test_what_was_rewound_is_listed_and_not_told(t):
    t.abandon()
    done = run_json("repair", t.save(), "--tip", t.tip)
    assert done["prompts_left_behind"] == [5]
    assert "Prompt 3" not in Path(done["path"]).read_text()


def test_the_copy_keeps_the_sessions_state_and_stands_alone(tmp_path):
    (tree := tmp_path / "tree").mkdir()
    t = Transcript(tree)
    t.folder = str(tmp_path)
    t.note("permission-mode", permissionMode="plan")
    t.prompt("Go", entrypoint="sdk-ts")
    t.folder = str(tree / "src")
    (spill := t.path.with_suffix("") / "tool-results" / "1.txt").parent.mkdir(parents=True)
    spill.touch()
    os.utime(spill, (DAY, DAY))
    t.shell("make", f"Saved to {spill}")
    t.jump()
    done = run_json("repair", t.save())
    copy = Path(done["path"]).read_text()
    assert '"permissionMode":"plan"' in copy
    assert "sdk-ts" not in copy
    assert t.session_id not in copy
    assert str(tree) in done["command"].partition("claude --resume")[0]
    assert Path(str(spill).replace(t.session_id, done["session_id"])).stat().st_mtime > 2 * DAY


def write(author, name, content):
    path = Path(author.folder, name)
    recorded = {"originalFile": path.read_text()} if path.exists() else {"type": "create"}
    author.reply(call := author.use("Write", file_path=str(path), content=content))
    author.result(call, toolUseResult=recorded)
    path.write_bytes(content.encode())


@pytest.fixture
def confused(t, tmp_path):
    """Return a project folder whose files were each changed in a different way, or left alone, after a tip jump."""
    (project := tmp_path / "app").mkdir()
    t.folder, t.path = str(project), Transcript(project).path
    orphan, _ = t.abandon()
    t.prompt("Good work")
    for name in ("edited", "deleted", "by-agent", "by-colleague", "untouched", "../outside"):
        write(t, name, "good\n")
    t.reply("Done")
    t.tip = orphan
    t.prompt("Carry on")
    for name in ("edited", "by-colleague", "new", "../outside"):
        write(t, name, "wrong\n")
    t.shell("rm deleted")
    (project / "deleted").unlink()
    t.reply(call := t.use("Agent", description="Help"))
    (agent := t.subagent()).prompt("Help")
    write(agent, "by-agent", "wrong\n")
    agent.reply("Done")
    agent.save()
    t.clock = agent.clock
    t.result(call)
    t.reply("Done")
    (project / "by-colleague").write_text("theirs\n")
    (project / "edited").chmod(0o750)
    t.save()
    return project


def test_restoring_puts_back_what_is_certain_and_saves_what_it_overwrites(t, confused):
    assert run_json("files", t.path, "--restore")["files"][0]["outcome"] == "would restore"
    assert (confused / "edited").read_text() == "wrong\n"
    files = {file["name"]: file for file in run_json("files", t.path, "--restore", "--yes")["files"]}
    assert {path.name: path.read_text().strip() for path in (*confused.iterdir(), confused.parent / "outside")} == {
        **dict.fromkeys(("edited", "deleted", "by-agent", "untouched"), "good"),
        "by-colleague": "theirs",
        "new": "wrong",
        "outside": "wrong",
    }
    assert files["new"]["outcome"] == "kept"
    why = "changed the same lines" if shutil.which("git") else "git could not be run to merge it"
    assert why in files["by-colleague"]["why"]
    assert Path(files["edited"]["saved_as"]).read_text() == "wrong\n"
    assert has_mode(confused / "edited", 0o750)


def test_restoring_asks_for_each_file_also_after_healing(t, confused):
    run_json("repair", t.path, "--in-place")
    done = run("files", t.path, "--restore", stdin="n\ny\nn\nn\n")
    assert done.returncode == 1
    assert "+good" in done.stdout
    assert (confused / "deleted").read_text() == "good\n"
    assert (confused / "edited").read_text() == "wrong\n"


def test_an_uncertain_empty_diff_is_no_success(t, confused):
    done = run("files", t.path, "deleted", "--diff", "--at", t.line_of(t.tip) - 5)
    assert done.returncode == 1
    assert done.stdout == ""
    assert "uncertain" in done.stderr


def test_with_no_target_the_commands_after_a_repair_go_by_the_original(t, confused, monkeypatch):
    monkeypatch.chdir(confused)
    copy = run_json("repair")["path"]
    assert run_json("repair")["path"] == copy
    run("files", "--restore", "--yes")
    assert (confused / "edited").read_text() == "good\n"


def test_the_handoff_of_a_copy_takes_no_pinned_prompt_for_the_request(t):
    t.prompt("Add a cover art menu to the library.")
    t.reply("Yes.")
    pinned = t.prompt("Never change the schema of the database.")
    t.reply("No.")
    t.compact("The user is building a cover art menu.")
    t.jump()
    run("context", t.save(), "--pin", t.line_of(pinned))
    goal = run("handoff", run_json("repair", t.path)["path"]).stdout.partition("## Pinned")[0]
    assert "building a cover art menu" in goal
    assert "Never change" not in goal
