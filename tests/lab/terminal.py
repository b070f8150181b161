"""The interactive client on a pty, driven by keys and read from its screen."""

import re
import signal
import time

import pexpect
import pyte

from tests.lab.sandbox import PROJECT, TRANSCRIPTS

ESC, UP, DOWN, LEFT, ENTER, CLEAR_LINE = "\x1b", "\x1b[A", "\x1b[B", "\x1b[D", "\r", "\x15"
ROWS, COLUMNS = 60, 130
PRIVATE_MODES = re.compile(r"\x1b\[[<>=][0-9;]*[a-zA-Z]")  # pyte would print these
HELD = "blocked by hook"


class Terminal:
    def __init__(self, command, env, model):
        self.model = model
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.Stream(self.screen)
        self.view = ""
        self.shown = set()  # every row that was ever on the screen
        options = {"dimensions": (ROWS, COLUMNS), "encoding": "utf-8", "codec_errors": "replace"}
        self.child = pexpect.spawn(
            command[0], command[1:], cwd=PROJECT if PROJECT.exists() else "/", env=env, **options
        )
        self.child.delaybeforesend = None

    def pump(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            try:
                self.stream.feed(PRIVATE_MODES.sub("", self.child.read_nonblocking(65536, 0.05)))
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                return
            rows = [row.rstrip() for row in self.screen.display if row.strip()]
            self.view = "\n".join(rows)
            self.shown.update(rows)

    def wait(self, condition, timeout=60):
        end = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > end:
                raise TimeoutError(f"gave up on this screen:\n{self.view}")
            self.pump(0.1)

    def until(self, words):
        self.wait(lambda: words in self.view)

    def keys(self, *keys, pause=0.3):
        for key in keys:
            self.child.send(key)
            self.pump(pause)

    def type(self, words):
        self.keys(words)
        self.until(words)  # an Enter that arrives with the words is taken as part of a paste
        self.keys(ENTER, pause=0.1)

    def submit(self, prompt, *replies):
        """Send a prompt and wait for the end of its turn. False if a hook held it."""
        asked, held = len(self.model.seen), self.view.count(HELD)
        self.model.queue += replies
        self.type(prompt)
        self.wait(lambda: self.view.count(HELD) > held or (len(self.model.seen) > asked and self.turn_ended()))
        self.settle()
        if self.view.count(HELD) <= held:
            return True
        self.keys(CLEAR_LINE)  # newer clients put the prompt back in the box
        return False

    def ask(self, prompt, *replies):
        assert self.submit(prompt, *replies), f"{prompt!r} was held:\n{self.view}"

    def insist(self, prompt, *replies):
        """Send a prompt, and send it again if a hook holds it."""
        if not self.submit(prompt, *replies):
            self.ask(prompt)

    def hold_reason(self):
        return " ".join(self.view.rpartition(HELD)[2].split())

    def move_to_background(self):
        """Move the conversation to the background, and attach to it from the list that appears."""
        self.keys(LEFT, pause=1)
        self.wait(lambda: any(b'"continued-in"' in path.read_bytes() for path in TRANSCRIPTS.glob("*.jsonl")))
        self.pump(5)
        self.keys(ENTER, pause=5)

    def turn_ended(self):
        words = self.model.last_words
        return words and any(words.encode() in path.read_bytes() for path in TRANSCRIPTS.parent.glob("*/*.jsonl"))

    def settle(self):
        self.pump(0.2)
        self.wait(lambda: time.monotonic() - self.model.last_asked > 0.5 and "to interrupt" not in self.view)

    def rewind(self, turns, choice, opener=(ESC, ESC)):
        self.keys(*opener, pause=0.2)
        self.until("(current)")
        self.keys(*[UP] * turns, ENTER, pause=0.2)
        self.choose(choice)
        self.pump(1.5)
        self.keys(CLEAR_LINE, pause=1)  # the client offers the old prompt for editing

    def choose(self, choice):
        """Step down a menu to `choice`, and take it."""
        self.until(choice)
        self.wait(lambda: re.search(f"❯.*{choice}", self.view) or self.keys(DOWN))
        self.keys(ENTER)
        self.wait(lambda: choice not in self.view)

    def exit(self):
        self.type("/exit")
        self.wait(lambda: not self.child.isalive())

    def kill(self, how=signal.SIGKILL):
        self.child.kill(how)
        self.wait(lambda: not self.child.isalive())
