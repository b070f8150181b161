"""Each rule has an example here that builds either a session that triggers it or a similar one that does not."""

import json
import os
import time

from tests.builder import DAY, HOUR, Transcript
from tipwatch.core.client import folders

EXAMPLES = {}
LINES = {}


def example(line):
    """Register `build(t, fault)` as the example for the rule of the same name.

    If `fault` is true, it writes a session with a finding on `line`. Otherwise it writes a near miss.
    """

    def register(build):
        rule = build.__name__.replace("_", "-")
        EXAMPLES[rule], LINES[rule] = build, line
        return build

    return register


@example(line=13)
def tip_jump(t, fault):
    orphan, _ = t.abandon()
    t.tip = orphan if fault else t.records[1]["uuid"]
    t.turns()


@example(line=7)
def rewind(t, fault):
    start = t.turns(2)
    t.turns() if fault else t.prompt("Interrupted before any reply")
    t.tip = start
    t.turns()


@example(line=5)
def broken_chain(t, fault):
    t.turns(2)
    t.tip = t.new_id() if fault else t.link("a-type-from-the-future")
    t.turns(2)


@example(line=5)
def stranded_reply(t, fault):
    t.turns()
    prompt = t.prompt("Go on")
    if fault:
        t.reply("Finished")
        t.tip = prompt
    t.link("system", subtype="api_error")
    if not fault:
        t.reply("Finished")
    t.turns()


@example(line=1)
def two_writers(t, fault):
    t.turns(2)
    t.register()
    t.register(os.getppid() if fault else 2**22 + 1)


@example(line=8)
def resume_risk(t, fault):
    orphan, good = t.abandon()
    t.exit(orphan if fault else good)


@example(line=3)
def damaged_line(t, fault):
    t.turns()
    t.save(b'{"parentUuid":"cut sho\n' if fault else b"\r\n   \n")
    t.turns()


@example(line=5)
def duplicate_entry(t, fault):
    t.turns(2)
    t.records.append(t.records[1] | ({} if fault else {"uuid": t.new_id(), "isSidechain": True}))


@example(line=3)
def snapshot_burst(t, fault):
    t.turns()
    t.snapshots(10 if fault else 9)


@example(line=6)
def context_drop(t, fault):
    t.tokens = 150_000
    t.turns(2)
    t.tokens = 60_000
    if not fault:
        t.compact(after=60_000)
    t.turns()


@example(line=2)
def context_high(t, fault):
    t.model, t.tokens = "claude-sonnet-4-5" if fault else "claude-opus-4-7", 155_000
    t.turns()


@example(line=6)
def stuck(t, fault):
    t.turns()
    for number in range(3):
        t.prompt("Again")
        t.error(
            f"API Error: 400 messages.{number}: text blocks must be non-empty" if fault else "API Error: 529 Overloaded"
        )


@example(line=17)
def compaction_thrash(t, fault):
    for _ in range(3):
        t.turns(2)
        t.compact(trigger="auto" if fault else "manual")
    t.turns()


@example(line=8)
def thinking_lost(t, fault):
    t.turns(2)
    t.clock += 2 * HOUR
    for _ in range(3 if fault else 1):
        t.cached = 5_000
        t.tokens -= 500
        t.turns()
    t.turns(0 if fault else 2)


@example(line=6)
def cache_churn(t, fault):
    t.turns(2)
    for _ in range(4):
        t.cached, t.clock = 5_000, t.clock + (0 if fault else 600)  # After ten minutes, the cache has expired.
        t.turns()


@example(line=6)
def model_changed(t, fault):
    t.turns(2)
    if not fault:
        t.command("model")
    t.model = "claude-haiku-4-5"
    t.turns()


@example(line=4)
def setup_changed(t, fault):
    t.prompt("One")
    t.reply("Done", effort="high")
    if not fault:
        t.command("effort")
    t.prompt("Two")
    t.reply("Done", effort="low")


