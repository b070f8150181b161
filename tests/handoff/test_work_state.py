"""The handoff says what became of each commit, push and change to the files."""

import subprocess
from pathlib import Path

import pytest

from tests.builder import needs_git
from tests.handoff.test_handoff import sections_of
from tipwatch.core.recovery.side_effects import side_effects_on

LOG = "bbb2222 Two\naaa1111 One"


COMMIT = ("git commit -am One", "[main aaa1111] One")


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([COMMIT, ("git commit --amend --no-edit", "[main bbb2222] One")], ["amended", "done"]),
        ([COMMIT, ("git commit -am Two", "[main bbb2222] Two"), ("git reset --soft HEAD~1", "")], ["done", "reset"]),
        ([COMMIT, ("git commit -am Two", "[main bbb2222] Two"), ("git reset aaa1111", "")], ["done", "reset"]),
        ([COMMIT, ("git reset HEAD~1", ""), ("git log --oneline", "aaa1111 One")], ["rebased"]),
        ([COMMIT, ("git reset HEAD~1", ""), ("git log --oneline", "ccc3333 One")], ["reset"]),
        ([COMMIT, ("git rebase main", ""), ("git commit --amend", "[main bbb2222] One")], ["rebased", "done"]),
        ([COMMIT, ("git reset HEAD a.py", "")], ["done"]),
        ([COMMIT, ("git rebase origin/main", "")], ["rebased"]),
        ([COMMIT, ("git rebase main", "Successfully rebased and updated refs/heads/other.")], ["done"]),
        ([("git rebase --continue", "[detached HEAD ccc3333] Three")], ["done"]),
        ([("git commit -qm One && git push 2>&1 | tail -1", "   aaa1111..bbb2222  main -> main")], ["done", "done"]),
        ([("git commit -qm One | tail", "")], ["no error"]),
        ([("git commit -qm One | tail", "lint failed")], ["unsure"]),
        ([("git commit -qm One 2>&1 | grep main", "")], ["unsure"]),
        ([("git commit -qm One 2>/dev/null; ls", "")], ["unsure"]),
        ([("git commit -qm One || true", "")], ["unsure"]),
        ([("git commit -qm One; echo made $(git log --oneline -1)", "made aaa1111 One")], ["done"]),
        ([("git commit -qm One; git log --oneline", "bbb2222 One\naaa1111 One")], ["no error"]),
        ([("git commit -am One", "husky - pre-commit script failed (code 1)")], ["refused"]),
        ([("git commit -am One && git push", "Exit code 1\nnothing to commit")], ["refused", "refused"]),
        ([("git commit -qm One && git push", "Exit code 1\n ! [rejected] main -> main")], ["done", "refused"]),
        ([("gh issue create -l nope", "Exit code 1\ncould not add label")], ["refused"]),
        ([("gh pr merge 7 -d", "Exit code 1\nfailed to run git")], ["unsure"]),
        ([("./build && git commit -qm One; git status -sb", "## main")], ["unsure"]),
        ([("git commit -qm One 2>&1 | tail", "Found 1 error.")], ["unsure"]),
        ([("cd /x/scratchpad/a && git commit -am One && git push", "[main aaa1111] One")], ["done", "done"]),
        ([("cd ../a; git commit -qm One; ls", ""), ("cd ../b; git commit -qm One; ls", "")], ["no error"] * 2),
        ([("git push -q 2>&1 | tail -1", "")], ["no error"]),
        ([COMMIT, ("cd ~/other && git reset --soft HEAD~1", ""), ("git -C ../x rebase main", "")], ["done"]),
        ([COMMIT, ("git commit -qm Two | tail", ""), ("git reset HEAD~1", "")], ["done", "rebased"]),
        ([COMMIT, ("git commit -q --amend --no-edit; echo $?", "0")], ["rebased", "no error"]),
        ([COMMIT, ("git filter-branch --msg-filter cat HEAD~3..", "")], ["rebased"]),
        ([COMMIT, ("git cherry-pick ddd4444", "[main eee5555] Four")], ["done", "done"]),
        ([("git cherry-pick ddd4444 | tail -1", " 2 files changed"), ("git cherry-pick --abort", "")], ["unsure"]),
        (
            [("git commit -qF - <<EOF\nOne\nEOF\ngit commit -qF - <<EOF\nTwo\nEOF\ngit log --oneline", LOG)],
            ["done"] * 2,
        ),
        ([("git push", "Exit code 1\nUnit tests....Failed")], ["refused"]),
        ([("gh pr merge 7 | tail", "Pull request #7 is not mergeable")], ["refused"]),
        ([("git commit -qF - <<EOF | tail\nOne\nEOF", ""), ("git log --oneline", "aaa1111 One")], ["done"]),
        ([("git commit -am One | tail", "lint is red"), COMMIT], ["refused", "done"]),
        ([("git commit -am One && git log -1", "Exit code 1")], ["refused"]),
        ([("git push 2>&1 | tail -1", "hint: use 'git pull' before pushing again.")], ["refused"]),
        ([("git push 2>&1 | tail -1", "remote: hello")], ["unsure"]),
        ([("git commit -am One && git push", None)], ["in flight", "in flight"]),
        ([("git push", "<tool_use_error>Sibling tool call errored")], []),
    ],
)
def test_each_operation_is_reported_as_what_it_is(t, calls, expected):
    t.prompt("Ship it")
    for command, output in calls:
        t.reply(call := t.use("Bash", command=command))
        if output is not None:
            t.result(call, output, failed=output.startswith(("Exit", "<tool")))
    analysis = t.examine().analysis
    assert [each.state for each in side_effects_on(analysis.family, analysis.tree.tip, with_refused=True)] == expected


