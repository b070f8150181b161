"""The handoff says how each check and background command ended."""

import pytest

from tests.handoff.test_handoff import sections_of
from tests.handoff.test_work_state import COMMIT
from tipwatch.core.recovery.side_effects import side_effects_on


@pytest.mark.parametrize(
    ("command", "then", "advised"),
    [
        ('cd api && go test -run "A|B"', None, 'cd api && go test -run "A|B"'),
        ("pytest " + "tests/test_part.py " * 20, None, None),
        ("pytest $FILES", None, None),
        ("cp /tmp/old.py app.py && pytest", None, None),
        ("pytest", COMMIT, None),
        ("npm test", ("npx playwright test", "12 passed"), None),
    ],
)
def test_a_rerun_is_advised_only_of_a_whole_command_whose_failure_is_the_latest_word(t, command, then, advised):
    t.prompt("Check it")
    t.shell(command, "Exit code 1\n1 failed\nDone in 2 s", failed=True)
    if then:
        t.shell(*then)
    t.reply("Over to you.")
    sections = sections_of(t)
    assert "“1 failed … Done in 2 s”" in sections["Where it stands"]
    assert (
        (f"run `{advised}` again" in sections["Next safe action"])
        if advised
        else "again" not in sections["Next safe action"]
    )


def in_background(t, command, exit_status):
    t.tool("Bash", "Command running in background with ID: b1. Output is being written to: /tmp/b1", command=command)
    for task, status in (("b2", 7), ("b1", exit_status)):
        if status is not None:
            summary = f"<summary>Background command completed (exit code {status})</summary>"
            t.queued(f"<task-notification>\n<task-id>{task}</task-id>\n{summary}\n</task-notification>")
            t.records[-1]["attachment"]["commandMode"] = "task-notification"
    t.reply("Waiting.")


@pytest.mark.parametrize(
    ("command", "exit_status", "expected"),
    [
        ("npm test", None, "was sent to the background, and no exit status is recorded"),
        ("npm test", 1, "ended with exit status 1 (line"),
        ("npm test | tail", 0, "ended with exit status 0, which may be that of another command"),
    ],
)
def test_a_check_in_the_background_gives_its_exit_status_or_is_open(t, command, exit_status, expected):
    t.prompt("Run the whole test suite")
    in_background(t, command, exit_status)
    sections = sections_of(t)
    assert expected in sections["Where it stands"]
    assert ("find out how `npm test`" in sections["Next safe action"]) == (exit_status is None)


@pytest.mark.parametrize(
    ("command", "exit_status", "state"),
    [
        ("git push", None, "in flight"),
        ("git push", 0, "done"),
        ("git push", 1, "unsure"),
        ("git push | tail", 0, "unsure"),
    ],
)
def test_a_push_in_the_background_is_done_only_by_its_own_exit_status(t, command, exit_status, state):
    t.prompt("Push it")
    in_background(t, command, exit_status)
    analysis = t.examine().analysis
    assert [each.state for each in side_effects_on(analysis.family, analysis.tree.tip)] == [state]


@pytest.mark.parametrize(
    ("output", "failed", "expected"),
    [
        ("No fixtures found\nSkipping replay tests (no fixtures).", False, "not certain"),
        ("Skipping the slow tests\n12 passed", False, "passed (line"),
        ("Exit code 127\nbash: npm: command not found", True, ""),
    ],
)
def test_a_check_that_skipped_its_tests_or_never_started_neither_passed_nor_failed(t, output, failed, expected):
    t.prompt("Run the whole test suite")
    t.shell("npm test", output, failed=failed)
    t.reply("That is all.")
    checks = sections_of(t)["Where it stands"].partition("The latest checks")[2]
    assert expected in checks
    assert bool(checks) == bool(expected)


def test_a_server_that_the_last_turn_left_running_is_open(t):
    t.prompt("Start the server for me")
    in_background(t, "npm run dev", None)
    assert "no exit status is recorded: `npm run dev`" in sections_of(t)["Open"]


def test_a_background_command_that_was_stopped_is_not_open(t):
    t.prompt("Start the server for me")
    in_background(t, "npm run dev", None)
    t.tool("TaskStop", '{"message":"Successfully stopped task: b1 (npm run dev)"}', task_id="b1")
    t.reply("Stopped.")
    assert "Open" not in sections_of(t)


def test_a_failure_in_the_middle_of_the_output_is_quoted_with_its_end(t):
    t.prompt("Run the whole test suite")
    t.shell("npm test | cat; true", "✗ Missing step file\n" + "✓ fine\n" * 20)
    t.reply("That is all.")
    assert "“✗ Missing step file … ✓ fine”" in sections_of(t)["Where it stands"]


@pytest.mark.parametrize("is_fixed", [True, False])
def test_a_failure_is_not_open_once_an_edit_and_a_commit_follow_it(t, is_fixed):
    t.prompt("Run the tests and commit")
    t.shell("npm test", "Exit code 1\n1 failed", failed=True)
    if is_fixed:
        t.write("a.py", "")
    t.shell(*COMMIT)
    t.reply("Committed.")
    assert ("npm test" in sections_of(t).get("Open", "")) != is_fixed


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (
            "git stash; go test ./a | tail; git stash pop; go test ./a | tail",
            "--- FAIL: TestA\nFAIL\n--- PASS: TestA\nPASS",
        ),
        ("gofmt -l .", "internal/a.go"),
    ],
)
def test_a_check_with_mixed_signs_is_not_certain(t, command, output):
    t.prompt("Check that it works")
    t.shell(command, output)
    t.reply("That is all.")
    assert "its result is not certain" in sections_of(t)["Where it stands"]


def test_a_process_that_was_just_detached_is_open(t):
    t.prompt("Start the long measurement")
    t.shell("cd bench && nohup ./measure > log 2>&1 &")
    t.shell('echo "research & design"')
    t.reply("It is running.")
    assert "research" not in sections_of(t)["Open"]
    assert "./measure" in sections_of(t)["Open"]


@pytest.mark.parametrize(
    ("command", "output", "result"),
    [
        ('npm test > log; echo "exit=$?"', "exit=0", "passed"),
        ('npm test > log; echo "exit=$?"', "exit=2", "failed"),
        ('npm test | tail; echo "exit=$?"', "exit=0", "was called"),
        ('npm test || true; echo "exit=$?"', "exit=0", "was called"),
        ('npm test || echo "exit=$?"; echo "exit=$?"', "exit=1\nexit=0", "was called"),
        ('(npm test; true); echo "exit=$?"', "exit=0", "was called"),
    ],
)
def test_an_echoed_exit_status_counts_only_if_it_is_the_checks_own(t, command, output, result):
    t.prompt("Run the whole test suite")
    t.shell(command, output)
    t.reply("That is all.")
    assert f"`npm test` {result}" in sections_of(t)["Where it stands"]


@pytest.mark.parametrize(("later", "is_open"), [("ruff check .", True), ("pytest tests/a.py", False)])
def test_only_a_later_test_run_settles_a_failed_one(t, later, is_open):
    t.prompt("Run the tests and the linter")
    t.shell("pytest", "Exit code 1\n1 failed", failed=True)
    t.shell(later, "All checks passed!")
    t.reply("That is all.")
    assert ("The last test run failed" in sections_of(t).get("Open", "")) == is_open
