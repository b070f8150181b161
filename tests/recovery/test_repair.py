import errno
import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.builder import DAY, Transcript, has_mode, judge, records_of, run, run_json
from tests.lab.mixes import mix
from tests.rules.examples import EXAMPLES
from tipwatch.core import api
from tipwatch.core.check.environment import Environment
from tipwatch.core.client import folders
from tipwatch.core.errors import TipwatchError
from tipwatch.core.recovery.copying import SessionCopy
from tipwatch.core.recovery.repair import repair
from tipwatch.core.transcript.entry import Kind, key_of

CHAIN_RULES = {"tip-jump", "rewind", "broken-chain", "stranded-reply", "two-writers", "damaged-line", "duplicate-entry"}
IMAGE = {"type": "image", "source": {"data": "AAAA"}}


def repaired(t):
    return repair(t.examine(), Environment())


def said_in(done):
    return done.path.read_text()


def refuse(t, error):
    for _ in range(2):
        t.prompt("Again")
        t.error(f"API Error: 400 {error}")


def assert_no_prompt_is_lost_silently(original, done):
    analysis = judge(original).analysis
    copy = said_in(done)
    boundary = json.loads(copy.partition("\n")[0])
    for row, kind in enumerate(analysis.index.kind):
        if kind == Kind.PROMPT and analysis.tree.depth[row]:
            root = analysis.index.row_of(key_of(boundary["uuid"]))
            is_summed_up = "compactMetadata" in boundary and analysis.tree.leads_to(row, root)
            is_there = analysis.session.content(row).text in copy
            assert is_there or is_summed_up or row in done.prompts_left_behind


@settings(max_examples=250, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 10**6))
@example(7080)
def test_any_mix_of_faults_repairs_to_a_sound_session(tmp_path, seed):
    (path := tmp_path / "mix.jsonl").write_bytes(original := mix(seed))
    done = repair(judge(path), Environment())
    assert {finding.rule for finding in judge(done.path).health.findings}.isdisjoint(
        {*CHAIN_RULES, "resume-risk", "stuck"}
    )
    assert path.read_bytes() == original
    assert_no_prompt_is_lost_silently(path, done)
    done.path.unlink()


def test_it_restores_the_lost_branch_and_lists_the_other(t):
    good = t.jump()
    done = run_json("repair", t.save())
    assert done["tip"]["uuid"] == good
    assert Path(done["path"]).parent == t.path.parent
    assert Path(done["path"]).stem == done["session_id"]
    assert [(branch["uuid"], branch["turns"]) for branch in done["other_branches"]] == [(t.tip, 2)]
    assert api.predict(done["path"])["sent"][-2] == good  # The last message sent is the repair note.
    assert {record["sessionId"] for record in records_of(done["path"])} == {done["session_id"]}
    assert has_mode(done["path"], 0o600)


def test_tip_picks_another_branch_and_a_dry_run_writes_nothing(t):
    t.jump()
    assert run_json("repair", t.save(), "--tip", t.tip[:8], "--dry-run")["tip"]["uuid"] == t.tip
    assert list(t.path.parent.iterdir()) == [t.path]
    assert "not a line" in run("repair", t.path, "--tip", "999").stderr


def test_a_healthy_session_has_nothing_to_repair(t):
    t.abandon()
    assert run_json("repair", t.save())["path"] is None
    assert "Nothing to repair" in run("repair").stdout


def test_gaps_and_stranded_replies_are_mended(t):
    EXAMPLES["stranded-reply"](t, fault=True)
    t.tip = t.new_id()
    t.turns()
    done = repaired(t)
    assert done.changes[1:] == ["Fixed 1 broken link.", "Restored 1 stranded reply."]
    assert all(words in said_in(done) for words in ("Prompt 1", "Finished", "Reply 3"))


def test_parallel_results_and_signed_thinking_are_kept(t):
    t.prompt("Read both")
    thought = t.thought("Both at once.")
    t.reply(thought, one := t.use("Read", file_path="a"), two := t.use("Read", file_path="b"))
    for call, block in zip((one, two), t.records[-2:], strict=True):
        t.tip = block["uuid"]
        t.result(call)
    t.reply("Done")
    blocks = [record["message"]["content"][0] for record in records_of(repaired(t).path)[1:-1]]
    assert [block["type"] for block in blocks] == ["thinking", *["tool_use"] * 2, *["tool_result"] * 2, "text"]
    assert blocks[0] == thought


