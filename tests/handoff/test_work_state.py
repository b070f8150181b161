"""The handoff says what became of each commit, push and check, and gives the user's own words."""

import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.builder import needs_git, run, run_json
from tests.handoff.test_handoff import sections_of
from tests.hooks.test_hook import answer, told
from tipwatch.core.model.replies import opening_of
from tipwatch.core.recovery.side_effects import side_effects_on
from tipwatch.core.redact.text import quotation

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. To tell you how to proceed, the "
    "user said:\n{}\n\nNote: The user's next message may contain a correction."
)
LOG = "bbb2222 Two\naaa1111 One"
COMMIT = ("git commit -am One", "[main aaa1111] One")


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([COMMIT, ("git commit --amend --no-edit", "[main bbb2222] One")], ["amended", "done"]),
        ([COMMIT, ("git commit -am Two", "[main bbb2222] Two"), ("git reset --soft HEAD~1", "")], ["done", "reset"]),
        ([COMMIT, ("git commit -am Two", "[main bbb2222] Two"), ("git reset aaa1111", "")], ["done", "reset"]),
        ([COMMIT, ("git reset HEAD a.py", "")], ["done"]),
        ([COMMIT, ("git rebase origin/main", "")], ["rebased"]),
        ([COMMIT, ("git rebase main", "Successfully rebased and updated refs/heads/other.")], ["done"]),
        ([("git rebase --continue", "[detached HEAD ccc3333] Three")], ["done"]),
        ([("git commit -qm One && git push 2>&1 | tail -1", "   aaa1111..bbb2222  main -> main")], ["done", "done"]),
        ([("git commit -qm One | tail", "")], ["unsure"]),
        ([COMMIT, ("cd ~/other && git reset --soft HEAD~1", ""), ("git -C ../x rebase main", "")], ["done"]),
        ([COMMIT, ("git commit -qm Two | tail", ""), ("git reset HEAD~1", "")], ["done", "rebased"]),
        ([COMMIT, ("git commit -q --amend --no-edit; echo $?", "0")], ["rebased", "unsure"]),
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


def test_a_rejected_plan_gives_way_to_what_the_user_said(t):
    t.prompt("Make the order form easier to use")
    t.tool(
        "ExitPlanMode", REFUSAL.format("No kiosk, keep the web form and add presets"), failed=True, plan="A kiosk app"
    )
    t.reply("Understood.")
    goal = sections_of(t)["Goal"]
    assert "refused the plan, saying “No kiosk, keep the web form and add presets”" in goal
    assert "A kiosk app" not in goal


def test_work_in_another_repository_is_named_and_kept_apart(t):
    t.folder = "/home/dev/app"
    t.prompt("Commit both")
    t.shell("cd ~/bench && git commit -am One", "[trial aaa1111] One")
    t.shell("git push", "Everything up-to-date")
    stands = sections_of(t)["Where it stands"]
    assert "`aaa1111 One` in `~/bench` on `trial`" in stands
    assert "No successful `git push`" in stands


def test_a_rule_for_the_work_is_not_the_goal(t):
    t.prompt("Rename the stages folder and update every reference")
    t.write("a.py", "")
    t.prompt("never update the changelog file manually. It is managed by the release workflow.")
    t.reply("Noted.")
    assert "request: “Rename the stages" in sections_of(t)["Goal"]


def test_an_interruption_and_a_prompt_left_in_the_queue_are_open(t):
    t.prompt("Move the schedule into the vendor package")
    t.reply("That package is overwritten, so")
    for operation, text in (("enqueue", "taken"), ("dequeue", ""), ("enqueue", "Then open the pull request")):
        t.note("queue-operation", operation=operation, content=text)
    t.prompt("[Request interrupted by user]")
    still_open = sections_of(t)["Open"]
    assert ("interrupted" in still_open, "open the pull request" in still_open, "taken" in still_open) == (
        True,
        True,
        False,
    )


def test_a_result_that_was_written_before_its_call_counts(t):
    t.prompt("Plan")
    t.todos(pending=["Parser"])
    t.todos(completed=["Parser"])
    t.records[-2:] = reversed(t.records[-2:])
    t.reply("Done")
    assert "Open" not in sections_of(t)


@pytest.mark.parametrize(
    "text", ["fix a_b #7!", "use `x<y` here", "<b>x</b> [a](http://e.test)", "a ` *b*", "C:\\dir &amp;"]
)
def test_a_quotation_stays_text_without_backslashes(text):
    quoted = quotation(text, 200)
    assert text in quoted
    assert {token.type for token in MarkdownIt().parseInline(quoted)[0].children} <= {"text", "code_inline"}