@needs_git
def test_the_repository_says_where_things_stand(t, tmp_path_factory):
    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)

    def commit(subject):
        t.shell(f"git commit -m {subject}", git("commit", "--allow-empty", "-m", subject))

    git("init", "-b", "work")
    Path(".git/info/exclude").write_text("home\n")
    git("init", "--bare", remote := str(tmp_path_factory.mktemp("remote")))
    git("remote", "add", "origin", remote)
    t.prompt("Commit each step")
    commit("Pushed")
    git("push", "origin", "work")
    commit("Local")
    commit("Dropped")
    git("reset", "--hard", "HEAD~1")
    Path("draft.py").touch()
    index = Path(".git/index").read_bytes()
    stands = sections_of(t)["Where it stands"]
    assert Path(".git/index").read_bytes() == index
    for fact in (
        "On branch `work`. The session ended on `main`.",
        "Uncommitted: `draft.py`.",
        "1 commit is unpushed",
        "Pushed` is on this branch, and is pushed",
        "Local` is on this branch, and is not pushed",
        "Dropped` is on no branch",
    ):
        assert fact in stands


def test_without_the_project_it_goes_by_the_transcript_and_says_so(t):
    t.folder = "/not/here"
    t.prompt("Commit it")
    t.shell(*COMMIT)
    t.shell("git push origin --delete old", " - [deleted]  old")
    t.write("later.py", "")
    stands = sections_of(t)["Where it stands"]
    assert all(fact in stands for fact in ("not on this machine", "No successful `git push`", "`later.py` after"))


def test_work_in_another_repository_is_named_and_kept_apart(t):
    t.folder = "/home/dev/app"
    t.prompt("Commit both")
    t.shell("cd ~/bench && git commit -am One", "[trial aaa1111] One")
    t.shell("git push", "Everything up-to-date")
    stands = sections_of(t)["Where it stands"]
    assert "`aaa1111 One` in `~/bench` on `trial`" in stands
    assert "No successful `git push`" in stands


def test_a_result_that_was_written_before_its_call_counts(t):
    t.prompt("Plan")
    t.todos(pending=["Parser"])
    t.todos(completed=["Parser"])
    t.records[-2:] = reversed(t.records[-2:])
    t.reply("Done")
    assert "Open" not in sections_of(t)


def test_a_push_of_which_git_rejected_a_part_says_so(t):
    t.prompt("Release it")
    refs = " * [new tag]         v1 -> v1\n ! [remote rejected] main -> main (protected branch hook declined)"
    t.shell("git push origin main --tags", f"Exit code 1\n{refs}", failed=True)
    t.reply("The branch is protected.")
    sections = sections_of(t)
    assert "git pushed some refs and rejected others" in sections["Where it stands"]
    assert "was refused" in sections["Next safe action"]


def test_a_refusal_is_quoted_until_the_same_command_succeeds(t):
    t.prompt("Merge both and close the third")
    t.shell("gh pr merge 4 --auto", "Exit code 1\nGraphQL: Auto merge is not allowed", failed=True)
    t.shell("gh pr merge 5", "Exit code 1\nGraphQL: Checks are pending", failed=True)
    t.shell("gh pr merge 5", "")
    t.shell("gh pr close 6", "! Pull request o/r#6 is already closed")
    t.reply("One is merged.")
    sections = sections_of(t)
    refused = sections["Refused or failed"]
    assert [text in refused for text in ("Auto merge is not", "merge 5", "already closed")] == [True, False, True]
    assert "close 6" not in sections["Side effects: do not repeat"]


