import time

import pytest

from tests.builder import DAY, run


def fail(t, text, prompts=2, **fields):
    for _ in range(prompts):
        t.prompt("Go on")
        t.error(text)
        t.records[-1] |= fields
    t.move_to(time.time() - 60)


@pytest.mark.parametrize(
    ("text", "fields", "problem"),
    [
        ("Login expired · Please run /login", {}, "login"),
        ("Credit balance is too low", {}, "billing"),
        ("API Error: Extra usage is required for 1M context", {"error": "rate_limit"}, "billing"),
        ("API Error: 403 forbidden", {}, "access"),
        ("The gateway says no", {"apiErrorStatus": 402}, "billing"),
        ("That will not work", {"error": "model_not_found"}, "access"),
        ("You're out of extra usage · resets 9pm", {"error": "billing_error"}, None),
        ("API Error: 401 for a moment", {"apiErrorIsTransient": True}, None),
        ("The gateway says no", {"apiErrorStatus": 502}, None),
    ],
)
def test_only_errors_that_waiting_does_not_cure_count(t, text, fields, problem):
    t.turns()
    fail(t, text, **fields)
    assert t.loud() == ({"requests-failing"} if problem else set())
    assert [(found.evidence["problem"], text in found.message) for found in t.found("requests-failing")] == [
        (problem, True)
    ] * bool(problem)


def test_recent_goes_by_the_transcripts_own_times(t):
    fail(t, "Not logged in · Please run /login")
    t.move_to(time.time() - DAY)
    t.save(age=5)
    assert (t.loud(), t.examine().health.headline) == (set(), "Its last requests failed")
    assert "Run /login" in run("check", t.path).stdout
    t.register()
    assert t.loud() == {"requests-failing"}


@pytest.mark.parametrize("cure", [lambda t: t.turns(), lambda t: t.command("login")])
def test_a_reply_or_a_login_clears_it(t, cure):
    fail(t, "Not logged in · Please run /login")
    cure(t)
    assert t.examine().health.headline == "Healthy"


def test_unparsable_calls_are_stuck_until_one_works(t):
    for _ in range(2):
        t.prompt("Go on")
        t.reply('<invoke name="Bash">')
        t.error("The model's tool call could not be parsed (retry also failed).")
    assert [(found.active, found.is_repairable) for found in t.found("stuck")] == [(True, False)]
    t.prompt("Try again")
    t.shell("make")
    assert [found.active for found in t.found("stuck")] == [False]


@pytest.mark.parametrize("field", ["system.2.cache_control.scope", "tools.7.custom", "thinking.type"])
def test_a_refused_setting_is_not_blamed_on_the_history(t, field):
    t.prompt("Hello")
    t.reply(t.thought("Hm"), "Hello")
    fail(t, f"API Error: 400 {field}: Extra inputs are not permitted")
    (found,) = t.found("stuck")
    assert ("not in the history" in found.message, found.is_repairable) == (True, False)


@pytest.mark.parametrize(
    ("end", "said"),
    [
        (lambda t: t.link("attachment", attachment={"type": "max_turns_reached"}), "maximum number of turns"),
        (lambda t: t.reply("Half a", isAbortedMidStream=True), "the reply was cut off"),
        (lambda t: t.prompt("[Request interrupted by user]", interruptedByShutdown=True), "shut down"),
    ],
)
def test_a_turn_that_was_cut_short_says_why(t, end, said):
    t.prompt("Go")
    t.shell("make")
    end(t)
    t.save()
    t.register(status="idle")
    assert said in run("status").stdout