def audits(t):
    return [
        (each["prompts_missing"], each["prompts_in_other_language"])
        for each in run_json("context", t.save())["compactions"]
    ]


def test_an_instruction_is_listed_at_the_compaction_that_drops_it(t):
    t.prompt("Mend the oven timer rounding")
    refusal = t.tool("Bash", REFUSAL.format("Never run migrations against staging"), failed=True, command="./migrate")
    for summary in ("Mend the oven timer rounding.\nNever run migrations against staging.", "Oven timer.", "Oven."):
        t.compact(summary)
        t.reply("Going on.")
    assert audits(t) == [([], 0), ([t.line_of(refusal)], 0), ([], 0)]
    assert "Never run migrations against staging" in run("context", t.path, "--pin", t.line_of(refusal)).stdout


@pytest.mark.parametrize(
    ("prompt", "other_language"),
    [
        ("<local-command-stdout>Compacted the earlier turns</local-command-stdout>", 0),
        ("Operation stopped by hook: quota exceeded for today", 0),
        ("the oven lint is red:\n 4:7  warning  'tray' is defined but never used  no-unused-vars", 0),
        ("Bitte ändere nicht die Schnittstelle des Ofens", 1),
        ("오븐 타이머의 반올림을 고쳐 주세요", 1),
    ],
)
def test_the_audit_lists_only_what_it_can_tell_is_missing(t, prompt, other_language):
    t.turns()
    t.queued(prompt)
    t.write("../.claude/plans/draft.md", "")
    t.compact("The user said that the oven lint is red.")
    t.reply("Going on.")
    assert audits(t) == [([], other_language)]
    assert run_json("context", t.path)["compactions"][0]["files_missing"] == []


def test_the_reminder_leads_with_commits_and_repeats_nothing_of_the_summary(t):
    t.prompt("Ship it")
    t.shell(*COMMIT)
    t.shell("git commit -am Two", "[main bbb2222] Two")
    for number in range(13):
        t.shell(f"gh api repos/o/r/pulls/7/comments/{number}/replies -f body=Done")
    t.compact("We made commit bbb2222.")
    lines = told(answer(t, "SessionStart", source="compact")).split("\n")
    assert (lines[2], len(lines), lines[3].endswith("and 12 earlier")) == ('- Commits: "aaa1111 One"', 4, True)


def queue(t, *operations):
    for operation in operations:
        name, _, text = operation.partition(" ")
        t.note("queue-operation", operation=name, content=text)


@pytest.mark.parametrize(
    ("ending", "has_entry", "times"), [("remove", False, 1), ("remove", True, 1), ("popAll", False, 0)]
)
def test_a_prompt_typed_during_a_turn_counts_once_even_if_only_the_queue_records_it(t, ending, has_entry, times):
    typed = "Also rename the export button to Download"
    t.prompt("Move the schedule into the vendor package")
    t.write("a.py", "")
    queue(t, f"enqueue {typed}", ending)
    if has_entry:
        t.queued(typed)
    t.write("b.py", "")
    t.reply("Done.")
    sections = sections_of(t)
    assert sections["Goal"].count(typed) == sections["Done"].count(f"Added during the turn: “{typed}") == times
    assert "Open" not in sections


def test_a_long_request_keeps_the_conditions_at_its_end(t):
    t.prompt("Fix the four issues. " + "Each has a long description. " * 80 + "Do not push until I approve.")
    t.write("a.py", "")
    t.reply("Done.")
    assert "Do not push until I approve." in sections_of(t)["Goal"]


def test_a_short_request_comes_with_the_reply_that_it_refers_to(t):
    t.prompt("Why is the import slow?")
    t.reply("It parses twice. I recommend caching the parsed tree.")
    t.prompt("Follow your recommendation")
    t.write("a.py", "")
    t.reply("Done.")
    assert "I recommend caching the parsed tree." in sections_of(t)["Goal"]


@pytest.mark.parametrize(
    ("reply", "is_listed"),
    [
        ("Added the bar. The Esc key needs care, so I will do it in a follow-up.", True),
        ("Added the bar.\n\nNot yet implemented:\n- the Esc key", True),
        ("Added the bar. Shall I do the Esc key now, or in a follow-up?", False),
    ],
)
def test_work_that_an_earlier_reply_put_off_is_open(t, reply, is_listed):
    t.prompt("Add a progress bar and let Esc go back")
    t.reply(reply)
    t.turns()
    assert ("Esc key" in sections_of(t).get("Open", "")) == is_listed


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


