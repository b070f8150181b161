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
    assert "1 failed … Done in 2 s”" in sections["Where it stands"]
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
        ("No fixtures found\nSkipping replay tests (no fixtures).", False, "may have run no tests"),
        ("Skipping the slow tests\n12 passed", False, "passed (line"),
        ("Exit code 127\nbash: npm: command not found", True, ""),
    ],
)
def test_a_check_that_skipped_its_tests_or_never_started_neither_passed_nor_failed(t, output, failed, expected):
    t.prompt("Run the whole test suite")
    t.shell("npm test", output, failed=failed)
    t.reply("That is all.")
    checks = sections_of(t)["Where it stands"].partition("the latest checks")[2]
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
    t.shell("npm test | cat; true", "✗ Missing step file\n" + "✓ fine\n" * 50)
    t.reply("That is all.")
    assert "output is “✗ Missing step file”. The output ends: “✓ fine”" in sections_of(t)["Where it stands"]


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
    ("command", "output", "result"),
    [
        ("git stash; go test | tail; git stash pop; go test | tail", "FAIL\nPASS", "has signs of both"),
        ("gofmt -l .", "internal/a.go", "exited with status 0"),
        ("go vet ./... | tail", "vet: a.go:3:2: declared and not used", "printed what may be an error"),
        ("biome check | tail -3", "Some errors were emitted.", "printed what may be an error"),
        ("biome check | tail -3", "$ biome check --error-on-warnings\nErrors: 0", "shows no known sign"),
        ("go build ./... 2>&1 | head", "", "printed nothing"),
        ("go build ./... >/dev/null 2>&1; echo done", "done", "has no certain result"),
        ("npm test | grep -i error", "", "has no certain result"),
        ("go test | grep ok", "ok  \tapp\t0.2s", "shows passes and no known sign of failure"),
        ("tsc | tail; pytest | tail", "12 passed", "shows no known sign of failure"),
        ("tsc | tail; pytest | tail", "1 failed", "had a failure in at least one of its checks"),
    ],
)
def test_a_check_that_proves_nothing_says_what_was_seen(t, command, output, result):
    t.prompt("Check that it works")
    t.shell(command, output)
    t.reply("That is all.")
    assert f"`{command}` {result}" in sections_of(t)["Where it stands"]


def listed_checks(t):
    t.reply("That is all.")
    return sections_of(t)["Where it stands"].partition("newest first:")[2].strip().split("\n")


@pytest.mark.parametrize("fix", ["edit", "sed -i s/a/b/ a.py", None])
def test_a_failure_is_listed_beside_a_later_pass_only_if_nothing_changed_between_them(t, fix):
    t.prompt("Run the whole test suite")
    t.shell("pytest tests/a.py", "1 failed", failed=True)
    if fix == "edit":
        t.write("a.py", "")
    elif fix:
        t.shell(fix)
    t.shell("pytest", "12 passed")
    assert ["failed" in line for line in listed_checks(t)] == ([False] if fix else [False, True])


def test_a_run_without_a_result_does_not_hide_the_one_before_it(t):
    t.prompt("Run the whole test suite")
    t.shell("pytest", "12 passed")
    t.write("a.py", "")
    in_background(t, "pytest", None)
    assert "passed (line 2); project files were edited after it" in listed_checks(t)[1]


def test_the_output_of_a_later_command_is_not_quoted_as_the_checks(t):
    t.prompt("Test it and try it")
    t.shell("pytest && ./app --probe", "12 passed\nLEAK")
    assert listed_checks(t)[0].endswith("The output includes: “12 passed”")


def test_an_error_that_a_later_commits_hooks_may_have_printed_is_not_the_checks(t):
    t.prompt("Lint it and commit")
    t.shell("eslint . | tail; git commit -am One", "❌ invalid fixtures\n[main aaa1111] One")
    assert "❌" not in listed_checks(t)[0]


def test_the_last_run_of_the_whole_suite_is_listed_and_an_old_build_is_not(t):
    t.prompt("Make the tests pass")
    t.shell("go build ./...", "a.go:1:1: undefined", failed=True)
    for command in ("go test ./...", "go test ./a", "go test ./a -run TestOne"):
        t.write("a.go", "")
        t.shell(command)
    assert [line.split("`")[1] for line in listed_checks(t)] == ["go test ./a -run TestOne", "go test ./..."]


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        (
            "git commit -am One",
            "> app@1.0 test\n12 passed\n[main aaa1111] One",
            "went through. The output includes “12",
        ),
        ("git commit -am One", "Exit code 1\n> app@1.0 test\n1 failed", "was stopped. The output includes “1 failed”"),
        ("git commit --no-verify -am One", "[main aaa1111] One", "skips hooks"),
        ("git commit -am '12 passed'", "[main aaa1111] 12 passed", ""),
        ("grep passed test.log; git commit -am One", "12 passed\n[main aaa1111] One", ""),
        ("git commit -am One && gh pr view", "[main aaa1111] One\n12 passed", ""),
        ("git commit -am One; git log --oneline", "[main (root-commit) aaa1111] 2 passing\naaa1111 2 passing", ""),
        ("./prepare && git commit -am One", "12 passed\n[main aaa1111] One", ""),
    ],
)
def test_the_checks_that_git_hooks_ran_are_listed(t, command, output, expected):
    t.prompt("Commit the work")
    t.shell(command, output, failed=output.startswith("Exit"))
    (line,) = listed_checks(t)
    assert expected in line
    assert bool(line) == bool(expected)