def test_an_uncommitted_deletion_and_the_lack_of_any_check_are_stated(t):
    t.prompt("Drop the checker from the project")
    t.shell("rm -rf tools/checker && rm /tmp/log")
    t.write("package.json", "")
    t.reply("Dropped.")
    standing = sections_of(t)["Where it stands"]
    assert [text in standing for text in ("`rm -rf tools/checker`", "/tmp/log", "No test, lint")] == [True, False, True]


def test_the_heading_names_the_folder_that_the_session_moved_to(t):
    t.turns()
    t.folder = "/srv/renamed"
    t.turns()
    assert "and last worked in `/srv/renamed`" in next(iter(sections_of(t).values()))


def test_a_commit_in_a_scratch_repository_is_no_side_effect(t):
    t.prompt("Try the hook on a new repository")
    t.shell("cd /tmp/claude-1/x/scratchpad/demo && git commit -am x", "[main aaa1111] x")
    t.reply("It works.")
    assert "Side effects: do not repeat" not in sections_of(t)


def test_a_pull_request_that_the_client_linked_is_named_once(t):
    t.turns()
    for _ in range(2):
        t.note("pr-link", prNumber=7, prUrl="https://example.test/o/r/pull/7")
    assert sections_of(t)["Where it stands"].count("pull/7") == 1


def test_a_push_that_the_user_ran_comes_with_its_output(t):
    t.turns()
    t.prompt("<bash-input>git push origin main</bash-input>")
    t.prompt("<bash-stdout></bash-stdout><bash-stderr>! [remote rejected] main -> main</bash-stderr>")
    t.turns()
    assert "remote rejected" in sections_of(t)["Where it stands"]


def test_a_hard_reset_and_a_removed_worktree_are_stated(t):
    t.prompt("Clean up after the merge")
    t.shell("git worktree remove ../old && git reset --hard origin/main")
    t.reply("Clean.")
    state = sections_of(t)["Where it stands"]
    assert ("`git worktree remove ../old`" in state, "`git reset --hard origin/main`" in state) == (True, True)


@pytest.mark.parametrize(
    ("later", "is_stated"), [("git status", True), ("git stash pop", False), ("git -C . stash pop", False)]
)
def test_a_stash_that_was_not_restored_is_stated(t, later, is_stated):
    t.prompt("Try it without my changes")
    t.shell("git stash -m mine")
    t.shell(later)
    t.reply("Tried.")
    assert ("git stash list" in sections_of(t)["Where it stands"]) == is_stated


def test_edits_to_another_project_are_listed_and_temporary_files_are_not(t):
    t.folder = "/not/here"
    t.prompt("Add the formula to the tap")
    for path in ("/not/tap/formula.rb", "/tmp/body.md", "/home/dev/.claude/plans/plan.md"):
        t.tool("Write", "File created", file_path=path, content="")
    t.reply("Added.")
    assert "edited `/not/tap/formula.rb` and made no commit" in sections_of(t)["Where it stands"]


def test_edits_that_the_user_committed_are_not_listed_as_uncommitted(t):
    t.prompt("Change the two modules")
    t.write("first.py", "")
    t.reply("Please commit.")
    t.prompt("<bash-input>git commit -am One</bash-input>")
    t.write("second.py", "")
    t.reply("Done.")
    assert "edited `second.py` and" in sections_of(t)["Where it stands"]


@pytest.mark.parametrize("is_retried", [True, False])
def test_a_side_effect_that_was_blocked_is_listed_until_it_runs(t, is_retried):
    t.prompt("Post the review")
    t.shell("gh pr comment 7 -F review.md", "Permission for this action was denied", failed=True)
    if is_retried:
        t.shell("gh pr comment 7 -F review.md")
    t.reply("That is all.")
    assert ("so not run: `gh pr comment 7" in sections_of(t).get("Refused or failed", "")) != is_retried


def test_a_deletion_and_a_commit_that_the_user_undid_are_mentioned(t):
    t.prompt("Commit the reports")
    t.shell(*COMMIT)
    t.reply("Committed.")
    t.prompt("I undid your commit. Drop the reports")
    t.shell("rm reports/a.md && git commit -am Two", "[main bbb2222] Two")
    t.reply("Dropped.")
    sections = sections_of(t)
    assert "issued `rm reports/a.md`" in sections["Done"]
    assert "spoke of undoing a commit" in sections["Side effects: do not repeat"]


def test_the_next_action_names_the_other_repository_that_has_the_last_commit(t):
    t.prompt("Fix it in the library")
    t.shell("cd /src/library && git commit -am One", COMMIT[1])
    t.reply("Fixed.")
    assert "`git status`, here and in `/src/library`" in sections_of(t)["Next safe action"]