def test_a_push_of_which_git_rejected_a_part_says_so(t):
    t.prompt("Release it")
    refs = " * [new tag]         v1 -> v1\n ! [remote rejected] main -> main (protected branch hook declined)"
    t.shell("git push origin main --tags", f"Exit code 1\n{refs}", failed=True)
    t.reply("The branch is protected.")
    sections = sections_of(t)
    assert "git pushed some refs and rejected others" in sections["Where it stands"]
    assert "was refused" in sections["Next safe action"]


@pytest.mark.parametrize("after", [(), ("remove",)])
@pytest.mark.parametrize("text", ["/clear", '{"task_id":"b1","description":"commit all the staged files"}'])
def test_the_clients_own_commands_and_notes_in_the_queue_are_no_requests(t, text, after):
    t.turns()
    queue(t, f"enqueue {text}", *after)
    assert text not in "".join(sections_of(t).values())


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


def test_the_latest_replies_are_given_in_full_and_each_earlier_one_in_short(t):
    t.prompt("Why is the sync slow?")
    t.reply("The remote differs.")
    t.prompt("No, it is the same remote")
    t.reply("You are right, the estimate is wrong.")
    t.turns(2)
    t.prompt("What are the options here?")
    t.reply("1. Patch the estimate\n2. Measure the pack")
    t.prompt("Measure it in a new branch, please")
    t.write("a.py", "")
    t.reply("Done.")
    sections = sections_of(t)
    assert "1. Patch the estimate\n2. Measure the pack" in sections["The turns before the last"]
    assert "The reply begins: “You are right" in sections["What the user said before"]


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


def test_an_aside_during_a_turn_does_not_replace_its_request(t):
    t.prompt("Verify each finding, fix it and open a pull request")
    t.write("a.py", "")
    t.queued("Also delete the scratch folder from the repository")
    t.write("b.py", "")
    t.reply("Done.")
    request, aside = sections_of(t)["Goal"].strip().split("\n")
    assert "Verify each finding" in request
    assert "Then: “Also delete" in aside


def test_a_failure_in_the_middle_of_the_output_is_quoted_with_its_end(t):
    t.prompt("Run the whole test suite")
    t.shell("npm test | cat; true", "✗ Missing step file\n" + "✓ fine\n" * 20)
    t.reply("That is all.")
    assert "“✗ Missing step file … ✓ fine”" in sections_of(t)["Where it stands"]


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        ("You now have 6 commits ready to push.", ""),
        ("Committed. Let me know if you want a tag.", "saying"),
        ("Committed. Shall I push? It is your call.", "asking"),
    ],
)
def test_only_a_real_question_is_waiting_for_an_answer(t, reply, ending):
    t.prompt("Commit the work so far")
    t.reply(reply)
    sections = sections_of(t)
    assert sections.get("Open", "").partition("ends by ")[2][:6] == ending
    assert ("the user's answer" in sections["Next safe action"]) == (ending == "asking")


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
    ("has_worked", "section"), [(False, "Open"), (True, "Earlier to-do items, which may be out of date")]
)
def test_a_summarys_pending_work_is_open_only_while_it_is_recent(t, has_worked, section):
    t.prompt("Never commit the TODO file. Go on with the parser.")
    t.reply("Understood.")
    t.compact("## Pending tasks\n- Commit the TODO file")
    if has_worked:
        t.write("parser.py", "")
    t.reply("Going on.")
    sections = sections_of(t)
    assert [name for name, text in sections.items() if "- Commit the TODO file" in text and name != "Goal"] == [section]
    assert "“Never commit the TODO file.”" in sections["Some of the user's instructions"]


def test_a_count_of_tokens_is_no_secret():
    assert quotation("maxTokens: 4096, token: 123456, --api-token abc", 80) == (
        "“maxTokens: 4096, token: (masked), --api-token (masked)”"
    )


def test_a_quoted_command_keeps_its_dashes():
    assert opening_of("- Run:\n```sh\nsync \\\n  --verbose\n```") == "Run: sync \\ --verbose"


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


def test_a_reply_to_a_background_report_does_not_hide_the_turns_own(t):
    t.prompt("Apply the landing page's style")
    t.write("a.css", "")
    t.reply("Applied, with two new fonts.")
    t.prompt("<task-notification>\n<task-id>b1</task-id>\n</task-notification>")
    t.reply("The old server has stopped.")
    t.turns(4)
    done = sections_of(t)["Done"]
    assert ("two new fonts" in done, "old server" in done) == (True, True)


