"""The handoff quotes what git, CI and the pull request last reported, while that still holds."""

import pytest

from tests.handoff.test_handoff import sections_of
from tests.handoff.test_work_state import COMMIT

STATUS = ("git status", "On branch main\nYour branch is ahead of 'origin/main' by 2 commits.")
JOBS = ("gh pr checks 7", "test\tpass\t9s\thttps://ci.example/1\nlint\tfail\t3s\thttps://ci.example/2")
VIEW = ("gh pr view --json state", '{"state":"OPEN"}')
PUSH = ("git push", "   aaa1111..bbb2222  main -> main")


def where_it_stands(t, *calls):
    t.prompt("Ship the change")
    for command, output in calls:
        t.shell(command, output, failed=output.startswith("<tool"))
    t.reply("That is all.")
    return sections_of(t)["Where it stands"]


@pytest.mark.parametrize(
    ("calls", "is_quoted"),
    [
        ([COMMIT, STATUS], True),
        ([STATUS, PUSH], False),
        ([("git status && git commit -qm One", STATUS[1])], False),
        ([("cd ../other && git status", STATUS[1])], False),
    ],
)
def test_the_last_git_status_is_quoted_until_something_changes_it(t, calls, is_quoted):
    assert ("by 2 commits" in where_it_stands(t, *calls)) == is_quoted


def test_ci_results_put_the_failed_jobs_first_and_say_that_a_push_followed(t):
    blocked = ("gh pr checks 8", "<tool_use_error>Blocked")
    text = where_it_stands(t, JOBS, PUSH, blocked)
    assert (
        "`gh pr checks 7` (line 2), and a push came after it. At that time it listed “lint: fail, test: pass”" in text
    )


@pytest.mark.parametrize(
    ("calls", "is_quoted"),
    [
        ([VIEW], True),
        ([(f"{VIEW[0]} && gh pr merge", VIEW[1])], False),
        ([VIEW, ("gh pr merge 7", "")], False),
        ([("gh pr view 9", "state: OPEN")], False),
        ([("gh pr ready 9", ""), ("gh pr view 9", "state: OPEN")], True),
    ],
)
def test_a_pull_requests_state_is_quoted_until_the_model_changes_it(t, calls, is_quoted):
    assert ("gave the state OPEN" in where_it_stands(t, *calls)) == is_quoted


@pytest.mark.parametrize(
    ("command", "output", "has_pushed"),
    [
        ("stack submit", "Pushed branch topic", True),
        ("./wait; echo Pushed branch topic", "Pushed branch topic", False),
        ("./build-image", "Pushed image app:latest", False),
    ],
)
def test_a_push_that_another_tool_reports_is_not_called_missing(t, command, output, has_pushed):
    text = where_it_stands(t, COMMIT, (command, output))
    assert ("reported a push" in text, "No successful `git push`" in text) == (has_pushed, not has_pushed)


@pytest.mark.parametrize(
    ("push", "is_listed"),
    [(("git push origin other", ""), True), (("git push -u origin topic", ""), False), (("git push", ""), False)],
)
def test_a_branch_that_was_left_unpushed_is_listed(t, push, is_listed):
    text = where_it_stands(t, ("git commit -am Two", "[topic bbb2222] Two"), push, COMMIT)
    assert ("  - `topic` (line 2)" in text) == is_listed


@pytest.mark.parametrize(
    ("calls", "remark"),
    [
        ([("git rebase main", ""), ("git log --oneline", "ccc3333 One")], "showed its subject as ccc3333"),
        ([("git rebase main", ""), ("git log --oneline", "aaa1111 One")], "still showed it"),
        ([("git log --oneline", "ccc3333 One")], "showed its subject as ccc3333"),
        ([("git pull --rebase", "")], "may have replaced it"),
        ([("git rebase main; git log --oneline", "aaa1111 One")], "still showed it"),
        (
            [("git rebase main", ""), ("git log --oneline", "ddd4444 Squashed\neee5555 Base")],
            "ddd4444 Squashed\neee5555",
        ),
        ([("git rebase main", ""), ("git -C ../other log --oneline", "ccc3333 One")], "may have replaced it"),
        (
            [("git reset HEAD~1", ""), ("git log --all --oneline; git show --oneline aaa1111", "aaa1111 One")],
            "undone by",
        ),
        ([("git log --oneline; git rebase main", "aaa1111 One")], "may have replaced it"),
        ([("git rebase a", ""), ("git log --oneline", "ccc3333 One"), ("git rebase b", "")], "may have replaced it"),
    ],
)
def test_a_later_log_gives_a_commits_new_hash(t, calls, remark):
    assert remark in where_it_stands(t, COMMIT, *calls)


