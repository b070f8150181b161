"""Test the screens that list a session's subagents and its turns, and what Enter opens from them."""

from tests.tui.user import HOSTILE, dashboard


async def test_the_subagents_screen_lists_each_one_and_opens_it(t):
    t.turns()
    t.save()
    for name, task in (("a1", "Look for races"), ("a2", f"Check the cart {HOSTILE}")):
        agent = t.subagent(name)
        agent.prompt(task)
        agent.reply(f"Report from {name}.")
        agent.save()
    async with dashboard() as user:
        await user.sees("Healthy")
        await user.press("w")
        await user.sees("Subagents", "Look for races", "Check the cart")
        assert "\x1b" not in user.screen
        await user.press("k", "k", "enter")
        await user.sees("Report from a1.")


async def test_the_subagents_screen_says_when_there_are_none(t):
    t.turns()
    t.save()
    async with dashboard() as user:
        await user.sees("Healthy")
        await user.press("w")
        await user.sees("This session has no subagent transcripts.")


async def test_enter_on_a_turn_of_the_chain_opens_the_reader_at_that_turn(t):
    t.turns(5)
    t.save()
    async with dashboard() as user:
        await user.sees("Chain", "Reply 5")
        await user.press("4", "k", "k", "enter")
        await user.sees("turn 4 of 5")


async def test_enter_on_a_compaction_of_the_chain_opens_its_audit(t):
    t.prompt("Never touch prod.db")
    t.reply("Understood")
    t.compact("A summary that says little.")
    t.turns()
    t.save()
    async with dashboard() as user:
        await user.sees("Compacted")
        await user.press("4", "k", "k", "enter")
        await user.sees("Standing instructions not in the summary", "A summary that says little.")


async def test_enter_on_a_lost_branch_of_the_chain_inspects_it(t):
    t.jump()
    t.save()
    async with dashboard() as user:
        await user.sees("TIP JUMPED", "Chain")
        await user.press("4", "k", "k", "k", "k", "enter")
        await user.sees("Where you were", "Not in context", "Prompt 4", "Prompt 5")