def test_a_process_that_was_just_detached_is_open(t):
    t.prompt("Start the long measurement")
    t.shell("OUT=/data; nohup ./measure > $OUT/log 2>&1 & echo pid $!", "pid 77")
    t.shell('echo "research & design"')
    t.reply("It is running.")
    assert "research" not in sections_of(t)["Open"]
    assert "`nohup ./measure > /data/log` (line 2). The call's output ends: “pid 77”" in sections_of(t)["Open"]


@pytest.mark.parametrize(
    ("command", "output", "result"),
    [
        ('npm test > log; echo "exit=$?"', "exit=0", "passed"),
        ("npm test >/dev/null 2>&1 && echo GREEN; ls", "GREEN", "passed"),
        ("npm test >/dev/null 2>&1 && echo GREEN; ls", "a.py", "has no certain result"),
        ("npm test >/dev/null 2>&1; echo GREEN && ls", "GREEN", "has no certain result"),
        ("npm test 2>&1 && echo GREEN; ls", "GREEN", "shows no known sign"),
        ("npm test | grep x && echo GREEN; ls", "GREEN", "has no certain result"),
        ("ls || npm test >/dev/null && echo GREEN; ls", "GREEN", "has no certain result"),
        ('npm test > log; echo "exit=$?"', "exit=2", "failed"),
        ('npm test | tail; echo "exit=$?"', "exit=0", "shows no known sign"),
        ('npm test || true; echo "exit=$?"', "exit=0", "shows no known sign"),
        ('npm test || echo "exit=$?"; echo "exit=$?"', "exit=1\nexit=0", "printed what may be an error"),
        ('(npm test; true); echo "exit=$?"', "exit=0", "shows no known sign"),
    ],
)
def test_an_echoed_exit_status_counts_only_if_it_is_the_checks_own(t, command, output, result):
    t.prompt("Run the whole test suite")
    t.shell(command, output)
    t.reply("That is all.")
    assert f"`{command}` {result}" in sections_of(t)["Where it stands"]


@pytest.mark.parametrize(("later", "is_open"), [("ruff check .", True), ("pytest tests/a.py", False)])
def test_only_a_later_test_run_settles_a_failed_one(t, later, is_open):
    t.prompt("Run the tests and the linter")
    t.shell("pytest", "Exit code 1\n1 failed", failed=True)
    t.shell(later, "All checks passed!")
    t.reply("That is all.")
    assert ("The last test run failed" in sections_of(t).get("Open", "")) == is_open


def test_a_check_that_timed_out_says_so(t):
    t.prompt("Run the whole test suite")
    t.shell("pytest", "Exit code 143\nCommand timed out after 5m 0s", failed=True)
    assert "timed out" in listed_checks(t)[0]


@pytest.mark.parametrize("is_fixed", [True, False])
@pytest.mark.parametrize("hook", ["test", "format:check"])
def test_a_failure_is_not_listed_once_its_fix_has_passed_the_hooks_tests(t, is_fixed, hook):
    t.prompt("Run the tests and commit")
    t.shell("npm test", "1 failed", failed=True)
    if is_fixed:
        t.write("a.py", "")
    t.shell("git commit -am One", f"> app@1.0 {hook}\n[main aaa1111] One")
    assert len(listed_checks(t)) == (1 if is_fixed and hook == "test" else 2)


@pytest.mark.parametrize("is_fixed", [True, False])
def test_a_failure_that_went_away_without_an_edit_is_open(t, is_fixed):
    t.prompt("Run the whole test suite")
    t.shell("pytest", "1 failed", failed=True)
    if is_fixed:
        t.write("a.py", "")
    t.shell("pytest", "12 passed")
    t.reply("That is all.")
    assert ("saw no edit" in sections_of(t).get("Open", "")) != is_fixed


def test_a_detached_process_that_was_killed_is_not_open(t):
    t.prompt("Try the page in the server")
    t.shell("./serve &")
    t.shell("pkill -f serve")
    t.reply("It works.")
    assert "Open" not in sections_of(t)


@pytest.mark.parametrize(("path", "is_open"), [("a.py", True), ("notes.md", False)])
def test_code_that_was_edited_after_the_last_check_is_open(t, path, is_open):
    t.prompt("Make the tests pass")
    t.shell("pytest", "12 passed")
    t.write(path, "")
    t.reply("Fixed.")
    assert (f"after the last edits to `{path}`" in sections_of(t).get("Open", "")) == is_open


@pytest.mark.parametrize(("log", "is_quoted"), [("/tmp/tests.log", True), ("/tmp/other.log", False)])
def test_a_later_look_at_a_checks_log_is_quoted_with_it(t, log, is_quoted):
    t.prompt("Run the whole test suite")
    t.shell("npm test > /tmp/tests.log 2>&1; echo done", "done")
    t.shell(f"tail {log}", "2242 passed")
    assert ("shows “2242 passed”" in listed_checks(t)[0]) == is_quoted
