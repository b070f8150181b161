"""Sessions played with a real client. Prompts are numbered, so that the mock can tell which turns a request held."""

import signal

from tests.lab import actions
from tests.lab.actions import bash, edit, read, work, write
from tests.lab.api import reply, text
from tests.lab.sandbox import PROJECT, clock
from tests.lab.terminal import ENTER, Terminal

# Healthy sessions


def plain(rig):
    t = rig.terminal()
    t.ask("T1 create app.py", write("app.py", "print('hi')\n"))
    t.ask("T2 change the greeting", read("app.py"), edit("app.py", "hi", "hello"))
    t.ask("T3 run it", bash("python3 app.py"), bash("python3 missing.py"))
    t.ask("T4 explain it")
    t.exit()


def exit_resume(rig):
    t = rig.terminal()
    work(t, 1, 6)
    t.exit()
    rig.terminal().exit()
    t = rig.terminal("--continue", attach=False)
    work(t, 7, 7)
    t.kill(signal.SIGHUP)
    t = rig.terminal()
    work(t, 8, 8)
    t.exit()


def rewind_5(rig):
    t = rig.terminal()
    work(t, 1, 7)
    t.rewind(5, "Restore code and conversation", opener=("/rewind", ENTER))
    work(t, 8, 8)
    t.exit()
    rig.headless("T9 carry on")


def resume_then_rewind(rig):
    t = rig.terminal()
    work(t, 1, 5)
    t.exit()
    t = rig.terminal()
    t.rewind(3, "Restore conversation")
    work(t, 6, 6)
    t.exit()


def compact_manual(rig):
    t = rig.terminal()
    work(t, 1, 3)
    t.type("/compact")
    t.wait(lambda: b"compact_boundary" in rig.path.read_bytes())
    t.pump(1.5)
    work(t, 4, 4)
    t.exit()
    t = rig.terminal()
    t.ask("T5 carry on")
    t.exit()


def file_edits(rig):
    (PROJECT / "dos.txt").write_bytes(b"one\r\ntwo\r\nthree\r\n")
    (PROJECT / "old.txt").write_bytes(b"here before the session\n")
    t = rig.terminal()
    t.ask("T1 write a file", write("app.py", "a = 1\nb = a + 1\nprint(a, b)\n"))
    t.ask("T2 edit it", edit("app.py", "b = a + 1", "b = a + 2"))
    t.ask("T3 rename everywhere", edit("app.py", "b", "total", replace_all=True))
    t.ask("T4 edit a CRLF file", read("dos.txt"), edit("dos.txt", "two\nthree", "two\n2.5\nthree"))
    t.ask("T5 write other scripts", write("grüße.md", "Grüße, 世界 🌍\n"), edit("grüße.md", "世界", "мир"))
    t.ask("T6 overwrite a file", read("old.txt"), write("old.txt", "written over\n"))
    t.ask("T7 leave off the newline", write("bare.txt", "first\nlast"), edit("bare.txt", "last", "end"))
    t.exit()


def fork(rig):
    first = rig.terminal()
    work(first, 1, 2)
    second = rig.terminal("--fork-session")
    second.ask("A3 try another way")
    work(first, 3, 3)
    second.ask("A4 go on with it")
    second.exit()
    first.exit()
    rig.headless("T4 carry on")


def background(rig):
    t = rig.terminal()
    work(t, 1, 2)
    t.move_to_background()
    work(t, 3, 4)


def mcp_fresh(rig):
    t = rig.terminal(*actions.serve_wiki())
    t.ask("T1 read page 4711", *actions.read_page(rig.version))
    t.ask("T2 add the region row", actions.update_page())
    t.exit()


# Faults. Each `after_` function stops at the moment when a hook should step in.


def leave_a_stale_branch(rig, how_it_ends=Terminal.exit):
    """Two terminals. The first adds one aside and is closed last, after T3 to T6 in the second."""
    first = rig.terminal()
    work(first, 1, 2)
    second = rig.terminal()
    first.ask("A3 one aside in the old window")
    second.insist("T3 add module 3", write("m3.py"))
    work(second, 4, 6)
    second.exit()
    how_it_ends(first)


def after_stale_branch(rig):
    leave_a_stale_branch(rig)
    return rig.terminal()


def leave_a_clock_set_back(rig):
    """The clock steps back a day after T2, and the power fails after T6."""
    t = rig.terminal(**clock("+0"))
    work(t, 1, 2)
    clock("-1d")
    t.pump(2)
    work(t, 3, 6)
    t.kill()


def after_clock_back(rig):
    leave_a_clock_set_back(rig)
    return rig.terminal()


def after_stale_read(rig):
    """The page was read three days ago, and a teammate has changed it since."""
    wiki = actions.serve_wiki()
    rig.model.queue += actions.read_page(rig.version)
    rig.headless("T1 read page 4711", *wiki, **clock("-3d"))
    actions.set_page(8, actions.TEAMMATES_BODY)
    rig.model.cache.clear()
    return rig.terminal(*wiki)


def carry_on(t):
    t.insist("T7 carry on")
    t.exit()


def stale_branch(rig):
    carry_on(after_stale_branch(rig))


def clock_back(rig):
    carry_on(after_clock_back(rig))


def mcp_stale(rig):
    t = after_stale_read(rig)
    t.ask("T2 add the region row", actions.update_page())
    t.exit()


def broken_stream(rig):
    t = rig.terminal()
    work(t, 1, 3)
    rig.model.queue.append(reply(text("Half an answer."), text("Never arrives."), broken=True))
    t.type("T4 broken stream")
    t.wait(lambda: "Finished T4" in t.view or "API Error" in t.view)
    t.pump(2)
    work(t, 5, 5)
    t.exit()
    rig.headless("T6 carry on")


HEALTHY = [plain, exit_resume, rewind_5, resume_then_rewind, compact_manual, file_edits, fork, background, mcp_fresh]
FAULTY = [stale_branch, clock_back, broken_stream, mcp_stale]
SCENARIOS = {scenario.__name__.replace("_", "-"): scenario for scenario in HEALTHY + FAULTY}