def test_a_diff_summary_names_the_files_that_commands_changed(t):
    assert "made.py | 104" in where_it_stands(t, ("git diff --stat", " made.py | 104 ++++\n 1 file changed"))


@pytest.mark.parametrize(
    ("request_text", "calls", "is_open"),
    [
        ("Fix the failing CI jobs on the branch", [PUSH], True),
        ("Fix the failing unit tests on the branch", [PUSH], False),
        ("Fix the failing unit tests on the branch", [JOBS, PUSH], True),
        ("Fix the failing CI jobs on the branch", [PUSH, JOBS], True),
        ("Fix the failing CI jobs on the branch", [PUSH, (JOBS[0], JOBS[1].replace("fail", "pass"))], False),
        ("Fix the failing CI jobs on the branch", [PUSH, ("gh pr view --json statusCheckRollup", "")], False),
        ("Ship it", [PUSH, ("gh pr checks", "test\tfail\t1s\ntest\tpass\t1s")], True),
        (
            "Ship it",
            [PUSH, ("gh pr checks --watch", "test\tpending\t0\nRefreshing checks status\ntest\tpass\t1s")],
            False,
        ),
        ("Ship it", [PUSH, ("gh run list", "completed\tfailure\ncompleted\tsuccess")], True),
        ("Ship it", [PUSH, ("gh run list", "completed\tsuccess\ncompleted\tfailure")], False),
        ("Ship it", [PUSH, ("gh run view 3 --log-failed", "a log")], True),
        ("Ship it", [PUSH, ("gh pr checks --watch", "Command running in background with ID: b1")], True),
        ("Fix the failing CI jobs on the branch", [PUSH, ("gh pr merge 7", "")], False),
    ],
)
def test_ci_that_matters_and_was_not_seen_green_after_the_last_push_is_open(t, request_text, calls, is_open):
    t.prompt(request_text)
    for call in calls:
        t.shell(*call)
    t.reply("That is all.")
    sections = sections_of(t)
    assert ("result of CI" in sections.get("Open", ""), "how CI ended" in sections["Next safe action"]) == (
        is_open,
        is_open,
    )


def test_an_earlier_look_at_ci_is_not_given_in_place_of_one_in_the_background(t):
    text = where_it_stands(t, JOBS, ("gh pr checks 7 --watch", "Command running in background with ID: b1"))
    assert ("lint: fail" in text, "ran in the background" in text) == (False, True)


def test_ci_is_not_open_once_the_user_has_merged(t):
    t.prompt("Fix the failing CI jobs on the branch")
    t.shell(*PUSH)
    t.reply("Pushed.")
    t.prompt("merged")
    t.reply("Good.")
    assert "Open" not in sections_of(t)


def test_a_rebase_is_listed_with_its_result(t):
    rebase = ("git rebase main", "Successfully rebased and updated refs/heads/topic.")
    assert "(line 2), and git reported a successful rebase" in where_it_stands(t, rebase)


def test_a_branch_that_was_deleted_after_its_push_is_named(t):
    assert "also ran `git push origin --delete topic`" in where_it_stands(
        t, PUSH, ("git push origin --delete topic", "")
    )


@pytest.mark.parametrize("is_late", [True, False])
def test_a_late_log_shows_the_commits_that_a_script_made(t, is_late):
    work = [("./commit-story", "ok")] * 8
    log = ("git log --oneline", "bbb2222 Two\naaa1111 One")
    assert ("bbb2222 Two" in where_it_stands(t, *([*work, log] if is_late else [log, *work]))) == is_late
