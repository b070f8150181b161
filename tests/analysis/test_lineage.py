"""A conversation is followed across background moves, repairs and forks."""

import shutil
from pathlib import Path

import pytest

from tests.builder import Transcript, judge, run, run_json
from tests.hooks.test_hook import answer, resume, told
from tipwatch.core.analysis import lineage

RULE = "Never touch the ledger table."


def moved(t, turns=2, seed="background"):
    later = t.move_to_background(seed)
    later.turns(turns)
    later.save()
    return later


def pin_first_prompt(t):
    line = t.line_of(t.prompt(RULE))
    t.reply("Understood")
    assert run("context", t.save(), "--pin", line).returncode == 0


def test_every_command_names_the_current_transcript_over_several_steps(t):
    t.turns(2)
    current = moved(middle := moved(t), seed="again")
    (checked,) = run_json("check", t.path)["sessions"]
    assert checked["continued_in"] == current.session_id
    assert checked["lineage"]["later"] == [middle.session_id, current.session_id]
    assert (checked["verdict"], checked["next_resume"]) == ("ok", "unsafe")
    for command in ("predict", "handoff"):
        assert current.session_id in run(command, t.path).stdout
    assert judge(current.path).health.continued_in == ""


def test_the_projects_default_session_is_the_current_transcript_even_if_the_old_one_is_newer(t):
    t.turns()
    later = moved(t)
    t.exit(t.tip)
    t.save(age=5)
    assert run_json("context")["path"] == str(later.path)


def test_resuming_the_old_transcript_is_held_once_and_then_a_warning(t):
    t.turns(2)
    later = moved(t)
    resume(t)
    assert f"/resume {later.session_id}" in answer(t, "UserPromptSubmit")["reason"]
    assert later.session_id in told(answer(t, "UserPromptSubmit"))
    t.turns()
    assert t.loud() == {"continued-elsewhere"}
    t.acknowledge()
    assert resume(t) is None


def test_resuming_the_original_of_a_repair_is_held(t):
    t.jump()
    copy = run_json("repair", t.save())
    resume(t)
    assert f"/resume {copy['session_id']}" in answer(t, "UserPromptSubmit")["reason"]


def test_resuming_a_session_with_an_active_jump_is_held_until_it_is_acknowledged(t):
    t.jump()
    resume(t)
    assert "still lacks 3 finished turns" in answer(t, "UserPromptSubmit")["reason"]
    t.acknowledge()
    assert resume(t) is None


def test_a_pending_hold_follows_a_move(t):
    t.exit(t.abandon()[0])
    resume(t)
    later = t.move_to_background()
    later.records = []
    answer(later, "SessionStart", source="fork")
    assert f"tipwatch repair {t.session_id}" in answer(later, "UserPromptSubmit")["reason"]


def test_pins_follow_a_move_that_the_hooks_did_not_see(t):
    pin_first_prompt(t)
    later = moved(t)
    assert RULE in told(answer(later, "SessionStart", source="compact"))


def test_a_pin_is_read_from_the_old_transcript_if_the_new_one_lacks_it(t):
    pin_first_prompt(t)
    t.compact()
    later = t.move_to_background()
    later.records = later.records[2:]
    later.turns()
    assert RULE in told(answer(later, "SessionStart", source="compact"))


def test_a_fork_inherits_only_the_pins_that_existed(t):
    pin_first_prompt(t)
    line = t.line_of(t.prompt("Use tabs."))
    t.reply("Understood")
    fork = t.copy("fork")
    answer(fork, "SessionStart", source="fork", context_tokens=t.cached + 90)
    run("context", t.path, "--pin", line)
    given = told(answer(fork, "SessionStart", source="compact"))
    assert RULE in given
    assert "Use tabs." not in given
    assert judge(t.path).health.related.forks == (fork.session_id,)
    assert t.found("continued-elsewhere") == []


def test_acknowledgements_follow_a_move(t):
    t.jump()
    t.acknowledge()
    assert [finding.acknowledged for finding in moved(t).found("tip-jump")] == [True]


@pytest.mark.parametrize(("is_circular", "headline"), [(True, "Circular link"), (False, "Later transcript not found")])
def test_a_broken_link_is_reported_and_never_called_safe(t, is_circular, headline):
    t.turns()
    later = moved(t)
    later.note("continued-in", continuedInSessionId=t.session_id)
    later.save() if is_circular else later.path.unlink()
    health = t.examine().health
    assert [(finding.headline, finding.level) for finding in health.findings] == [(headline, "notice")]
    assert health.resume_safety.state != "safe"


def test_a_saved_result_is_dropped_when_the_lineage_changes(t):
    t.turns()
    later = t.move_to_background()
    assert run_json("check")["sessions"][0]["continued_in"] is None
    later.turns()
    later.save()
    assert {each["continued_in"] for each in run_json("check")["sessions"]} == {later.session_id, None}


def test_unrelated_transcripts_are_not_read(t, monkeypatch):
    for seed in range(1, 6):
        (other := Transcript(t.folder, seed=seed)).turns()
        other.save()
    t.turns()
    later = moved(t)
    read, read_end = [], lineage.read_end
    monkeypatch.setattr(lineage, "read_end", lambda path: read.append(path) or read_end(path))
    judge(t.path)
    assert read == [later.path]


def test_a_moved_project_is_found_by_its_files(tmp_path, monkeypatch):
    t = Transcript(old := tmp_path / "old")
    old.mkdir()
    t.prompt("Start")
    for name in ("a.py", "b.py", "c.py"):
        t.write(name, "x")
        (old / name).write_text("x")
    t.jump()
    t.save()
    (unrelated := tmp_path / "unrelated").mkdir()
    monkeypatch.chdir(shutil.move(old, tmp_path / "new"))
    assert "was moved, renamed or deleted" in " ".join(run("check", t.session_id).stdout.split())
    done = run_json("repair")
    assert str(tmp_path / "new") in done["command"]
    assert done["path"] in done["command"]
    assert Path(done["path"]).exists()
    monkeypatch.chdir(unrelated)
    assert "no session of" in run("repair").stderr
