"""The dashboard beside a real client that reaches its usage limit, or spends tokens in a loop."""

import json
import time

from tests.lab import actions, hooks, product
from tests.lab.api import failure, limit_headers, reply, slowly, text
from tests.lab.board import Board, start
from tests.lab.sandbox import CONFIG


def shows_the_limits(rig):
    hooks.install()
    del rig.env["ANTHROPIC_API_KEY"]
    resets_at = int(time.time()) + 7200
    rig.api.extra_headers = limit_headers(0.31, 0.2, resets_at)
    with Board() as board:
        t = rig.terminal(CLAUDE_CODE_OAUTH_TOKEN="made-up-subscription-token")
        t.ask("T1 begin")
        rig.api.extra_headers = limit_headers(0.87, 0.41, resets_at)
        start(t, "T2 go on")
        shown = board.wait_for(r"5-hour 87%, resets .* week 41%", 2)
        t.until("5-hour 87%")
        t.settle()
        rig.api.extra_headers = limit_headers(1, 0.42, resets_at)
        start(t, "T3 one more", *[failure(429, "Rate limited")] * 4)
        stopped = board.wait_for(r"(?s)5-hour limit reached, resets.*■ .* stopped", 3)
        t.until("usage limit reached")
        assert "tipwatch ok" not in t.view, t.view
    return f"the limit after {shown:.2f} s, and the stop after {stopped:.2f} s"


def sees_a_call_loop(rig):
    with Board() as board:
        t = rig.terminal()
        start(t, "T1 start the worker", *(slowly(0.5, actions.bash("make worker")) for _ in range(16)))
        board.wait_for("CALLS ARE LOOPING", 20)
        calls = len(rig.model.seen)
        t.wait(t.turn_ended)
        t.settle()
        assert product.warnings() == set(), "the warning outlived the loop"
    return f"warned after {calls} requests, and cleared at the end of the turn"


def sees_a_stop_hook_loop(rig):
    gate = "test -e done || { echo not done yet >&2; exit 2; }"
    (CONFIG / "settings.json").write_text(
        json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": gate}]}]}})
    )
    with Board() as board:
        t = rig.terminal()
        rounds = [(actions.bash(f"echo {n}"), slowly(0.5, reply(text("It is done already.")))) for n in range(10)]
        start(t, "T1 tidy up", *(answer for pair in rounds for answer in pair), actions.bash("touch done"))
        board.wait_for("STOP HOOK IS LOOPING", 30)
        t.wait(lambda: "Finished T1" in t.view)
        t.settle()
        assert product.warnings() == set(), "the warning outlived the loop"
    return "warned, and cleared when the hook let the turn end"


CHECKS = {"limits": shows_the_limits, "call-loop": sees_a_call_loop, "stop-hook-loop": sees_a_stop_hook_loop}
