import subprocess
from pathlib import Path

import pytest

from tests.builder import needs_git, run
from tipwatch.core.handoff.document import write_handoff
from tipwatch.core.handoff.tasks import build_ledger
from tipwatch.core.model.check_results import find_check_result

NO_EVIDENCE = "not verified"


def ledger(t):
    case = t.examine().analysis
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
        ("Deleted", "needs review", "marked done, but gone.py is gone"),
        ("Red", "needs review", "marked done, but npm test failed, and no later check was green"),
        ("Looked", "done", NO_EVIDENCE),
        ("Only claimed", "done", NO_EVIDENCE),
        ("Write here.py", "pending", ""),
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
    assert ledger(t) == [("Far", "done", "")]


def test_the_task_tools_can_block(t):
    t.prompt("Plan")
    for number, subject in enumerate(("Parser", "Tests"), 1):
        t.tool("TaskCreate", f"Task #{number} created", subject=subject)
    t.tool("TaskUpdate", taskId="2", addBlockedBy=["1"])
    t.tool("TaskUpdate", task_id="1", status="in_progress")
    t.tool("TaskUpdate", id="8", status="in_progress")
    assert ledger(t) == [("Tests", "blocked", "waits for: Parser"), ("Parser", "in progress", "")]


def test_without_task_tools_only_turns_that_produced_something_are_listed(t):
    t.prompt("Add paging")
    t.write("paging.py", "")
    Path("paging.py").touch()
    t.prompt("continue")
    t.reply("Done")
    t.prompt("Add sorting")
    t.read("sorting.py")
    assert ledger(t) == [("Add paging", "worked on", "")]


def test_after_a_jump_the_handoff_is_of_the_good_branch(t):
    orphan, _ = t.abandon()
    t.prompt("Ship it to the staging cluster, with token=hunter2hunter2")
    t.tool("mcp__wiki__get_page", page_id="release")
    t.shell("git push")
    t.reply("<script>Shipped</script>")
    t.tip = orphan
    t.prompt("Confused")
    t.write("wrong.py", "")
    t.reply("Rewrote it")
    sections = dict(part.split("\n", 1) for part in write_handoff(t.examine()).split("\n## "))
    assert "Ship it" in sections["Goal"]
    assert "hunter2" not in str(sections)
    assert "```markdown\n<script>Shipped</script>\n```" in sections["The last reply"]
    assert "git push" in sections["Side effects: do not repeat"]
    assert "wrong.py" in sections["On another branch of the conversation"]
    assert "release" in sections["Read again before changing"]


def test_the_handoff_prints_the_command_that_starts_from_it(t):
    t.turns()
    done = run("handoff", t.save(), "--out", "next.md")
    assert Path("next.md").read_text("utf-8").startswith("# Handoff: Prompt 1")
    assert f"claude 'Read {Path('next.md').absolute()} and" in done.stderr


@pytest.mark.parametrize(
    ("command", "output", "failed", "state"),
    [
        ("pytest -q", "", False, "passed"),
        ("pytest -q", "", True, "failed"),
        ("pytest 2>&1 | tail -3", "12 passed", False, "passed"),
        ("pytest 2>&1 | head -3", "12 passed\n\nmore", False, "unknown"),
        ("pytest 2>&1 | head -20", "12 passed", False, "passed"),
        ("make test | tail", "All suites passed except integration", False, "unknown"),
        ("make test | tail", "All checks passed except mypy", False, "unknown"),
        ("make test | tail", "Not All config files are valid", False, "unknown"),
        ("npm test | head -50", "3 passed\nSegmentation fault", False, "unknown"),
        ("npm test | tail", "12 passed\nFailed to compile.", False, "unknown"),
        ("make fmt-check", "main.go", False, "unknown"),
        ("go test", "Exit code 1\n--- FAIL: TestInterruptedUpload timed out", True, "failed"),
        ("pytest 2>&1 | head -c 20", "12 passed", False, "unknown"),
        ("npm run lint | tail", "Checked 9 files in 87ms. No fixes applied.", False, "passed"),
        ("npm run lint | tail", "Checked 9 files in 87ms. No fixes applied.\nFound 2 warnings.", False, "unknown"),
        ("npm test | tail", "Summary: 0 error(s)\n> prettier\n[warn] Code style issues found", False, "failed"),
        ("npm test | tail", "Summary: 0 error(s)\n> node validate.js\nbroken link", False, "unknown"),
        ("turbo test | tail", "Tasks: 8 successful, 8 total\nCached: 0\nTime: 1s", False, "passed"),
        ("turbo test | tail", "Tasks: 7 successful, 8 total\nCached: 0\nTime: 1s", False, "unknown"),
        ("bun test", "error: Item 3 failed\n 9 pass\n 0 fail\nRan 9 tests", False, "passed"),
        ("bun test | tail", "error: oops\n 9 pass\n 0 fail\nRan 9 tests", False, "unknown"),
        ("gofmt -l . && go test -v", "a.go\nPASS\nok  \tapp\t0.2s", False, "unknown"),
        ("go test | tail", "a.c:2:1: warning: unused\nok  \tapp\t0.2s", False, "passed"),
        ("pytest | tail -3", "1 failed, 12 passed", False, "failed"),
        ("make lint | head", "a.go:3: unused\nERROR task failed", False, "failed"),
        ("go test ./client", "?   \tapp/client\t[no test files]", False, "unknown"),
        ("go test -run Typo ./db", "ok  \tapp/db\t0.01s [no tests to run]", False, "unknown"),
        ("go test ./...", "?   \tapp/client\t[no test files]\nok  \tapp/db\t0.2s", False, "passed"),
        ("cargo test typo", "test result: ok. 0 passed; 0 failed; 7 filtered out", False, "unknown"),
        ("cargo test", "test result: ok. 7 passed; 0 failed\ntest result: ok. 0 passed; 0 failed", False, "passed"),
        ("python -m unittest", "Ran 0 tests in 0.000s\n\nOK", False, "unknown"),
        ("npx jest --passWithNoTests", "No tests found, exiting with code 0", False, "unknown"),
        ("npm test || true", "", False, "unknown"),
        ("npm test && git push", "12 passed\n ! [rejected]", True, "unknown"),
        ("make test", "Command running in background with ID: b1", False, "unknown"),
        ("git commit -m 'Fix; make test pass'", "", False, None),
        ("npm test", "<tool_use_error>Sibling tool call errored</tool_use_error>", True, None),
        ("npm test", "This command requires approval", True, None),
        ("npx biome check src", "", False, "passed"),
        ("python tests/reference_suite.py", "Exit code 1", True, "failed"),
        ("./scripts/lint.sh", "", False, "passed"),
        ("npm run docs:validate-links", "", False, "passed"),
        ("npm run test-server", "", False, None),
        ("node /tmp/test.js", "", False, None),
        ("cat tests/test_a.py", "", False, None),
    ],
)
def test_a_check_passed_only_if_it_shows_so(t, command, output, failed, state):
    t.prompt("Check")
    t.shell(command, output, failed=failed)
    analysis = t.examine().analysis
    check = find_check_result(analysis.session, analysis.index.calls[0])
    assert (check and check.state) == state


