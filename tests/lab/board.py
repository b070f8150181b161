"""The dashboard in tmux beside real clients: each state must be on its board within a second."""

import re
import subprocess
import time

from tests.lab import actions, product
from tests.lab.api import failure, reply, slowly, text, use
from tests.lab.results import release
from tests.lab.sandbox import PROJECT, SCRATCH, USER
from tests.lab.terminal import ENTER, ESC

PROMPTLY = 1.0  # seconds
DIALOG = "Do you want to"
QUESTION = "Which database?"
RUN_FREELY = "Bash(sleep:*),Agent"
AT_REST = "✔ .* finished|○ .* idle"


class Board:
    def __init__(self):
        self.delays = []

    def __enter__(self):
        self.tmux("new-session", "-d", "-x", "140", "-y", "40", "-c", PROJECT, product.TIPWATCH)
        self.wait_for("No Claude Code sessions|Sessions", 20)
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", SCRATCH / "tmux", *arguments]
        return subprocess.check_output(command, env={**USER, "PATH": "/usr/bin:/bin"}, text=True)

    def view(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, pattern, seconds):
        began = time.monotonic()
        while not re.search(pattern, view := self.view()):
            assert time.monotonic() - began < seconds, f"after {seconds} s the board still lacked {pattern!r}:\n{view}"
            time.sleep(0.03)
        return time.monotonic() - began

    def shows(self, pattern):
        """Call it as soon as the client is in the state."""
        self.delays.append(self.wait_for(pattern, PROMPTLY))

    def never_shows(self, pattern, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            assert not re.search(pattern, view := self.view()), f"the board showed {pattern!r}:\n{view}"
            time.sleep(0.03)

    def summary(self):
        return f"{len(self.delays)} states, the slowest after {max(self.delays):.2f} s"


def question():
    options = [{"label": name, "description": name} for name in ("SQLite", "Postgres")]
    asked = {"question": QUESTION, "header": "Database", "multiSelect": False, "options": options}
    return reply(use("AskUserQuestion", questions=[asked]))


def delegate(task):
    return reply(use("Agent", description=task, prompt=f"SUBTASK {task}", run_in_background=True))


def start(terminal, prompt, *replies):
    """Returns once the model has been asked."""
    asked = len(terminal.model.seen)
    terminal.model.queue += replies
    terminal.type(prompt)
    terminal.wait(lambda: len(terminal.model.seen) > asked)


def accept(terminal):
    terminal.pump(1)  # a dialog ignores keys at first
    terminal.keys(ENTER, pause=0.1)


def finish(terminal, board):
    terminal.wait(terminal.turn_ended)
    board.shows(AT_REST)
    terminal.settle()


def follows_a_terminal(rig):
    with Board() as board:
        t = rig.terminal(allowed=RUN_FREELY)
        board.shows("no prompt yet")
        if release(rig.version) < (2, 1, 358):
            says_nothing_false(t, board)
        else:
            through_a_turn(t, board)
            in_the_background(t, board)
            between_turns(t, board)
        t.kill()
        board.shows(r"app .* closed")
        return board.summary()


def through_a_turn(t, board):
    start(t, "T1 think", slowly(2, reply(text("Finished T1."))))
    board.shows("▶ .* (thinking|working)")
    finish(t, board)
    start(t, "T2 run", actions.bash("sleep 2"))
    board.shows("▶ .* Bash sleep 2")
    finish(t, board)
    start(t, "T3 touch", actions.bash("touch a"))
    t.until(DIALOG)
    board.shows(r"◐ .* needs permission: touch a")
    accept(t)
    finish(t, board)
    start(t, "T4 ask", question())
    t.until(QUESTION)
    board.shows(f"◐ .* needs an answer: {QUESTION}")
    accept(t)
    finish(t, board)
    start(t, "T4 propose", reply(text("Two tests still fail. Should I change the fixtures?")))
    t.wait(t.turn_ended)
    board.shows(r"(?s)✔ .* finished with a question: Should I change the fixtures\?.*Two tests still fail")
    board.tmux("send-keys", "m")
    board.shows("○ .* idle")
    t.settle()
    start(t, "T4 hush", actions.bash("sleep 1"), *[reply()] * 6)
    board.wait_for("✔ .* finished without a reply", 20)
    t.settle()
    t.model.queue.clear()
    start(t, "T5 retry", *[failure(529, "Overloaded")] * 2)
    board.shows("▶ .* (thinking|retrying)")
    finish(t, board)


def in_the_background(t, board):
    t.model.subagent_queue += [actions.bash("sleep 4"), actions.bash("touch b")]
    start(t, "T6 delegate", delegate("Check the cart"))
    t.wait(lambda: len(t.model.subagent_queue) < 2)
    board.shows(r"▶ .* 1 subagent.*\n.*Check the cart .*Bash sleep 4")
    t.until(DIALOG)
    board.shows(r"◐ .* needs permission: touch b")
    accept(t)
    board.wait_for(AT_REST, 20)
    t.settle()
    start(t, "T7 serve", reply(use("Bash", command="sleep 4", run_in_background=True)))
    t.wait(t.turn_ended)
    board.shows(AT_REST)
    board.wait_for(r"✔ .* finished", 20)
    t.settle()


def between_turns(t, board):
    t.type("/model")
    t.until("Select model")
    board.shows("◐ .* needs you: dialog open")
    t.keys(ESC, pause=1)
    t.model.summary_seconds = 2
    t.type("/compact")
    t.until("Compacting")
    board.shows("▶ .* working")
    board.wait_for(AT_REST, 20)
    t.settle()
    start(t, "T8 fail", *[failure(400, "No such thing")] * 8)
    t.until("No such thing")
    board.shows("(?s)■ .* stopped.*400")


def says_nothing_false(t, board):
    """This client records no state, so a slow tool and a permission prompt look alike."""
    start(t, "T1 run", actions.bash("sleep 3"))
    board.shows("Bash sleep 3")
    board.never_shows("needs| idle", 1.5)
    t.wait(t.turn_ended)
    t.settle()
    board.never_shows("needs|▶ app", 1)
    start(t, "T2 touch", actions.bash("touch a"))
    t.until(DIALOG)
    board.shows("last called Bash touch a")
    board.never_shows("▶ app| idle", 1.5)
    accept(t)
    t.wait(t.turn_ended)
    t.settle()
    start(t, "T3 ask", question())
    t.until(QUESTION)
    board.shows(f"◐ .* needs an answer: {QUESTION}")


def follows_an_editor(rig):
    if release(rig.version) < (2, 1, 358):
        return "skipped, as this client records no state"
    with Board() as board:
        editor = rig.editor(allowed=RUN_FREELY)
        editor.ask("T1 begin")
        board.shows(AT_REST)
        editor.post("T2 work", actions.bash("touch a"), question(), actions.bash("sleep 2"))
        request = editor.next("control_request")
        board.shows(r"◐ .* needs permission: touch a")
        editor.allow(request)
        request = editor.next("control_request")
        board.shows(f"◐ .* needs an answer: {QUESTION}")
        editor.allow(request, answers={QUESTION: "SQLite"})
        editor.next("assistant")
        board.shows("▶ .* Bash sleep 2")
        editor.next("result")
        board.shows(AT_REST)
        editor.ask("T3 fail", *[failure(400, "No such thing")] * 8)
        board.shows("(?s)■ .* stopped.*400")
        editor.kill()
        board.shows(r"app .* closed")
        return board.summary()


CHECKS = {"terminal-states": follows_a_terminal, "editor-states": follows_an_editor}