def test_what_gets_a_session_refused_is_removed(t):
    t.prompt("Go")
    t.reply(t.thought("UNSIGNED", depth=0), " ", "Kept", t.use("Bash", command="UNANSWERED"))
    t.result({"id": "toolu_gone"}, "UNASKED")
    t.reply(look := t.use("Read", file_path="huge.png"))
    t.result(look, [IMAGE])
    refuse(t, "image exceeds 5 MB maximum")
    text = said_in(done := repaired(t))
    assert not any(gone in text for gone in ("UNSIGNED", "UNANSWERED", "UNASKED", "AAAA", "API Error", "Again", '" "'))
    assert "Kept" in text
    assert judge(done.path).health.verdict == "ok"


def test_an_image_that_was_accepted_stays(t):
    t.prompt([IMAGE, {"type": "text", "text": "Look"}])
    t.reply("Seen")
    t.prompt([{"type": "image", "source": {"data": "BBBB"}}])
    t.error("API Error: 400 image exceeds 5 MB maximum")
    refuse(t, "image exceeds 5 MB maximum")
    text = said_in(repaired(t))
    assert "AAAA" in text
    assert "BBBB" not in text


def test_a_compaction_keeps_its_boundary_summary_and_kept_messages(t):
    t.turns(2)
    head, tail = t.prompt("Kept"), t.reply("Kept too")
    summary = t.compact(preservedSegment={"headUuid": head, "tailUuid": tail}, preCompactDiscoveredTools=["Monitor"])
    t.records[-2]["compactMetadata"]["preservedSegment"]["anchorUuid"] = summary
    t.turns()
    boundary, *rest = records_of(repaired(t).path)
    assert [record["uuid"] for record in rest[:3]] == [summary, head, tail]
    assert "preservedSegment" not in boundary["compactMetadata"]
    # The old token count would make the client compact again immediately.
    assert rest[2]["message"]["usage"]["cache_read_input_tokens"] == 0
    assert boundary["compactMetadata"]["preCompactDiscoveredTools"] == ["Monitor"]


def test_times_rise_and_stay_in_the_past(t):
    t.turns()
    t.clock -= DAY
    t.turns()
    t.clock += 9000 * DAY
    t.turns()
    times = [record["timestamp"] for record in records_of(repaired(t).path)[:-1]]
    assert times == sorted(set(times))
    assert datetime.fromisoformat(times[-1]) < datetime.now(UTC)


def test_the_copy_has_a_title_and_its_own_folders(t):
    t.title("Paging")
    prompt = t.prompt("Edit")
    t.records.append({"type": "file-history-snapshot", "messageId": prompt, "snapshot": {"messageId": prompt}})
    t.link("attachment", attachment={"type": "queued_command"})
    t.reply("Done", entrypoint="claude-vscode")
    for folder in folders.related_folders(t.save(), t.session_id):
        folder.mkdir(parents=True)
        (folder / "kept").touch()
    done = repaired(t)
    kinds = ["user", "file-history-snapshot", "attachment", "assistant", "custom-title"]
    assert [record["type"] for record in records_of(done.path)] == kinds
    assert all((folder / "kept").exists() for folder in folders.related_folders(done.path, done.session_id))
    assert 'pick "Paging (repaired)"' in done.notes[0]


def test_the_resume_command_quotes_the_folder(tmp_path):
    (folder := tmp_path / "a b; $(reboot)").mkdir()
    t = Transcript(folder)
    t.turns()
    assert f" '{folder}' " in repaired(t).command


def test_the_resume_command_asks_for_the_window_that_the_copy_needs(t):
    t.tokens = 600_000
    t.turns()
    assert repaired(t).command.endswith(" --model 'claude-opus-4-6[1m]'")


def test_it_never_overwrites(t):
    t.jump()
    original = t.save().read_bytes()
    assert run("repair", t.path, "--out", t.path).returncode == 2
    assert t.path.read_bytes() == original


def test_a_copy_that_would_not_resume_whole_is_not_kept(t, monkeypatch):
    t.jump()
    lines = SessionCopy.lines
    monkeypatch.setattr(SessionCopy, "lines", lambda *given: (line for at, line in enumerate(lines(*given)) if at != 3))
    with pytest.raises(TipwatchError, match="would not load in full"):
        repaired(t)
    assert list(t.path.parent.iterdir()) == [t.path]


def test_a_full_disk_leaves_nothing(t, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    t.jump()
    t.save().with_suffix("").mkdir()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(TipwatchError, match="no space left"):
        repaired(t)
    assert sorted(t.path.parent.iterdir()) == [t.path.with_suffix(""), t.path]


def test_a_kill_leaves_no_session(t):
    t.jump()
    script = "import os; os.fsync = lambda _: os._exit(9); from tipwatch.tui.cli import main; main()"
    assert subprocess.run([sys.executable, "-c", script, "repair", t.save()]).returncode == 9
    assert list(t.path.parent.glob("*.jsonl")) == [t.path]
