import subprocess
from pathlib import Path

from tests.builder import needs_git, run
from tipwatch.core.recovery.handoff import write_handoff
from tipwatch.core.recovery.ledger import build_ledger


def ledger(t):
    _, case = t.examine()
    return [(task.title, task.state, task.note) for task in build_ledger(case.family, case.tree.tip)]


def do(t, title, work):
    t.todos(in_progress=[title])
    work()
    t.todos(completed=[title])


def test_done_needs_evidence_that_still_holds(t):
    t.prompt("Plan")
    Path("here.py").touch()
    do(t, "Kept", lambda: t.write("here.py", ""))
    t.compact()
    do(t, "Deleted", lambda: t.write("gone.py", ""))
    do(t, "Red", lambda: t.shell("npm test", failed=True))
    do(t, "Looked", lambda: t.read("here.py"))
    do(t, "Only claimed", lambda: None)
    t.todos(pending=["Write here.py"])
    assert [(title, state, note.split(" (")[0]) for title, state, note in ledger(t)] == [
        ("Kept", "done", ""),
        ("Deleted", "needs review", "gone.py is gone"),
        ("Red", "needs review", "its last check failed"),
        ("Looked", "done", "unverified"),
        ("Only claimed", "needs review", "called done, but no call did any work for it"),
        ("Write here.py", "pending", "still open, but this exists: here.py"),
    ]


@needs_git
def test_commits_are_looked_up_and_no_command_is_run(t):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "x", "--allow-empty"], check=True)
    real = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], text=True).strip()
    t.prompt("Plan")
    do(t, "Real", lambda: t.shell("touch ran; git commit -m x", f"[main {real}] x"))
    do(t, "Lost", lambda: t.shell("git commit -m y", "[main abcdef1] y"))
    assert [state for _, state, _ in ledger(t)] == ["done", "needs review"]
    assert not Path("ran").exists()


def test_nothing_is_called_gone_when_the_project_is_on_another_machine(t):
    t.folder = "/not/here"
    t.prompt("Plan")
    do(t, "Far", lambda: t.write("a.py", ""))
    assert ledger(t) == [("Far", "done", "unverified")]


def test_the_task_tools_can_block(t):
    t.prompt("Plan")
    for number, subject in enumerate(("Parser", "Tests"), 1):
        t.tool("TaskCreate", f"Task #{number} created", subject=subject)
    t.tool("TaskUpdate", taskId="2", addBlockedBy=["1"])
    t.tool("TaskUpdate", taskId="1", status="in_progress")
    assert ledger(t) == [("Parser", "in progress", ""), ("Tests", "blocked", "waits for: Parser")]


def test_without_task_tools_the_prompts_are_the_tasks(t):
    t.prompt("Add paging")
    t.write("paging.py", "")
    Path("paging.py").touch()
    t.prompt("continue")
    t.reply("Done")
    t.prompt("Add sorting")
    t.read("sorting.py")
    assert ledger(t) == [("Add paging", "done", ""), ("Add sorting", "in progress", "")]


def test_after_a_jump_the_handoff_is_of_the_good_branch(t):
    orphan, _ = t.abandon()
    t.prompt("Ship it, with token=hunter2hunter2")
    t.tool("mcp__wiki__get_page", page_id="release")
    t.shell("git push")
    t.reply("<script>Shipped</script>")
    t.tip = orphan
    t.prompt("Confused")
    t.write("wrong.py", "")
    t.reply("Rewrote it")
    sections = dict(part.split("\n", 1) for part in write_handoff(*t.examine()).split("\n## "))
    assert "Ship it" in sections["Goal"]
    assert "hunter2" not in str(sections)
    assert "\\<script\\>Shipped" in sections["Where it stands"]
    assert "git push" in sections["Side effects: do not repeat"]
    assert "wrong.py" in sections["On another branch, out of this one's sight"]
    assert "release" in sections["Read again before changing"]


def test_the_handoff_prints_the_command_that_starts_from_it(t):
    t.turns()
    done = run("handoff", t.save(), "--out", "next.md")
    assert Path("next.md").read_text().startswith("# Handoff: Prompt 1")
    assert f"claude 'Read {Path('next.md').absolute()} and" in done.stderr