@example(line=5)
def stale_write(t, fault):
    t.prompt("Read the page")
    t.tool("mcp__wiki__getPage", pageId="7")
    t.clock += 3 * DAY
    t.prompt("Update it")
    t.tool("mcp__wiki__updatePage", pageId="7", body="new", **({} if fault else {"expectedRevision": 4}))


@example(line=6)
def repeated_work(t, fault):
    t.prompt("Commit it")
    t.shell("git commit -am paging")
    t.compact()
    if not fault:
        t.write("a.py", "changed")
    t.shell("git commit -am paging")


@example(line=3)
def unanswered_question(t, fault):
    t.prompt("Pick a database")
    t.reply(ask := t.use("AskUserQuestion", questions=[{"question": "Which?"}]))
    t.result(ask, toolUseResult={"answers": {} if fault else {"Which?": "SQLite"}})
    t.reply("SQLite it is.")


@example(line=6)
def repeated_permission(t, fault):
    t.prompt("Build it")
    for _ in range(3):
        t.reply(call := t.use("Bash", command="make"))
        t.result(call, permissionDecision={"decision": "accept", "source": "user_temporary" if fault else "config"})


@example(line=6)
def bad_summary(t, fault):
    t.turns(2)
    opening = "This session is being continued from a previous conversation that ran out of context.\n\nSummary:\n"
    t.compact(opening + ("API Error: 401" if fault else "We fixed the API Error: 401 in the client."))
    t.turns()


@example(line=2)
def not_saved(t, fault):
    t.turns()
    typed = [{"display": "Go" if fault else "/cost", "timestamp": (t.clock + delay) * 1000} for delay in (60, 90)]
    folders.config_root().mkdir(exist_ok=True)
    lines = (json.dumps(each | {"sessionId": t.session_id}) + "\n" for each in typed)
    (folders.config_root() / "history.jsonl").write_text("".join(lines))


@example(line=1)
def split_session(t, fault):
    fuller = Transcript("/srv/worktree", seed=0 if fault else 1)
    fuller.turns(5)
    fuller.save(age=DAY)
    t.turns()


@example(line=2)
def expiring(t, fault):
    t.turns()
    folders.config_root().mkdir(exist_ok=True)
    (folders.config_root() / "settings.json").write_text(json.dumps({"cleanupPeriodDays": 3 if fault else 4}))


@example(line=3)
def subagent_unfinished(t, fault):
    t.prompt("Delegate it")
    t.reply(call := t.use("Agent", description="Look"))
    (agent := t.subagent("a1")).prompt("Look")
    agent.reply(agent.use("Bash", command="make") if fault else "Done")
    agent.save()
    t.clock += 60
    t.result(call, toolUseResult={"status": "completed", "agentId": "a1"})
    t.reply("It is done.")


@example(line=5)
def continued_elsewhere(t, fault):
    t.turns(2)
    later = t.move_to_background() if fault else t.copy("fork")
    later.turns()
    later.save()


@example(line=4)
def edits_discarded(t, fault):
    t.prompt("Raise the price")
    t.reply(call := t.use("Edit", file_path=f"{t.folder}/menu.py", old_string="= 1", new_string="= 2"))
    t.result(call)
    t.shell("git reset --hard" if fault else "git commit -am Raise && git reset --hard")
    t.reply("Done")


@example(line=2)
def runaway(t, fault):
    t.prompt("Start the worker")
    for _ in range(5 if fault else 4):
        t.shell("make worker", "No rule to make target", failed=True)


@example(line=2)
def shared_file(t, fault):
    other = Transcript(t.folder, seed=1)
    for session, name in ((t, "menu.py"), (other, "menu.py" if fault else "cart.py")):
        session.clock = time.time() - 300
        session.prompt("Raise the price")
        session.write(name, "price = 2")
        session.save(age=60)
        session.register()


@example(line=4)
def requests_failing(t, fault):
    t.turns()
    for _ in range(2):
        t.prompt("Go on")
        t.error("Not logged in · Please run /login" if fault else "You've hit your limit · resets 9pm")
