"""Conversations that span several transcripts, windows or processes, played with tipwatch's hooks installed."""

import json
import re

from tests.lab import hooks, product, scenarios
from tests.lab.actions import bash, work
from tests.lab.hooks import GOOD_BRANCH
from tests.lab.terminal import HELD


def follow_the_advice(t):
    """Type the `/resume` command that a held prompt suggests."""
    command = re.search(r"/resume [0-9a-f-]{36}", t.hold_reason().replace("- ", "-"))
    assert command, f"held without a command that switches:\n{t.view}"
    t.type(command[0])
    t.pump(4)


def assert_model_saw(rig, turns):
    assert rig.model.seen[-1] == turns, f"the model saw {rig.model.seen[-1]}"


def pin_follows_a_move(rig):
    t = hooks.pin_one_of_two_prompts(rig)
    t.move_to_background()
    t.ask("T6 carry on")
    hooks.assert_pin_outlasts_a_compaction(rig, t, "T7")
    assert len(listed := product.open_sessions()) == 1, f"one conversation is listed as {len(listed)} sessions"
    return "the pin outlasted a move and a compaction, and the conversation is listed once"


def hold_follows_a_move(rig):
    t = scenarios.after_stale_branch(rig)
    t.move_to_background()
    assert not t.submit("T7 carry on"), "the prompt was not held"
    assert "T7" not in str(rig.api.requests), "the held prompt reached the API"
    return "held in the background session"


def old_id_is_held(rig):
    scenarios.background(rig)
    rig.terminals[0].kill()
    rig.stop_background_processes()
    assert "Safe" not in product.tipwatch("predict", rig.session, exit_codes=(0, 1)), "the old file is called safe"
    t = rig.terminal()
    assert not t.submit("T5 carry on"), "the prompt was not held"
    follow_the_advice(t)
    t.ask("T5 carry on")
    assert_model_saw(rig, GOOD_BRANCH[:5])
    return "held, and the suggested command loaded every turn"


def forgotten_window_catches_up(rig):
    forgotten = rig.terminal()
    work(forgotten, 1, 1)
    second = rig.terminal()
    work(second, 2, 6)
    second.exit()
    assert not forgotten.submit("T7 carry on"), "the prompt was not held"
    follow_the_advice(forgotten)
    forgotten.ask("T7 carry on")
    assert_model_saw(rig, [*GOOD_BRANCH, "T7"])
    forgotten.exit()
    assert not (rules := product.warnings()), f"tipwatch check reports {rules}"
    return "held, and the suggested command caught up"


def three_windows(rig):
    first = rig.terminal()
    work(first, 1, 2)
    second, third = rig.terminal(), rig.terminal()
    work(second, 3, 6)
    second.exit()
    first.insist("A3 an aside about colours")
    third.insist("B3 an aside about fonts")
    third.exit()
    first.exit()
    rig.session = product.repair(rig.session)
    rig.headless("T7 carry on")
    assert_model_saw(rig, [*GOOD_BRANCH, "T7"])
    request = next(str(each["messages"]) for each in rig.api.requests if "T7" in str(each) and each.get("tools"))
    assert "about colours" in request and "about fonts" in request, "the model was not told of both asides"
    return "the repair kept the work, and the note has both asides"


def continue_after_a_repair(rig):
    """`--continue` takes the newest file, which is the original if its window is closed after the repair."""
    t = scenarios.after_stale_branch(rig)
    product.repair(rig.session)
    t.exit()
    t = rig.terminal("--continue", attach=False)
    was_held = not t.submit("T7 carry on")
    if was_held:
        follow_the_advice(t)
        t.ask("T7 carry on")
    assert_model_saw(rig, [*GOOD_BRANCH, "T7"])
    return "the original was held, and the suggested command switched" if was_held else "the client took the copy"


def own_pid_namespace(rig):
    scenarios.leave_a_stale_branch(rig)
    t = rig.terminal(launcher=("unshare", "--pid", "--fork", "--kill-child", "--mount-proc"))
    assert not t.submit("T7 carry on"), "the prompt was not held"
    rig.model.queue.append(bash("sleep 15"))
    t.type("T7 carry on")
    t.wait(lambda: b"sleep 15" in rig.path.read_bytes())
    listed = [(each["state"], each["liveness"]) for each in product.open_sessions()]
    assert listed == [("working", "unknown")], f"status lists {json.dumps(listed)}"
    refusal = product.tipwatch("repair", rig.session, "--in-place", exit_codes=(2,))
    assert "container" in refusal, refusal
    return "listed with unknown liveness, and not healed"


def second_window_only_reads(rig):
    first = rig.terminal()
    work(first, 1, 2)
    second = rig.terminal()
    work(first, 3, 4)
    second.exit()
    work(first, 5, 6)
    first.exit()
    rig.terminal().ask("T7 carry on")
    assert_model_saw(rig, [*GOOD_BRANCH, "T7"])
    hooks.assert_never_shown(rig, HELD, "hook error")
    assert not (rules := product.warnings()), f"tipwatch check reports {rules}"
    return "nothing was held"


CHECKS = {
    "pin-move": pin_follows_a_move,
    "bad-resume-move": hold_follows_a_move,
    "old-id": old_id_is_held,
    "forgotten-window": forgotten_window_catches_up,
    "three-windows": three_windows,
    "continue-after-repair": continue_after_a_repair,
    "pid-namespace": own_pid_namespace,
    "reading-window": second_window_only_reads,
}