def sections_of(t):
    return dict(part.split("\n", 1) for part in write_handoff(t.examine()).split("\n## "))


def test_the_handoff_says_only_what_is_recorded(t):
    t.prompt("Add paging to the search results")
    t.shell("pytest")
    t.write("paging.py", "")
    t.reply("Added. Shall I post the replies?")
    t.prompt("yes")
    for number in range(3):
        t.shell(f"gh api repos/o/r/pulls/1/comments/{number}/replies -f body='Done, thanks'")
    t.shell("gh api repos/o/r/pulls/1/comments")
    t.reply(call := t.use("Agent", description="Deploy"))
    (agent := t.subagent()).prompt("Deploy")
    agent.shell("fly deploy")
    agent.save()
    t.result(call)
    t.reply("Posted.")
    t.prompt("Why does the cursor encoding need padding?")
    t.reply("| a |\n|---|\n```\nWant me to write the migration?")
    sections = sections_of(t)
    assert "Add paging" in sections["Goal"].strip().splitlines()[0]
    assert "files were edited after it" in sections["Where it stands"]
    assert "“yes”, after the model wrote “Shall I post the replies?”" in sections["Done"]
    assert "Posted." in sections["The turns before the last"]
    assert all(what in sections["Side effects: do not repeat"] for what in ("comments/2/replies", "fly deploy"))
    assert "````markdown\n| a |\n|---|\n```\n" in sections["The last reply"]
    assert "Blockers" not in sections


def test_a_plan_with_no_work_after_it_is_what_comes_next(t):
    t.prompt("Plan the move to cursors for paging")
    t.tool("ExitPlanMode", plan="1. Add the column\n2. Backfill")
    sections = sections_of(t)
    assert "1. Add the column\n2. Backfill" in sections["Goal"]
    assert "start on the approved plan" in sections["Next safe action"]


def test_work_after_the_last_task_list_is_listed(t):
    t.prompt("Plan")
    do(t, "Parser", lambda: t.shell("pytest"))
    t.reply("Done")
    t.prompt("Now publish it")
    t.shell("npm publish")
    assert [title for title, *_ in ledger(t)] == ["Parser", "Now publish it"]


@pytest.mark.parametrize(
    ("later", "goal"),
    [
        (["Add paging to the search results"], "Add paging"),
        (["Add paging to the search results", "never mind"], "Fix the build"),
        (["Never edit the changelog file by hand"], "Fix the build"),
        (["Why does the linker need that flag?"], "Fix the build"),
    ],
)
def test_the_goal_is_what_was_last_asked_for_and_not_withdrawn(t, later, goal):
    t.prompt("Fix the build")
    t.write("Makefile", "")
    for prompt in later:
        t.reply("Done")
        t.prompt(prompt)
    t.reply("Fine")
    assert goal in sections_of(t)["Goal"].strip().splitlines()[0]


def test_a_task_that_the_client_no_longer_has_is_neither_done_nor_open(t):
    t.prompt("Plan")
    t.tool("TaskCreate", "Task #1 created", subject="Resolve imports")
    t.tool("TaskUpdate", "Task not found", taskId="1", status="completed")
    t.records[-1]["toolUseResult"] = {"success": False, "error": "Task not found"}
    assert ledger(t) == []