def test_a_commit_in_a_scratch_repository_is_no_side_effect(t):
    t.prompt("Try the hook on a new repository")
    t.shell("cd /tmp/claude-1/x/scratchpad/demo && git commit -am x", "[main aaa1111] x")
    t.reply("It works.")
    assert "Side effects: do not repeat" not in sections_of(t)


@pytest.mark.parametrize("is_finished", [True, False])
def test_work_after_a_compaction_is_not_credited_to_a_prompt_that_was_answered(t, is_finished):
    t.prompt("Did we implement the full plan?")
    if is_finished:
        t.reply("No, two steps were left out.")
    else:
        t.read("plan.md")
    t.compact("The user then asked for a pull request.")
    t.shell(*COMMIT)
    t.reply("The pull request is open.")
    sections = sections_of(t)
    assert ("Did we implement" in sections["Done"]) != is_finished
    assert ("two steps were left out" in sections.get("The turns before the last", "")) == is_finished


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


def test_a_pull_request_that_the_client_linked_is_named_once(t):
    t.turns()
    for _ in range(2):
        t.note("pr-link", prNumber=7, prUrl="https://example.test/o/r/pull/7")
    assert sections_of(t)["Where it stands"].count("pull/7") == 1


def test_a_file_name_and_an_empty_list_are_not_masked():
    text = 'remove-npm-token-secret-from-settings.md {"secrets":[]} apiKey: false'
    assert text in quotation(text, 80)


@pytest.mark.parametrize(("later", "is_open"), [("ruff check .", True), ("pytest tests/a.py", False)])
def test_only_a_later_test_run_settles_a_failed_one(t, later, is_open):
    t.prompt("Run the tests and the linter")
    t.shell("pytest", "Exit code 1\n1 failed", failed=True)
    t.shell(later, "All checks passed!")
    t.reply("That is all.")
    assert ("The last test run failed" in sections_of(t).get("Open", "")) == is_open


def test_a_request_that_starts_like_a_withdrawal_is_a_request(t):
    for prompt in ("Rewrite the billing export as streaming CSV", "Revert item sorting"):
        t.prompt(prompt)
        t.write("a.py", "")
        t.reply("Done.")
    assert "follow this request: “Revert item sorting”" in sections_of(t)["Goal"]


def test_turns_that_only_read_do_not_push_real_work_off_the_page(t):
    t.prompt("Log line here\n" * 6000 + "Fix this crash, and do not push.")
    t.write("crash.py", "")
    t.reply("Fixed.")
    for number in range(25):
        t.prompt(f"What does part {number} do?")
        t.read("a.py")
        t.reply("It sorts.")
    sections = sections_of(t)
    assert "crash.py" in sections["Done"]
    assert "do not push" in sections["Goal"]


def test_a_push_that_the_user_ran_comes_with_its_output(t):
    t.turns()
    t.prompt("<bash-input>git push origin main</bash-input>")
    t.prompt("<bash-stdout></bash-stdout><bash-stderr>! [remote rejected] main -> main</bash-stderr>")
    t.turns()
    assert "remote rejected" in sections_of(t)["Where it stands"]


@pytest.mark.parametrize(("answer", "quoted"), [("2", "2. Just switch to v6?"), ("yes", ""), ("3", "")])
def test_an_answer_to_a_menu_is_paired_only_with_the_option_that_it_names(t, answer, quoted):
    t.prompt("Move the project to version six")
    t.reply("Which way?\n\n1. **Investigate** first?\n2. **Just switch** to v6?")
    t.prompt(answer)
    t.write("a.py", "")
    t.reply("Done.")
    line = next(line for line in sections_of(t)["Goal"].split("\n") if f"“{answer}”" in line)
    assert line.partition("after the model wrote “")[2].partition("”")[0] == quoted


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


def test_work_that_was_put_off_leaves_open_once_other_work_follows(t):
    t.prompt("Add a progress bar and let Esc go back")
    t.reply("I will do the Esc key in a follow-up.")
    t.prompt("Do that now as well, please")
    t.write("keys.py", "")
    t.reply("Done.")
    sections = sections_of(t)
    assert "Open" not in sections
    assert "Esc key" in sections["Earlier to-do items, which may be out of date"]


def test_a_request_that_an_aside_interrupted_leads_the_goal(t):
    t.turns()
    t.prompt("Verify each finding, fix it and open a pull request")
    t.write("a.py", "")
    t.prompt("[Request interrupted by user]")
    t.prompt("First delete the scratch folder from the repository")
    t.write("b.py", "")
    t.reply("Done.")
    assert "may still be the main task: “Verify each finding" in sections_of(t)["Goal"].strip().split("\n")[0]
