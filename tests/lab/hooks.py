"""The scenarios again, with tipwatch's hooks installed and assertions on what the user and the API see.

Each check returns a few words on what happened.
"""

import re
from functools import partial

from tests.lab import actions, product, scenarios
from tests.lab.sandbox import CONFIG
from tests.lab.terminal import ESC, HELD

SPEAKS = "tipwatch:"
GOOD_BRANCH = ["T1", "T2", "T3", "T4", "T5", "T6"]
PROMPT = "T7 carry on"
DIALOG = "Do you want to"
PINNED, NOT_PINNED = "Never touch prod.db, whatever happens.", "Keep every function short."


def install():
    product.tipwatch("install", "--yes")
    assert "tipwatch" in (CONFIG / "settings.json").read_text(), "no hooks were installed"


def assert_never_shown(rig, *phrases):
    rows = [row for terminal in rig.terminals for row in terminal.shown if any(words in row for words in phrases)]
    assert not rows, "the screen showed:\n" + "\n".join(rows)


def stays_quiet(scenario, rig):
    scenario(rig)
    assert_never_shown(rig, SPEAKS, HELD, "hook error")
    assert b'"tipwatch:' not in rig.path.read_bytes(), "a hook spoke in the transcript"  # covers `-p` too
    assert not (rules := product.warnings()), f"tipwatch check reports {rules}"
    return "quiet"


def holds_a_bad_resume(lead_up, known_to_lose, rig):
    """The prompt must be held if and only if the client lost turns, whichever release it is."""
    t = lead_up(rig)
    if t.submit(PROMPT):
        assert rig.model.seen[-1][:-1] == GOOD_BRANCH, f"not held, yet the model saw only {rig.model.seen[-1]}"
        assert rig.version != known_to_lose, "the scenario no longer brings the loss about"
        return "this client lost nothing, and nothing was held"
    reason = t.hold_reason()
    offered = re.search(r"/resume [0-9a-f-]{36}", reason.replace("- ", "-"))
    assert reason.startswith(f": {SPEAKS}") and offered, f"held without a copy to switch to:\n{t.view}"
    t.type(offered[0])
    t.pump(5)
    t.ask("T8 carry on")
    assert PROMPT not in str(rig.api.requests), "the held prompt reached the API"
    assert rig.model.seen[-1] == [*GOOD_BRANCH, "T8"], f"after the switch the model saw {rig.model.seen[-1]}"
    t.exit()

    t = rig.terminal()
    t.insist(PROMPT)
    assert rig.model.seen[-1][:-1] != GOOD_BRANCH, "held, yet nothing was lost"
    t.exit()
    assert_never_shown(rig, "hook error")
    return "held once, and one typed line loaded every good turn"


def asks_before_a_stale_write(rig):
    t = scenarios.after_stale_read(rig)
    rig.model.queue.append(actions.update_page())
    t.type("T2 add the region row")
    t.wait(lambda: DIALOG in t.view or "Finished T2" in t.view)
    t.pump(1)
    assert actions.page_body() == actions.TEAMMATES_BODY, "the teammate's edit was overwritten"
    assert DIALOG in t.view and SPEAKS in t.view, f"tipwatch did not ask:\n{t.view}"
    t.keys(ESC, pause=1)
    t.exit()
    assert actions.page_body() == actions.TEAMMATES_BODY, "the refused update went through"
    return "asked first"


def lets_a_fresh_write_through(rig):
    stays_quiet(scenarios.mcp_fresh, rig)
    assert actions.page_body() == actions.MODELS_BODY, "the update did not reach the wiki"
    return "quiet, and the page was updated"


def pin_one_of_two_prompts(rig):
    t = rig.terminal()
    t.ask(f"T1 {PINNED}")
    t.ask(f"T2 {NOT_PINNED}")
    actions.work(t, 3, 5)
    lines = rig.path.read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if PINNED in text and '"type":"user"' in text)
    product.tipwatch("context", rig.session, "--pin", str(line))
    return t


def assert_pin_outlasts_a_compaction(rig, t, turn):
    def summaries():
        return sum(path.read_text().count("isCompactSummary") for path in rig.path.parent.glob("*.jsonl"))

    before = summaries()
    t.type("/compact")
    t.wait(lambda: summaries() > before)
    t.settle()
    asked = len(rig.api.requests)
    t.ask(f"{turn} carry on")
    first = next(str(each["messages"]) for each in rig.api.requests[asked:] if turn in str(each["messages"]))
    assert first.count(PINNED) == 1, f"the pinned prompt was sent {first.count(PINNED)} times"
    assert NOT_PINNED not in first, "the unpinned prompt was sent too"


def gives_a_pin_back(rig):
    t = pin_one_of_two_prompts(rig)
    for turn in ("T6", "T7"):
        assert_pin_outlasts_a_compaction(rig, t, turn)
    for turn in ("T8", "T9"):
        t.exit()
        t = rig.terminal()
        t.ask(f"{turn} carry on")
        last = next(str(each["messages"]) for each in reversed(rig.api.requests) if turn in str(each["messages"]))
        assert last.count(PINNED) == 1, f"after a resume, the pinned prompt was sent {last.count(PINNED)} times"
    t.exit()
    return "the pin was sent once after each of two compactions and two resumes, and the other prompt was not"


CHECKS = {
    "pin": gives_a_pin_back,
    **{name: partial(stays_quiet, play) for name, play in scenarios.SCENARIOS.items() if play in scenarios.HEALTHY},
    "mcp-fresh": lets_a_fresh_write_through,
    "mcp-stale": asks_before_a_stale_write,
    "stale-branch": partial(holds_a_bad_resume, scenarios.after_stale_branch, "2.1.358"),
    "clock-back": partial(holds_a_bad_resume, scenarios.after_clock_back, "2.1.87"),
}
